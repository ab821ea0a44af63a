"""`balie backup`. A backup is a ZIP file of the databases and a manifest."""

import asyncio
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal
from zipfile import ZIP_DEFLATED, ZipFile

import typer
from pydantic import BaseModel
from sqlalchemy import inspect, make_url, text

from balie_agent.settings import Settings
from balie_cli import snapshots
from balie_cli.databases import SERVICES, opened_for_long
from balie_kit import clock
from balie_kit.commands.private_file import new_private_file
from balie_kit.errors import NotFound
from balie_migrations import Service

Layout = Literal["two SQLite files", "one SQLite file", "PostgreSQL"]

MANIFEST = "manifest.json"
# Each file in a backup, and the services whose tables it holds.
FILES: dict[Layout, dict[str, tuple[Service, ...]]] = {
    "two SQLite files": {"agent.db": ("agent",), "rag.db": ("rag",)},
    "one SQLite file": {"balie.db": SERVICES},
    "PostgreSQL": {"balie.dump": SERVICES},
}


class Manifest(BaseModel):
    made_at: datetime
    layout: Layout
    revisions: dict[Service, str]


def backup(file: Annotated[Path, typer.Argument(help="The ZIP file to write.")]) -> None:
    """Save both services' databases. Balie may keep running."""
    settings = Settings()
    layout = layout_of(settings)
    revisions = {service: asyncio.run(_revision(settings, service)) for service in SERVICES}
    manifest = Manifest(made_at=clock.now(), layout=layout, revisions=revisions)
    with (
        new_private_file(file) as output,
        ZipFile(output, "w", ZIP_DEFLATED, compresslevel=1) as archive,
        TemporaryDirectory(dir=file.parent, prefix=".balie-") as folder,
    ):
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
        for name, services in FILES[layout].items():
            url, copy = make_url(settings.database_url_of(services[0])), Path(folder, name)
            if layout == "PostgreSQL":
                snapshots.dump_postgres(url, copy)
            else:
                snapshots.copy_sqlite(Path(url.database or ""), copy)
            archive.write(copy, name)
    typer.echo(f"Wrote {file}. Keep balie.yaml and .env too: they are not in it.")


def layout_of(settings: Settings) -> Layout:
    if settings.database_url is None:
        return "two SQLite files"
    is_sqlite = settings.database_url_of("agent").startswith("sqlite")
    return "one SQLite file" if is_sqlite else "PostgreSQL"


async def _revision(settings: Settings, service: Service) -> str:
    table = f"{service}_schema"
    if settings.database_url or (settings.data_dir / f"{service}.db").exists():
        async with opened_for_long(settings, service) as database, database.read() as session:
            if await session.run_sync(lambda it: inspect(it.connection()).has_table(table)):
                found = await session.scalar(text(f"SELECT version_num FROM {table}"))
                if found:
                    return str(found)
    raise NotFound("There is no data to back up. Check BALIE_DATA_DIR or BALIE_DATABASE_URL.")
