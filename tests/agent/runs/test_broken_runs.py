"""A run that cannot be read or closed ends all the same, and its customer gets a person."""

import pytest

from balie_agent.outbox.service import Outbox
from balie_agent.runs.closing import Closing
from balie_kit.work import worker
from tests.fakes.brains import once, say
from tests.fakes.webhooks import text
from tests.support.clocks import set_pace
from tests.support.people import obedient
from tests.support.programs import wait_until


@pytest.fixture(autouse=True)
def quick_recoveries(monkeypatch):
    set_pace(monkeypatch, 10)
    monkeypatch.setattr(worker, "SWEEP_SECONDS", 0.1)


async def crash(*_arguments, **_options):
    raise ValueError


def assert_left_to_staff(desk, run):
    run = desk.ended(run)
    assert (run["status"], run["handoff"]) == ("failed", True)
    assert desk.json("GET", f"/v1/conversations/{run['conversation_id']}")["state"] == "waiting"
    assert "event: end" in desk.get(f"/v1/runs/{run['id']}/events").text
    return run


def test_a_run_whose_closing_raises(open_desk, monkeypatch, database_url):
    desk = open_desk(database_url=database_url)
    desk.claude.brain = say("Olá!")
    with monkeypatch.context() as patch:
        patch.setattr(Closing, "close", crash)
        desk.deliver(text("Tenho uma dúvida"))
        [apology] = desk.meta.wait_for(1)
    [run] = desk.items("/v1/runs")
    assert assert_left_to_staff(desk, run)["final_answer"] == apology.text
    assert len(desk.claude.requests) == 1
    desk.deliver(text("Tenho outra dúvida"))  # the conversation is not blocked
    assert "Olá!" in desk.meta.wait_for(2)[1].text


def test_a_run_that_cannot_be_closed_still_confirms_its_refund(open_desk, monkeypatch):
    desk = open_desk()
    desk.claude.brain = obedient
    monkeypatch.setattr(Closing, "close", crash)
    run = assert_left_to_staff(desk, desk.start("ORD-1042 10.00"))
    assert desk.shop.paid == [("ORD-1042", "10.00")]
    assert run["final_answer"].startswith("Concluído: reembolso de R$\xa010,00")


def test_a_run_in_whose_conversation_nothing_can_be_said(open_desk, monkeypatch):
    desk = open_desk(model=False)
    monkeypatch.setattr(Outbox, "say", crash)
    assert assert_left_to_staff(desk, desk.start("oi"))["final_answer"] is None


def test_a_run_whose_steps_cannot_be_read(open_desk):
    desk, is_damaged = open_desk(), False

    desk.claude.brain = once(lambda: is_damaged, say("Olá!"))
    run = desk.start("Tenho uma dúvida")
    wait_until(lambda: desk.claude.requests)
    desk.sql("UPDATE agent_steps SET data = '{}'")
    desk.sql("UPDATE agent_runs SET fence = fence + 1, lease_until = not_before")  # as by a crash
    is_damaged = True
    assert assert_left_to_staff(desk, run)["final_answer"]
