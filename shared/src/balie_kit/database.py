"""One database, SQLite or PostgreSQL, opened for short reads and short write transactions."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Executable, event, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.ext.asyncio import AsyncEngine, AsyncSession, create_async_engine

from balie_contracts.base import storable
from balie_kit.errors import Misconfigured

# What a call raises when the database cannot be reached or fails; asyncpg connects with OSError.
DATABASE_ERRORS = (DBAPIError, PoolTimeout, OSError)

_ADVISORY_LOCK = text("SELECT pg_advisory_xact_lock(hashtextextended(:name, 0))")
_DRIVERS = {
    "sqlite": "sqlite+aiosqlite",
    "postgres": "postgresql+asyncpg",
    "postgresql": "postgresql+asyncpg",
}


class Database:
    def __init__(self, url: str) -> None:
        self.url = _with_async_driver(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        new_engine = _sqlite_engine if self.is_sqlite else _postgres_engine
        self.engine = new_engine(self.url)
        # A pool of its own: switching a shared connection to and fro costs more than most reads.
        self._reader = new_engine(
            self.url,
            isolation_level="AUTOCOMMIT",
            pool_reset_on_return=None,
            skip_autocommit_rollback=True,
        )
        if self.is_sqlite:
            event.listen(self.engine.sync_engine, "begin", _take_write_lock)
        # SQLite has one writer. Queueing here is fair and instant; its busy handler is neither.
        self._write_turn: AbstractAsyncContextManager[Any] = (
            asyncio.Lock() if self.is_sqlite else nullcontext()
        )

    @asynccontextmanager
    async def read(self) -> AsyncIterator[AsyncSession]:
        """A session with no transaction: each statement sees what is committed by then."""
        async with AsyncSession(self._reader, expire_on_commit=False) as session:
            yield session

    @asynccontextmanager
    async def write(self) -> AsyncIterator[AsyncSession]:
        """One transaction, committed at the end. Never nest it or make a network call in it."""
        async with self._write_turn, AsyncSession(self.engine, expire_on_commit=False) as session:
            yield session
            await session.commit()
        for callback in session.info.get("after_commit", ()):
            callback()

    async def write_one(self, statement: Executable, values: Mapping[str, Any]) -> Sequence[Any]:
        """One statement that commits by itself, so its locks never wait on this process."""
        async with self._write_turn, self._reader.connect() as connection:
            return (await connection.execute(statement, values)).all()

    async def take_turns(self, session: AsyncSession, name: str) -> None:
        """Until it ends, this write excludes others that take turns under `name`."""
        if not self.is_sqlite:
            await session.execute(_ADVISORY_LOCK, {"name": name})

    async def ping(self) -> None:
        async with self.read() as session:
            await session.execute(text("SELECT 1"))

    async def close(self) -> None:
        await self.engine.dispose()
        await self._reader.dispose()


def after_commit(session: AsyncSession, callback: Callable[[], object]) -> None:
    """Call `callback` once this write has committed, and not if it rolls back."""
    session.info.setdefault("after_commit", []).append(callback)


def upsert(session: AsyncSession, table: Any) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    is_sqlite = session.get_bind().dialect.name == "sqlite"
    return sqlite.insert(table) if is_sqlite else postgresql.insert(table)


def _with_async_driver(url: str) -> URL:
    try:
        parsed = make_url(url)
        driver = _DRIVERS[parsed.get_backend_name()]
    except (ArgumentError, KeyError, ValueError):
        raise Misconfigured(
            "BALIE_DATABASE_URL must look like postgresql://user:password@host/database"
            " or sqlite:///path/to/file.db."
        ) from None
    # Hosting providers hand out libpq's `sslmode`, which asyncpg calls `ssl`.
    query = {"ssl" if key == "sslmode" else key: value for key, value in parsed.query.items()}
    return parsed.set(drivername=driver, query=query)


def _to_json(value: Any) -> str:
    return json.dumps(storable(value), ensure_ascii=False, separators=(",", ":"))


def _postgres_engine(url: URL, **options: Any) -> AsyncEngine:
    return create_async_engine(
        url,
        pool_size=6,
        max_overflow=0,
        json_serializer=_to_json,
        hide_parameters=True,
        connect_args={
            "timeout": 10,
            # A frozen process must not hold its row locks for ever.
            "server_settings": {"idle_in_transaction_session_timeout": "20s"},
        },
        **options,
    )


def _sqlite_engine(url: URL, **options: Any) -> AsyncEngine:
    engine = create_async_engine(
        url, json_serializer=_to_json, hide_parameters=True, connect_args={"timeout": 30}, **options
    )

    @event.listens_for(engine.sync_engine, "do_connect")
    def make_folder(*_: Any) -> None:
        Path(url.database or "").parent.mkdir(parents=True, exist_ok=True, mode=0o700)

    @event.listens_for(engine.sync_engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        cursor = connection.cursor()
        for pragma in (
            "journal_mode=WAL",
            "synchronous=FULL",
            "foreign_keys=ON",
            "secure_delete=ON",
        ):
            cursor.execute(f"PRAGMA {pragma}")
        cursor.close()

    return engine


def _take_write_lock(connection: Connection) -> None:
    """Taken before the first read, it does the work of PostgreSQL's FOR UPDATE."""
    connection.exec_driver_sql("BEGIN IMMEDIATE")
