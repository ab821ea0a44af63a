"""What counts as a copy of a deleted message, and what does not."""

import pytest

from balie_agent.privacy.redaction import DELETED, Redaction

CARD = "Meu cartão é 4111 1111 1111 1111 12/29"


@pytest.mark.parametrize(
    ("deleted", "copy"),
    [
        (CARD, f"(In reply to: {CARD})"),
        (CARD, "Card 4111-1111-1111-1111 was refused"),
        ("cpf 123.456.789-09", "CPF: 12345678909"),
        ("sou a bia@example.com", "Write to Bia@Example.com."),
        ("palavra " * 200, ("palavra " * 200)[:800]),
        ("senha\nhunter2", "hunter2"),
        ("Tenho HIV, posso clarear? E qual é o preço disso?", "Tenho HIV, posso clarear?"),
    ],
)
def test_a_line_that_repeats_it_goes_and_its_neighbours_stay(deleted, copy):
    assert Redaction(deleted).of(f"Oi\n{copy}\nTchau") == f"Oi\n{DELETED}\nTchau"


@pytest.mark.parametrize(
    ("deleted", "other"),
    [("oi", "Foi ontem"), ("ORD-1042", "Refund of ORD-1042"), (CARD, "Meu pedido é 41111")],
)
def test_other_words_stay(deleted, other):
    assert Redaction(deleted).of(other) == other


def test_structure_stays_even_if_the_customer_wrote_the_same_word():
    step = {"result": "ok", "content": [{"type": "text", "text": "ok"}], "texts": ["text"]}

    assert Redaction("ok\ntext").of(step) == {
        "result": "ok",
        "content": [{"type": "text", "text": DELETED}],
        "texts": [DELETED],
    }


def test_it_reaches_a_passages_question_and_earlier_replies():
    def step(text):
        earlier = {"replies": [text], "cited_replies": [text]}
        return {"search": {"passages": [{"question": text}]}, "earlier": earlier}

    assert Redaction(CARD).of(step(CARD)) == step(DELETED)
