"""The business writes first: a template, now or later, in a conversation that stays the bot's."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta

from sqlalchemy import func, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.channels.ports import Channels
from balie_agent.config.accounts import Config
from balie_agent.conversations import opt_outs, phones
from balie_agent.conversations.contacts import Chat
from balie_agent.conversations.idempotency import first_with_key
from balie_agent.conversations.repository import lock_conversation
from balie_agent.outbox.service import Outbox
from balie_agent.schema.conversations import Conversation, Message
from balie_agent.schema.outbox import Delivery
from balie_agent.schema.outreach import Outreach
from balie_contracts import outreach as wire
from balie_contracts.base import Page
from balie_kit import clock
from balie_kit.columns import new_id
from balie_kit.database import Database
from balie_kit.errors import Conflict, Invalid, NotFound, RateLimited
from balie_kit.keys import Caller, digest
from balie_kit.language import LANGUAGES
from balie_kit.paging import newest_first

# "Your appointment is tomorrow" must not arrive on the day after it, whatever held it up.
_LATE_AT_MOST = timedelta(hours=6)
_AHEAD_AT_MOST = timedelta(days=366)
_AT_ONCE = 200


class OptedOut(Conflict):
    pass


class DailyLimitReached(RateLimited):
    pass


@dataclass(frozen=True)
class Outreaches:
    database: Database
    config: Config
    channels: Channels
    outbox: Outbox

    def senders(self, account: str) -> list[wire.Sender]:
        return [
            wire.Sender(
                channel=channel.name,
                channel_title=channel.traits(account).title,
                number_id=thread,
                agent=agent,
            )
            for channel in self.channels
            for thread, agent in channel.threads_to_start(account).items()
        ]

    async def start(
        self, caller: Caller, request: wire.OutreachRequest, key: str | None
    ) -> wire.Outreach:
        account, body = caller.account, digest(request.model_dump_json())
        async with self.database.read() as session:  # a retry does not depend on the channel
            if first := await first_with_key(self.database, session, Outreach, account, key, body):
                return await _describe(session, first)
        country = self.config.account(account).business.country
        phone = phones.recipient(request.customer.phone, country, "customer.phone")
        send_at = _checked_time(request.send_at)
        channel = self.channels.named(request.channel)
        thread = channel.thread_to_start(account, request.number_id)
        filled = await channel.fill(account, thread, request.template)
        details = filled.details | {"send_by": (send_at + _LATE_AT_MOST).isoformat()}
        if caller.role != "service":
            details["started_by"] = caller.name
        async with self.database.write() as session:
            if first := await first_with_key(self.database, session, Outreach, account, key, body):
                return await _describe(session, first)
            await self._require_room(session, account, send_at)
            chat = await channel.start(session, account, thread, phone)
            await _require_consent(chat)
            _introduce(chat, request)
            outreach = Outreach(
                id=new_id("out"),
                account=account,
                conversation_id=chat.conversation.id,
                idempotency_key=key or None,
                request_digest=body,
                text=filled.text,
                details=details | ({"context": request.context} if request.context else {}),
                send_at=send_at,
                due_at=send_at,
                created_at=clock.now(),
            )
            session.add(outreach)
            if send_at <= clock.now():
                await self._say(session, chat.conversation, outreach)
            return await _describe(session, outreach)

    async def get(self, account: str, id: str) -> wire.Outreach:
        async with self.database.read() as session:
            return await _describe(session, await _find(session, account, id))

    async def list(
        self, account: str, scheduled: bool, cursor: str | None, limit: int
    ) -> Page[wire.Outreach]:
        query = select(Outreach).filter_by(account=account)
        query = query.where(Outreach.due_at.is_not(None)) if scheduled else query
        found, next_cursor = await newest_first(self.database, query, Outreach.id, cursor, limit)
        async with self.database.read() as session:
            items = [await _describe(session, each) for each in found]
        return Page(items=items, next_cursor=next_cursor)

    async def cancel(self, account: str, id: str) -> wire.Outreach:
        async with self.database.write() as session:
            _, outreach = await _lock(session, account, id)
            status = (await _describe(session, outreach)).status
            if status == "cancelled":
                return await _describe(session, outreach)
            if status != "scheduled":
                unsent = update(Delivery).filter_by(message_id=outreach.message_id, status="queued")
                if not await session.scalar(
                    unsent.values(status="cancelled").returning(Delivery.id)
                ):
                    what = "failed" if status == "failed" else "left"
                    raise Conflict(f"The message has already {what}.")
                (await session.get_one(Message, outreach.message_id)).status = "cancelled"
            outreach.due_at, outreach.cancelled_because = None, "It was cancelled."
            return await _describe(session, outreach)

    async def send_due(self) -> None:
        due = (
            select(Outreach.account, Outreach.id)
            .where(Outreach.due_at <= clock.now(), Outreach.account.in_(self.config.all_accounts()))
            .order_by(Outreach.due_at)
        )
        async with self.database.read() as session:
            found = (await session.execute(due.limit(_AT_ONCE))).all()
        for account, id in found:
            async with self.database.write() as session:
                conversation, outreach = await _lock(session, account, id)
                if outreach.due_at:  # or another worker, or a cancellation, came first
                    await self._say(session, conversation, outreach)

    async def _say(
        self, session: AsyncSession, conversation: Conversation, outreach: Outreach
    ) -> None:
        message = await self.outbox.say(
            session,
            conversation,
            "system",
            outreach.text,
            author_name=outreach.details.get("started_by"),
            kind="template",
            details=outreach.details,
        )
        outreach.message_id, outreach.due_at = message.id, None

    async def _require_room(self, session: AsyncSession, name: str, send_at: datetime) -> None:
        account = self.config.account(name)
        day = send_at.astimezone(account.business.timezone).date()
        start, end = (
            datetime.combine(day + timedelta(days), time(), account.business.timezone)
            for days in (0, 1)
        )
        await self.database.take_turns(session, f"outreach {name}")
        that_day = select(func.count()).where(
            Outreach.account == name,
            Outreach.send_at >= start,
            Outreach.send_at < end,
            Outreach.cancelled_because.is_(None),
        )
        if (await session.scalar(that_day) or 0) >= account.outreach_per_day:
            raise DailyLimitReached(
                f"The limit of {account.outreach_per_day} for {day} is reached. Choose another"
                " day with `send_at`, or raise `outreach_per_day` in balie.yaml."
            )


def _checked_time(send_at: datetime | None) -> datetime:
    now = clock.now()
    if send_at and not now - _LATE_AT_MOST < send_at < now + _AHEAD_AT_MOST:
        raise Invalid("send_at may be 6 hours in the past at most, and a year in the future.")
    return max(send_at or now, now)


async def _require_consent(chat: Chat) -> None:
    session, customer = chat.session, chat.customer
    if await opt_outs.on_any_channel(session, customer) or await opt_outs.kept_from_before(
        session, customer
    ):
        raise OptedOut("This customer has asked not to be sent messages.")


def _introduce(chat: Chat, request: wire.OutreachRequest) -> None:
    """What the business knows of the customer stands until they show otherwise."""
    chat.customer.name = chat.customer.name or request.customer.name
    language = request.template.language.partition("_")[0].lower()
    if chat.conversation.customer_wrote_at is None and language in LANGUAGES:
        chat.conversation.language = language


async def _find(session: AsyncSession, account: str, id: str) -> Outreach:
    query = select(Outreach).filter_by(account=account, id=id)
    if found := await session.scalar(query.execution_options(populate_existing=True)):
        return found
    raise NotFound("There is no outreach with this id.")


async def _lock(session: AsyncSession, account: str, id: str) -> tuple[Conversation, Outreach]:
    conversation_id = (await _find(session, account, id)).conversation_id
    conversation = await lock_conversation(session, account, conversation_id)
    return conversation, await _find(session, account, id)


async def _describe(session: AsyncSession, outreach: Outreach) -> wire.Outreach:
    message = await session.get(Message, outreach.message_id) if outreach.message_id else None
    status = message.status if message else "scheduled" if outreach.due_at else "cancelled"
    error = outreach.cancelled_because or (message.details.get("error") if message else None)
    known = {name: getattr(outreach, name, None) for name in wire.Outreach.model_fields}
    return wire.Outreach.model_validate(known | {"status": status, "error": error})
