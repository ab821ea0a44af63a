"""Each way in which a customer could drop out of sight, and where they go instead."""

import pytest
from sqlalchemy import update

from balie_agent import schema
from balie_agent.config.texts import TEXTS
from balie_agent.schema.conversations import Conversation
from balie_kit import clock
from tests.fakes.meta import Error
from tests.support.desk import FLIGHTS, RETURNS
from tests.support.whatsapp import Phone, settle, until

DESK = {"config": {"handoff": {"alert_after_minutes": 0.02}}}  # so that the timers run often


def invite(desk, name):
    return desk.json("POST", "/v1/staff/links", json={"name": name})["member"]["id"]


def shown(phone):
    return phone.desk.json("GET", phone.path)


def lose_a_reply(phone):
    """Returns the id of the last message before it failed."""
    phone.staff("messages", text="Um momento")
    sent = phone.staff("messages", text="São 30 dias")
    settle(phone.desk)
    phone.report(phone.received[-1], "failed", error=131026)
    return sent["id"]


def test_a_failed_reply_cannot_be_resolved_unseen_or_left_to_the_bot(desk, phone):
    seen = lose_a_reply(phone)
    assert shown(phone)["needs_reply"]
    stale = desk.post(f"{phone.path}/resolve", json={"last_seen_message_id": seen})
    assert stale.json()["code"] == "resolve_undelivered"
    assert desk.post(f"{phone.path}/hand-back").json()["code"] == "hand_back_undelivered"

    assert phone.staff("resolve")["state"] == "waiting"  # nothing says that this caller saw it
    assert phone.staff("resolve")["state"] == "bot"


def test_a_failed_reply_is_made_up_for_by_a_later_one(phone):
    lose_a_reply(phone)
    phone.staff("messages", text="São 30 dias, viu?")
    assert not shown(phone)["needs_reply"]
    assert phone.staff("resolve")["state"] == "bot"


def test_an_idle_conversation_with_a_failed_reply_waits_again(desk, phone):
    lose_a_reply(phone)
    long_ago = update(Conversation).values(active_at=clock.after(-25 * 3600))
    desk.sql(long_ago.filter_by(id=phone.conversation.id))
    until(lambda: phone.conversation.state == "waiting")


def test_resolving_what_waits_lets_the_bots_reply_leave(desk, phone):
    phone.ask("Quero falar com um atendente")
    desk.meta.script(Error(130429))
    phone.write(RETURNS)
    until(lambda: desk.rows("SELECT 1 FROM agent_outbox WHERE status = 'queued' AND attempts > 0"))
    phone.staff("resolve")
    assert "30 dias" in phone.replies()[2]


def test_handing_back_what_the_bot_still_cannot_answer_keeps_it_waiting(phone):
    phone.ask(FLIGHTS)
    phone.staff("hand-back")
    settle(phone.desk)
    assert phone.conversation.state == "waiting"


def test_what_a_revoked_member_had_waits_again_and_the_bot_answers_meanwhile(desk, phone):
    member = invite(desk, "Célia")
    phone.staff("assign", assignee="Célia")
    phone.write(RETURNS)
    settle(desk)
    desk.json("DELETE", f"/v1/staff/{member}")

    assert shown(phone)["handoff_reason_cause"]["code"] == "handoff_holder_revoked"
    assert "30 dias" in phone.replies()[1]
    assert phone.conversation.state == "waiting"


def test_what_a_revoked_key_had_waits_again_unless_a_new_key_has_its_name(desk, phone):
    other = Phone(desk)
    other.ask("oi")
    for customer, name in [(phone, "old script"), (other, "rotated")]:
        desk.json("POST", f"{customer.path}/take-over", headers=desk.key_for("support", name=name))
    keys = schema.keys.c
    ids = [id for (id,) in desk.rows("SELECT id FROM agent_keys WHERE name LIKE '%o%t%'")]
    desk.key_for("support", name="rotated")
    desk.sql(update(schema.keys).where(keys.id.in_(ids)).values(revoked_at=clock.now()))

    until(lambda: phone.conversation.state == "waiting")
    assert other.conversation.state == "human"


def test_a_resumed_agent_answers_but_whoever_asked_for_a_person_still_waits(desk, phone):
    phone.ask("Quero falar com um atendente")
    late = Phone(desk)
    desk.json("POST", "/v1/agents/support/pause")
    phone.write(RETURNS)
    assert late.ask(RETURNS).endswith(TEXTS["handoff"]["pt"])
    closed = update(Conversation).values(customer_wrote_at=clock.after(-25 * 3600))
    desk.sql(closed.filter_by(id=late.conversation.id))
    desk.json("POST", "/v1/agents/support/resume")

    assert "30 dias" in phone.wait_for(3)[2].text
    assert phone.conversation.handoff_reason == "The customer asked for a person."
    until(lambda: late.conversation.handoff_reason == "Their last message has no answer.")
    assert len(late.replies()) == 1


def test_a_conversation_is_assigned_by_name_with_a_note(desk, phone):
    for name in ("Bruno", "Débora"):
        invite(desk, name)
    before = desk.json("GET", "/v1/workload", headers=desk.bruno)["replies_owed"]
    for _ in "12":
        given = phone.staff("assign", assignee=" bruno", note="É sobre o frete")
    assert (given["state"], given["assignee"], given["needs_reply"]) == ("human", "Bruno", True)
    note, event, _ = desk.items(f"{phone.path}/messages", limit=3)
    assert (note["text"], note["status"]) == ("É sobre o frete", "note")
    assert (event["event"], event["assignee"]) == ("assigned", "Bruno")
    assert desk.json("GET", "/v1/workload", headers=desk.bruno)["replies_owed"] == before + 1
    assert {"name": "Bruno", "conversations": 1} in desk.items("/v1/colleagues")

    assert desk.post(f"{phone.path}/assign", json={"assignee": "Débora"}).status_code == 409
    assert phone.staff("assign", assignee="debora", force=True)["assignee"] == "Débora"
    assert len(phone.replies()) == 1


@pytest.mark.parametrize("desk", ["sqlite"], indirect=True)
def test_nothing_is_assigned_to_someone_without_access(desk, phone):
    desk.json("DELETE", f"/v1/staff/{invite(desk, 'Saiu')}")
    stranger = {"name": "De fora"}
    desk.json("POST", "/v1/staff/links", json=stranger, headers=desk.key_for("admin", "other"))
    for name in ("Saiu", "De fora", ""):
        refused = desk.post(f"{phone.path}/assign", json={"assignee": name})
        assert refused.json()["code"] == "no_such_colleague"
    assert not {"Saiu", "De fora"} & {each["name"] for each in desk.items("/v1/colleagues")}


def test_saved_replies_are_shared_and_each_has_its_own_title(desk):
    def save(title, text="Olá, {customer}!", **options):
        return desk.post("/v1/saved-replies", json={"title": title, "text": text}, **options)

    first, second = save("Troca").json(), save(" Área  de entrega ", headers=desk.ana).json()
    assert [each["title"] for each in desk.items("/v1/saved-replies")] == [
        "Área de entrega",
        "Troca",
    ]
    assert [save(*bad).status_code for bad in [["area de ENTREGA"], [" "], ["x", "\n"]]] == [
        409,
        422,
        422,
    ]

    path = f"/v1/saved-replies/{second['id']}"
    assert desk.put(path, json={"title": "troca", "text": "x"}).status_code == 409
    changed = desk.json(
        "PUT", path, json={"title": "ÁREA de entrega", "text": "x"}, headers=desk.bruno
    )
    assert (changed["text"], changed["updated_by"]) == ("x", "Bruno")
    assert [desk.delete(path).status_code for _ in "12"] == [204, 404]
    assert desk.items("/v1/saved-replies") == [first]
