"""What becomes of a reply when Meta is slow, refuses, or reports out of order."""

from itertools import permutations

import pytest

from balie_agent.channels.whatsapp.parts import compose
from balie_agent.config.texts import TEXTS
from tests.fakes.meta import ACCESS_TOKEN, PASS, Drop, Error, Hang, Outage
from tests.fakes.webhooks import PHONE_NUMBER_ID, message, status
from tests.support.whatsapp import Phone, handled, settle, until, waits_for_a_retry

DESK = {"model": False, "config": {"whatsapp": {"timeout_seconds": 4}}}
LONG = "\n\n".join(letter * 3000 for letter in "abc")


@pytest.fixture
def talk(desk, phone):
    """A conversation that staff have, with nothing sent yet."""
    phone.post(message, "reaction", {"emoji": "👍"})
    phone.staff("take-over")
    return phone


def delivery_status(phone):
    query = "SELECT status FROM agent_outbox WHERE message_id = :id"
    return phone.desk.rows(query, id=phone.last_out().id)[0].status


def test_a_long_text_goes_in_order_and_a_failed_part_repeats_no_other(desk, talk):
    desk.meta.script(PASS, Error(130429))
    talk.staff("messages", text=LONG)
    talk.staff("messages", text="fim")

    assert talk.replies() == [*LONG.split("\n\n"), "fim"]


def test_a_part_that_cannot_be_sent_ends_its_message_visibly(desk, talk):
    desk.meta.script(PASS, Error(131026))
    talk.staff("messages", text=LONG)

    assert talk.replies() == ["a" * 3000]
    assert talk.last_out().status == "failed"
    assert "131026" in talk.last_out().details["error"]
    assert [alert["kind"] for alert in desk.staff.alerts()] == ["undelivered"]


def test_a_message_that_crashes_the_sender_blocks_no_other(talk, monkeypatch):
    def fragile(message, *others):
        return 1 / 0 if message.text == "um" else compose(message, *others)

    monkeypatch.setattr("balie_agent.channels.whatsapp.sending.compose", fragile)
    talk.staff("messages", text="um")
    talk.staff("messages", text="dois")

    def hurry():  # past the pause after each crash
        talk.desk.skip(seconds=5)
        return talk.received

    until(hurry)
    assert talk.replies() == ["dois"]
    assert [each.status for each in talk.messages(author="staff")] == ["failed", "sent"]


def test_what_staff_type_is_sent_as_typed(talk):
    talk.staff("messages", text="*Oi*, # 1 é **isso** [a](b)")
    assert talk.replies() == ["*Oi*, # 1 é **isso** [a](b)"]


@pytest.mark.parametrize("fault", [Error(131056), Error(131016), Outage(503)])
def test_a_passing_fault_is_retried_and_delays_nobody_else(desk, phone, fault):
    desk.meta.script(fault)
    with desk.slowed():
        phone.write("Oi")
        until(lambda: waits_for_a_retry(desk))
        other = Phone(desk)
        other.write("Oi")
        assert other.wait_for(1) and not phone.received
    desk.skip(seconds=1)

    assert len(phone.replies()) == 1 and not desk.staff.alerts()


def test_an_outage_is_ridden_out_for_hours_and_then_goes_to_a_person(desk, phone):
    desk.meta.script(*[Error(131000)] * 13)
    phone.write("Oi")
    for tries in range(1, 13):
        until(
            lambda tries=tries: (
                len(desk.meta.refusals) >= tries and delivery_status(phone) == "queued"
            )
        )
        assert phone.last_out().status == "queued"
        desk.skip(minutes=15 if tries < 12 else 120)

    assert phone.replies() == [] and len(desk.meta.refusals) == 13
    assert "Meta adds: Scripted error" in phone.last_out().details["error"]
    assert "Scripted" not in " ".join(desk.staff.notices())
    assert (phone.last_out().status, phone.conversation.state) == ("failed", "waiting")


def test_a_dead_token_holds_every_reply_and_alerts_once(desk):
    phones = [Phone(desk) for _ in range(3)]
    desk.meta.add_number(PHONE_NUMBER_ID, "a newer token")
    with desk.slowed():
        for phone in phones:
            phone.write("Oi")
        until(lambda: desk.staff.notices())
        held = "SELECT 1 FROM agent_outbox WHERE status = 'queued' AND attempts > 0"
        until(lambda: len(desk.rows(held)) == 3)

    desk.meta.add_number(PHONE_NUMBER_ID, ACCESS_TOKEN)
    desk.skip(seconds=11)

    assert [len(phone.replies()) for phone in phones] == [1, 1, 1]
    [notice] = desk.staff.notices()
    assert "on hold" in notice and "access token has expired" in notice


def test_the_reply_that_caused_a_hold_lifts_it_when_it_is_accepted(desk, phone):
    desk.meta.script(Error(131037))
    held = "SELECT 1 FROM agent_whatsapp_holds WHERE retry_at IS NOT NULL"
    with desk.slowed():
        phone.write("Oi")
        until(lambda: desk.rows(held))
    desk.skip(seconds=11)

    assert len(phone.replies()) == 1
    assert not desk.rows(held)


@pytest.mark.parametrize("fault", [Drop(), Outage(504, accepted=True)])
def test_an_uncertain_send_is_settled_by_its_status(desk, talk, fault):
    desk.meta.script(fault)
    talk.staff("messages", text="um")
    settle(desk)
    assert delivery_status(talk) == "uncertain"

    talk.report(talk.received[0], "sent")

    assert (delivery_status(talk), talk.last_out().status) == ("sent", "sent")
    assert talk.last_out().external_id == talk.received[0].id


def test_an_uncertain_send_blocks_nothing_and_goes_once_more_after_two_minutes(desk, talk):
    desk.meta.script(Drop(accepted=False), PASS, Drop())
    talk.staff("messages", text="um")
    talk.staff("messages", text="dois")
    assert talk.replies() == ["dois"]

    desk.skip(seconds=121)
    talk.wait_for(2)
    assert talk.replies() == ["dois", "um"]
    first = talk.messages(text="um")[0]
    assert first.details["resent"]

    desk.skip(seconds=121)
    until(lambda: talk.messages(text="um", status="failed"))
    assert talk.replies() == ["dois", "um"]

    talk.report(talk.received[1], "delivered")
    assert "error" not in talk.messages(text="um", status="delivered")[0].details


@pytest.mark.parametrize("with_callback_data", [True, False])
def test_a_status_may_come_before_we_have_metas_answer(desk, talk, with_callback_data):
    desk.meta.script(Hang(0.5))
    talk.staff("messages", text="um")
    [sent] = talk.wait_for(1)

    talk.report(sent, "delivered", **({} if with_callback_data else {"callback_data": None}))

    settle(desk)
    until(lambda: talk.last_out().status == "delivered")
    assert talk.replies() == ["um"]


def test_statuses_only_move_forward_in_any_order(desk, talk):
    orders = [*permutations(["sent", "delivered", "read"]), *permutations(["sent", "failed"])]
    orders += permutations(["delivered", "failed"])
    for number in range(len(orders)):
        talk.staff("messages", text=str(number))
    for sent, order in zip(talk.wait_for(len(orders)), orders, strict=True):
        desk.deliver(*(status(sent.id, each, callback_data=sent.callback_data) for each in order))
    handled(desk)

    statuses = [each.status for each in talk.messages(author="staff")]
    assert statuses == ["read"] * 6 + ["failed"] * 2 + ["delivered"] * 2
    assert len(talk.replies()) == len(orders)


def test_a_message_is_only_as_far_as_its_slowest_part(talk):
    talk.staff("messages", text=LONG)
    first, *rest = talk.wait_for(3)
    for sent in rest:
        talk.report(sent, "read")
    assert talk.last_out().status == "sent"

    talk.report(first, "delivered")
    assert talk.last_out().status == "delivered"


def test_a_passing_fault_in_a_status_is_retried_once_however_often_it_is_told(desk, talk):
    talk.staff("messages", text="um")
    [sent] = talk.wait_for(1)
    talk.report(sent, "failed", error=131016)
    talk.report(sent, "sent")
    desk.deliver(status("wamid.again", "failed", callback_data=sent.callback_data, error=131016))
    desk.skip(seconds=1)

    assert talk.replies() == ["um", "um"]
    assert talk.last_out().status == "sent"


def test_a_bot_reply_that_is_due_again_after_a_takeover_stays_in(desk, phone):
    desk.meta.script(Drop(accepted=False))
    phone.write("Oi")
    settle(desk)
    phone.staff("take-over")
    phone.staff("resolve")

    desk.skip(seconds=121)

    until(lambda: phone.last_out().status == "cancelled")
    assert phone.replies() == []


def test_a_bot_reply_that_is_due_again_after_a_pause_waits_for_the_resumption(desk, phone):
    desk.meta.script(Drop(accepted=False))
    phone.write("Oi")
    settle(desk)
    desk.json("POST", "/v1/agents/support/pause")

    desk.skip(seconds=121)

    until(lambda: phone.messages(status="cancelled"))
    desk.meta.receipts.clear()
    phone.write("Olá")
    assert phone.replies() == [TEXTS["handoff"]["pt"]] and not desk.meta.receipts
    assert phone.conversation.state == "waiting"
    desk.json("POST", "/v1/agents/support/resume")
    assert phone.wait_for(2)[1].text.endswith(TEXTS["greeting"]["pt"])
