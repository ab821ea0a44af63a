"""Ingest jobs in SQL: adding, following, cancelling and ending them."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, delete, exists, func, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from balie_kit import clock
from balie_kit.columns import new_id
from balie_kit.database import Database, after_commit
from balie_kit.errors import Conflict, NotFound
from balie_kit.work.leases import Lease, Leases
from balie_kit.work.ports import Wake
from balie_rag.schema import Document, Job, Upload, UrlSource

QUEUE = "ingest"
OPEN = ("pending", "running")

_POLL_SECONDS = 0.5  # for what another process does; this one's own changes wake it at once
_KEPT = timedelta(days=30)


class JobQueue:
    def __init__(self, database: Database, lease_seconds: float) -> None:
        self.leases = Leases(database, Job, lease_seconds)
        self.wake: Wake = lambda _queue, _id: None  # until there is a worker
        self._changed = asyncio.Event()  # replaced once set: take it before looking
        self._database = database

    async def add(
        self,
        session: AsyncSession,
        collection_id: str,
        kind: str,
        source: str | None = None,
        options: dict[str, Any] | None = None,
        data: bytes | None = None,
    ) -> Job:
        job = Job(
            id=new_id("job"),
            collection_id=collection_id,
            kind=kind,
            source=source,
            options=options or {},
            available_at=clock.now(),
            created_at=clock.now(),
        )
        session.add(job)
        await session.flush()
        if data is not None:
            session.add(Upload(job_id=job.id, data=data))
        after_commit(session, self._announce)
        return job

    async def renew(self, session: AsyncSession, job: Job) -> None:
        """Guards a write. Raises `LeaseLost` unless the job is still this claim's."""
        await self.leases.write(session, Lease(job.id, job))

    async def release(self, lease: Lease[Job], status: str, **values: Any) -> None:
        async with self._database.write() as session:
            if status not in OPEN:
                values["finished_at"] = clock.now()
            await self.leases.write(session, lease, status=status, lease_until=None, **values)
            if status not in OPEN:
                await session.execute(delete(Upload).filter_by(job_id=lease.id))
        self._announce()

    async def cancel(self, session: AsyncSession, *which: ColumnElement[bool], why: str) -> bool:
        """Whether any of these jobs was still open."""
        stop = update(Job).where(Job.status.in_(OPEN), *which).returning(Job.id)
        values = {"status": "cancelled", "error": why, "finished_at": clock.now()}
        ids = (await session.scalars(stop.values(lease_until=None, **values))).all()
        if ids:
            await session.execute(delete(Upload).where(Upload.job_id.in_(ids)))
            after_commit(session, self._announce)
        return bool(ids)

    async def get(self, collection_id: str, job_id: str, wait_seconds: float = 0) -> Job:
        """Returns as soon as the job has ended, or as it stands after `wait_seconds`."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + wait_seconds
        while True:
            changed = self._changed
            async with self._database.read() as session:
                job = await session.get(Job, job_id)
            if job is None or job.collection_id != collection_id:
                raise NotFound("There is no job with this id.")
            if job.status not in OPEN or loop.time() >= deadline:
                return job
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), min(deadline - loop.time(), _POLL_SECONDS))

    async def forget(self, collection_id: str, job_id: str) -> None:
        """Earlier failures of its source go too, or the next of them would pass for the latest."""
        job = await self.get(collection_id, job_id)
        if job.status in OPEN:
            raise Conflict("The job has not ended yet.")
        same = delete(Job).filter_by(collection_id=collection_id, kind=job.kind, source=job.source)
        has_failed_before = (Job.id < job.id) & (Job.status == "failed")
        async with self._database.write() as session:
            await session.execute(same.where((Job.id == job.id) | has_failed_before))
            if job.kind == "url":  # a mistyped address would otherwise fail again at each refresh
                is_stored = exists().where(
                    Document.collection_id == collection_id, Document.source == job.source
                )
                schedule = delete(UrlSource).filter_by(collection_id=collection_id, url=job.source)
                await session.execute(schedule.where(~is_stored))

    async def newest(
        self, collection_id: str, status: str | None, before: str | None, limit: int
    ) -> Sequence[Job]:
        query = select(Job).filter_by(collection_id=collection_id).order_by(Job.id.desc())
        if status:
            query = query.where(Job.status == status)
        if before:
            query = query.where(Job.id < before)
        async with self._database.read() as session:
            return (await session.scalars(query.limit(limit))).all()

    async def backlog(self) -> int:
        async with self._database.read() as session:
            return await session.scalar(select(func.count()).where(Job.status.in_(OPEN))) or 0

    async def forget_old(self) -> None:
        async with self._database.write() as session:
            await session.execute(delete(Job).where(Job.finished_at < clock.now() - _KEPT))

    def _announce(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
        self.wake(QUEUE, "")
