"""Handles stored webhook items, in order for each customer.

An item is handled and marked in one transaction that holds its row's lock, so it needs no lease:
when a worker dies, the item is simply still there.
"""

import asyncio
import json
from datetime import UTC, datetime, timedelta
from typing import Any

import structlog
from sqlalchemy import bindparam, select
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import aliased

from balie_agent.outbox.service import Outbox
from balie_agent.schema.whatsapp import InboxItem
from balie_agent.whatsapp.customers import Customers
from balie_agent.whatsapp.envelope import Person, id_at, person_of, seconds_of, text_at
from balie_agent.whatsapp.inbox_writer import QUEUE
from balie_agent.whatsapp.incoming import Arrival, Incoming
from balie_agent.whatsapp.lines import Lines
from balie_agent.whatsapp.sending import Sender
from balie_agent.work.ports import Claimed
from balie_contracts.base import storable
from balie_kit import clock
from balie_kit.database import Database
from balie_kit.errors import BalieError, Invalid, Misconfigured

log = structlog.get_logger()

# Seconds until the next try. During the quick ones, the customer's later items wait.
_QUICK_RETRIES = (0.2, 1)
_SLOW_RETRIES = (10, 60, 600, 3600)
_EARLY_RETRIES = (1, 20)
_CLOCK_SKEW = timedelta(minutes=5)

_before = aliased(InboxItem)
_WAITS_ITS_TURN = select(_before.id).where(
    _before.lane == InboxItem.lane,
    _before.id < InboxItem.id,
    _before.due_at.is_not(None),
    _before.status == "pending",
)
_DUE = (
    select(InboxItem.id)
    .where(InboxItem.due_at <= bindparam("now"), ~_WAITS_ITS_TURN.exists())
    .order_by(InboxItem.due_at)
    .limit(bindparam("most"))
    .with_for_update(skip_locked=True, of=InboxItem)
)


class InboxQueue:
    name = QUEUE
    capacity = 4

    def __init__(
        self,
        database: Database,
        lines: Lines,
        outbox: Outbox,
        customers: Customers,
        incoming: Incoming,
        sender: Sender,
    ) -> None:
        self._database = database
        self._lines = lines
        self._outbox = outbox
        self._customers = customers
        self._incoming = incoming
        self._sender = sender
        self._busy: set[int] = set()

    async def claim(self, room: int) -> Claimed[int]:
        busy = set(self._busy)
        async with self._database.read() as session:
            due = await session.scalars(_DUE, {"now": clock.now(), "most": room + len(busy)})
        jobs = [id for id in due if id not in busy][:room]
        self._busy.update(jobs)
        return Claimed(jobs)

    async def work(self, job: int) -> None:
        try:
            async with self._database.write() as session:
                if item := await _lock_if_due(session, job):
                    await self._handle(session, item)
        except Exception as error:
            log.exception("inbox_item_failed", item_id=job)
            try:
                await self._record_failure(job, error)
            finally:  # the item is due at once if even that failed, as on a full disk
                await asyncio.sleep(_QUICK_RETRIES[0])
        finally:
            self._busy.discard(job)

    async def _handle(self, session: AsyncSession, item: InboxItem) -> None:
        body = storable(json.loads(item.body or "{}"))
        data = body.get("item")
        type = text_at(data, "type")
        if item.kind == "other":
            _finish(item, "Balie does not use this field.")
        elif item.kind == "status":
            await self._handle_status(session, item, data)
        elif item.kind == "user_id_update" or type == "system":
            await self._handle_change(session, item, data)
        elif text_at(data, "group_id") or type == "request_welcome":
            _finish(item, "Only what a customer writes in their own chat is answered.")
        else:
            line = self._lines.find(item.account, item.number_id)
            if line is None:
                raise Misconfigured("Its number is no longer in the configuration.")
            person = person_of(item.kind, data, body.get("contact"))
            if not (person.user_id or person.phone):
                raise Invalid("It does not say whom it is from.")
            chat = await self._customers.open_chat(session, line, person)
            arrival = Arrival(data, _time_of(data, item.received_at), item.kind == "echo")
            await self._incoming.take(chat, arrival)
            item.customer_id = chat.customer.id
            _finish(item)

    async def _handle_status(self, session: AsyncSession, item: InboxItem, data: Any) -> None:
        item.customer_id = await self._sender.take_status(session, item.account, data)
        # Without our callback data only Meta's id finds the message, and we may not have it yet.
        may_be_early = not text_at(data, "biz_opaque_callback_data")
        if item.customer_id:
            _finish(item)
        elif may_be_early and item.attempts < len(_EARLY_RETRIES):
            item.status, item.due_at = "early", clock.after(_EARLY_RETRIES[item.attempts])
            item.attempts += 1
        else:
            _finish(item, "Balie did not send this message.")

    async def _handle_change(self, session: AsyncSession, item: InboxItem, data: Any) -> None:
        if item.kind == "user_id_update":
            old = Person(id_at(data, "user_id", "previous"), None)
            new = Person(id_at(data, "user_id", "current"), id_at(data, "wa_id"))
        else:
            new = Person(id_at(data, "system", "user_id"), id_at(data, "system", "wa_id"))
            old_id = id_at(data, "system", "previous_user_id") or id_at(data, "from_user_id")
            old = Person(None if old_id == new.user_id else old_id, id_at(data, "from"))
        is_change = text_at(data, "system", "type") != "customer_identity_changed"
        customer = None
        if is_change and (new.user_id or new.phone):
            customer = await self._customers.change_number(session, item.account, old, new)
        item.customer_id = customer.id if customer else None
        _finish(item, None if customer else "It changes no customer's number.")

    async def _record_failure(self, id: int, error: Exception) -> None:
        async with self._database.write() as session:
            item = await _lock_if_due(session, id)
            if item is None:
                return
            # Another exception's message could quote the customer.
            item.reason = str(error) if isinstance(error, BalieError) else type(error).__name__
            retries = _QUICK_RETRIES + _SLOW_RETRIES
            item.due_at = clock.after(retries[min(item.attempts, len(retries) - 1)])
            item.attempts += 1
            if item.attempts > len(_QUICK_RETRIES) and item.status != "failed":
                item.status = "failed"
                if item.account in self._lines.settings:
                    text = f"WhatsApp item {id} could not be handled, and is kept: {item.reason}"
                    self._outbox.alert(session, item.account, "inbox_item_failed", text)


async def _lock_if_due(session: AsyncSession, id: int) -> InboxItem | None:
    item = await session.get(InboxItem, id, with_for_update=True)
    return item if item and item.due_at and item.due_at <= clock.now() else None


def _finish(item: InboxItem, ignored_because: str | None = None) -> None:
    item.status = "ignored" if ignored_because else "handled"
    item.reason, item.due_at = ignored_because, None


def _time_of(data: Any, received_at: datetime) -> datetime:
    """Meta counts whole seconds. Within that second, the time of arrival breaks ties."""
    seconds = seconds_of(data)
    stamp = received_at if seconds is None else datetime.fromtimestamp(seconds, UTC)
    if stamp > received_at + _CLOCK_SKEW:
        return received_at
    return max(stamp, min(received_at, stamp + timedelta(microseconds=999_999)))
