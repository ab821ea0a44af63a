"""Collections as a whole: their settings, reindexing and deletion."""

from collections.abc import Sequence

import structlog
from sqlalchemy import delete, exists, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_contracts.documents import CollectionSettings
from balie_kit.database import Database
from balie_rag.ingestion.service import Ingestor
from balie_rag.jobs.queue import OPEN, JobQueue
from balie_rag.schema import Collection, Document, Job, metadata
from balie_rag.store import collections
from balie_rag.store.indexer import Indexer

log = structlog.get_logger()


class Collections:
    def __init__(
        self, database: Database, indexer: Indexer, ingestor: Ingestor, queue: JobQueue
    ) -> None:
        self._database = database
        self._indexer = indexer
        self._ingestor = ingestor
        self._queue = queue

    async def find(self, account: str, name: str) -> Collection:
        return await collections.find(self._database, account, name)

    async def find_or_make(self, account: str, name: str) -> Collection:
        embedder = self._ingestor.embedder
        return await collections.find_or_make(self._database, account, name, embedder)

    async def page(self, account: str, after: str | None, limit: int) -> Sequence[Collection]:
        query = select(Collection).filter_by(account=account).where(Collection.name > (after or ""))
        async with self._database.read() as session:
            return (await session.scalars(query.order_by(Collection.name).limit(limit))).all()

    async def change_settings(self, collection_id: str, changes: CollectionSettings) -> Collection:
        async with self._database.write() as session:
            collection = await collections.by_id(session, collection_id, lock=True)
            before = self._ingestor.recipe_of(collection)
            merged = collection.settings | changes.model_dump(exclude_unset=True)
            collection.settings = {key: value for key, value in merged.items() if value is not None}
            if self._ingestor.recipe_of(collection) != before:
                await self._reindex(session, collection)
        return collection

    async def reindex(self, collection_id: str) -> Job:
        async with self._database.write() as session:
            collection = await collections.by_id(session, collection_id, lock=True)
            return await self._reindex(session, collection)

    async def reindex_outdated(self) -> None:
        """At start-up: the embedder, the chunker or the default chunk size may have changed."""
        async with self._database.read() as session:
            everything = await session.scalars(select(Collection).where(Collection.name != ""))
        for collection in everything:
            has_outdated = exists().where(
                Document.collection_id == collection.id,
                Document.recipe != self._ingestor.recipe_of(collection),
            )
            has_job = exists().where(
                Job.collection_id == collection.id, Job.kind == "reindex", Job.status.in_(OPEN)
            )
            async with self._database.read() as session:
                outdated, queued = (await session.execute(select(has_outdated, has_job))).one()
            new_embedder = collection.embedder != self._ingestor.embedder
            if new_embedder or ((outdated or collection.reembedding) and not queued):
                log.info("collection_outdated", collection_id=collection.id, embedder=new_embedder)
                await self.reindex(collection.id)

    async def delete(self, collection_id: str) -> None:
        async with self._indexer.exclusive(collection_id):
            async with self._database.write() as session:
                collection = await collections.by_id(session, collection_id, lock=True)
                for table in reversed(metadata.sorted_tables):
                    if "collection_id" in table.columns:
                        await session.execute(delete(table).filter_by(collection_id=collection_id))
                collection.name, collection.calibration, collection.stamp = None, None, "deleted"
            await self._indexer.index.drop(collection_id)

    async def _reindex(self, session: AsyncSession, collection: Collection) -> Job:
        if collection.embedder != self._ingestor.embedder:
            collection.embedder, collection.reembedding = self._ingestor.embedder, True
            collection.stamp = "reembedding"  # so that a search under way starts again
        return await self._queue.add(session, collection.id, "reindex")
