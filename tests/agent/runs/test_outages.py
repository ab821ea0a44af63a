"""Bad days for the model and the RAG API, and a crowd near the spend cap."""

import asyncio
from decimal import Decimal

from balie_agent.runs import metering
from balie_agent.runs.outages import Outage
from balie_kit.llm.port import ModelError
from tests.fakes.brains import call, cite_first_passage, fail, hang, say, script
from tests.support.clocks import skip_time, slowed
from tests.support.desk import RETURNS
from tests.support.programs import wait_until
from tests.support.serving import serve

ALERTED = "SELECT alerted_percent FROM agent_daily_spend"


async def test_one_probe_goes_out_at_a_time_and_the_others_share_its_result():
    outage, calls = Outage(), []
    error = ModelError("HTTP 500", retryable=True, maybe_billed=False)

    async def model():
        calls.append(error)
        await asyncio.sleep(0)
        return error

    async def crowd():
        calls.clear()
        return await asyncio.gather(*(outage.attempt(model, None) for _ in range(20)))

    await crowd()
    assert (await crowd(), len(calls)) == ([error] * 20, 1)
    error = None
    assert (await crowd(), len(calls)) == ([None] * 20, 20)


async def test_a_model_that_answers_only_the_probe_gets_real_work_less_and_less_often(monkeypatch):
    outage, calls = Outage(), []
    error = ModelError("Timed out", retryable=True, maybe_billed=True)

    async def real():
        calls.append(error)
        return error

    async def probe():
        return None

    with slowed(monkeypatch):
        for _minute in range(120):
            assert await outage.attempt(real, probe) is error
            skip_time(monkeypatch, minutes=1)
    assert len(calls) <= 12
    error = None
    skip_time(monkeypatch, minutes=30)
    assert await outage.attempt(real, probe) is None


def test_errors_are_free_and_time_outs_do_not_drain_the_day(open_desk, monkeypatch):
    monkeypatch.setattr(metering, "RETRY_DELAYS", (0, 0))
    desk = open_desk(agent={"collection": None, "limits": {"call_seconds": 0.2}})
    desk.claude.brain = hang()
    costs = [Decimal(desk.ask("oi")["cost_usd"]) for _ in range(4)]
    assert sum(costs[1:]) < costs[0] / 100
    desk = open_desk(agent={"collection": None})  # with time enough for the error to arrive
    desk.claude.brain = fail(500)
    desk.ask("oi")
    assert desk.ask("oi")["cost_usd"] == "0"


def test_a_hanging_model_is_used_again_as_soon_as_it_is_back(open_desk, monkeypatch):
    monkeypatch.setattr(metering, "RETRY_DELAYS", (0,))
    desk = open_desk(agent={"limits": {"call_seconds": 3}})
    desk.claude.brain = script(hang(), hang(), cite_first_passage)
    assert desk.ask(RETURNS)["outcome"] == "quoted"
    run = desk.ask(RETURNS)
    assert (run["outcome"], run["turns_used"], len(desk.steps(run, "probe"))) == ("answered", 1, 1)


def test_a_run_that_has_waited_past_a_heartbeat_can_still_be_cancelled(open_desk, database_url):
    desk = open_desk(agent={"collection": None}, database_url=database_url, lease_seconds=4)
    desk.claude.brain = hang()
    run = desk.start("oi")
    wait_until(lambda: desk.claude.requests)
    leases = set()
    wait_until(
        lambda: leases.update(desk.sql("SELECT lease_until FROM agent_runs")) or len(leases) > 2
    )
    desk.json("POST", f"/v1/runs/{run['id']}/cancel")
    assert desk.ended(run)["status"] == "cancelled"


def test_a_run_waits_for_what_others_have_only_reserved(open_desk, database_url):
    agent = {"collection": None, "limits": {"daily_spend_usd": "0.25"}}
    desk = open_desk(agent=agent, judge_model="off", database_url=database_url)
    desk.claude.brain = say("Olá!").after(0.2)
    runs = [desk.start("oi", {"id": str(number)}) for number in range(12)]
    assert {desk.ended(run)["final_answer"] for run in runs} == {"Olá!"}
    assert desk.sql(ALERTED) == [(0,)]


def test_a_hung_rag_api_leaves_the_order_tools_working_and_is_no_gap(open_desk):
    async def never_answers(scope, receive, send):
        while scope["type"] == "http" and (await receive())["type"] != "http.disconnect":
            pass

    with serve(never_answers) as url:
        desk = open_desk(agent={"limits": {"seconds": 18}}, rag_url=url)
        desk.claude.brain = script(call("lookup_order", order_number="ORD-1042"), "Foi entregue.")
        assert desk.ask("cadê o ORD-1042?")["final_answer"] == "Foi entregue."
        desk.claude.brain = call("handoff_to_human", reason="No pages")
        assert desk.ask(RETURNS)["handoff"]
    assert desk.sql("SELECT unanswered FROM agent_runs") == [(None,), (None,)]
    assert 'balie_alerts_total{kind="search_unavailable"}' in desk.get("/metrics").text
