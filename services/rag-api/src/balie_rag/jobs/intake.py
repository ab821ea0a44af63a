"""Accepting files, URLs and sites. Each is in the database before the caller hears so."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import exists, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from balie_contracts.documents import SiteRequest, UrlRequest
from balie_kit import clock
from balie_kit.database import Database
from balie_kit.errors import Invalid
from balie_rag.ingestion.metadata import normalised
from balie_rag.jobs.queue import OPEN, JobQueue
from balie_rag.schema import Document, Job, Site, UrlSource
from balie_rag.sources.site.addresses import tidy
from balie_rag.sources.site.lookup import site_at
from balie_rag.store import collections

_SHORTEST_REFRESH_HOURS = 0.1
_USUAL_MAX_PAGES = 500


@dataclass(frozen=True)
class FileOptions:
    name: str
    media_type: str | None
    metadata: dict[str, Any]
    origin: str | None
    prefix: str
    replace: bool
    if_similar: Literal["keep", "ask"]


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
        async with self._database.write() as session:
            await collections.by_id(session, collection_id, lock=True)
            source = await session.get(UrlSource, (collection_id, request.url))
            if source is None:
                source = UrlSource(collection_id=collection_id, url=request.url, fields={})
            return await self._accept(session, source, request)

    async def add_site(self, collection_id: str, request: SiteRequest) -> Job:
        url = tidy(request.url)
        if url is None:
            raise Invalid("That is not a valid URL, or it has a user name or password in it.")
        async with self._database.write() as session:
            await collections.by_id(session, collection_id, lock=True)
            site = await site_at(session, collection_id, url)
            if site is None:
                site = Site(collection_id=collection_id, url=url, fields={}, deleted_pages=[])
                site.include, site.exclude, site.max_pages = [], [], _USUAL_MAX_PAGES
            elif site.url != url:
                await self._respell(session, site, url)
            for name in ("include", "exclude", "max_pages"):
                if (given := getattr(request, name)) is not None:
                    setattr(site, name, given)
            return await self._accept(session, site, request)

    async def urls(self, collection_id: str, after: str | None, limit: int) -> Sequence[UrlSource]:
        query = select(UrlSource).filter_by(collection_id=collection_id).order_by(UrlSource.url)
        async with self._database.read() as session:
            page = query.where(UrlSource.url > (after or "")).limit(limit)
            return (await session.scalars(page)).all()

    async def refresh_due_urls(self) -> None:
        """Sites too."""
        for table in (UrlSource, Site):
            # A large site can take longer than its interval, and its syncs must not pile up.
            is_busy = exists().where(
                Job.collection_id == table.collection_id,
                Job.source == table.url,
                Job.status.in_(OPEN),
            )
            is_due = table.next_refresh_at <= clock.now()
            async with self._database.read() as session:
                due = await session.execute(
                    select(table.collection_id, table.url).where(is_due, ~is_busy)
                )
            for collection_id, url in due:
                # Of several processes, only one finds it still due.
                take = update(table).filter_by(collection_id=collection_id, url=url).where(is_due)
                async with self._database.write() as session:
                    taken = take.values(next_refresh_at=None).returning(table)
                    source: Any = await session.scalar(taken)
                    if source:
                        await self._fetch_now(session, source)

    async def _respell(self, session: AsyncSession, site: Site, url: str) -> None:
        """The newest spelling wins, as it may be the correction of one that does not load."""
        syncs = (
            Job.collection_id == site.collection_id,
            Job.kind == "site",
            Job.source == site.url,
        )
        await self._queue.cancel(session, *syncs, why=f"The site is now read from {url}.")
        pages = update(Document).filter_by(collection_id=site.collection_id, origin=site.url)
        await session.execute(pages.values(origin=url))
        site.url = url

    async def _accept(
        self, session: AsyncSession, source: UrlSource | Site, request: UrlRequest
    ) -> Job:
        source.fields = source.fields | normalised(request.metadata or {})
        if hours := request.refresh_hours:
            source.refresh_hours = max(hours, _SHORTEST_REFRESH_HOURS)
        elif hours == 0:
            source.refresh_hours = None
        session.add(source)
        return await self._fetch_now(session, source)

    async def _fetch_now(self, session: AsyncSession, source: UrlSource | Site) -> Job:
        hours = source.refresh_hours
        source.next_refresh_at = clock.after(hours * 3600) if hours else None
        kind, options = "site" if isinstance(source, Site) else "url", {"metadata": source.fields}
        return await self._queue.add(session, source.collection_id, kind, source.url, options)
