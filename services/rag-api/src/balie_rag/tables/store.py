"""The tables of each collection: stored with their document's version, and queried in memory."""

import asyncio
import re
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import delete, insert, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_contracts.tables import TableInfo, TableQuery, TableRows
from balie_kit.columns import new_id
from balie_kit.database import Database
from balie_kit.errors import NotFound
from balie_rag import schema
from balie_rag.index.filters import TagFilter, matches
from balie_rag.tables.column import plain
from balie_rag.tables.table import Table

_CACHED_BYTES = 256 << 20
_NAMED_IN_ERROR = 20


@dataclass(frozen=True)
class Entry:
    id: str
    info: TableInfo
    tags: list[str]
    staff_only: bool
    is_embedded: bool


async def replace_tables(
    session: AsyncSession, collection_id: str, document_id: str, tables: Sequence[dict[str, Any]]
) -> None:
    """In the transaction that swaps the document's version."""
    place = {"collection_id": collection_id, "document_id": document_id}
    connection = await session.connection()
    await connection.execute(delete(schema.Table).filter_by(**place))
    for table in tables:
        await connection.execute(insert(schema.Table), table | place | {"id": new_id("tbl")})


class Tables:
    def __init__(self, database: Database) -> None:
        self._database = database
        # Any change to a collection gives it another stamp, whichever process made it.
        self._entries: dict[str, tuple[str, list[Entry]]] = {}
        self._loaded: OrderedDict[str, tuple[Table, int]] = OrderedDict()
        self._loading = asyncio.Lock()

    async def visible(self, collection: schema.Collection, wanted: TagFilter) -> list[Entry]:
        """By name. Where some rows are for staff, staff get the copy that has them all."""
        stamp, entries = self._entries.get(collection.id, (None, []))
        if stamp != collection.stamp:
            entries = await self._read_entries(collection)
        allowed = (entry for entry in entries if matches(entry.tags, wanted))
        return list({entry.info.name: entry for entry in allowed}.values())

    async def query(
        self, collection: schema.Collection, wanted: TagFilter, query: TableQuery
    ) -> TableRows:
        while not (table := await self.load(_named(await self.visible(collection, wanted), query))):
            await self._read_entries(collection)  # it was replaced a moment ago
        return await asyncio.to_thread(table.query, query.where, query.sort, query.limit)

    async def load(self, entry: Entry) -> Table | None:
        """None if its document has been replaced or deleted since."""
        if entry.id not in self._loaded:
            async with self._loading:  # or a burst of questions would each read their own copy
                if entry.id not in self._loaded and not await self._read_table(entry.id):
                    return None
        self._loaded.move_to_end(entry.id)
        return self._loaded[entry.id][0]

    async def _read_table(self, table_id: str) -> bool:
        async with self._database.read() as session:
            data = await session.scalar(select(schema.Table.data).filter_by(id=table_id))
        if data is None:
            return False
        table = await asyncio.to_thread(Table.from_bytes, data)
        size = sum(each.nbytes for each in table.arrays)
        while self._loaded and sum(n for _, n in self._loaded.values()) + size > _CACHED_BYTES:
            self._loaded.popitem(last=False)
        self._loaded[table_id] = table, size
        return True

    async def _read_entries(self, collection: schema.Collection) -> list[Entry]:
        async with self._database.read() as session:
            rows = await session.scalars(
                select(schema.Table).filter_by(collection_id=collection.id)
            )
        entries = [
            Entry(row.id, TableInfo(**row.info), row.tags, row.staff_only, row.is_embedded)
            for row in rows
        ]
        entries.sort(key=lambda entry: (entry.info.name, entry.staff_only))
        _, before = self._entries.get(collection.id, (None, []))
        for gone in {entry.id for entry in before} - {entry.id for entry in entries}:
            self._loaded.pop(gone, None)
        self._entries[collection.id] = collection.stamp, entries
        return entries


def _named(entries: list[Entry], query: TableQuery) -> Entry:
    """A table that the caller may not see is refused exactly as one that does not exist."""

    def loosely(name: str) -> list[str]:
        return re.findall(r"[^\W_]+", plain(name))

    for found in (
        [entry for entry in entries if entry.info.name == query.table],
        [entry for entry in entries if loosely(entry.info.name) == loosely(query.table)],
        [entry for entry in entries if entry.info.document_id == query.table],
    ):
        if len(found) == 1:
            return found[0]
    names = ", ".join(f"`{entry.info.name}`" for entry in (found or entries)[:_NAMED_IN_ERROR])
    raise NotFound(f"There is no table `{query.table[:200]}`. The tables are: {names or 'none'}.")
