"""One job's access to its collection. Every write counts only while the job's lease holds."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import ColumnElement, select

from balie_contracts.documents import DocumentId, JobProgress
from balie_kit.database import Database
from balie_kit.errors import Invalid
from balie_rag import schema
from balie_rag.ingestion.document import Document
from balie_rag.ingestion.metadata import with_upload_fields
from balie_rag.ingestion.preparation import OnProgress, digest_of
from balie_rag.ingestion.readers import READERS_VERSION
from balie_rag.ingestion.service import Guard, Ingestor, Provenance
from balie_rag.store import versions

# Enough to keep the models busy while one document is being committed.
_DOCUMENTS_AT_ONCE = 4
_DOCUMENT_ID: TypeAdapter[str] = TypeAdapter(DocumentId)


@dataclass(frozen=True)
class Sync:
    database: Database
    ingestor: Ingestor
    collection: schema.Collection
    job: schema.Job
    progress: JobProgress
    guard: Guard

    @property
    def source(self) -> str:
        """The file's id, or the address."""
        assert self.job.source
        return self.job.source

    async def stored(self, *which: ColumnElement[bool]) -> Sequence[schema.Document]:
        """The newest comes first."""
        query = select(schema.Document).filter_by(collection_id=self.collection.id).where(*which)
        async with self.database.read() as session:
            return (await session.scalars(query.order_by(schema.Document.revision.desc()))).all()

    def is_current(self, stored: schema.Document, file_digest: str) -> bool:
        """Then the file need not be read, which for a scanned book takes minutes."""
        recipe = self.ingestor.recipe_of(self.collection)
        return (stored.file_digest, stored.recipe) == (file_digest, recipe)

    def by_id(self, documents: Iterable[Document]) -> dict[str, Document]:
        return {self._id_of(document): document for document in documents}

    async def store(
        self,
        document_id: str,
        document: Document,
        provenance: Provenance,
        on_progress: OnProgress | None = None,
    ) -> None:
        outcome = await self.ingestor.put(
            self.collection,
            document_id,
            with_upload_fields(document, provenance.upload_fields),
            provenance,
            replace=self.job.options.get("replace", True),
            guard=self.guard,
            on_progress=on_progress,
        )
        self.progress.documents_changed += outcome.changed
        self.progress.chunks_embedded += outcome.embedded

    async def store_all(self, documents: Mapping[str, Document], provenance: Provenance) -> None:
        async def store(document_id: str, on_progress: OnProgress) -> None:
            await self.store(document_id, documents[document_id], provenance, on_progress)

        await self.for_each(list(documents), store)

    async def remove(self, documents: Iterable[schema.Document]) -> None:
        """Leaves a document that another source has taken over since it was looked up."""
        for old in documents:
            async with self.ingestor.changing(self.collection.id, self.guard) as (session, locked):
                now = await session.get(schema.Document, (locked.id, old.id))
                if now and (now.source, now.origin) == (old.source, old.origin):
                    await versions.remove(session, locked, old.id)
                    self.progress.documents_removed += 1

    async def for_each(
        self, ids: Sequence[str], work: Callable[[str, OnProgress], Awaitable[None]]
    ) -> None:
        progress = self.progress
        progress.documents_total = len(ids)
        waiting = iter(ids)
        underway: dict[str, float] = {}

        def report(document_id: str, fraction: float) -> None:
            underway[document_id] = fraction
            done = progress.documents_done + sum(underway.values())
            progress.fraction = round(done / len(ids), 4)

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

    def _id_of(self, document: Document) -> str:
        options = self.job.options
        own = document.id and options.get("prefix", "") + document.id
        name, mark, line = (document.id or "").rpartition("#")
        if mark and name == options.get("name"):  # a reader knows only the file's bare name
            own = f"{self.source}#{line}"
        try:
            return _DOCUMENT_ID.validate_python(own or self.source)
        except ValidationError:
            raise Invalid(
                f"{self.source}: the id {str(own)[:60]!r} is too long or holds a control character."
            ) from None


async def file_digest(data: bytes, circumstances: list[Any], fields: dict[str, Any]) -> str:
    """Of a file, and of all that reading it depends on."""
    content = await asyncio.to_thread(hashlib.sha256, data)
    return digest_of(content.hexdigest(), circumstances, fields, READERS_VERSION)
