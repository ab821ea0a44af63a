"""Storing many rows with few statements, and many writes in one transaction."""

import asyncio
from contextvars import ContextVar
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import pytest
from sqlalchemy import ForeignKey, event, select, text
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, object_session

from balie_agent import schema
from balie_kit.columns import COLUMN_TYPES, SerialId, Usd, among
from balie_kit.database import Database
from balie_kit.flushing import IdOf
from balie_kit.work.sharing import SharedWrites
from balie_rag import schema as rag_schema

AWKWARD = '\'); -- "é" \\u0000 $1 {a,b} 🙂'


class Base(DeclarativeBase):
    type_annotation_map = COLUMN_TYPES


class Shelf(Base):
    __tablename__ = "shelves"
    id: Mapped[str] = mapped_column(primary_key=True)
    label: Mapped[str | None] = mapped_column(unique=True)
    count: Mapped[int] = mapped_column(default=0)
    is_changed: Mapped[bool] = mapped_column(default=False, onupdate=True)


class Book(Base):
    __tablename__ = "books"
    id: Mapped[int] = mapped_column(SerialId, primary_key=True)
    shelf_id: Mapped[str] = mapped_column(ForeignKey(Shelf.id))
    title: Mapped[str] = mapped_column(default="")
    about: Mapped[dict[str, Any]] = mapped_column(default=dict)
    price: Mapped[Decimal | None] = mapped_column(Usd)
    at: Mapped[datetime | None]


class Annotation(Base):
    __tablename__ = "annotations"
    id: Mapped[int] = mapped_column(SerialId, primary_key=True)
    book_id: Mapped[int | None] = mapped_column(SerialId, ForeignKey(Book.id))


@pytest.fixture
async def database(database_url):
    database = Database(database_url)
    async with database.write() as session:
        await (await session.connection()).run_sync(Base.metadata.create_all)
        session.add_all(Shelf(id=id, label=id) for id in ("a", "b", AWKWARD))
    yield database
    await database.close()


async def stored(database, *columns):
    async with database.read() as session:
        return [tuple(row) for row in await session.execute(select(*columns).order_by(*columns))]


async def test_rows_come_back_as_they_went_in_whatever_their_order(database):
    at, about = datetime(2026, 3, 1, 9, 30, 0, 5, UTC), {"z": [1, None], "a": {AWKWARD: "\0"}}
    async with database.write() as session:
        first = Book(shelf_id="new", title=AWKWARD + "\0\ud800", about=about, at=at)
        second = Book(shelf_id="a", price=Decimal("0.000000000123"))
        notes = [Annotation(book_id=IdOf(second)), Annotation(), Annotation(book_id=IdOf(first))]
        session.add_all([*notes, first, second, Shelf(id="new")])
    assert [(it.id, it.book_id) for it in notes] == [(1, 2), (2, None), (3, 1)]
    assert await stored(database, Annotation.id, Annotation.book_id) == [(1, 2), (2, None), (3, 1)]
    async with database.read() as session:
        one, two = await session.scalars(select(Book).order_by(Book.id))
    assert (one.title, one.at, one.price) == (AWKWARD + "\ufffd\ufffd", at, None)
    assert list(one.about.items()) == [("z", [1, None]), ("a", {AWKWARD: "\ufffd"})]
    assert (two.about, two.price) == ({}, second.price)


async def test_only_what_a_row_changed_is_written(database):
    async with database.read() as session:
        stale = (
            await session.scalars(select(Shelf).order_by(Shelf.label != "a", Shelf.id != "b"))
        ).all()
    async with database.write() as session:
        (await session.get(Shelf, "a")).count = 7
    async with database.write() as session:
        session.add_all(stale)
        stale[0].label, stale[1].count, stale[2].count = None, 2, Shelf.count + 3
        session.add(Shelf(id="c", label="a"))  # which is free only after the change
        await session.flush()
        stale[1].count += 1
    rows = await stored(database, Shelf.id, Shelf.label, Shelf.count)
    assert set(rows) == {("a", None, 7), ("b", "b", 3), (AWKWARD, AWKWARD, 3), ("c", "a", 0)}
    assert await stored(database, Shelf.is_changed) == [(False,), (True,), (True,), (True,)]


async def test_postgres_gets_all_tables_in_one_statement(postgres):
    database, statements = Database(postgres.new_database()), []
    async with database.write() as session:
        await (await session.connection()).run_sync(Base.metadata.create_all)
        session.add(shelf := Shelf(id="a"))
        await session.flush()
        event.listen(
            (await session.connection()).sync_connection,
            "before_cursor_execute",
            lambda *arguments: statements.append(arguments[2]),
        )
        shelf.count = 1
        session.add_all([Book(shelf_id="a"), Book(shelf_id="a"), Annotation()])
    await database.close()
    assert len(statements) == 1


def test_every_attribute_has_the_name_of_its_column():
    mappers = [*schema.Base.registry.mappers, *rag_schema.Base.registry.mappers]
    assert all(name == it.name for mapper in mappers for name, it in mapper.columns.items())


async def lock_shelves(session, ids, *, wait):
    wanted = select(Shelf).where(among(Shelf.id, "ids")).with_for_update(skip_locked=not wait)
    return {shelf.id: shelf for shelf in await session.scalars(wanted, {"ids": ids})}


async def count(shelf):
    shelf.count += 1


async def test_writes_that_come_together_share_a_commit_and_keep_their_own_context(database):
    writes, who = SharedWrites(database, lock_shelves), ContextVar("who")

    async def sign(shelf):
        shelf.label = f"by {who.get()}"
        return object_session(shelf)

    async def write(id):
        who.set(id)
        return await writes.write(id, sign)

    first, second, missing = await asyncio.gather(*map(write, ["a", AWKWARD, "gone"]))
    assert first is second
    assert missing is None
    assert {label for (label,) in await stored(database, Shelf.label)} == {
        "by a",
        "b",
        f"by {AWKWARD}",
    }


async def test_one_write_that_fails_takes_no_other_with_it(database):
    async def fail(shelf):
        shelf.count = 99
        object_session(shelf).add(Book(shelf_id="nowhere"))

    writes = SharedWrites(database, lock_shelves)
    both = writes.write("a", count), writes.write("b", fail), writes.write("a", count)
    results = await asyncio.gather(*both, return_exceptions=True)
    assert [isinstance(each, Exception) for each in results] == [False, True, False]
    assert {("a", 2), ("b", 0)} < set(await stored(database, Shelf.id, Shelf.count))


async def test_a_locked_row_holds_up_only_its_own_write(postgres):
    database = Database(postgres.new_database())
    async with database.write() as session:
        await (await session.connection()).run_sync(Base.metadata.create_all)
        session.add_all([Shelf(id="a"), Shelf(id="b")])
    writes = SharedWrites(database, lock_shelves)
    async with database.write() as session:
        await count((await lock_shelves(session, ["a"], wait=True))["a"])
        held_up = asyncio.create_task(writes.write("a", count))
        await writes.write("b", count), await writes.write("b", count)
        assert not held_up.done()
    await held_up
    assert await stored(database, Shelf.id, Shelf.count) == [("a", 2), ("b", 2)]
    await database.close()


async def test_a_flush_that_waited_for_a_row_keeps_what_the_other_wrote_in_it(postgres):
    database = Database(postgres.new_database())
    async with database.write() as session:
        await (await session.connection()).run_sync(Base.metadata.create_all)
        session.add_all([Shelf(id="a"), Shelf(id="b")])

    async def label_a_and_count_b():
        async with database.write() as session:
            a, b = await session.scalars(select(Shelf).order_by(Shelf.id))
            a.label, b.count = "new", 5

    waiting = text(
        "SELECT 1 FROM pg_stat_activity"
        " WHERE datname = current_database() AND wait_event_type = 'Lock'"
    )
    async with database.write() as session, database.read() as reading:
        (await session.get(Shelf, "a")).count = 7
        await session.flush()
        other = asyncio.create_task(label_a_and_count_b())
        while not (other.done() or await reading.scalar(waiting)):
            await asyncio.sleep(0.01)
    await other
    assert await stored(database, Shelf.count, Shelf.label) == [(5, None), (7, "new")]
    await database.close()
