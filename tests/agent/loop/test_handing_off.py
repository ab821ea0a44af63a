"""When a conversation goes to a person, and when it must not."""

import pytest

from balie_agent.agent.escalation import Screening
from balie_agent.config.texts import TEXTS
from tests.fakes.brains import call, cite
from tests.support.chat import Chat, found, passage

RETURNS = passage("trocas", "Você pode devolver um produto em até 30 dias.")
HANDOFF = call("handoff_to_human", reason="Gift wrapping is not in the pages")
TOPICS = {"emergency": {"examples": ["dor forte"], "text": "Ligue 192."}}


def test_the_partial_answer_comes_from_the_message_after_the_handoff():
    chat = Chat()
    chat.result = found("strong", RETURNS)
    question = "posso devolver? embrulham pra presente?"
    ending = chat.send(question, HANDOFF, lambda request: cite(request.passages[0], "São 30 dias."))
    assert (ending.outcome, ending.text, ending.cited) == ("answered", "São 30 dias.", [RETURNS])
    assert (bool(ending.handoff_reason), ending.unanswered) == (True, question)
    assert [request.body["tool_choice"] for request in chat.requests] == ["auto", "none"]


@pytest.mark.parametrize("last", ["[NOTHING]", "", "Custa R$ 777,77.", None, HANDOFF])
def test_a_handoff_stands_whatever_the_model_does_next(last):
    chat = Chat()
    ending = chat.send("embrulham pra presente?", HANDOFF, last)
    assert (ending.outcome, ending.text) == ("handed_off", TEXTS["dont_know"]["pt"])
    assert (ending.status, len(chat.requests)) == ("completed", 2)


def test_a_complaint_gets_its_word_of_sympathy_before_the_person():
    ending = Chat().send("péssimo atendimento", HANDOFF, "Sinto muito por isso.")
    assert (ending.outcome, ending.text) == ("handed_off", "Sinto muito por isso.")


def test_a_booking_may_take_several_questions():
    chat = Chat()
    questions = ["Para qual dia?", "De manhã ou de tarde?", "É a primeira vez?", "Qual o seu nome?"]
    for answer, question in zip(["marcar", "quarta", "tarde", "sim"], questions, strict=True):
        ending = chat.send(answer, question)
        assert (ending.outcome, ending.text) == ("asked", question)


def test_saying_the_same_a_third_time_is_no_progress():
    chat = Chat()
    for text in ("ajuda", "aquilo"):
        assert chat.send(text, "Pode me contar mais?").outcome == "asked"
    assert chat.send("aquilo lá", "Pode me contar mais?", "É sobre um pedido?").outcome == "asked"
    chat.send("sei lá", "É sobre um pedido?")
    assert chat.send("hein", "É sobre um pedido?").outcome == "handed_off"


def test_the_same_words_about_another_order_are_progress():
    chat = Chat()
    for number in ("ORD-101", "ORD-102", "ORD-103"):
        chat.tools["lookup_order"] = {"number": number}
        reply = f"O seu pedido {number} já saiu do nosso depósito e está a caminho da sua casa."
        assert chat.send(number, call("lookup_order", n=number), reply).text == reply


def test_questions_that_never_lead_anywhere_end_with_a_person():
    chat = Chat(limits={"clarifying_questions": 2})
    outcomes = [chat.send("hm", each).outcome for each in ("Qual?", "Quando?", "Onde?")]
    assert outcomes == ["asked", "asked", "handed_off"]


def test_an_automatic_responder_is_noticed_and_gets_no_more_replies():
    chat = Chat()
    letter = "Obrigado pelo contato! Seu protocolo é {}. Em breve um de nós responde a você."
    endings = [chat.send(letter.format(4710 + n), f"Certo, {'muito ' * n}bem.") for n in range(6)]
    assert [ending.text for ending in endings[4:]] == ["", ""]
    assert "automatic responder" in endings[-1].handoff_reason
    assert len(chat.requests) <= 5


@pytest.mark.parametrize("text", ["Obrigado!", "Recebido! Protocolo 88{}."])
def test_a_responder_of_few_words_is_noticed_later(text):
    chat = Chat()
    replies = ["Certo.", "De nada.", "Por nada.", "Disponha.", "Combinado."] * 3
    endings = [chat.send(text.format(n), replies[n]) for n in range(11)]
    assert [bool(ending.text) for ending in endings] == [True] * 9 + [False] * 2
    assert "automatic responder" in endings[-1].handoff_reason


@pytest.mark.parametrize("text", ["{}", "ORD-10{}", "e aquele pedido AB10{}?"])
def test_many_different_numbers_are_no_machine(text):
    chat = Chat()
    replies = ["Certo.", "De nada.", "Por nada.", "Disponha.", "Combinado."] * 3
    assert all(chat.send(text.format(n), replies[n]).text for n in range(11))


@pytest.mark.parametrize("kind", ["unsupported", "audio"])
def test_messages_that_cannot_be_read_are_not_answered_for_ever(kind):
    chat = Chat()
    endings = [chat.send("", kind=kind) for _ in range(5)]
    assert [bool(ending.text) for ending in endings] == [True, True, True, False, False]
    assert [ending.outcome for ending in endings[3:]] == ["handed_off", "handed_off"]


@pytest.mark.parametrize("text", ["sim", "e o ORD-10{}?"])
def test_a_person_who_repeats_a_word_or_goes_through_orders_is_no_machine(text):
    chat = Chat()
    for n, question in enumerate(["Qual?", "Quando?", "Onde?", "Como?", "Quem?", "Por quê?"]):
        assert chat.send(text.format(n), question).text == question


def test_the_model_decides_on_a_likely_topic_and_code_words_it():
    chat = Chat(always_escalate=TOPICS)
    chat.screening = Screening(likely=["emergency"])
    assert chat.send("quero clarear os dentes", "Para quando?").outcome == "asked"
    assert "- emergency: dor forte" in chat.requests[0].system

    chat.screening = Screening()
    urgent = call("handoff_to_human", reason="Bleeding", topic="Emergency")
    ending = chat.send("n para de sangrar", urgent, "Tome um analgésico.")
    assert (ending.text, ending.handoff_reason) == ("Ligue 192.", "Always escalated: emergency.")


@pytest.mark.parametrize("model", [True, False])
def test_with_no_model_to_ask_a_likely_topic_goes_to_a_person(model):
    chat = Chat(model=model, always_escalate=TOPICS)
    chat.screening, chat.result = Screening(likely=["emergency"]), found("strong", RETURNS)
    assert chat.send("n para de sangrar").text == "Ligue 192."


@pytest.mark.parametrize("model", [True, False])
def test_asking_for_a_person_does_not_cost_an_emergency_its_text(model):
    chat = Chat(model=model, always_escalate=TOPICS)
    assert chat.send("quero falar com um atendente").text == ""

    chat.screening = Screening(likely=["emergency"])
    ending = chat.send("n para de sangrar, quero falar com um atendente")
    assert (ending.text, ending.handoff_reason) == ("Ligue 192.", "Always escalated: emergency.")


def test_a_photo_with_no_words_goes_to_the_model_or_to_a_person():
    seen = Chat().send("", "O que houve com ela?", kind="image", is_viewable=True)
    assert seen.outcome == "asked"
    for chat, is_viewable in ((Chat(), False), (Chat(model=False), False), (Chat(), True)):
        ending = chat.send("", kind="image", is_viewable=is_viewable)
        assert (ending.outcome, ending.text) == ("handed_off", TEXTS["file_received"]["pt"])


def test_a_photo_that_the_model_asked_for_goes_on_with_it_unseen():
    chat = Chat()
    chat.send("veio quebrado", "Pode mandar uma foto?")
    assert chat.send("", "Obrigado. Qual é o pedido?", kind="image").outcome == "asked"
    chat.send("o de ontem", "Certo.")
    assert "(Sent a file: image.)" in str(chat.requests[-1].messages)


def test_a_late_message_gets_one_reply_to_all_of_it_at_most_twice():
    chat = Chat()
    chat.late = ["um", "dois", "três"]
    assert chat.send("zero", "A.", "B.", "C.", "D.").text == "C."
    assert (chat.transcript.texts, chat.late) == (["zero", "um", "dois"], ["três"])
