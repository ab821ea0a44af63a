"""The migrations give the declared schema, on both databases."""

import os
import re
import subprocess
import sys
from functools import partial

import pytest
from sqlalchemy import text

from balie_agent import schema as agent
from balie_kit.database import Database
from balie_kit.errors import Misconfigured
from balie_migrations import migrate, require_current
from balie_rag import schema as rag
from tests.support.databases import on_database

DECLARED = {"agent": agent.metadata, "rag": rag.metadata}
# The database's own words, since Alembic's comparison skips an index's WHERE and SQLite's options.
CATALOGUE = {
    "sqlite": "SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL",
    "postgresql": """
        SELECT table_name || '.' || column_name,
               concat_ws(' ', udt_name, character_maximum_length, is_nullable, column_default)
        FROM information_schema.columns WHERE table_schema = 'public'
        UNION ALL SELECT 'index ' || indexname, indexdef FROM pg_indexes WHERE schemaname = 'public'
        UNION ALL SELECT 'constraint ' || conname, pg_get_constraintdef(oid)
        FROM pg_constraint WHERE connamespace = 'public'::regnamespace
    """,
}


async def described(database):
    async with database.read() as session:
        rows = await session.execute(text(CATALOGUE[database.url.get_backend_name()]))
    return {
        # SQLite quotes the name of a table that was rebuilt, and adds a column on the same line.
        name: sorted(re.split(r",\s+|\n\s*", definition.replace('"', "")))
        for name, definition in rows
        if not re.search(r"(agent|rag)_schema", name)
    }


async def migrate_both(database):
    for service in DECLARED:
        await migrate(database, service)


async def test_in_one_database_both_histories_give_exactly_what_is_declared(database_url):
    database = Database(database_url)
    await migrate_both(database)
    await migrate_both(database)  # changes nothing
    migrated = await described(database)

    async with database.engine.begin() as connection:
        for metadata in DECLARED.values():
            await connection.run_sync(metadata.drop_all)
            await connection.run_sync(metadata.create_all)

    assert migrated == await described(database)
    assert "WHERE" in str([v for k, v in migrated.items() if "uq_agent_effects_business_key" in k])
    await database.close()


def test_each_service_keeps_to_its_own_tables():
    for service, metadata in DECLARED.items():
        assert all(name.startswith(f"{service}_") for name in metadata.tables)


def test_several_processes_can_migrate_at_once(database_url):
    # Each imports first and then waits for a line, so that they really start together.
    script = "from balie_cli.databases import migrate; print(flush=True); input(); migrate()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    environment = os.environ | {"BALIE_DATABASE_URL": database_url}
    processes = [
        subprocess.Popen([sys.executable, "-c", script], env=environment, bufsize=0, **pipes)
        for _ in range(3)
    ]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")

    assert [each.communicate()[0] for each in processes] == [b"The databases are up to date.\n"] * 3
    for service in DECLARED:
        on_database(database_url, partial(require_current, service=service))


async def test_an_unmigrated_or_newer_database_is_refused(database_url):
    database = Database(database_url)
    with pytest.raises(Misconfigured, match="balie migrate"):
        await require_current(database, "rag")
    await migrate(database, "rag")
    async with database.write() as session:
        await session.execute(text("UPDATE rag_schema SET version_num = 'rag_999'"))

    for step in (require_current, migrate):
        with pytest.raises(Misconfigured, match="newer Balie"):
            await step(database, "rag")
    await database.close()


async def test_sqlites_statistics_avoid_its_faulty_shortcut_even_after_an_analyze(tmp_path):
    url = f"sqlite:///{tmp_path}/agent.db"
    before = Database(url)
    await migrate(before, "agent")
    figures = "INSERT INTO sqlite_stat1 VALUES ('agent_outbox', 'ix_agent_outbox_lane_status', :n)"
    async with before.write() as session:
        await session.execute(text(figures), {"n": "50000 3 2"})
    await migrate(before, "agent")
    await before.close()

    database = Database(url)
    earlier = "SELECT 1 FROM agent_outbox WHERE lane = 'a' AND status IN ('b', 'c') AND id < 5"
    async with database.read() as session:
        program = await session.execute(text(f"EXPLAIN {earlier}"))
    assert "SeekScan" not in [step.opcode for step in program]
    await database.close()
