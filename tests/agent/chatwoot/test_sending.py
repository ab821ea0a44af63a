"""Replies reach Chatwoot once, or someone hears that they did not."""

import pytest

from balie_agent.channels.chatwoot import sending
from tests.fakes.brains import call, say, script
from tests.fakes.meta import Hang, Outage
from tests.support.chatwoot import conversation_of, messages_of, settle
from tests.support.desk import RETURNS
from tests.support.programs import wait_until

ON_POSTGRES = True


@pytest.fixture
def short_wait_for_echoes(monkeypatch):
    monkeypatch.setattr(sending, "CONFIRM_WITHIN_SECONDS", 0.1)


def reply_once(desk, ticket, status):
    def found():
        return [each for each in messages_of(desk, ticket, "bot") if each["status"] == status]

    return wait_until(found, what=f"a reply that is {status}")[0]


def test_a_reply_that_times_out_is_confirmed_by_its_echo(desk, visitor):
    chatwoot = desk.chatwoot
    chatwoot.script(Hang())
    chatwoot.held = []
    visitor.write(RETURNS)
    chatwoot.post(chatwoot.held.pop())
    wait_until(lambda: desk.rows("SELECT 1 FROM agent_outbox WHERE status = 'uncertain'"))
    chatwoot.post(chatwoot.held.pop())
    assert not reply_once(desk, visitor, "sent")["resent"]
    assert len(visitor.said_by_bot()) == 1


def test_a_reply_with_no_echo_is_sent_again(desk, visitor, short_wait_for_echoes):
    desk.chatwoot.script(Outage(504))
    visitor.write(RETURNS)
    assert reply_once(desk, visitor, "sent")["resent"]
    assert len(visitor.said_by_bot()) == 1


def test_a_reply_that_is_never_confirmed_goes_to_staff(desk, visitor, short_wait_for_echoes):
    desk.chatwoot.script(Outage(500), Outage(504))
    visitor.write(RETURNS)
    assert "never confirmed" in reply_once(desk, visitor, "failed")["error"]
    assert (conversation_of(desk, visitor)["state"], visitor.status) == ("waiting", "open")


def test_an_outage_uses_up_no_tries(desk, visitor, short_wait_for_echoes):
    desk.chatwoot.script(Outage(503), *[Outage(502)] * 4)
    visitor.write(RETURNS)
    assert not reply_once(desk, visitor, "sent")["resent"]
    assert len(visitor.said_by_bot()) == 1


def test_a_handoff_waits_out_an_outage(desk, visitor):
    desk.claude.brain = script(call("handoff_to_human", reason="A complaint"), say("Certo."))
    desk.chatwoot.outage = 502
    visitor.write("Meu moedor chegou quebrado")
    wait_until(
        lambda: desk.rows("SELECT 1 FROM agent_outbox WHERE status = 'queued' AND attempts > 0")
    )
    desk.chatwoot.outage = None
    settle(desk)
    counts = len(visitor.said_by_bot(private=True)), len(visitor.said_by_bot())
    assert (visitor.status, counts) == ("open", (1, 1))


def test_a_reply_that_chatwoot_cannot_pass_on_goes_to_staff(desk, visitor):
    visitor.write(RETURNS)
    settle(desk)
    visitor.update(visitor.messages[-1], external_error="131047: Re-engagement message")
    reply_once(desk, visitor, "failed")
    assert (conversation_of(desk, visitor)["state"], visitor.status) == ("waiting", "open")


def test_a_refused_token_alerts_staff_and_leaves_the_customer_in_the_console(desk, visitor):
    desk.chatwoot.outage = 401
    visitor.write(RETURNS)
    assert "HTTP 401" in reply_once(desk, visitor, "failed")["error"]
    assert conversation_of(desk, visitor)["state"] == "waiting"
    assert {"undelivered", "event_undelivered"} <= {each["kind"] for each in desk.staff.alerts()}
