"""What has to happen now and then, whether or not anyone calls."""

from collections.abc import Awaitable, Callable

import structlog
from prometheus_client import Gauge
from sqlalchemy import select

from balie_kit.database import Database
from balie_kit.work.ports import Chore
from balie_rag.jobs.intake import Intake
from balie_rag.jobs.queue import JobQueue
from balie_rag.schema import Collection
from balie_rag.store.indexer import Indexer

log = structlog.get_logger()

BACKLOG = Gauge("balie_ingest_backlog", "Ingest jobs that are waiting or running")


class Upkeep:
    def __init__(
        self, database: Database, indexer: Indexer, intake: Intake, queue: JobQueue
    ) -> None:
        self._database = database
        self._indexer = indexer
        self._intake = intake
        self._queue = queue
        self._dropped: set[str] = set()

    def schedule(self) -> list[Chore]:
        return [
            Chore("audit_indexes", 300, self.audit_indexes),
            Chore("optimize_indexes", 10, self.optimize_indexes),
            Chore("tend_jobs", 10, self.tend_jobs),
            Chore("forget_old", 3600, self._queue.forget_old),
        ]

    async def tend_jobs(self) -> None:
        await self._intake.refresh_due_urls()
        BACKLOG.set(await self._queue.backlog())

    async def audit_indexes(self) -> None:
        """Its first run also loads each index, before a search has to."""
        await self._for_each_collection(self._audit)

    async def optimize_indexes(self) -> None:
        await self._for_each_collection(self._optimize)

    async def _audit(self, collection: Collection) -> None:
        if collection.name:
            await self._indexer.audit(collection.id)
        elif collection.id not in self._dropped:
            await self._indexer.index.drop(collection.id)
            self._dropped.add(collection.id)

    async def _optimize(self, collection: Collection) -> None:
        if collection.name and not collection.reembedding:
            await self._indexer.index.optimize(collection.id)

    async def _for_each_collection(self, work: Callable[[Collection], Awaitable[None]]) -> None:
        async with self._database.read() as session:
            everything = (await session.scalars(select(Collection))).all()
        for collection in everything:
            try:
                await work(collection)
            except Exception as error:  # one collection's trouble must not starve the rest
                log.warning("index_upkeep_failed", collection_id=collection.id, exc_info=error)
