"""Counts and percentiles over an account's last days. The database does the adding."""

from collections import defaultdict
from datetime import datetime
from decimal import Decimal
from typing import Any

from sqlalchemy import ColumnElement, and_, func, or_, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.config.accounts import Config
from balie_agent.reports import conversations
from balie_agent.reports.periods import nearest_rank, period_of, period_starts
from balie_agent.reports.tally import Tally
from balie_agent.runs.results import RESULT, first_id_since
from balie_agent.schema.reports import Episode
from balie_agent.schema.runs import Run, Step
from balie_contracts import overview as wire
from balie_contracts.base import Page
from balie_contracts.conversations import HandoffCause
from balie_kit import clock
from balie_kit.database import Database

_TOOL_ERRORS = ("error", "unknown_tool", "bad_arguments")
_TOOL_REFUSALS = ("refused", "forbidden")


class Overviews:
    def __init__(self, database: Database, config: Config, tally: Tally) -> None:
        self._database = database
        self._config = config
        self._tally = tally

    async def of(self, account: str, agent: str | None, days: int) -> wire.Overview:
        starts = await self._tallied_periods(account, days)
        episodes = conversations.begun(account, agent, starts[0])
        runs = and_(Run.account == account, Run.created_at >= starts[0])
        if agent:
            runs &= Run.agent == agent
        async with self._database.read() as session:
            periods, failures = await _counts(session, runs, starts)
            totals = {
                name: sum(getattr(period, name) for period in periods)
                for name in wire.Counts.model_fields
            }
            return wire.Overview(
                timezone=self._config.account(account).business.timezone.key,
                conversations=await conversations.sum_up(session, episodes, starts),
                totals=wire.Counts(**totals),
                periods=periods,
                p95=await _p95(session, runs),
                failure_reasons=failures,
                tools=await _tools(
                    session, runs & (Step.run_id >= first_id_since(account, starts[0]))
                ),
            )

    async def conversations(
        self,
        account: str,
        agent: str | None,
        days: int,
        results: list[wire.ConversationResult],
        cause: HandoffCause | None,
        cursor: str | None,
        limit: int,
    ) -> Page[wire.CountedConversation]:
        starts = await self._tallied_periods(account, days)
        episodes = conversations.begun(account, agent, starts[0])
        if results:
            episodes &= conversations.result_now().in_(results)
        if cause:
            episodes &= Episode.cause == cause
        async with self._database.read() as session:
            return await conversations.newest_first(session, episodes, cursor, limit)

    async def _tallied_periods(self, account: str, days: int) -> list[datetime]:
        starts = period_starts(clock.now(), self._config.account(account).business.timezone, days)
        await self._tally.catch_up(account, starts[0])
        return starts


async def _counts(
    session: AsyncSession, runs: ColumnElement[bool], starts: list[datetime]
) -> tuple[list[wire.Period], list[wire.FailureCount]]:
    keys = (
        period_of(Run.created_at, starts).label("period"),
        RESULT.label("result"),
        Run.failure_reason,
    )
    query = select(*keys, func.count(), func.sum(Run.cost_usd)).where(runs)
    periods = [wire.Period(starts_at=start, cost_usd=Decimal(0)) for start in starts]
    failures: dict[str, int] = defaultdict(int)
    for index, result, reason, count, cost in await session.execute(
        query.group_by("period", "result", Run.failure_reason)
    ):
        period = periods[index]
        setattr(period, result, getattr(period, result) + count)
        period.cost_usd += cost
        if reason:
            failures[reason] += count
    ranked = sorted(failures.items(), key=lambda pair: (-pair[1], pair[0]))
    return periods, [wire.FailureCount(reason=reason, runs=count) for reason, count in ranked]


async def _p95(session: AsyncSession, runs: ColumnElement[bool]) -> wire.Percentiles | None:
    # A call that was broken off completes no turn, and is charged at its highest cost.
    paid = and_(runs, Run.ended_at.is_not(None), or_(Run.turns_used > 0, Run.tokens_used > 0))
    count = await session.scalar(select(func.count()).where(paid))
    if not count:
        return None
    above = count - 1 - nearest_rank(count, 95)

    async def of(column: Any) -> Any:
        query = select(column).where(paid).order_by(column.desc()).offset(above).limit(1)
        return await session.scalar(query) or 0

    return wire.Percentiles(
        runs=count,
        turns=await of(Run.turns_used),
        tokens=await of(Run.tokens_used),
        cost_usd=await of(Run.cost_usd),
    )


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
