import pytest

from balie_rag.retrieval.message import context_of, leans_back, questions_in


@pytest.mark.parametrize(
    ("message", "questions"),
    [
        ("aceita pix? qual o prazo de troca?", ["aceita pix?", "qual o prazo de troca?"]),
        ("Oi, tudo bem? aceita pix? tem loja?", ["Oi, tudo bem? aceita pix?", "tem loja?"]),
        ("qual a garantia e quanto é o frete", ["qual a garantia", "quanto é o frete"]),
        ("¿Aceptan PayPal?¿Envían a Chile?", ["¿Aceptan PayPal?", "¿Envían a Chile?"]),
        ("wat kost verzending en kan ik ruilen", ["wat kost verzending", "kan ik ruilen"]),
        ("tem loja\naceita boleto?\ntem app", ["tem loja", "aceita boleto?", "tem app"]),
        (
            "Is Pix ok, and do you ship to Peru? Thanks",
            ["Is Pix ok", "do you ship to Peru? Thanks"],
        ),
    ],
)
def test_a_message_is_split_into_its_questions(message, questions):
    assert questions_in(message) == questions


@pytest.mark.parametrize(
    "message",
    [
        "como funcionam trocas e devoluções?",
        "I moved and can I change my address",
        "Do you have gift cards? How long are they valid?",
        "tem entrega expressa? quanto custa?",
        "aceita pix? aceita pix?",
        "Gift cards? Do you sell gift cards for weddings?",
        "aceita pix? moro em Recife",
        "???",
    ],
)
def test_one_question_stays_whole(message):
    assert questions_in(message) == [message]


@pytest.mark.parametrize(
    "text", ["e pro sul?", "¿y a Chile?", "is it free?", "quanto custa?", "ok, what about Peru"]
)
def test_a_follow_up_leans_back(text):
    assert leans_back(text)


@pytest.mark.parametrize("text", ["aceita pix?", "é possível parcelar?", "quanto custa o frete?"])
def test_a_question_with_its_own_subject_does_not(text):
    assert not leans_back(text)


def test_the_context_skips_small_talk_and_follows_a_chain():
    assert context_of(["tem loja?", "qual o frete?", "obrigado"]) == "qual o frete?"
    assert context_of(["tem loja?", "qual o frete?", "e pro sul?"]) == "qual o frete? e pro sul?"
