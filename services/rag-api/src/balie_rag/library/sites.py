"""Looking at a collection's websites, and removing them."""

from sqlalchemy import func, select

from balie_contracts.documents import JobInfo, SiteInfo
from balie_kit.database import Database
from balie_kit.errors import NotFound
from balie_rag.ingestion.service import Ingestor
from balie_rag.jobs.queue import JobQueue
from balie_rag.schema import Collection, Document, Job, Site
from balie_rag.sources.site.addresses import tidy
from balie_rag.sources.site.lookup import site_at
from balie_rag.store import versions


class Sites:
    def __init__(self, database: Database, ingestor: Ingestor, queue: JobQueue) -> None:
        self._database = database
        self._ingestor = ingestor
        self._queue = queue

    async def page(self, collection: Collection, after: str | None, limit: int) -> list[SiteInfo]:
        here = {"collection_id": collection.id}
        query = select(Site).filter_by(**here).where(Site.url > (after or "")).order_by(Site.url)
        pages = select(func.count()).select_from(Document).filter_by(**here)
        jobs = select(Job).filter_by(**here, kind="site").order_by(Job.id.desc()).limit(1)
        found = []
        async with self._database.read() as session:
            for site in (await session.scalars(query.limit(limit))).all():
                count = await session.scalar(pages.filter_by(origin=site.url))
                job = await session.scalar(jobs.filter_by(source=site.url))
                last = job and JobInfo.model_validate(vars(job) | {"document_ids": []})
                found.append(
                    SiteInfo.model_validate(vars(site) | {"pages": count, "last_job": last})
                )
        return found

    async def delete(self, collection: Collection, given: str) -> None:
        """The site goes last, so that a removal which is cut short can be asked for again."""
        url = tidy(given)
        syncs = (Job.collection_id == collection.id, Job.kind == "site")
        pages = select(Document.id).filter_by(collection_id=collection.id).limit(20)
        while True:
            async with self._ingestor.changing(collection.id) as (session, locked):
                site = await site_at(session, collection.id, url) if url else None
                if site is None:
                    raise NotFound(f"Collection `{collection.name}` has no site `{given}`.")
                why = "The site was removed."
                await self._queue.cancel(session, *syncs, Job.source == site.url, why=why)
                ids = (await session.scalars(pages.filter_by(origin=site.url))).all()
                for id in ids:
                    await versions.remove(session, locked, id)
                if not ids:
                    await session.delete(site)
            if not ids:
                return
