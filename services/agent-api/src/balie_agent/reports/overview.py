"""Counts and percentiles over an account's runs. The database does the adding."""

import math
from collections import defaultdict
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, and_, case, func, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.config.accounts import Config
from balie_agent.schema.runs import Run, Step
from balie_contracts import reports as wire
from balie_kit import clock
from balie_kit.database import Database

_TOOL_ERRORS = ("error", "unknown_tool", "bad_arguments")
_TOOL_REFUSALS = ("refused", "forbidden")


class Overviews:
    def __init__(self, database: Database, config: Config) -> None:
        self._database = database
        self._config = config

    async def of(self, account: str, agent: str | None, days: int) -> wire.Overview:
        zone = self._config.account(account).business.timezone
        starts = period_starts(clock.now(), zone, days)
        runs = and_(Run.account == account, Run.created_at >= starts[0], Run.ended_at.is_not(None))
        if agent:
            runs &= Run.agent == agent
        async with self._database.read() as session:
            periods = await _periods(session, runs, starts)
            totals = {
                name: sum(getattr(period, name) for period in periods)
                for name in wire.Counts.model_fields
            }
            return wire.Overview(
                timezone=zone.key,
                totals=wire.Counts(**totals),
                periods=periods,
                p95=await _p95(session, runs),
                failure_reasons=await _failures(session, runs),
                tools=await _tools(session, runs),
            )


def period_starts(now: datetime, zone: ZoneInfo, days: int) -> list[datetime]:
    def midnight(days_ago: int) -> datetime:
        day = now.astimezone(zone).date() - timedelta(days=days_ago)
        return datetime.combine(day, time(), zone).astimezone(UTC)

    if days > 1:
        return [midnight(days_ago) for days_ago in reversed(range(days))]
    hours = math.ceil((midnight(-1) - midnight(0)) / timedelta(hours=1))
    return [midnight(0) + timedelta(hours=hour) for hour in range(hours)]


async def _periods(
    session: AsyncSession, runs: ColumnElement[bool], starts: list[datetime]
) -> list[wire.Period]:
    period = case(*[(Run.created_at >= at, i) for i, at in reversed(list(enumerate(starts)))])
    kind = case(
        (Run.status == "failed", "failed"),
        (Run.status == "cancelled", "cancelled"),
        (Run.outcome == "handed_off", "handed_off"),
        else_="answered",
    )
    rows = select(period.label("period"), kind.label("kind"), Run.cost_usd).where(runs).subquery()
    query = select(rows.c.period, rows.c.kind, func.count(), func.sum(rows.c.cost_usd))
    periods = [wire.Period(starts_at=start, cost_usd=Decimal(0)) for start in starts]
    for index, name, count, cost in await session.execute(query.group_by("period", "kind")):
        setattr(periods[index], name, count)
        periods[index].cost_usd += cost
    return periods


async def _p95(session: AsyncSession, runs: ColumnElement[bool]) -> wire.Percentiles | None:
    paid = and_(runs, Run.turns_used > 0)
    count = await session.scalar(select(func.count()).where(paid))
    if not count:
        return None
    above = count - (count * 95 + 99) // 100

    async def of(column: Any) -> Any:
        query = select(column).where(paid).order_by(column.desc()).offset(above).limit(1)
        return await session.scalar(query) or 0

    return wire.Percentiles(
        runs=count,
        turns=await of(Run.turns_used),
        tokens=await of(Run.tokens_used),
        cost_usd=await of(Run.cost_usd),
    )


async def _failures(session: AsyncSession, runs: ColumnElement[bool]) -> list[wire.FailureCount]:
    query = (
        select(Run.failure_reason.label("reason"), func.count().label("runs"))
        .where(runs, Run.failure_reason.is_not(None))
        .group_by(Run.failure_reason)
        .order_by(func.count().desc(), Run.failure_reason)
    )
    return [wire.FailureCount.model_validate(row) for row in await session.execute(query)]


async def _tools(session: AsyncSession, runs: ColumnElement[bool]) -> list[wire.ToolUse]:
    fields = (Step.data[field].as_string().label(field) for field in ("name", "result"))
    calls = select(*fields).join_from(Step, Run).where(runs, Step.kind == "tool").subquery()
    query = (
        select(calls.c.name, calls.c.result, func.count())
        .where(calls.c.result.not_in(["skipped", "repeated"]))  # these were never run
        .group_by(calls.c.name, calls.c.result)
    )
    results: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for name, result, count in await session.execute(query):
        results["unknown" if result == "unknown_tool" else name][result] += count
    tools = [
        wire.ToolUse(
            name=name,
            calls=sum(counts.values()),
            errors=sum(counts[result] for result in _TOOL_ERRORS),
            refused=sum(counts[result] for result in _TOOL_REFUSALS),
        )
        for name, counts in results.items()
    ]
    return sorted(tools, key=lambda tool: (-tool.calls, tool.name))
