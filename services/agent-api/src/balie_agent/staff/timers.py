"""What happens to a handoff when nobody acts, its agent resumes, or its holder is revoked."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

from sqlalchemy import ColumnElement, and_, exists, func, or_, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.channels.ports import Channels
from balie_agent.config.accounts import Config
from balie_agent.outbox.service import Outbox
from balie_agent.schema import keys
from balie_agent.schema.conversations import Conversation
from balie_agent.schema.runs import Pause
from balie_agent.schema.staff import Member
from balie_agent.staff.handling import Handling
from balie_agent.staff.queues import Queues
from balie_kit import clock
from balie_kit.database import Database
from balie_kit.keys import ADMIN

_AT_ONCE = 200
_IS_PAUSED = exists().where(
    Pause.account == Conversation.account, Pause.agent == Conversation.agent
)


def _holder_in(table: Any, *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    same = (table.account == Conversation.account, table.name == Conversation.assignee)
    return exists().where(*same, *conditions)


# A conversation is held by a name. Members and keys have names, and several may share one.
_TAKEN_AT = func.coalesce(Conversation.taken_over_at, Conversation.created_at)
_HAS_LIVE_KEY = _holder_in(keys.c, keys.c.revoked_at.is_(None))
_IS_THE_ADMIN_KEYS = and_(
    Conversation.account == ADMIN.account, Conversation.assignee == ADMIN.name
)
_HOLDER_IS_GONE = and_(
    ~_holder_in(Member, Member.revoked_at.is_(None)),
    or_(
        _holder_in(Member, Member.revoked_at >= _TAKEN_AT),
        and_(_holder_in(Member) | _holder_in(keys.c), ~_HAS_LIVE_KEY, ~_IS_THE_ADMIN_KEYS),
    ),
)

Action = Callable[[AsyncSession, Conversation], Awaitable[None]]


@dataclass(frozen=True)
class HandoffTimers:
    database: Database
    config: Config
    channels: Channels
    outbox: Outbox
    queues: Queues
    handling: Handling

    @property
    def seconds(self) -> float:
        """How often to look, so that the shortest configured delay is kept closely."""
        delays = [
            min(each.handoff.alert_after_minutes * 60, each.handoff.return_after_idle_hours * 3600)
            for each in self.config.all_accounts().values()
        ]
        return min(15, max(0.1, min(delays) / 4))

    async def alert_unattended(self) -> None:
        """Once for each handoff, and only while the business is open."""
        for name, account in self.config.all_accounts().items():
            if account.business.next_opening(clock.now()):
                continue
            minutes = account.handoff.alert_after_minutes
            overdue = and_(
                Conversation.account == name,
                Conversation.state == "waiting",
                Conversation.alerted_at.is_(None),
                Conversation.waiting_since <= clock.now() - timedelta(minutes=minutes),
            )
            await self._for_each(overdue, partial(self._alert, minutes))

    async def release_idle(self) -> None:
        for name, account in self.config.all_accounts().items():
            since = clock.now() - timedelta(hours=account.handoff.return_after_idle_hours)
            idle = and_(self._held(name), Conversation.active_at <= since)
            await self._for_each(idle, self.handling.release_idle)

    async def release_revoked(self) -> None:
        """A key is revoked outside this process, so this looks for them, and is not only told."""
        for name in self.config.all_accounts():
            orphaned = and_(self._held(name), _HOLDER_IS_GONE)
            await self._for_each(orphaned, self.handling.release_revoked)

    async def answer_after_pause(self) -> None:
        """Also finds a run that the pause stopped, but which ended only after the resumption."""
        served = [
            and_(Conversation.account == name, Conversation.agent.in_(account.agents))
            for name, account in self.config.all_accounts().items()
        ]
        resumed = and_(Conversation.paused_at.is_not(None), ~_IS_PAUSED, or_(*served))
        await self._for_each(resumed, self.queues.resume)

    def _held(self, account: str) -> ColumnElement[bool]:
        """Not in a help desk: there an open ticket is in that desk's own queue, even for days."""
        desks = [each.name for each in self.channels if each.traits(account).has_own_staff]
        return and_(
            Conversation.account == account,
            Conversation.state == "human",
            Conversation.channel.not_in(desks),
        )

    async def _alert(
        self, minutes: float, session: AsyncSession, conversation: Conversation
    ) -> None:
        conversation.alerted_at = clock.now()
        text = f"A customer has waited over {minutes:g} minutes for a person."
        self.outbox.alert(
            session, conversation.account, "handoff_unattended", text, conversation.id
        )

    async def _for_each(self, due: ColumnElement[bool], act: Action) -> None:
        """Each is checked again under its lock, as others act on it as well."""
        while True:
            async with self.database.read() as session:
                some = select(Conversation.id).where(due).limit(_AT_ONCE)
                ids = (await session.scalars(some)).all()
            for id in ids:
                still_due = select(Conversation).where(due, Conversation.id == id)
                async with self.database.write() as session:
                    if found := await session.scalar(still_due.with_for_update(key_share=True)):
                        await act(session, found)
            if len(ids) < _AT_ONCE:
                return
