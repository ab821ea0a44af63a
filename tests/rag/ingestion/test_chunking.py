from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from balie_kit.errors import Invalid
from balie_rag.ingestion.chunking import DEFAULT_OVERLAP, DEFAULT_SIZE, chunk_document
from balie_rag.ingestion.document import Document, Part


def count_words(text):
    return len(text.split())


def chunk(*parts, size=DEFAULT_SIZE, overlap=DEFAULT_OVERLAP):
    parts = [Part(part) if isinstance(part, str) else part for part in parts]
    document = Document("Trocas", parts, url="https://loja.example/trocas")
    return chunk_document(document, size, overlap, count_words)


def prose(sentences):
    return " ".join(f"Frase{n} {'palavra ' * (8 + n % 9)}fim{n}." for n in range(sentences))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_each_section_is_a_chunk_under_its_headings(newline):
    text = (
        "# Trocas\nResumo.\n\n## Prazo\n\n### **Roupas** ##\n\n30 dias.\n\n### Livros\n7 dias.\n\n"
        "Frete\n-----\nGrátis.\n\n```sh\n# not a heading\n```\n#hashtag"
    )
    chunks = chunk(text.replace("\n", newline))
    assert [c.section for c in chunks] == [None, "Prazo > Roupas", "Prazo > Livros", "Frete"]
    assert chunks[1].text.split() == ["##", "Prazo", "###", "**Roupas**", "##", "30", "dias."]
    assert chunks[3].text.endswith("#hashtag")


def test_faq_rows_stay_apart_and_keep_what_is_theirs():
    first, second = chunk(
        Part("## Nota\nSim.", section="Tem troca?", url="https://a.example", metadata={"sku": "1"}),
        Part("Não.", section="Tem loja?"),
    )
    assert (first.section, first.url) == ("Tem troca? > Nota", "https://a.example")
    assert first.metadata == {"sku": "1"}
    assert (second.text, second.section) == ("Não.", "Tem loja?")
    assert second.url == "https://loja.example/trocas"


def test_a_section_goes_on_over_the_page():
    chunks = chunk(Part("## Garantia\nUm ano", page=1), Part("para motores.", page=2))
    assert [(c.section, c.page) for c in chunks] == [("Garantia", 1), ("Garantia", 2)]


@pytest.mark.parametrize("sentences", [45, 70, 100, 400])
def test_long_text_gives_whole_sentences_of_the_stated_size_and_overlap(sentences):
    chunks = [c.text for c in chunk(prose(sentences))]
    assert len(chunks) > 1
    for text in chunks:
        assert 300 <= count_words(text) <= 500
        assert text.startswith("Frase") and text.endswith(".")
    for before, after in pairwise(chunks):
        shared = before[before.index(after.split()[0] + " ") :]
        assert after.startswith(shared)
        assert 0.1 <= count_words(shared) / count_words(before) <= 0.2


def test_every_chunk_of_a_table_has_its_header_and_whole_rows():
    header = "| Produto | Preço |\n|---|---:|\n"
    rows = [f"| Item {n}. Com detalhes {'x ' * (n % 20)}| R$ {n},90 |" for n in range(200)]
    chunks = chunk("## Preços\n\n" + header + "\n".join(rows), size=100, overlap=15)
    assert [row for c in chunks for row in c.text.split(header)[1].split("\n")] == rows
    assert max(count_words(c.text) for c in chunks) <= 100


def test_links_are_never_cut():
    links = [f"[veja o passo. Número {n}](https://a.example/{'p' * 90}_({n}))" for n in range(60)]
    chunks = chunk(" e ".join(links), size=32, overlap=5)
    assert all(any(link in c.text for c in chunks) for link in links)
    assert all(c.text.count("[") == c.text.count("]") == c.text.count("))") for c in chunks)


PIECES = ["\n", "\n\n", " ", "\n# ", "\n## ", "\n```\n", "\n---\n", "\n|-|-|\n", "|", ". ", ":\n"]


@given(
    st.lists(st.sampled_from([*PIECES, "[", "](", ")", "w", "w", "w w w w w w "]), max_size=300),
    st.integers(32, 60),
    st.integers(0, 16),
)
def test_no_text_is_lost(pieces, size, overlap):
    text = "".join(
        chr(0x4E00 + n) if character == "w" else character
        for n, character in enumerate("".join(pieces))
    )
    chunks = chunk(text, size=size, overlap=overlap)
    remaining = iter("".join(c.text for c in chunks))
    assert all(character in remaining for character in "".join(text.split()))
    assert all(c.text.strip() for c in chunks)


@pytest.mark.parametrize(
    "unit", ["a", " ", "[", "[a](", "|", "|-\n", "# a\n", "`", ". ", "http://", "a|b\n-|-\n"]
)
def test_work_and_output_stay_in_proportion_to_repetitive_input(unit):
    text = unit * (100_000 // len(unit)) + "end"
    counted = []
    document = Document("t", [Part(text)])
    chunks = chunk_document(document, 100, 15, lambda t: counted.append(len(t)) or len(t) // 4)
    assert sum(counted) <= 2 * len(text)
    assert sum(len(c.text) for c in chunks) <= 2 * len(text)
    assert chunks[-1].text.endswith("d")


def test_a_huge_table_header_is_not_repeated():
    text = "| a " * 2000 + "|\n|-|\n" + "| b |\n" * 2000
    assert sum(len(c.text) for c in chunk(text)) <= len(text)


def test_an_overlap_as_large_as_the_chunk_is_refused():
    with pytest.raises(Invalid, match="at most half"):
        chunk("text", size=100, overlap=100)


def test_a_very_long_table_loses_no_row_and_keeps_its_header():
    header = "| Item | Nota |\n| --- | --- |\n"
    rows = [f"| {n} | {'x' * 38} {'y' * 38} {'z' * 38} |" for n in range(5000)]
    texts = [each.text for each in chunk(header + "\n".join(rows))]
    assert all(text.startswith(header) for text in texts)
    assert [line for text in texts for line in text.splitlines()[2:]] == rows
