"""Nothing runs away: turns, tokens, time, money, and how many runs go at once."""

import asyncio
import itertools
import json
from decimal import Decimal

import pytest

from balie_agent.config.texts import TEXTS
from balie_agent.runs import metering
from tests.fakes.brains import call, cite_first_passage, fail, hang, say, script, stop
from tests.support.desk import JOAO, RETURNS
from tests.support.programs import wait_until

SORRY = f"{TEXTS['failure']['pt']} {TEXTS['handoff']['pt']}"
HELLO = say("Olá!")


def for_ever():
    numbers = itertools.count()
    return lambda request: call("lookup_order", order_number=f"X{next(numbers)}")


def assert_every_call_has_a_result(desk, run):
    uses = [
        block["id"]
        for step in desk.steps(run, "model")
        for block in step["data"]["content"]
        if block["type"] == "tool_use"
    ]
    assert [step["data"]["id"] for step in desk.steps(run, "tool")] == uses


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr(metering, "RETRY_DELAYS", (0.01, 0.01))


def test_twelve_turns_then_one_message_and_a_person(open_desk):
    desk = open_desk()
    desk.claude.brain = for_ever()
    run = desk.ask("oi")
    assert (run["status"], run["failure_reason"]) == ("failed", "max_turns_exceeded")
    assert (run["turns_used"], len(desk.claude.requests)) == (12, 12)
    assert (desk.said(run), run["handoff"]) == ([SORRY], True)
    assert_every_call_has_a_result(desk, run)


def test_the_token_budget_counts_cached_tokens_and_is_never_passed(open_desk):
    desk = open_desk(agent={"limits": {"tokens": 12_000}})
    desk.claude.brain = for_ever()
    run = desk.ask("oi")
    usages = [request.usage for request in desk.claude.requests]
    assert sum(usage["cache_read_input_tokens"] for usage in usages) > 0
    reported = sum(n for usage in usages for key, n in usage.items() if key.endswith("_tokens"))
    assert (run["failure_reason"], run["tokens_used"]) == ("budget_exceeded", reported)
    assert reported <= 12_000


def test_cost_is_exact_per_step_and_includes_the_judge(open_desk, database_url):
    desk = open_desk(database_url=database_url)
    uncached = {"cache_creation_input_tokens": 0, "cache_read_input_tokens": 0}
    desk.claude.brain = HELLO.using(input_tokens=1001, output_tokens=33, **uncached)
    desk.claude.judge = say("SUPPORTED").using(input_tokens=301, output_tokens=3, **uncached)
    run = desk.ask("oi")
    paid = {step["kind"]: step["cost_usd"] for step in desk.steps(run) if step["tokens"]}
    assert paid == {"model": "0.002332", "judge": "0.0000316"}
    assert (run["cost_usd"], run["tokens_used"]) == ("0.0023636", 1338)
    wait_until(lambda: desk.items("/v1/agents")[0]["spent_today_usd"] == "0.0023636")
    assert desk.sql("SELECT held_usd FROM agent_daily_spend") == [(0,)]


def test_parallel_runs_cannot_pass_the_spend_cap(open_desk, database_url):
    limits = {"daily_spend_usd": "0.25"}
    desk = open_desk(agent={"limits": limits}, database_url=database_url, judge_model="off")
    desk.claude.brain = HELLO.using(output_tokens=4000).after(0.2)
    runs = [desk.start("oi", {"id": str(number)}) for number in range(12)]
    runs = [desk.ended(run) for run in runs] + [desk.ask("oi", None) for _ in range(5)]
    assert Decimal("0.15") < sum(Decimal(run["cost_usd"]) for run in runs) <= Decimal("0.25")
    assert all(run["status"] == "completed" and run["final_answer"] for run in runs)
    calls = len(desk.claude.requests)
    assert desk.ask(RETURNS)["outcome"] == "quoted"
    assert len(desk.claude.requests) == calls


def test_staff_are_alerted_once_at_80_percent(open_desk):
    desk = open_desk(agent={"limits": {"daily_spend_usd": 1}}, judge_model="off")
    alerted = "SELECT alerted_percent FROM agent_daily_spend WHERE held_usd = 0"
    desk.claude.brain = HELLO.using(output_tokens=70_000)
    desk.ask("oi")
    assert wait_until(lambda: desk.sql(alerted)) == [(0,)]
    desk.claude.brain = HELLO.using(output_tokens=11_000)
    desk.ask("oi", JOAO)
    wait_until(lambda: desk.sql(alerted) == [(80,)])
    assert 'balie_alerts_total{kind="spend_warning"}' in desk.get("/metrics").text


def test_one_customer_cannot_use_up_the_day(open_desk, database_url):
    desk = open_desk(agent={"limits": {"daily_spend_usd": 1}}, database_url=database_url)
    desk.claude.brain = lambda request: cite_first_passage(request).using(output_tokens=15_000)
    outcomes = [desk.ask(RETURNS)["outcome"] for _ in range(3)]
    assert outcomes == ["answered", "answered", "quoted"]
    assert desk.ask(RETURNS, JOAO)["outcome"] == "answered"


def test_a_model_with_no_price_is_not_free(open_desk):
    desk = open_desk(agent={"limits": {"daily_spend_usd": "0.10"}})
    unknown = open_desk(
        agent={"limits": {"daily_spend_usd": "0.10"}},
        environment={"BALIE_MODEL": "my-own-model"},
    )
    assert desk.ask(RETURNS)["outcome"] == "answered"
    assert unknown.ask(RETURNS)["outcome"] == "quoted"
    assert not unknown.claude.requests


def test_a_free_model_needs_no_room_under_the_cap(open_desk, capsys):
    free = {"claude-sonnet-5-6": {"input": 0, "output": 0}}
    desk = open_desk({"prices": free}, agent={"limits": {"daily_spend_usd": 0}}, judge_model="off")
    runs = [desk.ask(RETURNS) for _ in range(2)]
    assert [(run["outcome"], run["cost_usd"]) for run in runs] == [("answered", "0")] * 2
    assert '"level": "error"' not in capsys.readouterr().err


def test_the_cached_prefix_is_the_same_bytes_for_everyone(open_desk):
    desk = open_desk()
    first = desk.ask(RETURNS, {"phone": "+5511955550101", "name": "Conceição"})
    desk.ask("Hoi", {"email": "zoe@example.com", "name": "Zoë"})
    desk.ask("Obrigada", None, after=first)
    bodies = [request.body for request in desk.claude.requests]
    assert len({json.dumps([body["tools"], body["system"]]) for body in bodies}) == 1
    assert all("cache_control" not in json.dumps(body["messages"]) for body in bodies)
    assert desk.claude.requests[1].usage["cache_read_input_tokens"] > 500
    assert "Zoë" in desk.claude.requests[1].text


def test_history_is_bounded_and_keeps_what_tools_did(open_desk):
    desk = open_desk(agent={"limits": {"history_messages": 4}})
    desk.claude.brain = script(
        call("lookup_order", order_number="ORD-1042"), "Foi entregue.", HELLO
    )
    run = desk.ask("oi, tudo bem")
    desk.ask("olá", after=run), desk.ask("bom dia", after=run)
    desk.claude.brain = say("O total foi R$ 89,90.")
    assert desk.ask("obrigada", after=run)["final_answer"] == "O total foi R$ 89,90."
    last = desk.claude.requests[-1]
    assert len(last.messages) == 5
    assert "tudo bem" not in json.dumps(last.messages)
    assert "ORD-1042" in last.text


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (stop("refusal"), "model_refusal"),
        (stop("model_context_window_exceeded"), "context_exceeded"),
        (stop("something_new", "Olá"), "unknown_stop_reason"),
        (call("list_orders") + stop("max_tokens"), "unusable_response"),
        (call("list_orders") + stop("schema_enforcement_failed"), "unusable_response"),
        (call("list_orders") + stop("end_turn"), "unusable_response"),
    ],
)
def test_a_bad_stop_reason_runs_no_tool_and_ends_with_a_person(open_desk, reply, reason):
    desk = open_desk()
    desk.claude.brain = reply
    run = desk.ask("oi")
    assert (run["failure_reason"], desk.said(run), desk.shop.requests) == (reason, [SORRY], [])
    assert_every_call_has_a_result(desk, run)


@pytest.mark.parametrize(
    "first", [stop("max_tokens", "Ol"), stop("end_turn"), stop("pause_turn", "Um momento")]
)
def test_the_model_gets_another_go_after_an_unfinished_turn(open_desk, first):
    desk = open_desk()
    desk.claude.brain = script(first, HELLO)
    run = desk.ask("oi")
    assert (run["final_answer"], run["turns_used"]) == ("Olá!", 2)


def test_overload_and_time_outs_are_retried_and_an_unknown_attempt_stays_charged(
    open_desk, quick_retries
):
    desk = open_desk(agent={"limits": {"call_seconds": 3}})
    desk.claude.brain = script(fail(529), hang(), cite_first_passage)
    run = desk.ask(RETURNS)
    assert (run["outcome"], run["turns_used"]) == ("answered", 1)
    overloaded, timed_out = desk.steps(run, "error")
    assert overloaded["cost_usd"] == "0"
    assert timed_out["cost_usd"] == desk.steps(run, "attempt")[1]["data"]["cost_usd"].rstrip("0")


@pytest.mark.parametrize("error", [fail(500), fail(429, retry_after=3600), fail(401)])
def test_a_lasting_outage_falls_back_to_quoting(open_desk, quick_retries, error):
    desk = open_desk()
    desk.claude.brain = error
    run = desk.ask(RETURNS)
    assert (run["status"], run["outcome"]) == ("completed", "quoted")
    assert "30 dias" in run["final_answer"]
    assert 'balie_alerts_total{kind="model_unavailable"}' in desk.get("/metrics").text
    calls = len(desk.claude.requests)
    assert desk.ask(RETURNS)["outcome"] == "quoted"
    assert len(desk.claude.requests) == calls + 1  # the next customer does not sit through retries


def test_the_deadline_ends_a_slow_run(open_desk):
    desk = open_desk(agent={"limits": {"seconds": 3}})

    async def slowly(seen):
        await asyncio.sleep(3.1)

    desk.claude.brain, desk.shop.on_request = for_ever(), slowly
    run = desk.ask("oi")
    assert (run["failure_reason"], desk.said(run)) == ("deadline_exceeded", [SORRY])


def test_running_runs_are_capped_and_a_flood_starves_nobody(open_desk, database_url):
    desk = open_desk({"concurrency": {"total": 7}}, database_url=database_url, judge_model="off")
    held = True

    async def brain(request):
        while held:
            await asyncio.sleep(0.02)
        return HELLO

    def running():
        rows = desk.sql("SELECT id FROM agent_runs WHERE status = 'running'")
        return {id for (id,) in rows}

    desk.claude.brain = brain
    flood = [desk.start("oi")["id"] for _ in range(12)]
    others = [desk.start("oi", {"id": str(number)})["id"] for number in range(3)]
    wait_until(lambda: len(desk.claude.requests) == 7)
    assert running() == {*flood[:5], *others[:2]}
    held = False
    desk.wait_until_idle()
    assert len(desk.items("/v1/runs", status="completed")) == 15


def test_a_flooding_customer_is_slowed_down_not_dropped(open_desk):
    desk = open_desk({"concurrency": {"burst": 2, "seconds_between_runs": 3600}}, model=False)
    flood = [desk.start("oi") for _ in range(3)]
    assert desk.ask("oi", JOAO)["status"] == desk.ended(flood[1])["status"] == "completed"
    assert desk.json("GET", f"/v1/runs/{flood[2]['id']}")["status"] == "pending"


def test_runs_of_one_conversation_go_one_at_a_time_in_order(open_desk, database_url):
    desk = open_desk(database_url=database_url, judge_model="off")
    desk.claude.brain = HELLO.after(0.2)
    first = desk.start("oi")
    for text in ("olá", "bom dia"):
        last = desk.start(text, after=first)
    desk.ended(last)
    assert [request.texts[-1] for request in desk.claude.requests] == ["oi", "olá", "bom dia"]
    assert "bom dia" not in json.dumps(desk.claude.requests[1].messages)
