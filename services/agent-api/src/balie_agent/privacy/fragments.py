"""Purges SQLite's search index of what was removed. On PostgreSQL, vacuum does that."""

import time

from balie_agent.schema.search import TRIGRAMS
from balie_kit.database import Database

# It rewrites the whole index, so it rests in proportion: a small one is purged within seconds.
_REST_PER_SECOND_OF_WORK = 500
_LONGEST_REST_SECONDS = 3600


class Fragments:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._rests_until = 0.0

    async def purge(self) -> None:
        """In short writes, so that webhooks get their turn."""
        database, began = self._database, time.monotonic()
        if not database.is_sqlite or began < self._rests_until:
            return
        async with database.read() as session:
            removal = await (await session.connection()).run_sync(TRIGRAMS.last_removal)
        if removal is None:
            return
        async with database.write() as session:
            await (await session.connection()).run_sync(TRIGRAMS.begin_purge)
        has_more = True
        while has_more:
            async with database.write() as session:
                connection = await session.connection()
                has_more = await connection.run_sync(TRIGRAMS.go_on_purging, removal)
        await database.drop_deleted_pages()
        rest = (time.monotonic() - began) * _REST_PER_SECOND_OF_WORK
        self._rests_until = time.monotonic() + min(rest, _LONGEST_REST_SECONDS)
