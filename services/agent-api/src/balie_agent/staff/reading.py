"""Reads conversations and their messages."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from sqlalchemy import ColumnElement, Select, and_, func, or_, select
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import aliased, undefer

from balie_agent.channels.ports import Channels, Traits
from balie_agent.schema.conversations import PROGRESS, Attachment, Conversation, Customer, Message
from balie_agent.schema.effects import Effect
from balie_agent.schema.outreach import Outreach
from balie_agent.schema.staff import Member
from balie_agent.staff.owed import needs_reply
from balie_agent.staff.searching import Search
from balie_contracts import conversations as wire
from balie_contracts.base import Page
from balie_kit.database import Database
from balie_kit.errors import Invalid, NotFound
from balie_kit.keys import Caller

Order = Literal["recent", "longest_waiting"]

_STAFF_ONLY = ("note", "draft", "cancelled")
_HAS_DRAFT = Conversation.id.in_(select(Message.conversation_id).filter_by(status="draft"))
_NEEDS_REPLY = needs_reply()
# Anyone's phone number leads to their conversation through an outreach, so a service key reads
# only what follows one that the customer was sent.
_OUTREACH = select(Outreach.id).where(Outreach.conversation_id == Message.conversation_id)
_SENT = aliased(Message)
_IS_FOR_SERVICES = or_(
    ~_OUTREACH.correlate(Message).exists(),
    _OUTREACH.join(_SENT, _SENT.id == Outreach.message_id)
    .where(
        _SENT.id <= Message.id,
        _SENT.status.in_(PROGRESS) | (_SENT.id == Message.id),
    )
    .correlate(Message)
    .exists(),
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


@dataclass(frozen=True)
class Wanted:
    states: Sequence[wire.State] = ()
    assignee: str | None = None
    agent: str | None = None
    channel: str | None = None
    customer_id: str | None = None
    has_draft: bool | None = None
    words: str | None = None

    def conditions(self) -> list[ColumnElement[bool]]:
        exact = ("assignee", "agent", "channel", "customer_id")
        found = [getattr(Conversation, name) == v for name in exact if (v := getattr(self, name))]
        if self.states:
            found.append(Conversation.state.in_(self.states))
        if self.has_draft is not None:
            found.append(_HAS_DRAFT if self.has_draft else ~_HAS_DRAFT)
        return found


class ConversationReader:
    def __init__(self, database: Database, channels: Channels) -> None:
        self._database = database
        self._channels = channels
        self._search = Search(database)

    async def conversations(
        self, caller: Caller, wanted: Wanted, order: Order, cursor: str | None, limit: int
    ) -> Page[wire.Conversation]:
        if wanted.channel:
            self._channels.named(wanted.channel)
        newest_first = order == "recent"
        waited = func.coalesce(Conversation.waiting_since, Conversation.active_at)
        moment = Conversation.active_at if newest_first else waited

        def page_of(rows: Any) -> Any:
            rows = rows.where(*wanted.conditions())
            return _page(rows, moment, Conversation.id, cursor, limit, newest_first)

        query = page_of(_with_customer(caller))
        if words := wanted.words:
            ids = page_of(select(Conversation.id).filter_by(account=caller.account))
            query = query.where(await self._search.narrow(ids, caller.account, words, limit + 1))
        async with self._database.read() as session:
            items = await _describe(session, self._channels, caller, query)
        if len(items) <= limit:
            return Page(items=items)
        last = items[limit - 1]
        at = last.active_at if newest_first else last.waiting_since or last.active_at
        return Page(items=items[:limit], next_cursor=_cursor(at, last.id))

    async def conversation(self, caller: Caller, id: str) -> wire.Conversation:
        async with self._database.read() as session:
            found = await _describe(
                session, self._channels, caller, _with_customer(caller).where(Conversation.id == id)
            )
        if not found:
            raise NotFound("There is no conversation with this id.")
        return found[0]

    async def messages(
        self, caller: Caller, id: str, cursor: str | None, limit: int
    ) -> Page[wire.Message]:
        query = select(Message, Attachment).outerjoin(Attachment)
        query = query.where(Message.conversation_id == id)
        if caller.role == "service":
            query = query.where(Message.status.not_in(_STAFF_ONLY), _IS_FOR_SERVICES)
        else:  # a draft that was sent is there as the reply that it became
            query = query.where(Message.details["sent_as"].as_string().is_(None))
        query = _page(query, Message.sent_at, Message.id, cursor, limit, newest_first=True)
        owned = select(Conversation).filter_by(id=id, account=caller.account)
        async with self._database.read() as session:
            if (conversation := await session.scalar(owned)) is None:
                raise NotFound("There is no conversation with this id.")
            items = [describe_message(*row) for row in await session.execute(query)]
            await self._say_why_they_wait(session, conversation, items)
        for draft in (each for each in items if each.status == "draft"):
            draft.text_to_edit = self._channels.named(conversation.channel).as_typed(draft.text)
        if len(items) <= limit:
            return Page(items=items)
        last = items[limit - 1]
        return Page(items=items[:limit], next_cursor=_cursor(last.sent_at, last.id))

    async def _say_why_they_wait(
        self, session: AsyncSession, conversation: Conversation, messages: list[wire.Message]
    ) -> None:
        if queued := [message for message in messages if message.status == "queued"]:
            channel = self._channels.named(conversation.channel)
            obstacles = await channel.obstacles(session, conversation.account)
            reason = next((it.reason for it in obstacles if it.thread == conversation.thread), None)
            for message in queued:
                message.error = reason or message.error

    async def with_file(self, message: Message) -> wire.Message:
        async with self._database.read() as session:
            return describe_message(message, await session.get(Attachment, message.id))

    async def read_by(self, caller: Caller, run_ids: list[str]) -> list[wire.Message]:
        query = (
            select(Message)
            .join(Conversation)
            .where(Conversation.account == caller.account, Message.run_id.in_(run_ids))
            .where(Message.author == "customer")
            .order_by(Message.sent_at, Message.id)
        )
        async with self._database.read() as session:
            return [describe_message(message) for message in await session.scalars(query)]

    async def attachment(self, caller: Caller, id: str, message_id: int) -> Attachment:
        query = (
            select(Attachment)
            .options(undefer(Attachment.content))
            .join(Message)
            .join(Conversation)
            .where(Message.id == message_id, Conversation.id == id)
            .where(Conversation.account == caller.account)
        )
        if caller.role == "service":
            query = query.where(Message.author == "staff", _IS_FOR_SERVICES)
        async with self._database.read() as session:
            if attachment := await session.scalar(query):
                return attachment
        raise NotFound("There is no message with this id and an attachment.")

    async def colleagues(self, caller: Caller) -> list[wire.Colleague]:
        held = select(func.count()).where(
            Conversation.account == caller.account,
            Conversation.state == "human",
            Conversation.assignee == Member.name,
        )
        query = (
            select(Member.name, held.scalar_subquery().label("conversations"))
            .where(Member.account == caller.account, Member.revoked_at.is_(None))
            .order_by(Member.folded_name)
        )
        async with self._database.read() as session:
            return [wire.Colleague.model_validate(row) for row in await session.execute(query)]

    async def workload(self, caller: Caller) -> wire.Workload:
        def count(table: Any, *conditions: ColumnElement[bool]) -> Any:
            counted = select(func.count()).where(table.account == caller.account, *conditions)
            return counted.scalar_subquery()

        waiting = Conversation.state == "waiting"
        mine = and_(Conversation.state == "human", Conversation.assignee == caller.name)
        figures = {
            "waiting": count(Conversation, waiting),
            "latest_waiting_since": select(func.max(Conversation.waiting_since))
            .where(Conversation.account == caller.account, waiting)
            .scalar_subquery(),
            "replies_owed": count(Conversation, mine, _NEEDS_REPLY),
            "approvals": count(Effect, Effect.status == "waiting"),
            "unknown_effects": count(Effect, Effect.status == "unknown"),
        }
        query = select(*(figure.label(name) for name, figure in figures.items()))
        async with self._database.read() as session:
            return wire.Workload.model_validate((await session.execute(query)).one())


def describe_message(message: Message, attachment: Attachment | None = None) -> wire.Message:
    shown = (
        "quoted",
        "sources",
        "template",
        "error",
        "event",
        "assignee",
        "edited_at",
        "forwarded",
        "resent",
        "context",
    )
    details = {key: message.details[key] for key in shown if message.details.get(key)}
    columns = {column.key: getattr(message, column.key) for column in Message.__table__.columns}
    derived = {"attachment": attachment, "is_markdown": message.is_markdown}
    return wire.Message.model_validate(columns | details | derived)


def _with_customer(caller: Caller) -> Select[Conversation, Customer, bool, bool]:
    query = select(Conversation, Customer, _HAS_DRAFT, _NEEDS_REPLY)
    return query.join_from(Conversation, Customer).where(Conversation.account == caller.account)


async def _describe(
    session: AsyncSession,
    channels: Channels,
    caller: Caller,
    query: Select[Conversation, Customer, bool, bool],
) -> list[wire.Conversation]:
    rows = (await session.execute(query)).all()
    previews = await _previews(session, caller, [row[0].id for row in rows]) if rows else {}
    guarded: set[str] = set()  # their reason may tell of messages that this key cannot read
    if caller.role == "service":
        reached = Outreach.conversation_id.in_([row[0].id for row in rows])
        guarded.update(await session.scalars(select(Outreach.conversation_id).where(reached)))
    return [
        wire.Conversation.model_validate(
            vars(conversation)
            | _channel_fields(conversation, channels.traits(conversation))
            | {
                "customer": customer,
                "last_message": previews.get(conversation.id),
                "has_draft": has_draft and caller.role != "service",
                "needs_reply": is_owed,
            }
            | ({"handoff_reason": None} if conversation.id in guarded else {})
        )
        for conversation, customer, has_draft, is_owed in rows
    ]


def _channel_fields(conversation: Conversation, traits: Traits) -> dict[str, Any]:
    wrote_at = conversation.customer_wrote_at
    window = {
        "open": traits.window_is_open(wrote_at),
        "closes_at": traits.window_closes_at(wrote_at),
    }
    return {
        "channel_title": traits.title,
        "window": window if traits.reply_window else None,
        "number_id": conversation.thread if traits.has_templates else None,
    }


def _latest(column: str) -> Any:
    """That column of the last thing said in the conversation of the enclosing query."""
    said = aliased(Message)
    return (
        select(getattr(said, column))
        .where(said.conversation_id == Conversation.id, said.status.not_in(_STAFF_ONLY))
        # These say nothing of the case. The business's template stands in while nobody has spoken.
        .where(
            or_(said.author != "system", said.kind == "template"),
            said.kind.not_in(["reaction", "feedback"]),
        )
        .order_by(said.author == "system", said.sent_at.desc(), said.id.desc())
        .limit(1)
        .scalar_subquery()
    )


async def _previews(
    session: AsyncSession, caller: Caller, ids: list[str]
) -> dict[str, wire.Preview]:
    wanted = select(_latest("id")).select_from(Conversation).where(Conversation.id.in_(ids))
    latest = select(Message).where(Message.id.in_(wanted))
    if caller.role == "service":
        latest = latest.where(_IS_FOR_SERVICES)
    return {
        message.conversation_id: wire.Preview.model_validate(
            vars(message) | {"text": message.text[:200]}
        )
        for message in await session.scalars(latest)
    }


def _cursor(moment: datetime, id: str | int) -> str:
    return f"{(moment - _EPOCH) // _MICROSECOND}.{id}"


def _page(
    query: Any, moment: Any, id: Any, cursor: str | None, limit: int, newest_first: bool
) -> Any:
    """One more row than `limit`, which tells whether another page follows."""
    if cursor:
        try:
            microseconds, last = cursor.split(".")
            at = _EPOCH + int(microseconds) * _MICROSECOND
            last_id = int(last[:18]) if id is Message.id else last
        except (ValueError, OverflowError):
            raise Invalid("cursor: pass `next_cursor` as the previous page gave it.") from None
        beyond = (moment < at, id < last_id) if newest_first else (moment > at, id > last_id)
        query = query.where(or_(beyond[0], and_(moment == at, beyond[1])))
    ordered = (moment.desc(), id.desc()) if newest_first else (moment, id)
    return query.order_by(*ordered).limit(limit + 1)
