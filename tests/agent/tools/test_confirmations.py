"""What the customer is told about an own tool's effect is so in the other system."""

import re
from datetime import timedelta

import pytest
from sqlalchemy import update

from balie_agent.schema.effects import Effect
from balie_kit import clock
from tests.agent.tools.test_own_tools import EXAMPLES
from tests.fakes.brains import call
from tests.support.clocks import skip_time, slowed
from tests.support.desk import JOAO, merged
from tests.support.programs import wait_until
from tests.support.shop import Fault

BOOKINGS = ("book_appointment", "move_appointment", "cancel_order")


def by_default():
    """The examples, with nothing said about what undoes a change or what confirms it."""
    config = merged(EXAMPLES, {"tools": {name: {"effect": {}} for name in BOOKINGS}})
    for name in BOOKINGS:
        del config["tools"][name]["effect"]["undone_by"], config["tools"][name]["effect"]["success"]
    return config


def slots(desk):
    return [each["id"] for each in desk.use(call("free_slots"))[0].json["items"]]


def outcome(desk, tool, customer=None, **arguments):
    result = desk.use(call(tool, **arguments), **{"customer": customer} if customer else {})[0].json
    return "repeat" if result.get("asked_before") else result.get("status")


def last_reply(desk):
    return desk.items("/v1/runs")[0]["final_answer"]


def test_bookings_and_moves_are_done_again_but_a_plain_repeat_is_not(open_desk, database_url):
    desk = open_desk(EXAMPLES, database_url=database_url)
    first, second, third, *_ = slots(desk)
    move = {"appointment": "APT-2003"}
    assert [
        outcome(desk, "book_appointment", slot=first),
        outcome(desk, "book_appointment", JOAO, slot=third),
        outcome(desk, "cancel_appointment", JOAO, appointment="APT-2002"),
        outcome(desk, "book_appointment", slot=first),
        outcome(desk, "cancel_appointment", appointment="APT-2001"),
        outcome(desk, "book_appointment", slot=first),
        outcome(desk, "book_appointment", slot=first),
        outcome(desk, "move_appointment", slot=second, **move),
        outcome(desk, "move_appointment", slot=first, **move),
        outcome(desk, "move_appointment", slot=second, **move),
        outcome(desk, "move_appointment", slot=second, **move),
    ] == [*["done"] * 3, "repeat", "done", "done", "repeat", *["done"] * 3, "repeat"]
    assert len(desk.shop.writes) == 8
    assert f" de {second[:4]} às {second[-5:]}." in last_reply(desk)
    outcome(desk, "book_appointment", JOAO, slot=third)
    [only] = desk.use(call("my_appointments"))[0].json["items"]
    assert (only["id"], only["starts_at"][:16]) == ("APT-2003", second)


def test_by_default_a_repeat_that_may_have_been_undone_goes_to_a_person(open_desk):
    desk = open_desk(by_default())
    first, second, *_ = slots(desk)
    assert [
        outcome(desk, "book_appointment", slot=first),
        outcome(desk, "book_appointment", slot=first),
        outcome(desk, "cancel_appointment", appointment="APT-2001"),
        outcome(desk, "book_appointment", slot=first),
    ] == ["done", "repeat", "done", "waiting_for_approval"]
    [approval] = desk.items("/v1/approvals")
    assert "may have been undone" in approval["approval_reason"]
    desk.json("POST", f"/v1/approvals/{approval['id']}/approve")
    wait_until(lambda: desk.said(approval)[-1].startswith("Concluído: agendamento"))
    assert len(desk.shop.writes) == 3

    assert outcome(desk, "book_appointment", JOAO, slot=second) == "done"
    assert outcome(desk, "cancel_order", order_number="ORD-1051") == "done"
    desk.sql(update(Effect).values(created_at=clock.now() - timedelta(days=1)))
    assert outcome(desk, "book_appointment", JOAO, slot=second) == "waiting_for_approval"
    [stale] = desk.use(call("cancel_order", order_number="ORD-1051"))
    assert "done once before" in stale.text and "cancelamento" not in last_reply(desk)


def test_cancelling_one_of_two_bookings_does_not_book_the_other_twice(open_desk):
    keep = {"keep": ["id", "starts_at", "customer_phone"]}
    tools = {"book_appointment": keep, "cancel_appointment": keep}
    desk = open_desk(merged(EXAMPLES, {"tools": tools}))
    first, second, *_ = slots(desk)
    assert [
        outcome(desk, "book_appointment", slot=first),
        outcome(desk, "book_appointment", slot=second),
        outcome(desk, "cancel_appointment", appointment="APT-2002"),
        outcome(desk, "book_appointment", slot=second),
        outcome(desk, "book_appointment", slot=first),
    ] == [*["done"] * 4, "waiting_for_approval"]
    [approval] = desk.items("/v1/approvals")
    desk.json("POST", f"/v1/approvals/{approval['id']}/reject")
    assert desk.said(approval)[-1].startswith("Não foi feito uma segunda vez: agendamento")
    conversation = desk.json("GET", f"/v1/conversations/{approval['conversation_id']}")
    assert (conversation["state"], len(desk.shop.writes)) == ("waiting", 4)


def test_a_booking_is_made_again_within_one_run_and_doubted_after_staff_wrote(open_desk):
    desk = open_desk(EXAMPLES)
    book = call("book_appointment", slot=slots(desk)[0])
    results = desk.use(book, call("cancel_appointment", appointment="APT-2001"), book)
    assert [each.json["status"] for each in results] == ["done"] * 3
    assert re.findall(r"Concluído: (\w+)", last_reply(desk))[-2:] == ["cancelamento", "agendamento"]
    desk.sql("UPDATE agent_messages SET author = 'staff' WHERE author != 'customer'")
    assert desk.use(book)[0].json["status"] == "waiting_for_approval"


@pytest.mark.parametrize("retried", ["book_appointment", "cancel_appointment"])
def test_a_repeated_call_leaves_open_which_of_two_changes_came_last(open_desk, retried):
    desk = open_desk(EXAMPLES)
    slot = slots(desk)[0]
    assert outcome(desk, "book_appointment", slot=slot) == "done"
    assert outcome(desk, "cancel_appointment", appointment="APT-2001") == "done"
    # Its first call came before the other change, and its second after it.
    calls = {"attempts": 2, "created_at": clock.after(-60), "send_by": clock.after(60)}
    desk.sql(update(Effect).filter_by(operation=retried).values(calls))
    assert outcome(desk, "book_appointment", slot=slot) == "waiting_for_approval"


def unconfirmed_booking(desk, slot):
    """The diary made it, but its answer was lost. Returns a function by which staff settle it."""
    desk.shop.faults = [Fault(500)]
    assert outcome(desk, "book_appointment", slot=slot) == "unknown"
    [effect] = desk.items("/v1/effects")

    def settle():
        desk.sql(update(Effect).filter_by(id=effect["id"]).values(settle_after=clock.now()))
        desk.json("POST", f"/v1/effects/{effect['id']}/settle", json={"happened": True})
        return desk.said(effect)[-1]

    return settle


@pytest.mark.parametrize("config", [EXAMPLES, by_default()], ids=["undone_by", "by default"])
def test_a_booking_that_is_confirmed_after_its_cancellation_is_not_said_to_stand(open_desk, config):
    desk = open_desk(config)
    slot = slots(desk)[0]
    settle = unconfirmed_booking(desk, slot)
    assert outcome(desk, "book_appointment", slot=slot) == "repeat"
    assert outcome(desk, "cancel_appointment", appointment="APT-2001") == "done"
    [again] = desk.use(call("book_appointment", slot=slot))
    assert "another change followed" in again.text and "agendamento" not in last_reply(desk)
    assert settle().startswith("Realizado, mas uma alteração posterior pode ter desfeito: agenda")
    assert len(desk.shop.writes) == 2


def test_a_late_confirmation_is_plain_after_a_change_that_cannot_undo_it(open_desk):
    desk = open_desk(EXAMPLES)
    settle = unconfirmed_booking(desk, slots(desk)[0])
    assert outcome(desk, "cancel_order", order_number="ORD-1051") == "done"
    assert settle().startswith("Concluído: agendamento")


def test_a_booking_that_a_retry_confirms_after_its_cancellation_goes_to_a_person(
    open_desk, monkeypatch
):
    keys = {"effect": {"honours_idempotency_keys": True}}
    desk = open_desk(merged(EXAMPLES, {"tools": {"book_appointment": keys}}))
    slot = slots(desk)[0]
    desk.shop.faults = [Fault(500)] * 3
    with slowed(monkeypatch):
        assert outcome(desk, "book_appointment", slot=slot) == "unknown"
        assert outcome(desk, "cancel_appointment", appointment="APT-2001") == "done"
        [effect] = desk.items("/v1/effects", status="unknown")
    skip_time(monkeypatch, seconds=10)
    wait_until(lambda: "pode ter desfeito" in desk.said(effect)[-1])
    conversation = desk.json("GET", f"/v1/conversations/{effect['conversation_id']}")
    assert conversation["state"] == "waiting"
    assert "only after another change" in conversation["handoff_reason"]


def test_a_page_or_an_error_with_status_200_is_not_confirmed(open_desk):
    desk = open_desk(by_default())
    for slot, answer in zip(slots(desk), ("<html>Back soon</html>", {"error": "no"}), strict=False):
        desk.shop.edit = lambda _body, answer=answer: answer
        assert outcome(desk, "book_appointment", slot=slot) == "unknown"
        assert "Ainda sem confirmação" in last_reply(desk)
