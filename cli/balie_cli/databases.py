"""The services' databases, for commands that work on them directly."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import get_args

import typer

from balie_kit.database import Database
from balie_kit.errors import Unavailable
from balie_kit.settings import CommonSettings
from balie_migrations import Service
from balie_migrations import migrate as upgrade

SERVICES: tuple[Service, ...] = get_args(Service)


@asynccontextmanager
async def opened(settings: CommonSettings, service: Service) -> AsyncIterator[Database]:
    database = Database(settings.database_url_of(service))
    try:
        try:
            await database.ping()
        except Exception as error:  # each driver has its own, for a wrong password and the like
            cause = getattr(error, "orig", error)
            raise Unavailable(f"Cannot open the database {database.url}: {cause}") from None
        yield database
    finally:
        await database.close()


async def migrate_all(settings: CommonSettings) -> None:
    for service in SERVICES:
        async with opened(settings, service) as database:
            await upgrade(database, service)


def migrate() -> None:
    """Bring both services' databases up to date."""
    asyncio.run(migrate_all(CommonSettings()))
    typer.echo("The databases are up to date.")
