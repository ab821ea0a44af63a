"""When Meta refuses everything from a number, its replies wait and staff hear of it once."""

from datetime import datetime, timedelta

from sqlalchemy import select, update
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.channels.ports import Obstacle
from balie_agent.channels.whatsapp.envelope import CHANNEL
from balie_agent.channels.whatsapp.lines import Line, Lines
from balie_agent.channels.whatsapp.refusals import is_about_the_token
from balie_agent.channels.whatsapp.tables import Hold
from balie_agent.outbox.service import QUEUE, Outbox
from balie_agent.schema.outbox import Delivery
from balie_kit import clock
from balie_kit.database import Database
from balie_kit.keys import digest
from balie_kit.work.ports import Wake

_ALERT_AGAIN_AFTER = timedelta(hours=6)
_SHORTEST_WAIT, _LONGEST_WAIT = timedelta(seconds=10), timedelta(minutes=5)


class Holds:
    def __init__(self, database: Database, lines: Lines, outbox: Outbox, wake: Wake) -> None:
        self._database = database
        self._lines = lines
        self._outbox = outbox
        self._wake = wake

    async def obstacles(self, session: AsyncSession, account: str) -> list[Obstacle]:
        """A hold ends with the token that it was placed on."""
        lines = {
            (it.number_id, digest(it.token)): it for it in self._lines if it.account == account
        }
        found = []
        for hold in await session.scalars(select(Hold).where(Hold.retry_at.is_not(None))):
            if line := lines.get((hold.number_id, hold.token_digest)):
                reason = hold.reason or "WhatsApp refuses everything from this number."
                is_token = is_about_the_token(reason)
                found.append(Obstacle(line.number_id, line.agent, reason, hold.since, is_token))
        return found

    def next_try(self, hold: Hold) -> datetime:
        now = clock.now()
        hold.retry_at = now + min(max((now - hold.since) / 10, _SHORTEST_WAIT), _LONGEST_WAIT)
        return hold.retry_at

    async def place(self, session: AsyncSession, line: Line, reason: str) -> datetime:
        await self._database.take_turns(session, f"whatsapp-hold:{line.number_id}")
        now, token = clock.now(), digest(line.token)
        hold = await session.get(Hold, line.number_id, populate_existing=True)
        if hold is None:
            session.add(hold := Hold(number_id=line.number_id))
        hold.reason = reason
        if hold.token_digest != token or hold.retry_at is None:
            hold.since = now
        if hold.token_digest != token or now > hold.alerted_at + _ALERT_AGAIN_AFTER:
            hold.token_digest, hold.alerted_at = token, now
            text = f"Replies from the WhatsApp number {line.number_id} are on hold. {reason}"
            self._outbox.alert(session, line.account, "whatsapp_on_hold", text)
        return self.next_try(hold)

    async def lift(self, line: Line) -> None:
        lifted = update(Hold).filter_by(number_id=line.number_id).values(retry_at=None)
        waiting = select(Delivery.id).filter_by(
            account=line.account, destination=CHANNEL, status="queued"
        )
        free = Delivery.id.in_(waiting.with_for_update(skip_locked=True))
        async with self._database.write() as session:
            await session.execute(lifted)
            await session.execute(update(Delivery).where(free).values(due_at=clock.now()))
        self._wake(QUEUE, line.account)

    async def lift_for_new_tokens(self) -> None:
        async with self._database.read() as session:
            holds = await session.scalars(select(Hold).where(Hold.retry_at.is_not(None)))
        tokens = {hold.number_id: hold.token_digest for hold in holds}
        for line in self._lines:
            if tokens.get(line.number_id) not in (None, digest(line.token)):
                await self.lift(line)
