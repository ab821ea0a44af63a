"""Looking at documents and their chunks, and deleting them."""

from collections.abc import Sequence

from sqlalchemy import Select, delete, select
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import defer, undefer

from balie_contracts.documents import ChunkInfo, DocumentDetail, DocumentInfo
from balie_kit.database import Database
from balie_kit.errors import NotFound
from balie_kit.language import fold
from balie_rag.ingestion.service import Ingestor
from balie_rag.jobs.queue import JobQueue
from balie_rag.schema import Chunk, Collection, Document, Job, Site, UrlSource, Wording
from balie_rag.store import versions

SCANNED_AT_ONCE = 2000


def describe_document(document: Document) -> DocumentInfo:
    return DocumentInfo.model_validate(vars(document) | {"metadata": document.fields})


class Documents:
    def __init__(self, database: Database, ingestor: Ingestor, queue: JobQueue) -> None:
        self._database = database
        self._ingestor = ingestor
        self._queue = queue

    async def page(
        self,
        collection: Collection,
        containing: str | None,
        ids: list[str] | None,
        after: str | None,
        limit: int,
    ) -> Sequence[DocumentInfo]:
        query = select(Document).filter_by(collection_id=collection.id).order_by(Document.id)
        if after:
            query = query.where(Document.id > after)
        if ids:
            query = query.where(Document.id.in_(ids))
        async with self._database.read() as session:
            if containing:
                query = query.where(
                    Document.id.in_(await _named(session, query, containing, limit))
                )
            return [describe_document(row) for row in await session.scalars(query.limit(limit))]

    async def get(self, collection: Collection, document_id: str) -> DocumentDetail:
        key = (collection.id, document_id)
        async with self._database.read() as session:
            document = await session.get(Document, key, options=[undefer(Document.parts)])
            wordings = await session.execute(
                select(Wording.key, Wording.text).filter_by(
                    collection_id=collection.id, document_id=document_id
                )
            )
        if document is None:
            raise _missing(collection, document_id)
        texts = sorted({row.key: row.text for row in wordings}.values())
        text = "\n\n".join(
            f"## {part['section']}\n\n{part['text']}" if part["section"] else part["text"]
            for part in document.parts
        )
        return DocumentDetail(**dict(describe_document(document)), text=text, wordings=texts)

    async def chunks(
        self, collection: Collection, document_id: str, after: int, limit: int
    ) -> Sequence[ChunkInfo]:
        query = (
            select(Chunk)
            .filter_by(collection_id=collection.id, document_id=document_id)
            .where(Chunk.id > after)
            .options(defer(Chunk.window_vectors))
            .order_by(Chunk.id)
        )
        async with self._database.read() as session:
            chunks = (await session.scalars(query.limit(limit))).all()
        if not chunks and not after:
            raise _missing(collection, document_id)
        return [ChunkInfo.model_validate(vars(row) | {"metadata": row.fields}) for row in chunks]

    async def delete(self, collection: Collection, document_id: str) -> None:
        """Also stops what would bring it back: waiting uploads, refreshes and its site's syncs."""
        url = delete(UrlSource).filter_by(collection_id=collection.id, url=document_id)
        jobs = (Job.collection_id == collection.id, Job.source == document_id, Job.kind != "site")
        its_site = select(Site).where(
            Site.collection_id == collection.id,
            Document.collection_id == collection.id,
            Document.id == document_id,
            Document.origin == Site.url,
        )
        async with self._ingestor.changing(collection.id) as (session, locked):
            if site := await session.scalar(its_site):
                site.deleted_pages = [*site.deleted_pages, document_id]
            found = [
                await versions.remove(session, locked, document_id),
                await session.scalar(url.returning(UrlSource.url)),
                await self._queue.cancel(session, *jobs, why="The document was deleted."),
            ]
            await session.execute(delete(Job).where(*jobs, Job.status == "failed"))
        if not any(found):
            raise _missing(collection, document_id)


async def _named(
    session: AsyncSession, among: Select[Document], part: str, limit: int
) -> list[str]:
    """The first ids whose id or title holds `part`, whatever its case and accents.

    Compared here, since SQLite knows only ASCII's case, and PostgreSQL needs an extension.
    """
    names = among.with_only_columns(Document.id, Document.title).limit(SCANNED_AT_ONCE)
    wanted, batch = _plain(part), names
    found: list[str] = []
    while len(found) < limit and (rows := (await session.execute(batch)).all()):
        found += [id for id, title in rows if wanted in _plain(title) or wanted in _plain(id)]
        batch = names.where(Document.id > rows[-1].id)
    return found[:limit]


def _plain(text: str) -> str:
    return " ".join(fold(text).casefold().split())


def _missing(collection: Collection, document_id: str) -> NotFound:
    return NotFound(f"Collection `{collection.name}` has no document `{document_id}`.")
