"""A slow read ends when its caller leaves, and holds up no webhook while it lasts."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import pytest
from sqlalchemy import text

from balie_kit.database import Database
from balie_kit.web.app import new_app
from tests.support.serving import serve

ENDLESS = text(
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    " WHERE begun()"
)
SLEEPERS = text(
    "SELECT count(*) FROM pg_stat_activity"
    " WHERE datname = current_database() AND wait_event = 'PgSleep'"
)


async def until(check):
    async with asyncio.timeout(60):
        while not await check():
            await asyncio.sleep(0.02)


async def test_a_query_is_stopped_when_its_caller_hangs_up(database_url):
    served, watcher, seen = Database(database_url, 600), Database(database_url), set()

    @asynccontextmanager
    async def lifespan(app):
        yield
        await served.close()

    app = new_app(
        service="test",
        title="Test",
        description="",
        guard=None,
        body_limit=lambda path: 0,
        check_ready=None,
        lifespan=lifespan,
    )

    @app.get("/slow")
    async def slow():
        try:
            async with served.read() as session:
                if served.is_sqlite:
                    raw = await (await session.connection()).get_raw_connection()
                    await raw.driver_connection.create_function(
                        "begun", 0, lambda: seen.add("begun") or 1, deterministic=True
                    )
                await session.execute(ENDLESS if served.is_sqlite else text("SELECT pg_sleep(600)"))
        finally:  # SQLite's connection cannot be closed before its query has ended
            seen.add("ended")

    async def is_running():
        if served.is_sqlite:
            return seen == {"begun"}
        async with watcher.read() as session:
            return await session.scalar(SLEEPERS)

    async def has_ended():
        return "ended" in seen and not await is_running()

    with serve(app) as url:
        _, caller = await asyncio.open_connection("127.0.0.1", url.rpartition(":")[2])
        caller.write(b"GET /slow HTTP/1.1\r\nhost: test\r\n\r\n")
        await until(is_running)
        caller.close()
        await until(has_ended)
    await watcher.close()


async def test_an_urgent_write_gets_through_while_reads_hold_every_connection(database_url):
    database = Database(database_url)
    async with AsyncExitStack() as reads:
        for _ in range(15 if database.is_sqlite else 6):
            await (await reads.enter_async_context(database.read())).connection()
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(database.write_one(text("SELECT 1"), {}), 0.05)
        assert await database.write_one(text("SELECT 1"), {}, is_urgent=True) == [(1,)]
    await database.close()
