"""One database, SQLite or PostgreSQL, opened for short reads and short write transactions."""

import asyncio
import shutil
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Executable, event, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.ext.asyncio import AsyncSession

from balie_kit.engines import postgres_engine, sqlite_engine
from balie_kit.errors import Misconfigured, Unavailable
from balie_kit.flushing import Session
from balie_kit.postgres import Server, hold_lock

# What a call raises when the database cannot be reached or fails; asyncpg connects with OSError.
DATABASE_ERRORS = (DBAPIError, PoolTimeout, OSError)
QUERY_SECONDS = 15
Values = Mapping[str, Any]

_ADVISORY_LOCK = text("SELECT pg_advisory_xact_lock(hashtextextended(:name, 0))")
_FREE_ADVISORY_LOCKS = text(
    "SELECT name FROM unnest(CAST(:names AS text[])) name"
    " WHERE pg_try_advisory_xact_lock(hashtextextended(name, 0))"
)
_DRIVERS = {"sqlite": "sqlite+aiosqlite", "postgres": "postgresql", "postgresql": "postgresql"}
_AUTOCOMMIT: dict[str, Any] = {
    "isolation_level": "AUTOCOMMIT",
    "pool_reset_on_return": None,
    "skip_autocommit_rollback": True,
}
_READY_WITHIN_SECONDS = 5
_LEAST_FREE_BYTES = 16_000_000
_FULL = "The database's disk is full."
_READ_ONLY = "The database is read-only."
# By PostgreSQL's and SQLite's codes: errors that are about the database, not about one write.
_WRITE_FAULTS = {
    "53100": _FULL,
    "SQLITE_FULL": _FULL,
    "SQLITE_READONLY": _READ_ONLY,
    "SQLITE_IOERR_WRITE": "The database's disk refuses writes.",
}
_FAULT_COUNTS_FOR_SECONDS = 30


class Database:
    def __init__(self, url: str, query_seconds: float = QUERY_SECONDS) -> None:
        """`query_seconds` bounds each statement on PostgreSQL."""
        parsed = _parsed(url)
        self.is_sqlite = parsed.get_backend_name() == "sqlite"
        self.server = None if self.is_sqlite else Server(parsed, query_seconds)
        self.url = self.server.url if self.server else parsed
        new_engine = (
            partial(postgres_engine, self.server) if self.server else partial(sqlite_engine, parsed)
        )
        self.engine = new_engine()
        # A pool of its own: switching a shared connection to and fro costs more than most reads.
        self._reader = new_engine(**_AUTOCOMMIT)
        self._reserve = new_engine(pool_size=1, **_AUTOCOMMIT)
        self._write_fault = (0.0, "")  # until when it counts, and what it was
        for engine in (self.engine, self._reader, self._reserve):
            event.listen(engine.sync_engine, "handle_error", self._note_fault)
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
        session = AsyncSession(self.engine, sync_session_class=Session, expire_on_commit=False)
        async with self._write_turn, session:
            yield session
            await session.commit()
        for callback in session.info.get("after_commit", ()):
            callback()

    async def write_one(
        self, statement: Executable, values: Values | Sequence[Values], is_urgent: bool = False
    ) -> Sequence[Any]:
        """One statement that commits by itself, so its locks never wait on this process.

        An urgent one has a connection that nothing else uses, so slow reads cannot delay it.
        """
        engine = self._reserve if is_urgent else self._reader
        async with self._write_turn, engine.connect() as connection:
            return (await connection.execute(statement, values)).all()

    async def drop_deleted_pages(self) -> None:
        """SQLite zeroes what is deleted, but its write-ahead log has the pages as they were."""
        if self.is_sqlite:
            await self.write_one(text("PRAGMA wal_checkpoint(TRUNCATE)"), {})

    async def take_turns(self, session: AsyncSession, name: str) -> None:
        """Until it ends, this write excludes others that take turns under `name`."""
        if not self.is_sqlite:
            await session.execute(_ADVISORY_LOCK, {"name": name})

    async def take_free_turns(self, session: AsyncSession, names: set[str]) -> set[str]:
        """Those of `names` that it could take without waiting."""
        if self.is_sqlite:
            return names
        return set(await session.scalars(_FREE_ADVISORY_LOCKS, {"names": list(names)}))

    @asynccontextmanager
    async def holding(self, name: str, wait_seconds: int) -> AsyncIterator[None]:
        """Excludes other processes on PostgreSQL for as long as it takes, and uses a connection."""
        if self.is_sqlite:
            yield
            return
        async with self._reader.connect() as connection:
            driver = (await connection.get_raw_connection()).driver_connection
            async with hold_lock(driver, name, wait_seconds):
                yield

    async def ping(self) -> None:
        async with self.read() as session:
            await session.execute(text("SELECT 1"))

    async def check_ready(self) -> None:
        """Raises `Unavailable`, and soon, unless it answers and can be expected to take a write."""
        try:
            async with asyncio.timeout(_READY_WITHIN_SECONDS), self.read() as session:
                asked = "SELECT 'off'" if self.is_sqlite else "SHOW transaction_read_only"
                is_read_only = await session.scalar(text(asked)) == "on"
        except DATABASE_ERRORS as error:
            self._reconnect()
            raise Unavailable("The database does not answer.") from error
        if is_read_only:
            self._reconnect()
            raise Unavailable(_READ_ONLY)
        until, fault = self._write_fault
        if time.monotonic() < until:
            raise Unavailable(fault)
        if self.is_sqlite:
            folder = Path(self.url.database or "").parent
            if shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
                raise Unavailable(_FULL)

    def _note_fault(self, context: ExceptionContext) -> None:
        error = context.original_exception
        code = getattr(error, "sqlstate", None) or getattr(error, "sqlite_errorname", None)
        if code == "25006":  # this server has become the standby; its name may lead elsewhere now
            self._reconnect()
        elif code in _WRITE_FAULTS:
            self._write_fault = (time.monotonic() + _FAULT_COUNTS_FOR_SECONDS, _WRITE_FAULTS[code])

    def _reconnect(self) -> None:
        if self.server:
            self.server.doubt_connections()

    async def close(self) -> None:
        await self.engine.dispose()
        await self._reader.dispose()
        await self._reserve.dispose()


def after_commit(session: AsyncSession, callback: Callable[[], object]) -> None:
    """Call `callback` once this write has committed, and not if it rolls back."""
    session.info.setdefault("after_commit", []).append(callback)


def upsert(session: AsyncSession, table: Any) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    is_sqlite = session.get_bind().dialect.name == "sqlite"
    return sqlite.insert(table) if is_sqlite else postgresql.insert(table)


def _parsed(url: str) -> URL:
    try:
        parsed = make_url(url)
        return parsed.set(drivername=_DRIVERS[parsed.get_backend_name()])
    except (ArgumentError, KeyError, ValueError):
        raise Misconfigured(
            "BALIE_DATABASE_URL must look like postgresql://user:password@host/database"
            " or sqlite:///path/to/file.db."
        ) from None
