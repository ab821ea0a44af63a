import asyncio
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal

import pytest
from sqlalchemy import Column, Integer, MetaData, Table, insert, select, update

from balie_kit.columns import Json, SafeText, Usd, UtcDateTime
from balie_kit.database import Database, after_commit
from balie_kit.errors import Misconfigured

THINGS = Table(
    "things",
    MetaData(),
    Column("count", Integer),
    Column("words", SafeText),
    Column("at", UtcDateTime),
    Column("cost", Usd),
    Column("data", Json),
)


@pytest.fixture
async def database(database_url):
    database = Database(database_url)
    async with database.engine.begin() as connection:
        await connection.run_sync(THINGS.create)
    yield database
    await database.close()


async def rows(database):
    async with database.read() as session:
        return (await session.execute(select(THINGS))).all()


async def test_a_write_is_all_or_nothing_and_calls_back_only_once_committed(database):
    called = []

    async def write(count):
        async with database.write() as session:
            await session.execute(insert(THINGS).values(count=count))
            after_commit(session, lambda: called.append(count))
            assert await rows(database) == []
            1 / count

    with pytest.raises(ZeroDivisionError):
        await write(0)
    await write(1)

    assert called == [row[0] for row in await rows(database)] == [1]


async def test_writers_that_take_turns_lose_no_update(database, database_url):
    other_process = Database(database_url)
    await database.write_one(insert(THINGS).returning(THINGS.c["count"]), {"count": 0})

    async def add_one(own):
        async with own.write() as session:
            await own.take_turns(session, "count")
            count = await session.scalar(select(THINGS.c["count"]))
            await session.execute(update(THINGS).values(count=count + 1))

    await asyncio.gather(*(add_one(own) for own in [database, other_process] * 10))

    assert (await rows(database))[0][0] == 20
    await other_process.close()


async def test_values_come_back_the_same_from_both_databases(database):
    at = datetime(2027, 1, 1, 21, 30, 0, 7, timezone(timedelta(hours=-3)))
    values = {
        "words": "a\x00\ud800ç",
        "at": at,
        "cost": Decimal("0.1"),
        "data": {"z": 1, "a": "\x00"},
    }
    async with database.write() as session:
        await session.execute(insert(THINGS).values(values))

    [row] = await rows(database)

    assert (row.words, row.at, row.at.tzinfo, row.cost) == (
        "a\ufffd\ufffdç",
        at,
        UTC,
        Decimal("0.1"),
    )
    assert list(row.data.items()) == [("z", 1), ("a", "\ufffd")]


@pytest.mark.parametrize(
    "url", ["mysql://u:secret@db/x", "secret", "postgresql://u:secret@db:port/x"]
)
def test_a_wrong_url_is_refused_without_showing_it(url):
    with pytest.raises(Misconfigured, match="BALIE_DATABASE_URL") as refusal:
        Database(url)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("exists", [False, True])
async def test_sqlite_files_are_private_even_in_a_folder_that_is_not(tmp_path, exists):
    tmp_path.chmod(0o755)
    if exists:
        (tmp_path / "agent.db").touch(0o644)
    database = Database(f"sqlite:///{tmp_path}/agent.db")
    async with database.engine.begin() as connection:
        await connection.run_sync(THINGS.create)
    assert [file.stat().st_mode & 0o777 for file in tmp_path.iterdir()] == [0o600] * 3
    await database.close()
