"""Storing and deleting documents. A change is searchable by the time its call returns."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

import structlog
from prometheus_client import Counter
from sqlalchemy import update
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import undefer

from balie_contracts.documents import MAX_METADATA_DEPTH, CollectionSettings, depth_of
from balie_kit.database import Database
from balie_kit.errors import Conflict, Invalid
from balie_rag import schema
from balie_rag.ingestion.document import Document, Part
from balie_rag.ingestion.preparation import Chunking, OnProgress, Preparer, digest_of
from balie_rag.ingestion.wordings import WordingPreparer, split_off_wordings
from balie_rag.schema import Collection
from balie_rag.store import collections, versions
from balie_rag.store.indexer import Indexer
from balie_rag.tables.store import replace_tables
from balie_rag.tables.table import TABLES_VERSION

log = structlog.get_logger()

EMBEDDED = Counter("balie_chunks_embedded", "Chunks that ingestion had to embed")

# Runs in the write's transaction, and raises to stop it.
Guard = Callable[[AsyncSession], Awaitable[None]]


@dataclass(frozen=True)
class Provenance:
    source: str | None = None
    origin: str | None = None
    upload_fields: dict[str, Any] = field(default_factory=dict)
    file_digest: str | None = None


@dataclass(frozen=True)
class Outcome:
    document: schema.Document
    changed: bool
    embedded: int = 0


class Ingestor:
    def __init__(
        self,
        database: Database,
        indexer: Indexer,
        preparer: Preparer,
        wordings: WordingPreparer,
        defaults: CollectionSettings,
    ) -> None:
        self.embedder = preparer.embedder
        self.wordings = wordings
        self._database = database
        self._indexer = indexer
        self._preparer = preparer
        self._defaults = defaults

    def settings_of(self, collection: Collection) -> CollectionSettings:
        return self._defaults.model_copy(update=collection.settings)

    def chunking_of(self, collection: Collection) -> Chunking:
        settings = self.settings_of(collection)
        assert settings.chunk_tokens is not None and settings.chunk_overlap is not None
        size = settings.chunk_tokens
        return Chunking(size, min(round(size * settings.chunk_overlap), size // 2))

    def recipe_of(self, collection: Collection) -> str:
        return digest_of(self.embedder, self.chunking_of(collection).fingerprint, TABLES_VERSION)

    @asynccontextmanager
    async def changing(
        self, collection_id: str, guard: Guard | None = None
    ) -> AsyncIterator[tuple[AsyncSession, Collection]]:
        """One transaction on a locked collection, after which the index is brought up to date."""
        async with self._indexer.exclusive(collection_id):
            async with self._database.write() as session:
                collection = await collections.by_id(session, collection_id, lock=True)
                if guard:
                    await guard(session)
                yield session, collection
            await self._indexer.catch_up(collection_id)

    async def put(
        self,
        collection: Collection,
        document_id: str,
        document: Document,
        provenance: Provenance,
        *,
        replace: bool = True,
        wordings: list[str] | None = None,
        if_version: int | None = None,
        guard: Guard | None = None,
        on_progress: OnProgress | None = None,
    ) -> Outcome:
        """Without `replace`, a document from another origin is left as it is."""
        collections.require_embedder(collection, self.embedder)
        if depth_of(document.metadata) > MAX_METADATA_DEPTH:
            raise Invalid(f"`{document_id}` has metadata over {MAX_METADATA_DEPTH} levels deep.")
        document, in_file = split_off_wordings(document_id, document)
        content = _content_of(document)
        values = content | vars(provenance)
        values["digest"] = await asyncio.to_thread(digest_of, content)
        values["recipe"] = self.recipe_of(collection)
        key = (collection.id, document_id)

        def require_version(stored: schema.Document | None) -> None:
            is_repeat = stored and stored.digest == values["digest"]
            if if_version not in (None, stored.version if stored else 0) and not is_repeat:
                happened = "deleted" if not stored else "changed" if if_version else "written"
                raise Conflict(f"Someone else has {happened} `{document_id}` in the meantime.")

        def is_foreign(stored: schema.Document | None) -> bool:
            foreign = stored is not None and not replace and stored.origin != provenance.origin
            if stored and foreign and stored.digest != values["digest"]:
                raise Conflict(
                    f"A different document `{document_id}` came from {stored.origin or 'the API'}."
                    " Use --replace to overwrite it, or --prefix to keep both."
                )
            return foreign

        async with self._database.read() as session:
            stored = await session.get(schema.Document, key)
        require_version(stored)
        if stored and is_foreign(stored):
            return Outcome(stored, changed=False)
        reworded = await self.wordings.change(collection.id, document_id, in_file, wordings)
        is_same = stored and (stored.digest, stored.recipe) == (values["digest"], values["recipe"])
        if stored and is_same and not reworded:
            await self._set_provenance(stored, provenance)
            return Outcome(stored, changed=False)

        chunks, tables, embedded = await self._preparer.prepare(
            collection.id, document_id, document, self.chunking_of(collection), on_progress
        )
        if not chunks:
            raise Invalid(f"Document `{document_id}` has no text that a customer would see.")
        async with self.changing(collection.id, guard) as (session, locked):
            collections.require_embedder(locked, self.embedder)
            stored = await session.get(schema.Document, key)
            require_version(stored)
            is_foreign(stored)
            stored = await versions.swap(session, locked, document_id, values, chunks)
            await replace_tables(session, locked.id, document_id, tables)
            await reworded.apply(session, locked)
        EMBEDDED.inc(embedded)
        log.info("document_stored", collection_id=locked.id, chunks=len(chunks), embedded=embedded)
        return Outcome(stored, changed=True, embedded=embedded)

    async def process_again(
        self, collection: Collection, document_id: str, guard: Guard, on_progress: OnProgress
    ) -> int:
        """Chunk and embed a stored document by today's recipe. Returns the chunks embedded."""
        key = (collection.id, document_id)
        async with self._database.read() as session:
            old = await session.get(schema.Document, key, options=[undefer(schema.Document.parts)])
        if old is None:
            return 0
        parts = [Part(**part) for part in old.parts]
        document = Document(old.title, parts, lang=old.lang, url=old.url, metadata=old.fields)
        chunks, tables, embedded = await self._preparer.prepare(
            collection.id, document_id, document, self.chunking_of(collection), on_progress
        )
        async with self.changing(collection.id, guard) as (session, locked):
            collections.require_embedder(locked, self.embedder)
            current = await session.get(schema.Document, key)
            if current and current.revision == old.revision:  # else a newer version has won
                values = {"digest": old.digest, "recipe": self.recipe_of(collection)}
                await versions.swap(session, locked, document_id, values, chunks)
                await replace_tables(session, locked.id, document_id, tables)
        EMBEDDED.inc(embedded)
        return embedded

    async def _set_provenance(self, stored: schema.Document, provenance: Provenance) -> None:
        if all(getattr(stored, name) == value for name, value in vars(provenance).items()):
            return
        same_version = update(schema.Document).filter_by(
            collection_id=stored.collection_id, id=stored.id, revision=stored.revision
        )
        async with self._database.write() as session:
            await session.execute(same_version.values(vars(provenance)))
        stored.source, stored.origin = provenance.source, provenance.origin


def _content_of(document: Document) -> dict[str, Any]:
    return {
        "title": document.title,
        "lang": document.lang,
        "url": document.url,
        "fields": document.metadata,
        "parts": [vars(part) for part in document.parts],
    }
