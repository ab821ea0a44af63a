"""Quote mode offers sections when it is unsure."""

from dataclasses import replace

import pytest

from balie_agent.agent.memory import PastMessage
from balie_agent.config.texts import TEXTS
from balie_kit import clock
from tests.support.chat import Chat, found, passage

QUESTION = "chega quando em manaus?"
PAGES = [
    passage("frete", "O frete custa R$ 19,90.", "Valores"),
    passage("entrega", "No Norte, a entrega leva 12 dias.", "Prazos"),
    passage("rastreio", "O código chega por e-mail.", "Código"),
    passage("trocas", "Você tem 30 dias.", "Prazo"),
]


@pytest.fixture
def chat():
    chat = Chat(model=False)
    chat.result = found("weak", *PAGES)
    offer = chat.send(QUESTION)
    assert (offer.outcome, offer.handoff_reason, len(offer.options)) == ("asked", None, 3)
    chat.result = found("none")
    return chat


@pytest.mark.parametrize(
    "pick", ["2", " 2. ", "2️⃣", "opção 2", "a segunda", "dois pfv", "Prazos (Entrega)"]
)
def test_a_number_or_a_tap_gets_the_quote(chat, pick):
    ending = chat.send(pick)
    assert (ending.outcome, ending.sources[0].document_id) == ("quoted", "entrega")
    assert "12 dias" in ending.text


@pytest.mark.parametrize(
    "pick", ["4", "Falar com uma pessoa", "nenhuma dessas", "não", "atendente", "não ajudou"]
)
def test_picking_none_goes_to_a_person_and_to_gaps(chat, pick):
    ending = chat.send(pick)
    assert (ending.outcome, ending.unanswered) == ("handed_off", QUESTION)


def test_the_choices_outlast_a_greeting_and_a_first_pick(chat):
    chat.send("oi")
    assert "R$ 19,90" in chat.send("1").text
    assert "12 dias" in chat.send("2").text
    assert chat.send("nenhuma").unanswered == QUESTION


@pytest.mark.parametrize("text", ["1042", "quero 2 canecas", "não chegou ainda"])
def test_anything_else_is_a_new_question(chat, text):
    chat.send(text)
    assert chat.searches[-1][0] == text


def test_a_number_that_is_no_option_gets_the_choices_again(chat):
    assert len(chat.send("7").options) == 3
    assert chat.send("nenhuma").unanswered == QUESTION


@pytest.mark.parametrize(
    ("text", "is_asked"),
    [
        ("voce é um robo?", True),
        ("Are you a real person or a bot?", True),
        ("praat ik met een robot?", True),
        ("¿Eres un bot?", True),
        ("vc é robô ou é gente de verdade?", True),
        ("ben je een bot of niet", True),
        ("é um robo aspirador?", False),
        ("vc é robô ou pessoa? qual o prazo de entrega?", False),
    ],
)
def test_whoever_asks_is_told_that_it_is_automated(text, is_asked):
    assert (Chat(model=False).send(text).text == TEXTS["introduction"]["pt"]) == is_asked


def test_a_number_after_a_colleagues_message_is_no_pick(chat):
    chat.history.messages.append(PastMessage("staff", "Quantas unidades?", clock.after(1)))
    assert chat.send("2").outcome != "quoted"


def test_the_answer_to_a_reminder_gets_a_person_and_no_help_pages():
    chat = Chat(model=False)
    chat.result = found("weak", *PAGES)
    chat.history.messages.append(PastMessage("system", "Amanhã às 14h.", clock.now(), "template"))
    assert chat.send("nao vou poder, remarca pra quarta").outcome == "handed_off"


@pytest.mark.parametrize("answer", ["2", "não"])
def test_the_answer_to_a_reminder_is_no_pick(chat, answer):
    reminder = "Confirma a consulta? Responda 1 para sim e 2 para não."
    chat.history.messages.append(PastMessage("system", reminder, clock.after(1), "template"))
    ending = chat.send(answer)
    assert ending.outcome != "quoted" and ending.unanswered != QUESTION


@pytest.fixture
def quoted():
    chat = Chat(model=False)
    chat.result = found("strong", *PAGES)
    assert chat.send(QUESTION).outcome == "quoted"
    return chat


@pytest.mark.parametrize(
    "text",
    [
        "não é isso",
        "não era isso q eu queria saber",
        "no, eso no me sirve",
        "no es lo que estoy buscando",
        "That didn't help.",
        "doesn't answer my question",
        "that's not what I'm looking for",
        "dat bedoel ik niet",
    ],
)
def test_a_quote_that_is_turned_down_goes_to_a_person_and_to_gaps(quoted, text):
    ending = quoted.send(text)
    assert (ending.handoff_cause, ending.unanswered) == ("unhelpful", QUESTION)


@pytest.mark.parametrize(
    "text",
    [
        "não é isso, quero saber do frete",
        "não resolve com pix?",
        "não é isso que eu quero, quanto custa o frete?",
        "no es lo que busco, hacen envios a Lima?",
        "not what I meant. How much is shipping?",
        "that doesn't answer whether you ship to Lisbon",
    ],
)
def test_a_correction_with_a_question_in_it_is_searched(quoted, text):
    assert quoted.send(text).outcome == "quoted"


@pytest.mark.parametrize("text", ["1", "la 1"])
def test_a_number_with_no_choices_open_gets_a_question_back(quoted, text):
    assert quoted.send(text).text == TEXTS["greeting"]["pt"]
    quoted.history.messages.append(PastMessage("staff", "Quantas unidades?", clock.after(1)))
    assert quoted.send(text).outcome == "handed_off"


def test_the_same_choices_are_not_offered_twice_in_a_row(chat):
    chat.result = found("weak", *PAGES)
    assert chat.send("quando chega em manaus??").outcome == "handed_off"


def test_a_late_pick_quotes_the_page_as_it_is_now(chat):
    chat.history.runs[0] = replace(chat.history.runs[0], ended_at=clock.after(-7200))
    chat.result = found("weak", passage("entrega", "Agora leva 8 dias.", "Prazos"))
    assert "8 dias" in chat.send("2").text
