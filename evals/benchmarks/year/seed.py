"""Fills an empty database with a history. Takes its URL, a count and the conversations a day."""

import asyncio
import sys

from sqlalchemy import insert, literal, select, text
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.schema import CreateTable, DropTable

from balie_agent.conversations.indexing import entries_of
from balie_agent.schema import metadata
from balie_agent.schema.search import TRIGRAMS, SearchEntry
from balie_kit import clock
from balie_kit.database import Database
from balie_migrations import migrate
from benchmarks.year import talk
from benchmarks.year.tables import NUMBERS, TEXTS, History, id_of, key_of

_AT_ONCE = 1000
# Only for loading: the rows refer to each other rightly, and nothing is lost if it fails.
_HASTE = {
    True: ["PRAGMA cache_size = -500000"],
    False: [
        "SET session_replication_role = replica",
        "SET maintenance_work_mem = '1GB'",
        "SET work_mem = '500MB'",
        "SET jit = off",
        "SET idle_in_transaction_session_timeout = 0",
    ],
}


async def seed(url: str, conversations: int, a_day: float) -> None:
    database = Database(url, 3600)
    await migrate(database, "agent")
    history = History(database.is_sqlite, clock.now(), a_day)
    async with database.write() as session:
        connection = await session.connection()
        for setting in _HASTE[database.is_sqlite]:
            await connection.execute(text(setting))
        await _make_sources(session, conversations)
        for statement in history.statements():
            await connection.execute(statement)
        if not database.is_sqlite:
            await connection.execute(text("ANALYZE"))
        await _index(session, conversations)
    if database.is_sqlite:
        await migrate(database, "agent")  # for the statistics of the table that was made anew
    else:
        await _settle(database)
    await database.close()


async def _make_sources(session: AsyncSession, conversations: int) -> None:
    for table in (TEXTS, NUMBERS):
        await session.execute(CreateTable(table))
    texts = enumerate([*talk.lines(), *talk.NAMES])
    await session.execute(insert(TEXTS), [{"id": id, "text": each} for id, each in texts])
    keys = select(literal(key_of(conversations - 1)).label("key")).cte(recursive=True)
    keys = keys.union_all(select(keys.c.key + 1).where(keys.c.key < key_of(0)))
    await session.execute(insert(NUMBERS).from_select(["key"], select(keys)))


async def _index(session: AsyncSession, conversations: int) -> None:
    """Balie's own entries, with the index built after them, as its migration does."""
    connection, table = await session.connection(), metadata.tables[SearchEntry.__tablename__]
    for statement in (DropTable(table), CreateTable(table)):
        await connection.execute(statement)
    ids = [id_of("conv", n) for n in reversed(range(conversations))]
    for start in range(0, conversations, _AT_ONCE):
        entries = await entries_of(session, ids[start : start + _AT_ONCE])
        rows = [{"conversation_id": id, "details": d, "words": w} for id, _, d, w in entries]
        await connection.execute(insert(table), rows)
    await connection.run_sync(TRIGRAMS.create)


async def _settle(database: Database) -> None:
    """What autovacuum would long have done, and numbering past the ids that were given."""
    async with database.read() as session:
        await session.execute(text("VACUUM ANALYZE"))
        for table in ("agent_messages", "agent_outbox"):
            sequence = f"pg_get_serial_sequence('{table}', 'id')"
            await session.execute(text(f"SELECT setval({sequence}, max(id)) FROM {table}"))


if __name__ == "__main__":
    asyncio.run(seed(sys.argv[1], int(sys.argv[2]), float(sys.argv[3])))
