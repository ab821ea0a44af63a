"""`balie backup` and `balie restore`. A backup is a ZIP file of the databases and a manifest."""

import asyncio
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import typer
from alembic import command
from alembic.script import ScriptDirectory
from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection, MetaData, inspect, make_url, select, text

from balie_agent.config.accounts import Config
from balie_agent.privacy.restored import Held, hold_open_work
from balie_agent.settings import Settings
from balie_cli import snapshots
from balie_cli.databases import SERVICES, opened
from balie_cli.private_file import new_private_file
from balie_kit import clock
from balie_kit.database import Database
from balie_kit.errors import Conflict, Invalid, Misconfigured, NotFound
from balie_migrations import Service, alembic_config, migrate

Layout = Literal["two SQLite files", "one SQLite file", "PostgreSQL"]

_MANIFEST = "manifest.json"
# Each file in a backup, and the services whose tables it holds.
_FILES: dict[Layout, dict[str, tuple[Service, ...]]] = {
    "two SQLite files": {"agent.db": ("agent",), "rag.db": ("rag",)},
    "one SQLite file": {"balie.db": SERVICES},
    "PostgreSQL": {"balie.dump": SERVICES},
}
_PREFIXES = tuple(f"{service}_" for service in SERVICES)
_OTHER_CLIENTS = text(
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
    " AND pid != pg_backend_pid() AND usename IS NOT NULL"
)


class Manifest(BaseModel):
    made_at: datetime
    layout: Layout
    revisions: dict[Service, str]


def backup(file: Annotated[Path, typer.Argument(help="The ZIP file to write.")]) -> None:
    """Save both services' databases. Balie may keep running."""
    settings = Settings()
    layout = _layout(settings)
    revisions = {service: asyncio.run(_revision(settings, service)) for service in SERVICES}
    manifest = Manifest(made_at=clock.now(), layout=layout, revisions=revisions)
    with (
        new_private_file(file) as output,
        ZipFile(output, "w", ZIP_DEFLATED, compresslevel=1) as archive,
        TemporaryDirectory(dir=file.parent, prefix=".balie-") as folder,
    ):
        archive.writestr(_MANIFEST, manifest.model_dump_json(indent=2))
        for name, services in _FILES[layout].items():
            url, copy = make_url(settings.database_url_of(services[0])), Path(folder, name)
            if layout == "PostgreSQL":
                snapshots.dump_postgres(url, copy)
            else:
                snapshots.copy_sqlite(Path(url.database or ""), copy)
            archive.write(copy, name)
    typer.echo(f"Wrote {file}. Keep balie.yaml and .env too: they are not in it.")


def restore(file: Annotated[Path, typer.Argument(help="From `balie backup`.")]) -> None:
    """Fill empty databases from a backup. Nothing that was under way in it is resumed."""
    settings = Settings()
    config = settings.load_config()
    with _workspace(settings) as folder:
        manifest = _unpack(file, _layout(settings), folder)
        held = asyncio.run(_restore(settings, config, manifest, folder))
    typer.echo(
        f"Restored the state of {manifest.made_at:%Y-%m-%d %H:%M} UTC. All since then is lost.\n\n"
        "So that nothing happens twice, what was open then is left to staff:\n"
        f"  Actions to settle: {held.effects}\n"
        f"  Runs ended: {held.runs}\n"
        f"  Messages and events not sent: {held.deliveries}\n\n"
        "Every agent is paused, since the ledger lacks what was done after the backup.\n"
        "Repeat later erasures and revocations, then resume the agents in the console."
    )


def _layout(settings: Settings) -> Layout:
    if settings.database_url is None:
        return "two SQLite files"
    is_sqlite = settings.database_url_of("agent").startswith("sqlite")
    return "one SQLite file" if is_sqlite else "PostgreSQL"


async def _revision(settings: Settings, service: Service) -> str:
    table = f"{service}_schema"
    if settings.database_url or (settings.data_dir / f"{service}.db").exists():
        async with opened(settings, service) as database, database.read() as session:
            if await session.run_sync(lambda it: inspect(it.connection()).has_table(table)):
                found = await session.scalar(text(f"SELECT version_num FROM {table}"))
                if found:
                    return str(found)
    raise NotFound("There is no data to back up. Check BALIE_DATA_DIR or BALIE_DATABASE_URL.")


@contextmanager
def _workspace(settings: Settings) -> Iterator[Path]:
    """A scratch folder. While it exists, `balie up` cannot start on the data folder."""
    if _layout(settings) == "PostgreSQL":  # it says itself who is connected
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
            manifest = Manifest.model_validate_json(archive.read(_MANIFEST))
            if manifest.layout != layout:
                raise Misconfigured(
                    f"The backup is of {manifest.layout}, but this Balie uses {layout}."
                    " Check BALIE_DATABASE_URL."
                )
            archive.extractall(folder, _FILES[layout])
    except OSError as error:
        raise Invalid(f"Cannot unpack {file}: {error.strerror}.") from None
    except (BadZipFile, KeyError, ValidationError, zlib.error, EOFError):
        raise Invalid(f"{file} is damaged, or was not made by `balie backup`.") from None
    for service in SERVICES:
        scripts = ScriptDirectory.from_config(alembic_config(service)).walk_revisions()
        if manifest.revisions.get(service) not in {script.revision for script in scripts}:
            raise Misconfigured("The backup was made by a newer Balie. Upgrade Balie first.")
    return manifest


async def _restore(settings: Settings, config: Config, manifest: Manifest, folder: Path) -> Held:
    files = _FILES[manifest.layout]
    targets = {}
    for name, services in files.items():
        async with opened(settings, services[0]) as database:
            await _clear_if_unused(database)
            targets[name] = database.url
    if manifest.layout == "PostgreSQL":
        [(name, url)] = targets.items()
        snapshots.load_postgres(url, folder / name)
        held = await _make_safe(settings.database_url_of("agent"), config, manifest.revisions)
    else:  # the copy is made safe before it is put in place
        agent_file = next(name for name, services in files.items() if "agent" in services)
        held = await _make_safe(f"sqlite:///{folder / agent_file}", config, {})
        for name, url in targets.items():
            snapshots.copy_sqlite(folder / name, Path(url.database or ""))
    async with opened(settings, "rag") as database:
        await migrate(database, "rag")
    return held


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
            raise Conflict("Something is connected to the database. Stop Balie's services first.")
        await (await session.connection()).run_sync(clear)


async def _make_safe(url: str, config: Config, unrecorded: dict[Service, str]) -> Held:
    """In one transaction: records the versions that a dump leaves out, upgrades, and holds."""

    def upgrade(connection: Connection) -> None:
        for service, revision in unrecorded.items():
            command.stamp(alembic_config(service, connection), revision)
        command.upgrade(alembic_config("agent", connection), "head")

    database = Database(url)
    try:
        async with database.write() as session:
            await (await session.connection()).run_sync(upgrade)
            return await hold_open_work(session, config)
    finally:
        await database.close()
