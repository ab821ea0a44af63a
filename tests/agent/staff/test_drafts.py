from sqlalchemy import update

from balie_agent.schema.conversations import Message
from tests.support.desk import FLIGHTS, RETURNS
from tests.support.whatsapp import Phone, settle, until

DESK = {"agent": {"draft_only": True}}


def draft_for(phone, text):
    phone.write(text)
    settle(phone.desk)
    return f"drafts/{phone.messages(status='draft')[-1].id}"


def test_sending_a_draft_empties_the_queue_and_leaves_the_bot_drafting(desk):
    phone = Phone(desk)
    draft = draft_for(phone, RETURNS)
    assert phone.replies() == []
    assert phone.conversation.id in [
        c["id"] for c in desk.items("/v1/conversations", has_draft=True)
    ]
    sent = phone.staff(f"{draft}/send")
    assert phone.staff(f"{draft}/send")["id"] == sent["id"]
    assert sent["sources"]
    assert phone.conversation.state == "bot"
    assert [message["author"] for message in desk.items(f"{phone.path}/messages")] == [
        "staff",
        "customer",
    ]
    assert desk.post(f"{phone.path}/{draft}/send", json={"text": "other"}).status_code == 409
    assert desk.delete(f"{phone.path}/{draft}").status_code == 409


def test_an_edited_draft_goes_as_typed_and_an_unedited_one_as_the_bot_wrote_it(desk):
    phone, typed = Phone(desk), "São *30 dias*.\n+ R$ 10 de frete\n# 2 vezes"
    edited = phone.staff(f"{draft_for(phone, RETURNS)}/send", text=typed)
    assert (edited["text"], edited["sources"], edited["is_markdown"]) == (typed, [], False)

    draft = draft_for(phone, RETURNS)
    desk.sql(update(Message).filter_by(id=int(draft[7:])).values(text="São **30** dias!"))
    [to_edit] = [each["text_to_edit"] for each in desk.items(f"{phone.path}/messages", limit=1)]
    assert to_edit == "São *30* dias!"
    untouched = phone.staff(f"{draft}/send", text=to_edit)
    assert untouched["sources"] and untouched["is_markdown"]
    assert [text.partition("\n\nFonte")[0] for text in phone.replies()] == [typed, to_edit]


def test_a_discarded_draft_cannot_be_sent(desk):
    phone = Phone(desk)
    draft = draft_for(phone, "oi")
    assert desk.delete(f"{phone.path}/{draft}").status_code == 204
    assert desk.post(f"{phone.path}/{draft}/send").status_code == 409
    assert desk.post(f"{phone.path}/drafts/{phone.messages()[0].id}/send").status_code == 404
    assert phone.replies() == []


def test_a_real_handoff_outlasts_the_drafts(desk):
    phone = Phone(desk)
    for draft in [draft_for(phone, "oi"), draft_for(phone, FLIGHTS)]:
        phone.staff(f"{draft}/send")
    assert phone.conversation.state == "waiting"


def test_handing_back_with_a_draft_unsent_brings_a_new_one(desk):
    phone = Phone(desk)
    draft_for(phone, RETURNS)
    phone.staff("take-over")
    phone.staff("hand-back")
    assert phone.replies() == []
    assert (len(phone.messages(status="draft")), phone.conversation.state) == (1, "waiting")


def test_discarding_the_only_draft_leaves_the_customer_waiting_until_one_is_sent(desk):
    phone = Phone(desk)
    first, second = draft_for(phone, "oi"), draft_for(phone, RETURNS)
    desk.delete(f"{phone.path}/{second}")
    phone.staff(f"{first}/send")  # which answers only the greeting
    waiting = desk.json("GET", phone.path)
    assert waiting["handoff_reason_cause"]["code"] == "handoff_draft_discarded"

    phone.staff(f"{draft_for(phone, RETURNS)}/send")
    assert phone.conversation.state == "bot"


def test_a_pause_says_nothing_for_an_agent_that_only_drafts(desk):
    phone = Phone(desk)
    desk.json("POST", "/v1/agents/support/pause")
    phone.write(RETURNS)
    said = phone.replies() + phone.messages(status="draft")
    desk.json("POST", "/v1/agents/support/resume")
    assert said == []
    [draft] = until(lambda: phone.messages(status="draft"))
    assert "30 dias" in draft.text
