"""Stores webhook items. Webhooks that arrive together share one statement and one commit."""

from typing import Any

from prometheus_client import Counter
from sqlalchemy import JSON, ColumnElement, Insert, bindparam, column, func, literal, select, true
from sqlalchemy.dialects import postgresql, sqlite

from balie_agent.schema.whatsapp import InboxItem
from balie_agent.whatsapp.envelope import Item
from balie_agent.work.batching import Batcher
from balie_agent.work.ports import Wake
from balie_kit import clock
from balie_kit.columns import UtcDateTime
from balie_kit.database import Database

QUEUE = "inbox"
ITEMS = Counter("balie_whatsapp_items", "Items in signed webhooks", ["result"])

Row = list[str | None]
_COLUMNS = ["key", "account", "number_id", "business_account_id", "kind", "lane", "body"]


def row_of(account: str, item: Item) -> Row:
    """The values of `_COLUMNS`."""
    where = [account, item.number_id, item.business_account_id]
    return [item.key(account), *where, item.kind, item.lane(account), item.body()]


class InboxWriter:
    def __init__(self, database: Database, wake: Wake) -> None:
        self._database = database
        self._wake = wake
        self._insert = _insert_statement(database.is_sqlite)
        self._batcher = Batcher(self._write)

    async def store(self, rows: list[Row]) -> None:
        """Returns once they are committed. Rows that are there already are skipped."""
        await self._batcher.add(rows)

    async def _write(self, webhooks: list[list[Row]]) -> list[None]:
        rows = [row for webhook in webhooks for row in webhook]
        new = await self._database.write_one(self._insert, {"rows": rows, "now": clock.now()})
        ITEMS.labels("new").inc(len(new))
        ITEMS.labels("duplicate").inc(len(rows) - len(new))
        if new:
            self._wake(QUEUE, str(new[-1].id))
        return [None] * len(webhooks)


def _insert_statement(is_sqlite: bool) -> Insert:
    """It takes the rows as one JSON array, so it is compiled once for any number of them."""
    elements = func.json_each if is_sqlite else func.json_array_elements
    row = elements(bindparam("rows", type_=JSON)).table_valued(column("value", JSON)).c.value
    now = bindparam("now", type_=UtcDateTime)
    values: dict[str, ColumnElement[Any]] = {
        **{name: row[index].as_string() for index, name in enumerate(_COLUMNS)},
        "status": literal("pending"),
        "attempts": literal(0),
        "due_at": now,
        "received_at": now,
    }
    # Without a WHERE, SQLite would read ON CONFLICT as part of a join.
    rows = select(*values.values()).where(true())
    insert = (sqlite if is_sqlite else postgresql).insert(InboxItem).from_select(list(values), rows)
    statement: Insert = insert.on_conflict_do_nothing().returning(InboxItem.id)
    return statement
