"""What happens to a handoff when nobody acts: an alert, or the bot taking over again."""

from collections.abc import AsyncIterator
from datetime import timedelta

from sqlalchemy import ColumnElement, Select, and_, select

from balie_agent.channels.ports import Channels
from balie_agent.config.accounts import Config
from balie_agent.outbox.service import Outbox
from balie_agent.schema.conversations import Conversation
from balie_agent.staff.handling import Handling
from balie_kit import clock
from balie_kit.database import Database

_AT_ONCE = 200


class HandoffTimers:
    def __init__(
        self,
        database: Database,
        config: Config,
        channels: Channels,
        outbox: Outbox,
        handling: Handling,
    ) -> None:
        self._database = database
        self._config = config
        self._channels = channels
        self._outbox = outbox
        self._handling = handling

    @property
    def seconds(self) -> float:
        """How often to look, so that the shortest configured delay is kept closely."""
        delays = [
            min(each.handoff.alert_after_minutes * 60, each.handoff.return_after_idle_hours * 3600)
            for each in self._config.all_accounts().values()
        ]
        return min(15, max(0.1, min(delays) / 4))

    async def alert_unattended(self) -> None:
        """Once for each handoff, and only while the business is open."""
        for name, account in self._config.all_accounts().items():
            if account.business.next_opening(clock.now()):
                continue
            minutes = account.handoff.alert_after_minutes
            overdue = and_(
                Conversation.account == name,
                Conversation.state == "waiting",
                Conversation.alerted_at.is_(None),
                Conversation.waiting_since <= clock.now() - timedelta(minutes=minutes),
            )
            text = f"A customer has waited over {minutes:g} minutes for a person."
            async for still_due in self._each(overdue):
                async with self._database.write() as session:
                    if conversation := await session.scalar(_locked(still_due)):
                        conversation.alerted_at = clock.now()
                        self._outbox.alert(
                            session, name, "handoff_unattended", text, conversation.id
                        )

    async def release_idle(self) -> None:
        for name, account in self._config.all_accounts().items():
            hours = account.handoff.return_after_idle_hours
            # In a help desk, a ticket that is open for days is still someone's work.
            desks = [each.name for each in self._channels if each.traits(name).has_own_staff]
            idle = and_(
                Conversation.channel.not_in(desks),
                Conversation.account == name,
                Conversation.state == "human",
                Conversation.active_at <= clock.now() - timedelta(hours=hours),
            )
            async for still_due in self._each(idle):
                async with self._database.write() as session:
                    if conversation := await session.scalar(_locked(still_due)):
                        await self._handling.release_idle(session, conversation)

    async def _each(self, due: ColumnElement[bool]) -> AsyncIterator[ColumnElement[bool]]:
        """A condition for each one, to check again under its lock: others act on it as well."""
        async with self._database.read() as session:
            ids = (await session.scalars(select(Conversation.id).where(due).limit(_AT_ONCE))).all()
        for id in ids:
            yield and_(due, Conversation.id == id)


def _locked(condition: ColumnElement[bool]) -> Select[Conversation]:
    return select(Conversation).where(condition).with_for_update(key_share=True)
