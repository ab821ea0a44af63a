"""The one-tap "did this help?"."""

import pytest

from balie_agent.channels.whatsapp.parts import compose, request_body
from balie_agent.channels.whatsapp.tables import MessagePart
from balie_agent.config.accounts import Account
from balie_agent.schema.conversations import Conversation, Message
from tests.fakes.brains import cite_first_passage, say
from tests.fakes.meta_rules import parse
from tests.fakes.webhooks import button_reply
from tests.support.desk import RETURNS
from tests.support.whatsapp import Phone, settle, watched_desk


@pytest.fixture(scope="module")
def desk(tmp_path_factory, demo_rag):
    folder = tmp_path_factory.mktemp("desk")
    with watched_desk(folder, demo_rag, agent={"ask_if_helped": True}) as it:
        it.claude.brain = cite_first_passage
        yield it


def buttons(sent):
    found = sent.body.get("interactive", {}).get("action", {}).get("buttons", [])
    return [each["reply"] for each in found]


def tap(phone, button):
    phone.post(button_reply, button["id"], button["title"])
    settle(phone.desk)


def counted(desk, conversation_id):
    found = desk.items("/v1/overview/conversations")
    [it] = [each for each in found if each["conversation_id"] == conversation_id]
    return it["result"], it["cause"]


@pytest.mark.parametrize("language", ["pt", "es", "nl", "en"])
@pytest.mark.parametrize(
    ("size", "types"), [(1024, ["interactive"]), (1025, ["text", "interactive"])]
)
def test_the_buttons_fit_metas_limits_and_join_the_answer_where_they_can(language, size, types):
    account = Account()
    words = {key: account.text(f"helped_{key}", language) for key in ("question", "yes", "no")}
    answer = Message(id=7, author="bot", kind="text", text="x" * size, details={"helped": words})
    sent = [
        parse(
            request_body(
                MessagePart(id="part_1", attempts=1, kind=kind, text=text),
                answer,
                {"to": "+5511955550101"},
            )
        )
        for kind, text in compose(answer, account, Conversation(language=language))
    ]
    assert [each.type for each in sent] == types
    assert str(sent[-1]).count(words["question"]) == 1
    assert [b.reply.title for b in sent[-1].interactive.action.buttons] == [
        words["yes"],
        words["no"],
    ]


def test_yes_confirms_and_no_leads_to_a_person_and_neither_calls_the_model(desk):
    content, unhappy = Phone(desk), Phone(desk)
    for phone in (content, unhappy):
        assert "30 dias" in phone.ask(RETURNS)
    calls, runs = len(desk.claude.requests), len(desk.items("/v1/runs"))
    yes, no = buttons(content.received[0])[0], buttons(unhappy.received[0])[1]

    tap(content, yes)
    for _ in range(2):
        tap(unhappy, no)

    assert (len(desk.claude.requests), len(desk.items("/v1/runs"))) == (calls, runs)
    assert (len(content.received), content.conversation.state) == (1, "bot")
    assert counted(desk, content.conversation.id) == ("confirmed", None)
    [_, notice] = unhappy.replies()
    assert "Uma pessoa" in notice and unhappy.conversation.state == "waiting"
    assert counted(desk, unhappy.conversation.id) == ("handed_off", "unhelpful")
    gaps = [question for gap in desk.items("/v1/gaps") for question in gap["questions"]]
    assert (unhappy.conversation.id, RETURNS) in [(q["conversation_id"], q["text"]) for q in gaps]

    # The model is not shown the tap, and someone who already waits is not asked again.
    content.ask(RETURNS)
    assert yes["title"] not in desk.claude.requests[-1].text
    unhappy.ask(RETURNS)
    assert not buttons(unhappy.received[-1])
    tap(Phone(desk), buttons(content.received[0])[1])  # someone else's button
    assert content.conversation.state == "bot"


def test_only_an_answer_gets_buttons(desk, monkeypatch):
    phone = Phone(desk)
    monkeypatch.setattr(desk.claude, "brain", say("Olá! Como posso ajudar?"))
    for text in ("oi", "quero trocar uma coisa", "atendente"):
        phone.ask(text)
    assert [buttons(each) for each in phone.received] == [[]] * 3


def test_over_rest(desk):
    run, service = desk.ask(RETURNS), desk.key_for("service")

    def rate(run, helped):
        path = f"/v1/runs/{run['id']}/feedback"
        return desk.post(path, json={"helped": helped}, headers=service)

    assert rate(run, True).json() == {"helped": True, "handoff": False, "reply": None}
    assert counted(desk, run["conversation_id"]) == ("confirmed", None)
    first, again = rate(run, False).json(), rate(run, False).json()
    assert first["handoff"] and "Uma pessoa" in first["reply"]
    assert again == first | {"reply": None}
    assert counted(desk, run["conversation_id"]) == ("handed_off", "unhelpful")

    phone = Phone(desk)
    phone.ask(RETURNS)
    for other in (desk.ask("atendente"), {"id": phone.last_out().run_id}):
        assert rate(other, True).status_code == 409
