"""SQLAlchemy's engines for SQLite and PostgreSQL, set up as Balie needs them."""

import asyncio
import os
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, event
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import DisconnectionError
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine
from sqlalchemy.util import await_only

from balie_kit.columns import to_json
from balie_kit.postgres import Server, for_one_transaction

# Unnamed and unkept, since the next transaction may reach another server process.
_BEHIND_A_POOLER = {"prepared_statement_cache_size": 0, "prepared_statement_name_func": lambda: ""}


def postgres_engine(server: Server, pool_size: int = 6, **options: Any) -> AsyncEngine:
    engine = create_async_engine(
        "postgresql+asyncpg://",
        pool_size=pool_size,
        max_overflow=0,
        pool_timeout=max(server.query_seconds, 5),
        json_serializer=to_json,
        hide_parameters=True,
        **options,
    )

    @event.listens_for(engine.sync_engine, "do_connect")
    def connect(dialect: Any, record: Any, *_: Any) -> Any:
        is_pooled = record.info["is_pooled"] = await_only(server.is_pooled())
        statements = _BEHIND_A_POOLER if is_pooled else {}
        return dialect.loaded_dbapi.connect(async_creator_fn=server.connect, **statements)

    @event.listens_for(engine.sync_engine, "checkout")
    def replace_if_doubted(connection: Any, *_: Any) -> None:
        if not server.trusts(connection.driver_connection):
            connection.driver_connection.terminate()
            raise DisconnectionError

    @event.listens_for(engine.sync_engine, "handle_error")
    def name_silence(context: ExceptionContext) -> None:
        if isinstance(context.original_exception, TimeoutError):
            server.doubt_connections()
            # Callers take a `TimeoutError` to be that of their own call to the outside.
            raise ConnectionError("PostgreSQL did not answer in time.")

    def limit_transaction(connection: Connection) -> None:
        if connection.info["is_pooled"]:
            connection.exec_driver_sql(for_one_transaction(server.limits))

    if "isolation_level" not in options:
        event.listen(engine.sync_engine, "begin", limit_transaction)
    return engine


def sqlite_engine(url: URL, **options: Any) -> AsyncEngine:
    engine = create_async_engine(
        url, json_serializer=to_json, hide_parameters=True, connect_args={"timeout": 30}, **options
    )

    @event.listens_for(engine.sync_engine, "do_connect")
    def make_private(*_: Any) -> None:
        """SQLite would let everyone read them. It gives its side files the mode of the main one."""
        path = Path(url.database or "")
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        # Never opened once it exists: closing any handle on it drops this process's locks.
        with suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        for file in (path, Path(f"{path}-wal"), Path(f"{path}-shm")):
            with suppress(FileNotFoundError, PermissionError):
                if (mode := file.stat().st_mode) & 0o007:
                    file.chmod(mode & 0o700)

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
        _interrupt_when_cancelled(connection.driver_connection)

    if "isolation_level" not in options:
        event.listen(engine.sync_engine, "begin", _take_write_lock)
    return engine


def _interrupt_when_cancelled(driver: Any) -> None:
    """aiosqlite's thread would finish the query, and the cancelled task would wait for that.

    It has no hook for this, and SQLAlchemy's come only after the wait.
    """
    execute = driver._execute

    async def execute_or_interrupt(*arguments: Any, **options: Any) -> Any:
        try:
            return await execute(*arguments, **options)
        except asyncio.CancelledError:
            with suppress(ValueError, sqlite3.ProgrammingError):  # it is closed already
                await driver.interrupt()
            raise

    driver._execute = execute_or_interrupt


def _take_write_lock(connection: Connection) -> None:
    """Taken before the first read, it does the work of PostgreSQL's FOR UPDATE."""
    connection.exec_driver_sql("BEGIN IMMEDIATE")
