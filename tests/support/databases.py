"""A service's database as tests reach it: from code that is not async, and already migrated."""

import asyncio
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from balie_kit.database import Database
from balie_migrations import migrate
from tests.support.programs import Postgres


def on_database(url, work):
    """Runs `await work(database)` on a connection of its own."""

    async def run():
        database = Database(url)
        try:
            return await work(database)
        finally:
            await database.close()

    return asyncio.run(run())


class Connection(ExitStack):
    """Stays open, so that it is cheap to poll with. Any thread may use it."""

    def __init__(self, url):
        super().__init__()
        self._database = Database(url)
        self._portal = self.enter_context(start_blocking_portal())
        self.callback(self._portal.call, self._database.close)

    def call(self, work):
        """Runs `await work(database)`."""
        try:
            return self._portal.call(work, self._database)
        except DBAPIError as error:
            if not error.connection_invalidated:
                raise
            return self._portal.call(work, self._database)  # the test has restarted the server

    def execute(self, opening, statement, values):
        """`opening` is `Database.read` or `Database.write`."""

        async def run(database):
            async with opening(database) as session:
                given = text(statement) if isinstance(statement, str) else statement
                result = await session.execute(given, values or None)
                return result.all() if getattr(result, "returns_rows", True) else []

        return self.call(run)


def migrated(url, service):
    """A new database is copied from the first, as migrating costs more than most tests do."""
    path = Path(url.removeprefix("sqlite:///"))
    if url.startswith("sqlite:///") and not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        path.write_bytes(_migrated_file(service))
    elif (server := Postgres.running.get(url.rpartition("/")[0])) and server.is_unused(url):
        server.replace(url, with_copy_of=_migrated_on(server, service))
    else:
        _migrate(url, service)


def _migrate(url, service):
    on_database(url, lambda database: migrate(database, service))


@cache
def _migrated_file(service):
    with tempfile.TemporaryDirectory() as folder:
        _migrate(f"sqlite:///{folder}/empty.db", service)
        return Path(folder, "empty.db").read_bytes()


@cache
def _migrated_on(server, service):
    _migrate(url := server.new_database(), service)
    return url
