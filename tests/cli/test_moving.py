"""A pilot's SQLite backup, made by the first release, restored into PostgreSQL."""

from pathlib import Path

import pytest
from sqlalchemy import Engine, Insert, event, func, select, text

from balie_cli.databases import SERVICES
from balie_cli.restoring import restore
from balie_kit.errors import Invalid
from balie_migrations import declared_schema, require_current
from tests.support.databases import on_database

BACKUP = Path(__file__).parents[1] / "released/806f780/sqlite/backup.zip"


@pytest.fixture
def restored(tmp_path, monkeypatch):
    def restored(url, **options):
        monkeypatch.setenv("BALIE_DATA_DIR", str(tmp_path))
        monkeypatch.setenv("BALIE_DATABASE_URL", url)
        restore(BACKUP, **options)

    return restored


def contents(url, service):
    async def read(database):
        await require_current(database, service)
        async with database.read() as session:
            return {
                name: sorted(map(repr, await session.execute(select(table))))
                for name, table in declared_schema(service).tables.items()
            }

    return on_database(url, read)


def test_every_row_of_every_table_arrives_and_numbering_goes_on(restored, postgres, tmp_path):
    restored("", resume=True)
    restored(url := postgres.new_database(), resume=True)
    for service in SERVICES:
        there = contents(url, service)
        assert there == contents(f"sqlite:///{tmp_path / service}.db", service)
        assert sum(map(bool, there.values())) > 5

    async def check(database):
        async with database.write() as session:
            tables = [it for service in SERVICES for it in declared_schema(service).tables.values()]
            for table in tables:
                if (id := table.autoincrement_column) is not None:
                    following = func.nextval(func.pg_get_serial_sequence(table.name, id.name))
                    highest = await session.scalar(select(func.max(id))) or 0
                    assert await session.scalar(select(following)) > highest
            keys = await session.scalar(
                text("SELECT count(*) FROM pg_constraint WHERE contype='f'")
            )
            assert keys == sum(len(table.foreign_key_constraints) for table in tables)

    on_database(url, check)


def test_a_move_that_fails_leaves_nothing_behind(restored, postgres):
    def refuse(connection, statement, *_):
        if isinstance(statement, Insert) and statement.table.name == "rag_documents":
            connection.execute(text("SELECT 1 / 0"))

    url = postgres.new_database()
    event.listen(Engine, "before_execute", refuse)
    try:
        with pytest.raises(Invalid, match="refuses a row of rag_documents"):
            restored(url)
    finally:
        event.remove(Engine, "before_execute", refuse)
    restored(url)
    assert contents(url, "agent")["agent_messages"]
