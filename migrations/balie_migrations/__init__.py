"""Alembic migrations: one history for each service, so that they may share a database or not."""

import importlib
from functools import cache
from pathlib import Path
from typing import Literal

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, MetaData, inspect, text

from balie_kit.database import Database
from balie_kit.errors import Misconfigured
from balie_migrations.statistics import gather_statistics, state_statistics

Service = Literal["agent", "rag"]
_FOLDER = Path(__file__).parent
_LOCK_ID = 0xBA11E


def alembic_config(service: Service, connection: Connection | None = None) -> Config:
    config = Config(attributes={"service": service, "connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    config.set_main_option("path_separator", "newline")
    config.set_main_option("version_locations", str(_FOLDER / service).replace("%", "%%"))
    return config


def declared_schema(service: Service) -> MetaData:
    metadata: MetaData = importlib.import_module(f"balie_{service}.schema").metadata
    return metadata


async def migrate(database: Database, service: Service) -> None:
    def upgrade(connection: Connection) -> None:
        if not database.is_sqlite:  # several processes may start at once
            connection.execute(text(f"SELECT pg_advisory_xact_lock({_LOCK_ID})"))
        if not _is_current(connection, service):
            is_new = not inspect(connection).has_table(f"{service}_schema")
            command.upgrade(alembic_config(service, connection), "head")
            if not (is_new or database.is_sqlite):
                gather_statistics(connection, service)
        if database.is_sqlite and service == "agent":
            state_statistics(connection)

    async with database.engine.connect() as connection:
        if database.is_sqlite:
            await connection.run_sync(_suspend_foreign_keys)
        try:
            async with connection.begin():
                await connection.run_sync(upgrade)
        finally:
            await connection.invalidate()  # so that the pool never lends it without foreign keys


def _suspend_foreign_keys(connection: Connection) -> None:
    """SQLite alters a table by dropping it for a copy, which would cascade to every child row.

    The pragma does nothing in a transaction, so it goes straight to the driver.
    """
    connection.connection.cursor().execute("PRAGMA foreign_keys=OFF")


async def require_current(database: Database, service: Service) -> None:
    async with database.engine.connect() as connection:
        if not await connection.run_sync(_is_current, service):
            raise Misconfigured("The database is not up to date. Run `balie migrate` first.")


def _is_current(connection: Connection, service: Service) -> bool:
    context = MigrationContext.configure(connection, opts={"version_table": f"{service}_schema"})
    stored, known = context.get_current_revision(), _revisions(service)
    if stored and stored not in known:
        raise Misconfigured("The database was written by a newer Balie. Upgrade Balie to open it.")
    return stored == known[0]


@cache
def _revisions(service: Service) -> list[str]:
    """The newest first."""
    scripts = ScriptDirectory.from_config(alembic_config(service))
    return [script.revision for script in scripts.walk_revisions(head="head")]
