"""The gauges say what is in the database."""

import asyncio
from datetime import timedelta

import pytest
from prometheus_client import REGISTRY
from sqlalchemy import update

from balie_agent.monitoring import Gauges
from balie_agent.runs.spend import Spend
from balie_agent.schema.effects import Effect
from balie_agent.schema.runs import DailySpend, Run
from balie_kit import clock
from tests.fakes.brains import call
from tests.support.programs import wait_until

ACCOUNT = {"account": "default"}
AGENT = {"account": "default", "agent": "support"}


def test_gauges_follow_the_database(open_desk, database_url, monkeypatch):
    measure = Gauges.measure
    # The worker's own measuring could overwrite a gauge with what it had read a moment before.
    monkeypatch.setattr(Gauges, "measure", lambda _: asyncio.sleep(0))
    desk = open_desk(database_url=database_url, agent={"limits": {"daily_spend_usd": 7}})
    config = desk.settings.load_config()

    def gauge(name, labels=None):
        desk.database.call(lambda db: measure(Gauges(db, config, Spend(db, config, None))))
        return REGISTRY.get_sample_value(f"balie_{name}", labels)

    assert gauge("queue_age_seconds") == gauge("daily_spend_usd", AGENT) == 0
    assert gauge("daily_spend_cap_usd", AGENT) == 7

    desk.use(call("issue_refund", order_number="ORD-1035", amount="249.00", reason="Quebrou"))
    desk.ask("Quero falar com um atendente")
    first, second = desk.items("/v1/runs")
    spent = float(first["cost_usd"]) + float(second["cost_usd"])
    wait_until(lambda: gauge("daily_spend_usd", AGENT) == pytest.approx(spent, abs=1e-5) != 0)
    assert (gauge("approvals_pending", ACCOUNT), gauge("effects_unknown", ACCOUNT)) == (1, 0)
    waiting = desk.items("/v1/conversations", state="waiting")
    assert gauge("conversations_waiting", ACCOUNT) == len(waiting) > 0
    assert 0 < gauge("longest_wait_seconds", ACCOUNT) < 120

    desk.sql(update(Effect).values(status="unknown", due_at=None))
    assert (gauge("approvals_pending", ACCOUNT), gauge("effects_unknown", ACCOUNT)) == (0, 1)
    desk.sql(update(DailySpend).values(reached_cap_usd=7))
    assert gauge("daily_spend_cap_reached", AGENT) == 1
    desk.sql(update(DailySpend).values(day=clock.now().date() - timedelta(days=2)))
    assert gauge("daily_spend_usd", AGENT) == gauge("daily_spend_cap_reached", AGENT) == 0
    desk.json("POST", "/v1/agents/support/pause")
    assert gauge("agent_paused", AGENT) == 1

    def strand(run, **values):  # no worker claims the run of an account that left balie.yaml
        desk.sql(update(Run).filter_by(id=run["id"]).values(account="gone", **values))

    strand(first, status="pending", not_before=clock.after(600))
    strand(second, status="running", lease_until=clock.after(600))
    assert [gauge(n) for n in ("queue_age_seconds", "runs_running", "leases_expired")] == [0, 1, 0]
    strand(first, not_before=clock.after(-600))
    strand(second, lease_until=clock.after(-1))
    assert 600 <= gauge("queue_age_seconds") < 720
    assert gauge("leases_expired") == 1
