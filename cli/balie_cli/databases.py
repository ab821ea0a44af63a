"""The services' databases, for commands that work on them directly."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import get_args

import typer

from balie_kit.database import Database
from balie_kit.errors import Unavailable
from balie_kit.settings import CommonSettings
from balie_migrations import Service
from balie_migrations import migrate as upgrade

SERVICES: tuple[Service, ...] = get_args(Service)
_LONG_SECONDS = 6 * 3600


def opened(settings: CommonSettings, service: Service) -> AbstractAsyncContextManager[Database]:
    return opened_at(settings.database_url_of(service), settings.database_timeout_seconds)


def opened_for_long(
    settings: CommonSettings, service: Service
) -> AbstractAsyncContextManager[Database]:
    """For a migration, a backup or a restore, of which one statement can take hours."""
    return opened_at(settings.database_url_of(service))


@asynccontextmanager
async def opened_at(url: str, seconds: float = _LONG_SECONDS) -> AsyncIterator[Database]:
    database = Database(url, seconds)
    try:
        try:
            await database.ping()
        except Exception as error:  # each driver has its own, for a wrong password and the like
            cause = getattr(error, "orig", error)
            shown = database.url.set(query={})  # an option can be a password too
            raise Unavailable(f"Cannot open the database {shown}: {cause}") from None
        yield database
    finally:
        await database.close()


async def migrate_all(settings: CommonSettings) -> None:
    for service in SERVICES:
        async with opened_for_long(settings, service) as database:
            await upgrade(database, service)


def migrate() -> None:
    """Bring both services' databases up to date."""
    asyncio.run(migrate_all(CommonSettings()))
    typer.echo("The databases are up to date.")
