"""What each kind of job does. All can start again from the top: stored work is skipped."""

from collections.abc import Mapping
from functools import partial

from sqlalchemy import select

from balie_contracts.documents import JobProgress
from balie_kit.database import Database
from balie_rag.ingestion.preparation import OnProgress
from balie_rag.ingestion.service import Ingestor
from balie_rag.jobs.queue import JobQueue
from balie_rag.schema import Document, Job
from balie_rag.sources.ports import Source
from balie_rag.sources.sync import Sync
from balie_rag.store import collections, versions


class Handlers:
    def __init__(
        self, database: Database, queue: JobQueue, ingestor: Ingestor, sources: Mapping[str, Source]
    ) -> None:
        self._database = database
        self._queue = queue
        self._ingestor = ingestor
        self._by_kind = {**sources, "reindex": _reindex}

    async def handle(self, job: Job, progress: JobProgress) -> list[str]:
        async with self._database.read() as session:
            collection = await collections.by_id(session, job.collection_id)
        guard = partial(self._queue.renew, job=job)
        sync = Sync(self._database, self._ingestor, collection, job, progress, guard)
        return await self._by_kind[job.kind](sync)


async def _reindex(sync: Sync) -> list[str]:
    ingestor, collection = sync.ingestor, sync.collection
    outdated = select(Document.id).where(
        Document.collection_id == collection.id, Document.recipe != ingestor.recipe_of(collection)
    )

    async def process(document_id: str, on_progress: OnProgress) -> None:
        embedded = await ingestor.process_again(collection, document_id, sync.guard, on_progress)
        sync.progress.chunks_embedded += embedded
        sync.progress.documents_changed += 1

    async with sync.database.read() as session:
        ids = (await session.scalars(outdated)).all()
    await sync.for_each(ids, process)
    await ingestor.wordings.embed_again(collection.id)
    async with ingestor.changing(collection.id, sync.guard) as (session, locked):
        collections.require_embedder(locked, ingestor.embedder)
        locked.reembedding = False
        await versions.restart_history(session, locked)
    return []
