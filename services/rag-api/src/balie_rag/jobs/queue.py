"""Ingest jobs in SQL. A claim is a lease, and its fence number guards every later write."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, delete, exists, func, select, update
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import aliased

from balie_kit import clock
from balie_kit.columns import new_id
from balie_kit.database import Database, after_commit
from balie_kit.errors import NotFound
from balie_rag.schema import Collection, Job, Upload

OPEN = ("pending", "running")

_POLL_SECONDS = 0.5  # for what another process does; this one's own changes wake it at once
_KEPT = timedelta(days=30)


class LeaseLost(Exception):
    """The job was cancelled, or another worker has it now."""


class JobQueue:
    def __init__(self, database: Database, lease_seconds: float) -> None:
        self.lease_seconds = lease_seconds
        self.changed = asyncio.Event()  # replaced once set: take it before looking, then wait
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

    async def claim(self, embedder: str) -> Job | None:
        """The oldest job that may start. Jobs for one source run in order, so the newest wins."""
        earlier = aliased(Job)
        is_due = (Job.status.in_(OPEN), Job.available_at <= clock.now())
        is_behind_another = exists().where(
            earlier.status.in_(OPEN),
            earlier.id < Job.id,
            earlier.collection_id == Job.collection_id,
            earlier.source.is_not_distinct_from(Job.source),
        )
        oldest = (
            select(Job.id)
            .join(Collection)
            .where(*is_due, ~is_behind_another, Collection.embedder == embedder)
            .order_by(Job.id)
            .limit(1)
        )
        take = update(Job).values(
            status="running",
            fence=Job.fence + 1,
            attempts=Job.attempts + 1,
            available_at=clock.after(self.lease_seconds),
        )
        while True:
            async with self._database.read() as session:
                job_id = await session.scalar(oldest)
            if job_id is None:
                return None
            async with self._database.write() as session:
                taken = take.where(Job.id == job_id, *is_due).returning(Job)
                job: Job | None = await session.scalar(taken)
            if job:
                return job

    async def renew(self, session: AsyncSession, job: Job, **values: Any) -> None:
        """Raises `LeaseLost` unless the job is still this claim's."""
        values = {"available_at": clock.after(self.lease_seconds), **values}
        mine = update(Job).filter_by(id=job.id, fence=job.fence, status="running")
        if await session.scalar(mine.values(values).returning(Job.id)) is None:
            raise LeaseLost

    async def release(self, job: Job, status: str, **values: Any) -> None:
        async with self._database.write() as session:
            if status not in OPEN:
                values["finished_at"] = clock.now()
            await self.renew(session, job, status=status, **values)
            if status not in OPEN:
                await session.execute(delete(Upload).filter_by(job_id=job.id))
        self._announce()

    async def cancel(self, session: AsyncSession, *which: ColumnElement[bool], why: str) -> bool:
        """Whether any of these jobs was still open."""
        stop = update(Job).where(Job.status.in_(OPEN), *which).returning(Job.id)
        values = {"status": "cancelled", "error": why, "finished_at": clock.now()}
        ids = (await session.scalars(stop.values(values))).all()
        if ids:
            await session.execute(delete(Upload).where(Upload.job_id.in_(ids)))
            after_commit(session, self._announce)
        return bool(ids)

    async def get(self, collection_id: str, job_id: str, wait_seconds: float = 0) -> Job:
        """Returns as soon as the job has ended, or as it stands after `wait_seconds`."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + wait_seconds
        while True:
            changed = self.changed
            async with self._database.read() as session:
                job = await session.get(Job, job_id)
            if job is None or job.collection_id != collection_id:
                raise NotFound("There is no job with this id.")
            if job.status not in OPEN or loop.time() >= deadline:
                return job
            await wait_for_change(changed, deadline - loop.time())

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
        self.changed.set()
        self.changed = asyncio.Event()


async def wait_for_change(changed: asyncio.Event, at_most: float = _POLL_SECONDS) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(min(at_most, _POLL_SECONDS)):
            await changed.wait()
