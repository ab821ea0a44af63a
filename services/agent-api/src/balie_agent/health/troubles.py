"""Reads what is wrong from the database, so that every process gives the same answer."""

from collections.abc import AsyncIterator
from datetime import timedelta
from typing import get_args

from sqlalchemy import exists, func, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.channels.ports import Channels
from balie_agent.config.accounts import Config
from balie_agent.outbox.relay import OPEN
from balie_agent.runs.spend import Spend
from balie_agent.schema.conversations import Conversation
from balie_agent.schema.inbox import InboxItem
from balie_agent.schema.outbox import Delivery
from balie_agent.schema.reports import Outage
from balie_agent.schema.runs import DailySpend, Pause, Run
from balie_contracts.health import Trouble, TroubleKind
from balie_kit import clock
from balie_kit.database import Database

FAILURES_TO_SHOW = 2  # in a row: one error is no outage
# Longer than it takes to find out about a send that timed out, and to try it again.
STUCK_AFTER = timedelta(minutes=5)
UNCLAIMED_AFTER = timedelta(minutes=2)
_EVENTS = ("webhook", "notification")


class Troubles:
    def __init__(
        self, database: Database, config: Config, channels: Channels, spend: Spend
    ) -> None:
        self._database = database
        self._config = config
        self._channels = channels
        self._spend = spend

    async def of(self, account: str) -> list[Trouble]:
        readers = (self._no_worker, self._outages, self._outbox, self._agents)
        async with self._database.read() as session:
            found = [trouble for read in readers async for trouble in read(session, account)]
        return sorted(found, key=lambda trouble: get_args(TroubleKind).index(trouble.kind))

    async def _no_worker(self, session: AsyncSession, account: str) -> AsyncIterator[Trouble]:
        """Work is overdue, and not because the workers are busy with other runs."""
        now = clock.now()
        overdue = now - UNCLAIMED_AFTER
        runs = select(func.min(Run.not_before)).where(
            Run.account == account, Run.status == "pending", Run.not_before < overdue
        )
        items = select(func.min(InboxItem.due_at)).where(
            InboxItem.account == account, InboxItem.due_at < overdue
        )
        is_busy = exists().where(Run.status == "running", Run.lease_until > now)
        query = select(runs.scalar_subquery(), items.scalar_subquery()).where(~is_busy)
        if times := [at for row in await session.execute(query) for at in row if at]:
            agents = [*self._config.account(account).agents]
            yield Trouble(kind="no_worker", since=min(times), agents=agents)

    async def _outages(self, session: AsyncSession, account: str) -> AsyncIterator[Trouble]:
        lasting = select(Outage).where(Outage.failures >= FAILURES_TO_SHOW)
        outages = {
            it.service: it for it in await session.scalars(lasting.filter_by(account=account))
        }
        agents = self._config.account(account).agents
        # With no judge to check them, the model's replies cannot be used either.
        if it := outages.get("model") or outages.get("judge"):
            yield Trouble(kind="model_down", since=it.since, error=it.error, agents=[*agents])
        if it := outages.get("search"):
            searching = [name for name, agent in agents.items() if agent.collection]
            yield Trouble(kind="search_down", since=it.since, error=it.error, agents=searching)

    async def _outbox(self, session: AsyncSession, account: str) -> AsyncIterator[Trouble]:
        explained = set()
        for channel in self._channels:
            for it in await channel.obstacles(session, account):
                explained.add(channel.name)
                yield Trouble(
                    kind="token_expired" if it.needs_new_token else "channel_on_hold",
                    since=it.since,
                    agents=[it.agent],
                    place=it.thread,
                    error=it.reason,
                )
        waiting = (
            Delivery.account == account,
            Delivery.status.in_(OPEN),
            Delivery.created_at < clock.now() - STUCK_AFTER,
        )
        stuck = (
            select(Delivery.destination, func.count(), func.min(Delivery.created_at))
            .add_columns(func.max(Delivery.error))
            .where(*waiting, Delivery.destination.not_in(explained))
            .group_by(Delivery.destination)
        )
        titles = {channel.name: channel.traits(account).title for channel in self._channels}
        for destination, count, since, error in await session.execute(stuck):
            kind: TroubleKind = "events_stuck" if destination in _EVENTS else "replies_stuck"
            place = titles.get(destination, destination)
            theirs = select(Conversation.agent).join(Delivery).where(*waiting).distinct()
            silenced = theirs.where(Delivery.destination == destination)
            agents = [] if destination in _EVENTS else sorted(await session.scalars(silenced))
            yield Trouble(
                kind=kind, since=since, agents=agents, place=place, count=count, error=error
            )

    async def _agents(self, session: AsyncSession, account: str) -> AsyncIterator[Trouble]:
        agents = self._config.account(account).agents
        today = select(DailySpend).filter_by(account=account, day=self._spend.today(account))
        if capped := [
            day.agent
            for day in await session.scalars(today.order_by(DailySpend.agent))
            if day.agent in agents and day.has_reached(agents[day.agent].limits.daily_spend_usd)
        ]:
            yield Trouble(kind="cap_reached", agents=capped)
        pauses = select(Pause).filter_by(account=account).where(Pause.agent.in_(agents))
        if paused := (await session.scalars(pauses.order_by(Pause.paused_at))).all():
            yield Trouble(
                kind="paused", since=paused[0].paused_at, agents=[p.agent for p in paused]
            )
