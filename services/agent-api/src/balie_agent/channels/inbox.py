"""Keeps what channels send. An item is in the database before its sender hears that it arrived."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from prometheus_client import Gauge
from sqlalchemy import (
    JSON,
    ColumnElement,
    Insert,
    bindparam,
    column,
    delete,
    func,
    literal,
    select,
    true,
)
from sqlalchemy.dialects import postgresql, sqlite

from balie_agent.config.accounts import Config
from balie_agent.schema.inbox import RECEIPT, InboxItem, erasing_items
from balie_kit import clock, tracing
from balie_kit.columns import UtcDateTime
from balie_kit.database import Database
from balie_kit.work.batching import Batcher
from balie_kit.work.ports import Wake

QUEUE = "inbox"
KEEP_BODIES_DAYS = 30
INBOX_AGE = Gauge("balie_inbox_age_seconds", "Age of the oldest webhook item not handled yet")
INBOX_FAILED = Gauge("balie_inbox_failed", "Webhook items that could not be handled")


class NewItem(NamedTuple):
    """`InboxItem` says what each is."""

    key: str
    account: str
    channel: str
    kind: str
    lane: str
    body: str
    line: str | None = None
    line_owner: str | None = None
    traceparent: str | None = None


class Inbox:
    def __init__(self, database: Database, config: Config, wake: Wake) -> None:
        self._database = database
        self._config = config
        self._wake = wake
        self._insert = _insert_statement(database.is_sqlite)
        self._batcher = Batcher(self._write)

    async def store(self, items: Sequence[NewItem]) -> int:
        """Returns, once they are committed, how many were new. The others are skipped."""
        if parent := tracing.traceparent():
            items = [item._replace(traceparent=parent) for item in items]
        return await self._batcher.add(items) if items else 0

    async def _write(self, webhooks: list[Sequence[NewItem]]) -> list[int]:
        """Webhooks that arrive together share one statement and one commit."""
        rows = [list(item) for webhook in webhooks for item in webhook]
        values = {"rows": rows, "now": clock.now()}
        stored = await self._database.write_one(self._insert, values, is_urgent=True)
        if stored:
            self._wake(QUEUE, str(stored[-1].id))
        new, counts = {row.key for row in stored}, []
        for webhook in webhooks:
            own = new & {item.key for item in webhook}
            new -= own
            counts.append(len(own))
        return counts

    async def measure(self) -> None:
        open_items = (
            select(InboxItem.status, func.count(), func.min(InboxItem.received_at))
            .where(InboxItem.due_at.is_not(None))
            .group_by(InboxItem.status)
        )
        async with self._database.read() as session:
            found = {status: (count, at) for status, count, at in await session.execute(open_items)}
        now = clock.now()
        INBOX_AGE.set((now - found.get("pending", (0, now))[1]).total_seconds())
        INBOX_FAILED.set(found.get("failed", (0, now))[0])

    async def prune(self) -> None:
        for name, account in self._config.all_accounts().items():
            days = min(account.retention_days or KEEP_BODIES_DAYS, KEEP_BODIES_DAYS)
            old = (
                InboxItem.account == name,
                InboxItem.body.is_not(None),
                InboxItem.received_at < clock.now() - timedelta(days=days),
                InboxItem.status != "pending",
            )
            async with self._database.write() as session:
                # A replayed receipt changes nothing, so its key need not stay.
                await session.execute(delete(InboxItem).where(*old, InboxItem.kind == RECEIPT))
                await session.execute(erasing_items().where(*old))


def _insert_statement(is_sqlite: bool) -> Insert:
    """It takes the rows as one JSON array, so it is compiled once for any number of them."""
    elements = func.json_each if is_sqlite else func.json_array_elements
    row = elements(bindparam("rows", type_=JSON)).table_valued(column("value", JSON)).c.value
    now = bindparam("now", type_=UtcDateTime)
    values: dict[str, ColumnElement[Any]] = {
        **{name: row[index].as_string() for index, name in enumerate(NewItem._fields)},
        "status": literal("pending"),
        "attempts": literal(0),
        "due_at": now,
        "received_at": now,
    }
    # Without a WHERE, SQLite would read ON CONFLICT as part of a join.
    rows = select(*values.values()).where(true())
    insert = (sqlite if is_sqlite else postgresql).insert(InboxItem).from_select(list(values), rows)
    statement: Insert = insert.on_conflict_do_nothing().returning(InboxItem.id, InboxItem.key)
    return statement
