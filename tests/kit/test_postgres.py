"""PostgreSQL as it is hosted: providers' URLs, TLS, a pooler, failovers and full disks."""

import asyncio
import os
import shutil
from contextlib import AsyncExitStack, nullcontext
from types import SimpleNamespace

import pytest
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from balie_cli import snapshots
from balie_kit.database import Database
from balie_kit.errors import Misconfigured, Unavailable
from balie_migrations import migrate
from tests.support.network import SilentProxy, pgbouncer, write_certificate
from tests.support.programs import Postgres


@pytest.fixture
async def connect():
    async with AsyncExitStack() as stack:

        def connect(*arguments):
            stack.push_async_callback((database := Database(*arguments)).close)
            return database

        yield connect


@pytest.fixture(params=["direct", "pooled"])
def url(request, postgres):
    with (pgbouncer if request.param == "pooled" else nullcontext)(postgres.new_database()) as url:
        yield url


async def read(database, query, **values):
    async with database.read() as session:
        return await session.scalar(text(query), values)


async def write(database, statement):
    async with database.write() as session:
        result = await session.execute(text(statement))
        return result.scalar() if result.returns_rows else None


async def test_the_options_that_providers_put_in_a_url(postgres, connect, tmp_path):
    options = "sslmode=prefer&channel_binding=prefer&connect_timeout=5&application_name=my%20desk"
    options += "&options=-c%20work_mem%3D7MB&keepalives=1&pgbouncer=true&target_session_attrs=any"
    database = connect(f"{postgres.new_database()}?{options}".replace("postgresql:", "postgres:"))
    await migrate(database, "agent")
    shown = [await read(database, f"SHOW {name}") for name in ("application_name", "work_mem")]
    assert shown == ["my desk", "7MB"]
    snapshots.dump_postgres(database.url, tmp_path / "dump")
    assert b"agent_effects" in (tmp_path / "dump").read_bytes()


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("sslmoed=require", "`sslmoed`"),
        ("connect_timeout=soon", "whole seconds"),
        ("sslrootcert=nowhere.pem", "names no file"),
    ],
)
def test_a_wrong_option_is_named(option, cause):
    with pytest.raises(Misconfigured, match=cause):
        Database(f"postgresql://balie@127.0.0.1/balie?{option}")


async def test_tls_is_verified_where_the_url_asks_for_more_than_encryption(connect):
    server = Postgres()
    try:
        authority, certificate = write_certificate(server.folder, "127.0.0.1")
        os.chown(certificate, server.folder.stat().st_uid, -1)
        url = server.new_database()
        server.stop()
        with (server.folder / "data/postgresql.conf").open("a") as settings:
            settings.write(f"ssl=on\nssl_cert_file='{certificate}'\nssl_key_file='{certificate}'\n")
        server.start()
        trusted = f"sslrootcert={authority}"
        for options in ("ssl=require", f"sslmode=require&channel_binding=require&{trusted}"):
            query = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
            assert await read(connect(f"{url}?{options}"), query)
        for address in (
            f"{url}?sslmode=require&channel_binding=require",
            f"{url}?sslmode=verify-full",
            f"{url}?sslrootcert=system",
            f"{url}?sslmode=verify-full&{trusted}".replace("127.0.0.1", "localhost"),
        ):
            with pytest.raises(ConnectionError, match="certificate is not trusted"):
                await connect(address).ping()
    finally:
        server.close()


async def test_statements_and_limits_hold_with_and_without_a_pooler(url, connect, request):
    database = connect(url, 2)
    assert await database.server.is_pooled() == (request.node.callspec.id == "pooled")
    sums = (read(database, "SELECT CAST(:n AS int) + 1", n=n) for n in range(60))
    assert await asyncio.gather(*sums) == list(range(1, 61))
    assert await write(database, "SHOW idle_in_transaction_session_timeout") == "20s"
    assert await write(database, "SHOW statement_timeout") == "2s"


async def test_a_held_lock_excludes_other_processes_until_it_is_let_go(url, connect):
    one, other = connect(url), connect(url)
    is_free = "SELECT pg_try_advisory_xact_lock(hashtextextended(:name, 0))"
    async with one.holding(name := "it's \\ mine", 5):
        assert not await read(other, is_free, name=name)
    assert await read(other, is_free, name=name)
    with pytest.raises(ZeroDivisionError):
        async with one.holding(name, 5):
            raise ZeroDivisionError
    async with other.holding(name, 30):
        assert not await read(one, is_free, name=name)


async def test_after_a_failover_one_call_fails_and_the_next_reconnect(postgres, connect):
    with SilentProxy(postgres.new_database()) as proxy:
        database = connect(proxy.url, 3)

        async def use_every_connection():
            calls = (use(database, "SELECT pg_sleep(0.05)") for use in [read, write] * 6)
            await asyncio.gather(*calls)

        await use_every_connection()
        proxy.fail_over()
        with pytest.raises(ConnectionError, match="did not answer in time"):
            await write(database, "SELECT 1")
        await use_every_connection()

        with pytest.raises(ConnectionError, match="did not answer in time"):
            async with database.write() as session:
                await session.execute(text("SELECT 1"))
                proxy.fail_over()  # just before the commit
        await use_every_connection()
        proxy.fail_over()
        await database.close()  # which must not hang either


async def test_readiness_follows_the_network(postgres, connect):
    with SilentProxy(postgres.new_database()) as proxy:
        database = connect(proxy.url)
        await database.check_ready()
        proxy.is_silent_to_new = True
        proxy.fail_over()
        for _ in ("an open connection", "a new one"):
            with pytest.raises(Unavailable, match="does not answer"):
                await database.check_ready()
        proxy.is_silent_to_new = False
        await database.check_ready()


async def test_a_read_only_server_is_not_ready_and_is_left_for_the_new_primary(postgres, connect):
    url = postgres.new_database()
    admin, database = connect(url), connect(url)
    alter = f"ALTER DATABASE {admin.url.database} SET default_transaction_read_only ="
    await write(admin, f"{alter} on")
    with pytest.raises(Unavailable, match="read-only"):
        await database.check_ready()
    with pytest.raises(DBAPIError):
        await write(database, "CREATE TABLE things ()")
    await write(admin, f"{alter} off")  # only a new connection gets this
    await write(database, "CREATE TABLE things ()")
    await database.check_ready()


async def test_a_write_that_finds_the_disk_full_ends_readiness(database_url, connect):
    database = connect(database_url)
    await database.check_ready()
    with pytest.raises(DBAPIError, match="full"):
        async with database.write() as session:
            if database.is_sqlite:
                await session.execute(text("PRAGMA max_page_count = 5"))
                await session.execute(text("CREATE TABLE big AS SELECT zeroblob(100000)"))
            else:
                await session.execute(text("DO $$ BEGIN RAISE disk_full; END $$"))
    with pytest.raises(Unavailable, match="disk is full"):
        await database.check_ready()


async def test_sqlite_is_not_ready_on_a_disk_with_no_room(tmp_path, connect, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=4096))
    with pytest.raises(Unavailable, match="disk is full"):
        await connect(f"sqlite:///{tmp_path}/agent.db").check_ready()
