"""What each kind of job does. All can start again from the top: stored work is skipped."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import select

from balie_contracts.documents import DocumentId, JobProgress
from balie_kit.database import Database
from balie_kit.errors import Invalid
from balie_rag import schema
from balie_rag.ingestion.document import Document, Fetched
from balie_rag.ingestion.metadata import with_upload_fields
from balie_rag.ingestion.preparation import OnProgress, digest_of
from balie_rag.ingestion.readers import Limits, read_file
from balie_rag.ingestion.service import Guard, Ingestor, Provenance
from balie_rag.jobs.queue import JobQueue, LeaseLost
from balie_rag.schema import Collection, Job, Upload
from balie_rag.store import collections, versions

# Enough to keep the models busy while one document is being committed.
_DOCUMENTS_AT_ONCE = 4
_DOCUMENT_ID: TypeAdapter[str] = TypeAdapter(DocumentId)


class Handlers:
    def __init__(
        self,
        database: Database,
        queue: JobQueue,
        ingestor: Ingestor,
        fetch: Callable[[str], Awaitable[Fetched]],
        limits: Limits,
    ) -> None:
        self._database = database
        self._queue = queue
        self._ingestor = ingestor
        self._fetch = fetch
        self._limits = limits

    async def handle(self, job: Job, progress: JobProgress) -> list[str]:
        async with self._database.read() as session:
            collection = await collections.by_id(session, job.collection_id)
        handler = {"file": self._file, "url": self._url, "reindex": self._reindex}[job.kind]
        return await handler(collection, job, progress)

    async def _file(self, collection: Collection, job: Job, progress: JobProgress) -> list[str]:
        options = job.options
        from_here = select(schema.Document).filter_by(
            collection_id=collection.id, source=job.source
        )
        async with self._database.read() as session:
            upload = await session.get(Upload, job.id)
            earlier = await session.scalar(
                from_here.order_by(schema.Document.revision.desc()).limit(1)
            )
        if upload is None:
            raise LeaseLost
        # Forgetting to repeat `audience: staff` must not publish the file.
        fields = (earlier.upload_fields if earlier else {}) | options["metadata"]
        digest = await asyncio.to_thread(_file_digest, upload.data, options, fields)
        if (
            earlier
            and (earlier.id, earlier.file_digest) == (job.source, digest)
            and earlier.recipe == self._ingestor.recipe_of(collection)
        ):  # spares reading it, which for a scanned book takes minutes
            progress.documents_total = progress.documents_done = 1
            return [earlier.id]
        documents = await read_file(
            options["name"], upload.data, limits=self._limits, media_type=options["media_type"]
        )
        provenance = Provenance(
            job.source, options["origin"], fields, digest if len(documents) == 1 else None
        )
        ids = await self._store(collection, job, documents, provenance, progress)
        # A line without an id is known by its text, so editing it would leave the old one behind.
        await self._remove_others(job, provenance, ids, starting_with=f"{job.source}#")
        return ids

    async def _url(self, collection: Collection, job: Job, progress: JobProgress) -> list[str]:
        assert job.source
        page = await self._fetch(job.source)
        documents = await read_file(
            page.name, page.data, limits=self._limits, media_type=page.media_type, url=page.url
        )
        provenance = Provenance(job.source, None, job.options["metadata"])
        ids = await self._store(collection, job, documents, provenance, progress)
        await self._remove_others(job, provenance, ids)
        return ids

    async def _remove_others(
        self, job: Job, provenance: Provenance, kept: list[str], starting_with: str = ""
    ) -> None:
        from_here = select(schema.Document.id).filter_by(
            collection_id=job.collection_id, source=provenance.source, origin=provenance.origin
        )
        async with self._database.read() as session:
            others = set(await session.scalars(from_here)) - set(kept)
        for document_id in (other for other in others if other.startswith(starting_with)):
            async with self._ingestor.changing(job.collection_id, self._guard(job)) as change:
                await versions.remove(*change, document_id)

    async def _store(
        self,
        collection: Collection,
        job: Job,
        documents: list[Document],
        provenance: Provenance,
        progress: JobProgress,
    ) -> list[str]:
        by_id = {_id_of(document, job): document for document in documents}

        async def store(document_id: str, on_progress: OnProgress) -> None:
            outcome = await self._ingestor.put(
                collection,
                document_id,
                with_upload_fields(by_id[document_id], provenance.upload_fields),
                provenance,
                replace=job.options.get("replace", True),
                guard=self._guard(job),
                on_progress=on_progress,
            )
            progress.documents_changed += outcome.changed
            progress.chunks_embedded += outcome.embedded

        await _for_each(list(by_id), store, progress)
        return list(by_id)

    async def _reindex(self, collection: Collection, job: Job, progress: JobProgress) -> list[str]:
        guard = self._guard(job)
        outdated = select(schema.Document.id).where(
            schema.Document.collection_id == collection.id,
            schema.Document.recipe != self._ingestor.recipe_of(collection),
        )

        async def process(document_id: str, on_progress: OnProgress) -> None:
            again = self._ingestor.process_again(collection, document_id, guard, on_progress)
            embedded = await again
            progress.chunks_embedded += embedded
            progress.documents_changed += 1

        async with self._database.read() as session:
            ids = (await session.scalars(outdated)).all()
        await _for_each(ids, process, progress)
        await self._ingestor.wordings.embed_again(collection.id)
        async with self._ingestor.changing(collection.id, guard) as (session, locked):
            collections.require_embedder(locked, self._ingestor.embedder)
            locked.reembedding = False
            await versions.restart_history(session, locked)
        return []

    def _guard(self, job: Job) -> Guard:
        return partial(self._queue.renew, job=job)


def _file_digest(data: bytes, options: dict[str, Any], fields: dict[str, Any]) -> str:
    circumstances = [options[name] for name in ("name", "media_type", "origin")]
    return digest_of(hashlib.sha256(data).hexdigest(), circumstances, fields, version("balie"))


def _id_of(document: Document, job: Job) -> str:
    own = document.id and job.options.get("prefix", "") + document.id
    name, mark, line = (document.id or "").rpartition("#")
    if mark and name == job.options.get("name"):  # a reader knows only the file's bare name
        own = f"{job.source}#{line}"
    try:
        return _DOCUMENT_ID.validate_python(own or job.source)
    except ValidationError:
        raise Invalid(
            f"{job.source}: the id {str(own)[:60]!r} is too long or holds a control character."
        ) from None


async def _for_each(
    ids: Sequence[str], work: Callable[[str, OnProgress], Awaitable[None]], progress: JobProgress
) -> None:
    progress.documents_total = len(ids)
    waiting = iter(ids)
    underway: dict[str, float] = {}

    def report(document_id: str, fraction: float) -> None:
        underway[document_id] = fraction
        progress.fraction = round((progress.documents_done + sum(underway.values())) / len(ids), 4)

    async def lane() -> None:
        for document_id in waiting:
            await work(document_id, partial(report, document_id))
            report(document_id, 1)
            del underway[document_id]
            progress.documents_done += 1

    try:
        async with asyncio.TaskGroup() as lanes:
            for _ in range(_DOCUMENTS_AT_ONCE):
                lanes.create_task(lane())
    except ExceptionGroup as group:
        raise group.exceptions[0] from None
