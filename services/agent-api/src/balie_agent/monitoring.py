"""Gauges read from the database. Every worker reports the same figures, so combine with `max`."""

from datetime import datetime

from prometheus_client import Gauge
from sqlalchemy import func, select, tuple_
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.config.accounts import Config
from balie_agent.runs.spend import Spend
from balie_agent.schema.conversations import Conversation
from balie_agent.schema.effects import Effect
from balie_agent.schema.runs import DailySpend, Pause, Run
from balie_kit import clock
from balie_kit.database import Database

QUEUE_AGE = Gauge("balie_queue_age_seconds", "How long the oldest due run has waited for a worker")
RUNNING = Gauge("balie_runs_running", "Runs under way")
EXPIRED = Gauge("balie_leases_expired", "Runs under way that no worker holds")
MEASURED = Gauge("balie_measured_timestamp_seconds", "When the database was last read for gauges")

_ACCOUNT = ["account"]
WAITING = Gauge("balie_conversations_waiting", "Conversations waiting for a person", _ACCOUNT)
LONGEST_WAIT = Gauge("balie_longest_wait_seconds", "The longest wait for a person", _ACCOUNT)
APPROVALS = Gauge("balie_approvals_pending", "Effects waiting for a decision", _ACCOUNT)
UNKNOWN = Gauge("balie_effects_unknown", "Effects that may or may not have happened", _ACCOUNT)

_AGENT = ["account", "agent"]
SPEND = Gauge("balie_daily_spend_usd", "Spent today, with what is held for open calls", _AGENT)
CAP = Gauge("balie_daily_spend_cap_usd", "What may be spent in a day", _AGENT)
CAP_REACHED = Gauge("balie_daily_spend_cap_reached", "1 if the cap refused a call today", _AGENT)
PAUSED = Gauge("balie_agent_paused", "1 while the agent is paused", _AGENT)


class Gauges:
    def __init__(self, database: Database, config: Config, spend: Spend) -> None:
        self._database = database
        self._config = config
        self._spend = spend

    async def measure(self) -> None:
        now = clock.now()
        async with self._database.read() as session:
            await self._measure_runs(session, now)
            await self._measure_work_for_staff(session, now)
            await self._measure_agents(session)
        MEASURED.set(now.timestamp())

    async def _measure_runs(self, session: AsyncSession, now: datetime) -> None:
        due = select(func.min(Run.not_before)).where(Run.status == "pending", Run.not_before <= now)
        QUEUE_AGE.set((now - (await session.scalar(due) or now)).total_seconds())
        counts = select(func.count(), func.count().filter(Run.lease_until <= now))
        running, expired = (await session.execute(counts.where(Run.status == "running"))).one()
        RUNNING.set(running)
        EXPIRED.set(expired)

    async def _measure_work_for_staff(self, session: AsyncSession, now: datetime) -> None:
        conversations = await session.execute(
            select(Conversation.account, func.count(), func.min(Conversation.waiting_since))
            .where(
                Conversation.account.in_(self._config.all_accounts()),
                Conversation.state == "waiting",
            )
            .group_by(Conversation.account)
        )
        waiting = {account: (count, since) for account, count, since in conversations}
        effects = await session.execute(
            select(Effect.account, Effect.status, func.count())
            .where(Effect.status.in_(["waiting", "unknown"]))
            .group_by(Effect.account, Effect.status)
        )
        open_effects = {(account, status): count for account, status, count in effects}
        for account in self._config.all_accounts():
            count, since = waiting.get(account, (0, None))
            WAITING.labels(account).set(count)
            LONGEST_WAIT.labels(account).set((now - (since or now)).total_seconds())
            APPROVALS.labels(account).set(open_effects.get((account, "waiting"), 0))
            UNKNOWN.labels(account).set(open_effects.get((account, "unknown"), 0))

    async def _measure_agents(self, session: AsyncSession) -> None:
        todays = [(account, self._spend.today(account)) for account in self._config.all_accounts()]
        rows = await session.scalars(
            select(DailySpend).where(tuple_(DailySpend.account, DailySpend.day).in_(todays))
        )
        days = {(row.account, row.agent): row for row in rows}
        paused = {(row.account, row.agent) for row in await session.scalars(select(Pause))}
        for account, settings in self._config.all_accounts().items():
            for name, agent in settings.agents.items():
                day = days.get((account, name))
                SPEND.labels(account, name).set(float(day.spent_usd + day.held_usd) if day else 0)
                CAP_REACHED.labels(account, name).set(
                    bool(day and day.has_reached(agent.limits.daily_spend_usd))
                )
                CAP.labels(account, name).set(float(agent.limits.daily_spend_usd))
                PAUSED.labels(account, name).set((account, name) in paused)
