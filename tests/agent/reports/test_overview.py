from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import chain, product
from typing import get_args
from zoneinfo import ZoneInfo

from sqlalchemy import insert

from balie_agent.reports.periods import period_starts
from balie_agent.schema.runs import Run
from balie_contracts.runs import Outcome, RunResult
from balie_kit import clock
from tests.fakes.brains import call, say, script


def test_the_overview_counts_each_run_once_on_the_business_s_own_day(open_desk, database_url):
    desk = open_desk({"accounts": {"other": {}}}, database_url=database_url)
    calls = call("lookup_order", order_number="ORD-1042") + call("lookup_order", order_number="NO")
    calls += call("lookup_order", wrong=1) + call("made_up")
    desk.claude.brain = script(calls, say("Qual é o número do pedido?"))
    real = desk.ask("Meu pedido")
    tools = desk.json("GET", "/v1/overview")["tools"]
    assert tools == [
        {"name": "lookup_order", "calls": 3, "errors": 1, "refused": 1},
        {"name": "unknown", "calls": 1, "errors": 1, "refused": 0},
    ]

    local = clock.now().astimezone(ZoneInfo("America/Sao_Paulo"))
    midnight = local.replace(hour=0, minute=0, second=0, microsecond=0)

    def run(number, at, status="completed", outcome="answered", reason=None):
        return {
            **dict.fromkeys(("not_before", "created_at", "ended_at"), at),
            **{"id": f"r{number}", "account": "default", "agent": "old", "owner": "x"},
            **{"conversation_id": real["conversation_id"], "principal": "customer"},
            **{"status": status, "outcome": outcome, "failure_reason": reason},
            **{
                "turns_used": number,
                "tokens_used": number * 10,
                "cost_usd": Decimal(number) / 10**6,
            },
        }

    last_night = midnight - timedelta(seconds=1)
    rows = [run(number, last_night) for number in range(1, 38)]
    rows += [
        run(38, midnight, outcome="handed_off"),
        run(39, midnight, "failed", "handed_off", "max_turns_exceeded"),
        run(40, midnight, "cancelled", "stopped"),
        run(0, midnight, outcome="small_talk"),
        run(999, midnight - timedelta(days=6, seconds=1)),
    ]
    desk.sql(insert(Run).values(rows))
    overview = desk.json("GET", "/v1/overview?agent=old")
    kinds = ("answered", "handed_off", "failed", "cancelled")
    counts = [[period[kind] for kind in kinds] for period in overview["periods"]]
    assert counts == [[0, 0, 0, 0]] * 5 + [[37, 0, 0, 0], [0, 1, 1, 1]]
    assert overview["totals"]["cost_usd"] == "0.00082"
    assert overview["p95"] == {"runs": 40, "turns": 38, "tokens": 380, "cost_usd": "0.000038"}
    assert overview["failure_reasons"] == [{"reason": "max_turns_exceeded", "runs": 1}]
    assert desk.json("GET", "/v1/overview?agent=old&days=1")["periods"][0]["failed"] == 1
    assert (
        desk.json("GET", "/v1/overview?days=90", headers=desk.key_for("admin", "other"))["p95"]
        is None
    )


def test_a_day_on_which_the_clocks_change_has_all_of_its_hours():
    amsterdam = ZoneInfo("Europe/Amsterdam")
    assert len(period_starts(datetime(2026, 3, 29, 12, tzinfo=UTC), amsterdam, 1)) == 23
    assert len(period_starts(datetime(2026, 10, 25, 12, tzinfo=UTC), amsterdam, 1)) == 25


def test_every_run_is_in_one_count_which_opens_exactly_that_list(open_desk, database_url):
    desk = open_desk(model=False, database_url=database_url)
    real, now = desk.ask("oi"), clock.now()
    endings = [
        *(("completed", each) for each in get_args(Outcome) if each != "stopped"),
        *[("failed", "handed_off"), ("cancelled", "stopped"), ("pending", None)],
    ]
    rows = [
        {
            **{"id": f"{status}-{outcome}-{handoff}-{days}", "status": status, "outcome": outcome},
            **{"account": "default", "agent": "old", "owner": "x", "principal": "customer"},
            **{"conversation_id": real["conversation_id"], "handoff": handoff},
            **{"created_at": now - timedelta(days=days), "not_before": now + timedelta(days=1)},
            "ended_at": now if outcome else None,
            # A call that a pause broke off completed no turn, and was the dearest of all.
            "turns_used": int(status == "completed"),
            "tokens_used": {"completed": 10, "cancelled": 900}.get(status, 0),
        }
        for (status, outcome), handoff, days in product(endings, (False, True), (0, 8))
    ]
    desk.sql(insert(Run).values(rows))

    overview = desk.json("GET", "/v1/overview?agent=old")
    since = overview["periods"][0]["starts_at"]
    lists = {
        result: [
            run["id"] for run in desk.items("/v1/runs", result=result, since=since, agent="old")
        ]
        for result in get_args(RunResult)
    }
    del overview["totals"]["cost_usd"]
    assert overview["totals"] == {result: len(ids) for result, ids in lists.items()}
    this_week = [row["id"] for row in rows if row["created_at"] == now]
    assert sorted(chain(*lists.values())) == sorted(this_week)
    assert sorted(lists["answered"]) == ["completed-answered-False-0", "completed-quoted-False-0"]
    assert (overview["p95"]["runs"], overview["p95"]["tokens"]) == (14, 900)
