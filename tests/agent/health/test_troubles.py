"""The health banner, as a process that does no work itself serves it."""

import time
from contextlib import ExitStack

import pytest
from starlette.responses import Response

from balie_agent.app import create_app
from balie_agent.health import probes
from balie_agent.runs import lookup, metering
from tests.fakes.brains import cite_first_passage, fail, say, script
from tests.fakes.meta import ACCESS_TOKEN, Error
from tests.fakes.webhooks import PHONE_NUMBER_ID
from tests.support.desk import RETURNS, Desk
from tests.support.serving import serve
from tests.support.whatsapp import Phone, settle, until, watched_desk


@pytest.fixture
def open_desk(tmp_path, demo_rag, monkeypatch):
    monkeypatch.setattr(probes, "CHORE_SECONDS", 0.1)
    monkeypatch.setattr(metering, "RETRY_DELAYS", (0, 0))
    monkeypatch.setattr(lookup, "RETRY_DELAYS", (0,))
    with ExitStack() as stack:

        def open_desk(**options):
            desk = stack.enter_context(watched_desk(tmp_path, demo_rag, **options))
            desk.api = stack.enter_context(api_only(desk))
            desk.claude.brain = cite_first_passage
            return desk

        def api_only(desk):
            url = stack.enter_context(serve(create_app(desk.settings, works=False)))
            return Desk(url, desk.database_url)

        yield open_desk


def kinds(desk):
    return [each["kind"] for each in desk.api.items("/v1/troubles")]


def wait_for_retries(desk):
    """A try that is under way as the clock moves sets its next one later, so it moves again."""
    until(lambda: time.sleep(0.3) or desk.skip(minutes=1) or kinds(desk) == [])
    settle(desk)


def test_a_model_outage_shows_and_clears_but_one_error_does_not(open_desk, database_url):
    desk = open_desk(database_url=database_url)
    assert desk.ask(RETURNS)["outcome"] == "answered" and kinds(desk) == []
    # One that a retry gets past, and ones that cost a customer the model but are not in a row.
    for status, outcome in [(500, "answered"), (401, "quoted")] * 2:
        desk.claude.brain = script(fail(status), cite_first_passage)
        assert desk.ask(RETURNS)["outcome"] == outcome and kinds(desk) == []

    desk.claude.brain = fail(529)
    desk.ask(RETURNS)
    [trouble] = desk.api.items("/v1/troubles")
    assert (trouble["kind"], trouble["agents"]) == ("model_down", ["support"])
    assert "529" in trouble["error"]
    assert desk.api.json("GET", "/v1/troubles", headers=desk.key_for("support"))["items"]
    desk.claude.brain = cite_first_passage
    desk.ask(RETURNS)
    until(lambda: kinds(desk) == [])

    # With no further customer, the worker's own calls confirm it and end it.
    desk.claude.brain = fail(401)
    desk.ask(RETURNS)
    desk.skip(seconds=31)
    until(lambda: kinds(desk) == ["model_down"])
    desk.claude.brain = say("Hello")
    wait_for_retries(desk)


def test_a_search_outage_shows_and_clears_by_itself(open_desk):
    rag = Response(status_code=503)
    with serve(rag) as url:
        desk = open_desk(rag_url=url, model=False)
        assert desk.ask(RETURNS)["handoff"]
        desk.skip(seconds=5)
        until(lambda: kinds(desk) == ["search_down"])
        assert desk.items("/v1/overview/conversations")[0]["cause"] == "outage"
        rag.status_code = 404  # as for a collection that holds nothing yet
        wait_for_retries(desk)


def test_an_expired_token_shows_in_the_banner_and_on_every_message_that_waits(open_desk):
    desk = open_desk()
    phone = Phone(desk)
    desk.meta.script(Error(131000))
    phone.ask(RETURNS)
    assert kinds(desk) == []

    desk.meta.add_number(PHONE_NUMBER_ID, "another-token")
    for text in ("Olá!", "Ainda está aí?"):
        phone.staff("messages", text=text)
    until(lambda: kinds(desk) == ["token_expired"])
    waiting = [
        each for each in desk.api.items(f"{phone.path}/messages") if each["status"] == "queued"
    ]
    assert ["token has expired" in each["error"] for each in waiting] == [True, True]
    unheard = Phone(desk)
    unheard.write(RETURNS)
    until(lambda: unheard.messages(status="queued"))
    desk.skip(minutes=61)
    assert "replies_stuck" not in kinds(desk)  # the token explains them
    assert desk.items("/v1/overview/conversations")[0]["result"] == "unanswered"

    desk.meta.add_number(PHONE_NUMBER_ID, ACCESS_TOKEN)
    wait_for_retries(desk)
    assert not [each for each in desk.api.items(f"{phone.path}/messages") if each["error"]]
    assert desk.items("/v1/overview/conversations")[0]["result"] == "assumed"


def test_replies_and_events_that_do_not_leave(open_desk):
    desk = open_desk(events=["handoff"])
    phone = Phone(desk)
    desk.meta.gateway_status, desk.staff.answers = 502, [500] * 1000
    phone.write("atendente")
    until(lambda: len(desk.rows("SELECT 1 FROM agent_outbox WHERE attempts > 0")) == 3)
    assert kinds(desk) == []
    desk.skip(minutes=6)
    replies, *events = desk.api.items("/v1/troubles")
    assert (replies["kind"], replies["count"], replies["agents"]) == (
        "replies_stuck",
        1,
        ["support"],
    )
    assert [each["kind"] for each in events] == ["events_stuck"] * 2

    desk.meta.gateway_status, desk.staff.answers = None, []
    wait_for_retries(desk)


def test_the_cap_shows_until_it_is_raised_or_the_day_ends(open_desk, tmp_path):
    desk = open_desk(agent={"limits": {"daily_spend_usd": "0.001"}})
    assert kinds(desk) == []
    assert desk.ask(RETURNS)["outcome"] == "quoted" and kinds(desk) == ["cap_reached"]

    file = tmp_path / "balie.yaml"
    file.write_text(file.read_text().replace("0.001", "5"))
    with (
        serve(create_app(desk.settings, works=False)) as url,
        Desk(url, desk.database_url) as raised,
    ):
        assert raised.items("/v1/troubles") == []
    desk.skip(days=1)
    assert kinds(desk) == []


def test_work_that_no_worker_takes(tmp_path, demo_rag, redis):
    with watched_desk(tmp_path, demo_rag, model=False, redis_url=redis.url) as desk:
        desk.api = desk
        desk.start("oi")
        assert kinds(desk) == []
        desk.skip(minutes=3)
        assert kinds(desk) == ["no_worker"]
        with serve(create_app(desk.settings.model_copy(update={"redis_url": None}))):
            until(lambda: kinds(desk) == [])
