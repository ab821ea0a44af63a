"""Handles stored webhook items, in order for each customer.

An item is handled and marked in one transaction that holds its row's lock, so it needs no lease:
when a worker dies, the item is simply still there. Everyday items share that transaction. One that
its channel leaves out, or that may have made it fail, becomes a job of its own.
"""

import asyncio

import structlog
from sqlalchemy import bindparam, select
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import aliased

from balie_agent.channels.inbox import QUEUE
from balie_agent.channels.ports import Channels, Handled
from balie_agent.config.accounts import Config
from balie_agent.outbox.service import Outbox
from balie_agent.schema.inbox import InboxItem
from balie_kit import clock, tracing
from balie_kit.columns import among
from balie_kit.database import Database
from balie_kit.errors import BalieError
from balie_kit.work.ports import Claimed

log = structlog.get_logger()

# Seconds until the next try. During the quick ones, the customer's later items wait.
_QUICK_RETRIES = (0.2, 1)
_SLOW_RETRIES = (10, 60, 600, 3600)
_EARLY_RETRIES = (1, 20)

_TOGETHER = 128

_before, _after = aliased(InboxItem), aliased(InboxItem)
_WAITS_ITS_TURN = select(_before.id).where(
    _before.lane == InboxItem.lane,
    _before.id < InboxItem.id,
    _before.due_at.is_not(None),
    _before.status == "pending",
)
_HOLDS_UP = select(_after.id).where(
    _after.lane == InboxItem.lane, _after.id > InboxItem.id, _after.due_at.is_not(None)
)
_DUE = (
    select(InboxItem, _HOLDS_UP.exists())
    .where(InboxItem.due_at <= bindparam("now"), ~_WAITS_ITS_TURN.exists())
    .where(~among(InboxItem.id, "busy"))
    .order_by(InboxItem.due_at)
    .limit(_TOGETHER)
    .with_for_update(skip_locked=True, of=InboxItem)
)


class InboxQueue:
    name = QUEUE
    capacity = 4

    def __init__(
        self, database: Database, config: Config, channels: Channels, outbox: Outbox
    ) -> None:
        self._database = database
        self._config = config
        self._channels = channels
        self._outbox = outbox
        self._busy: set[int] = set()
        self._passed_over: set[int] = set()

    async def claim(self, room: int) -> Claimed[int]:
        """The items that must go alone can be more than `room`. They then queue for connections."""
        ids, handled, has_more = list[int](), set[int](), False
        try:
            async with self._database.write() as session:
                wanted = {"now": clock.now(), "busy": list(self._busy)}
                rows = (await session.execute(_DUE, wanted)).all()
                ids = [item.id for item, _ in rows]
                has_more = len(rows) == _TOGETHER or any(holds_up for _, holds_up in rows)
                handled = await self._handle_together(session, [item for item, _ in rows])
        except Exception as error:
            if not ids:
                raise
            log.warning("inbox_items_go_alone", count=len(ids), error=type(error).__name__)
            handled = set()
        left_out = [id for id in ids if id not in handled]
        # In a crowd each gets a second chance: a receipt often comes while its send is recorded.
        self._passed_over = set(left_out) - self._passed_over if handled else set()
        alone = [id for id in left_out if id not in self._passed_over]
        self._busy.update(alone)
        return Claimed(alone, clock.now() if has_more or self._passed_over else None)

    async def _handle_together(self, session: AsyncSession, items: list[InboxItem]) -> set[int]:
        ids = set()
        for channel in self._channels:
            if own := [item for item in items if item.channel == channel.name]:
                for item, handled in (await channel.handle_together(session, own)).items():
                    _mark(item, handled)
                    ids.add(item.id)
        return ids

    async def work(self, job: int) -> None:
        try:
            async with self._database.write() as session:
                if item := await _lock_if_due(session, job):
                    with tracing.job(QUEUE, item.traceparent):
                        _mark(item, await self._channels.named(item.channel).handle(session, item))
        except Exception as error:
            log.exception("inbox_item_failed", item_id=job)
            try:
                await self._record_failure(job, error)
            finally:  # the item is due at once if even that failed, as on a full disk
                await asyncio.sleep(_QUICK_RETRIES[0])
        finally:
            self._busy.discard(job)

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
                if item.account in self._config.all_accounts():
                    title = self._channels.named(item.channel).traits(item.account).title
                    text = f"{title} item {id} could not be handled, and is kept: {item.reason}"
                    self._outbox.alert(session, item.account, "inbox_item_failed", text)


def _mark(item: InboxItem, handled: Handled) -> None:
    item.customer_id = handled.customer_id
    if handled.may_be_early and item.attempts < len(_EARLY_RETRIES):
        item.status, item.due_at = "early", clock.after(_EARLY_RETRIES[item.attempts])
        item.attempts += 1
    else:
        item.status = "ignored" if handled.ignored_because else "handled"
        item.reason, item.due_at = handled.ignored_because, None


async def _lock_if_due(session: AsyncSession, id: int) -> InboxItem | None:
    item = await session.get(InboxItem, id, with_for_update=True)
    return item if item and item.due_at and item.due_at <= clock.now() else None
