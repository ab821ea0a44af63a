from tests.support.desk import FLIGHTS, RETURNS
from tests.support.whatsapp import Phone, settle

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

    edited = phone.staff(f"{draft_for(phone, RETURNS)}/send", text="São **30** dias!")
    assert edited["sources"] == []
    assert phone.replies()[1:] == ["São *30* dias!"]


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
