import pytest

from balie_rag.sources.versions import is_new_version, plain_name

RETURNS = "You can return any product within 30 days of delivery, if it is unused and in its box."


@pytest.mark.parametrize(
    "name",
    [
        "en/shipping.md",
        "Shipping (1).pdf",
        "shipping_v2_FINAL.docx",
        "Copy of shipping.docx",
        "shipping - Cópia (2).pdf",
        "shipping copy 2.pdf",
        "2026-03-01 shipping.pdf",
        "shipping-01.03.2026-atualizado.pdf",
        "shipping versão 1.2.pdf",
        "shipping2.csv",
        "shipping 15-02.csv",
        "shipping-15-02-27.csv",
        "shipping março 2027.csv",
    ],
)
def test_the_marks_of_a_later_version_do_not_count(name):
    assert plain_name(name) == "shipping"


def test_a_model_or_a_part_is_no_such_mark():
    names = ["manual-x200.pdf", "manual-x300.pdf", "part 1.md", "part 2.md", "new.md", "2026.md"]
    assert len(set(map(plain_name, names))) == len(names)


def test_a_correction_is_a_new_version_and_a_translation_or_another_subject_is_not():
    assert is_new_version(RETURNS.replace("30", "14"), RETURNS, named_alike=False)
    for other in (
        "Você pode devolver qualquer produto em até 30 dias após a entrega.",
        "Our shop is open from nine until five, and closed on public holidays.",
    ):
        assert not is_new_version(other, RETURNS, named_alike=True)
