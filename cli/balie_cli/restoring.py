"""`balie restore`: fills empty databases from a backup, also PostgreSQL from one of SQLite."""

import asyncio
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated
from zipfile import BadZipFile, ZipFile

import typer
from alembic import command
from alembic.script import ScriptDirectory
from filelock import FileLock, Timeout
from pydantic import ValidationError
from sqlalchemy import Connection, MetaData, NullPool, create_engine, select, text

from balie_agent.config.accounts import Config
from balie_agent.privacy.restored import Held, hold_open_work
from balie_agent.settings import Settings
from balie_agent.wiring.channels import STAFFED
from balie_cli import snapshots
from balie_cli.backup import FILES, MANIFEST, Layout, Manifest, layout_of
from balie_cli.databases import SERVICES, opened_at, opened_for_long
from balie_cli.moving import copy_service
from balie_kit.database import Database
from balie_kit.errors import Conflict, Invalid, Misconfigured
from balie_migrations import Service, alembic_config, migrate

_PREFIXES = tuple(f"{service}_" for service in SERVICES)
_OTHER_CLIENTS = text(
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
    " AND pid != pg_backend_pid() AND usename IS NOT NULL"
)

Resume = Annotated[
    bool,
    typer.Option(
        "--resume",
        help="Go on with open work. Only if Balie was stopped before the backup, and stayed so.",
    ),
]


def restore(
    file: Annotated[Path, typer.Argument(help="From `balie backup`.")], resume: Resume = False
) -> None:
    """Fill empty databases from a backup. A backup of SQLite can also fill PostgreSQL."""
    settings = Settings()
    config = settings.load_config()
    with _workspace(settings) as folder:
        manifest = _unpack(file, layout_of(settings), folder)
        held = asyncio.run(_restore(settings, None if resume else config, manifest, folder))
    restored = f"Restored the state of {manifest.made_at:%Y-%m-%d %H:%M} UTC."
    if held is None:
        typer.echo(f"{restored} Open work goes on here, so never start the old Balie again.")
        typer.echo("Once all is well, delete the old databases: no erasure reaches them.")
        return
    typer.echo(
        f"{restored} All since then is lost.\n\n"
        "So that nothing happens twice, what was open then is left to staff:\n"
        f"  Actions to settle: {held.effects}\n"
        f"  Runs ended: {held.runs}\n"
        f"  Messages and events not sent: {held.deliveries}\n\n"
        "Every agent is paused, since the ledger lacks what was done after the backup.\n"
        "Repeat later erasures and revocations, then resume the agents in the console."
    )


@contextmanager
def _workspace(settings: Settings) -> Iterator[Path]:
    """A scratch folder. While it exists, `balie up` cannot start on the data folder."""
    if layout_of(settings) == "PostgreSQL":  # it says itself who is connected
        with TemporaryDirectory() as folder:
            yield Path(folder)
        return
    settings.data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
    try:
        lock = FileLock(settings.data_dir / "up.lock").acquire(blocking=False)
    except Timeout:
        raise Conflict(f"`balie up` is using {settings.data_dir}. Stop it first.") from None
    with lock, TemporaryDirectory(dir=settings.data_dir) as folder:
        yield Path(folder)


def _unpack(file: Path, layout: Layout, folder: Path) -> Manifest:
    try:
        with ZipFile(file) as archive:
            manifest = Manifest.model_validate_json(archive.read(MANIFEST))
            if layout not in (manifest.layout, "PostgreSQL"):
                raise Misconfigured(
                    f"The backup is of {manifest.layout}, but this Balie uses {layout}."
                    " Check BALIE_DATABASE_URL."
                )
            archive.extractall(folder, FILES[manifest.layout])
    except OSError as error:
        raise Invalid(f"Cannot unpack {file}: {error.strerror}.") from None
    except (BadZipFile, KeyError, ValidationError, zlib.error, EOFError):
        raise Invalid(f"{file} is damaged, or was not made by `balie backup`.") from None
    for service in SERVICES:
        scripts = ScriptDirectory.from_config(alembic_config(service)).walk_revisions()
        if manifest.revisions.get(service) not in {script.revision for script in scripts}:
            raise Misconfigured("The backup was made by a newer Balie. Upgrade Balie first.")
    return manifest


async def _restore(
    settings: Settings, hold: Config | None, manifest: Manifest, folder: Path
) -> Held | None:
    """Open work is held, unless `hold` is None."""
    layout, targets = layout_of(settings), {}
    for name, services in FILES[layout].items():
        async with opened_for_long(settings, services[0]) as database:
            await _clear_if_unused(database)
            targets[name] = database.url
    if manifest.layout == "PostgreSQL":
        [(name, url)] = targets.items()
        snapshots.load_postgres(url, folder / name)
        async with opened_for_long(settings, "agent") as database:
            return await _adopt_dump(database, hold, manifest.revisions)
    # The copies are upgraded and made safe before they are put in place.
    copies = {each: folder / name for name, of in FILES[manifest.layout].items() for each in of}
    held = None
    for service, copy in copies.items():
        async with opened_at(f"sqlite:///{copy}") as database:
            await migrate(database, service)
            if service == "agent" and hold:
                async with database.write() as session:
                    held = await hold_open_work(session, hold, STAFFED)
    if layout == "PostgreSQL":
        async with (
            opened_for_long(settings, "agent") as database,
            database.engine.begin() as connection,
        ):
            await connection.run_sync(_move, copies)
    else:
        for name, url in targets.items():
            snapshots.copy_sqlite(folder / name, Path(url.database or ""))
    return held


def _move(target: Connection, copies: dict[Service, Path]) -> None:
    for service, copy in copies.items():
        with create_engine(f"sqlite:///{copy}", poolclass=NullPool).connect() as source:
            copy_service(service, source, target)


async def _clear_if_unused(database: Database) -> None:
    """Tables that `balie migrate` has made, and that hold nothing, may go."""

    def clear(connection: Connection) -> None:
        tables = MetaData()
        tables.reflect(connection, only=lambda name, _: name.startswith(_PREFIXES))
        for name, table in tables.tables.items():
            if not name.endswith("_schema") and connection.execute(select(table).limit(1)).first():
                raise Conflict(
                    f"{database.url.database} holds data, and is never overwritten. Move the data"
                    " folder away, or set BALIE_DATA_DIR or BALIE_DATABASE_URL to an empty one."
                )
        if not database.is_sqlite:
            tables.drop_all(connection)

    async with database.read() as session:
        if not database.is_sqlite and await session.scalar(_OTHER_CLIENTS):
            raise Conflict(
                "Something is connected to the database. Stop Balie's services first, and any"
                " pooler such as PgBouncer: a restore connects directly."
            )
        await (await session.connection()).run_sync(clear)


async def _adopt_dump(
    database: Database, hold: Config | None, revisions: dict[Service, str]
) -> Held | None:
    """In one transaction: records the versions that a dump leaves out, upgrades, and holds."""

    def upgrade(connection: Connection) -> None:
        for service, revision in revisions.items():
            command.stamp(alembic_config(service, connection), revision)
            command.upgrade(alembic_config(service, connection), "head")

    async with database.write() as session:
        await (await session.connection()).run_sync(upgrade)
        return await hold_open_work(session, hold, STAFFED) if hold else None
