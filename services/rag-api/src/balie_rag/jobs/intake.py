"""Accepting files and URLs. What is accepted is in the database before the caller hears so."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.ext.asyncio import AsyncSession

from balie_contracts.documents import UrlRequest
from balie_kit import clock
from balie_kit.database import Database
from balie_rag.ingestion.metadata import normalised
from balie_rag.jobs.queue import JobQueue
from balie_rag.schema import Job, UrlSource
from balie_rag.store import collections

_SHORTEST_REFRESH_HOURS = 0.1


@dataclass(frozen=True)
class FileOptions:
    name: str
    media_type: str | None
    metadata: dict[str, Any]
    origin: str | None
    prefix: str
    replace: bool


class Intake:
    def __init__(self, database: Database, queue: JobQueue) -> None:
        self._database = database
        self._queue = queue

    async def add_file(
        self, collection_id: str, file_id: str, data: bytes, options: FileOptions
    ) -> Job:
        stored = vars(options) | {"metadata": normalised(options.metadata)}
        async with self._database.write() as session:
            await collections.by_id(session, collection_id, lock=True)
            source = options.prefix + file_id
            return await self._queue.add(session, collection_id, "file", source, stored, data)

    async def add_url(self, collection_id: str, request: UrlRequest) -> Job:
        fields = normalised(request.metadata or {})
        async with self._database.write() as session:
            await collections.by_id(session, collection_id, lock=True)
            source = await session.get(UrlSource, (collection_id, request.url))
            if source is None:
                source = UrlSource(collection_id=collection_id, url=request.url, fields={})
                session.add(source)
            source.fields = source.fields | fields
            if hours := request.refresh_hours:
                source.refresh_hours = max(hours, _SHORTEST_REFRESH_HOURS)
            elif hours == 0:
                source.refresh_hours = None
            return await self._fetch_now(session, source)

    async def urls(self, collection_id: str, after: str | None, limit: int) -> Sequence[UrlSource]:
        query = select(UrlSource).filter_by(collection_id=collection_id).order_by(UrlSource.url)
        async with self._database.read() as session:
            page = query.where(UrlSource.url > (after or "")).limit(limit)
            return (await session.scalars(page)).all()

    async def refresh_due_urls(self) -> None:
        is_due = UrlSource.next_refresh_at <= clock.now()
        async with self._database.read() as session:
            due = await session.execute(
                select(UrlSource.collection_id, UrlSource.url).where(is_due)
            )
        for collection_id, url in due:
            # Of several processes, only one finds it still due.
            take = update(UrlSource).filter_by(collection_id=collection_id, url=url).where(is_due)
            async with self._database.write() as session:
                taken = take.values(next_refresh_at=None).returning(UrlSource)
                if source := await session.scalar(taken):
                    await self._fetch_now(session, source)

    async def _fetch_now(self, session: AsyncSession, source: UrlSource) -> Job:
        hours = source.refresh_hours
        source.next_refresh_at = clock.after(hours * 3600) if hours else None
        options = {"metadata": source.fields}
        return await self._queue.add(session, source.collection_id, "url", source.url, options)
