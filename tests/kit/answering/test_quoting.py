import pytest

from balie_contracts.rag import Passage, Question, SearchResponse
from balie_kit.answering.passages import readable, search_request
from balie_kit.answering.quoting import Quote, choose, quote_text

RATES = """## Prazos

Entregamos em todo o Brasil.

| Região | Prazo | Frete |
|---|---|---|
| Sudeste | 2 a 5 dias úteis | R$ 14,90 |
| Sul | 4 a 7 dias úteis | R$ 19,90 |
| Norte | 10 a 15 dias úteis | |
"""


def passage(section="Pix", text="Sim.", **more):
    fields = {"document_id": "a.md", "title": "Loja", "score": 1} | more
    return Passage(section=section, text=text, **fields)


def found(verdict, *passages, **questions):
    return SearchResponse(
        answerable=verdict == "strong",
        verdict=verdict,
        confidence=0.5,
        passages=list(passages),
        questions=[Question(text=text, verdict=each) for text, each in questions.items()],
    )


@pytest.mark.parametrize(("answerable", "verdict"), [(True, "strong"), (False, "none")])
def test_a_search_stored_without_a_verdict_gets_one(answerable, verdict):
    stored = {"answerable": answerable, "confidence": 0.5, "passages": []}
    assert SearchResponse.model_validate(stored).verdict == verdict


@pytest.mark.parametrize(
    ("verdict", "judged", "unjudged"), [("strong", 1, 1), ("weak", 1, 0), ("none", 0, 0)]
)
def test_weak_passages_need_a_judge(verdict, judged, unjudged):
    result = found(verdict, passage())
    assert len(readable(result, has_judge=True)) == judged
    assert len(readable(result, has_judge=False)) == unjudged


def test_a_strong_question_does_not_let_its_neighbours_passages_through():
    pix, troca = passage(question="pix"), passage("Troca", question="troca")
    result = found("strong", pix, troca, pix="strong", troca="weak")
    assert readable(result, has_judge=False) == [pix]
    assert [option.passage for option in choose(result, "").options] == [pix, troca]


def test_a_long_conversation_still_makes_a_valid_request():
    request = search_request("x" * 9000, [" ", *["y" * 9000] * 30, "last"], None, "pt")
    assert request.history[-1] == "last"


def test_each_question_gets_its_quote():
    pix, troca = passage(question="pix"), passage("Troca", question="troca")
    others = passage("Boleto", question="pix")
    result = found("strong", pix, troca, others, pix="strong", troca="strong")
    assert choose(result, "") == Quote([pix, troca])
    assert choose(found("strong", passage(), passage("Troca")), "") == Quote([passage()])
    assert choose(found("none", passage()), "") is None


def test_choices_are_three_different_sections():
    sections = ["Pix", "Pix", "Pagar > Aceitam boleto?", None, "Troca"]
    choices = choose(found("weak", *map(passage, sections)), "pix")
    labels = [option.label for option in choices.options]
    assert labels == ["Pix (Loja)", "Aceitam boleto?", "Loja"]


def test_a_quote_names_the_question_that_it_answers():
    row = passage("Can I pay with PayPal?", "Yes, you can.")
    assert quote_text(row, "Can I pay with bitcoin?") == "**Can I pay with PayPal?**\nYes, you can."


@pytest.mark.parametrize(
    ("question", "regions"),
    [
        ("quantos dias pro sul?", ["Sul"]),
        ("frete pro SUL e pro norte", ["Sul", "Norte"]),
        ("qual o frete de 2 canecas?", ["Sudeste", "Sul", "Norte"]),
        ("vcs entregam em manaus?", ["Sudeste", "Sul", "Norte"]),
    ],
)
def test_a_table_is_quoted_as_lines_with_the_matching_rows(question, regions):
    lines = {
        "Sudeste": "- Região: Sudeste; Prazo: 2 a 5 dias úteis; Frete: R$ 14,90",
        "Sul": "- Região: Sul; Prazo: 4 a 7 dias úteis; Frete: R$ 19,90",
        "Norte": "- Região: Norte; Prazo: 10 a 15 dias úteis",
    }
    opening = ["**Loja › Prazos**", "Entregamos em todo o Brasil.", ""]
    text = quote_text(passage("Prazos", RATES), question)
    assert text.split("\n") == opening + [lines[region] for region in regions]


STATES = "Enviado | O pacote saiu", "Entregue | Alguém o recebeu", "Cancelado | O pedido não sai"


@pytest.mark.parametrize(
    ("columns", "question", "count"),
    [
        (2, "cadê meu pedido", 3),
        (2, "onde está meu pacote?", 3),
        (3, "qual a situação do meu pedido", 3),
        (2, "meu pedido aparece como cancelado", 1),
        (3, "o pacote saiu?", 1),
    ],
)
def test_a_word_in_a_rows_explanation_does_not_single_it_out(columns, question, count):
    more = " | Prazo" * (columns - 2)
    rows = [f"Situação | Significado{more}", " | ".join(["---"] * columns), *STATES]
    text = quote_text(passage("Situação do pedido", "\n".join(f"| {r} |" for r in rows)), question)
    assert text.count("- Situação:") == count


@pytest.mark.parametrize(
    ("question", "codes"),
    [
        ("qual o código da caneca azul?", ["CAN-01"]),
        ("o que é o CAN-02?", ["CAN-02"]),
        ("quais são os códigos?", ["CAN-01", "CAN-02", "7891"]),
    ],
)
def test_a_row_that_begins_with_a_code_is_found_by_its_name(question, codes):
    rows = ["Código | Produto", "--- | ---", "CAN-01 | Caneca azul", "CAN-02 | Caneca verde"]
    table = "\n".join(f"| {row} |" for row in [*rows, "7891 | Moedor"])
    lines = quote_text(passage("Códigos", table), question).split("\n")[1:]
    assert [line.split(";")[0] for line in lines] == [f"- Código: {code}" for code in codes]
