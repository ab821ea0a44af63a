"""Claims ingest jobs and sees each one to an end, whatever goes wrong."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

import structlog
from prometheus_client import Counter
from sqlalchemy import bindparam, exists, select
from sqlalchemy.orm import aliased

from balie_contracts.documents import JobProgress
from balie_kit import clock, errors
from balie_kit.database import DATABASE_ERRORS, Database
from balie_kit.work.leases import NOW, Lease, LeasedQueue, LeaseLost
from balie_kit.work.ports import Claimed
from balie_rag.jobs.queue import OPEN, QUEUE, JobQueue
from balie_rag.schema import Collection, Job

log = structlog.get_logger()

JOBS = Counter("balie_ingest_jobs", "Ingest jobs that ended", ["kind", "status"])

# Keeps `progress` current as it goes, and returns the ids of the source's documents.
Handler = Callable[[Job, JobProgress], Awaitable[list[str]]]

RETRY_SECONDS = (1, 4, 10)
_REFUSALS = (errors.Invalid, errors.Conflict, errors.TooLarge, errors.Unsupported)

_earlier = aliased(Job)
# Jobs for one source run in order, so the newest wins.
_IS_BEHIND_ANOTHER = exists().where(
    _earlier.status.in_(OPEN),
    _earlier.id < Job.id,
    _earlier.collection_id == Job.collection_id,
    _earlier.source.is_not_distinct_from(Job.source),
)
_MAY_START = (
    select(Job.id)
    .join(Collection)
    .where(Job.status.in_(OPEN), Job.available_at <= NOW, ~_IS_BEHIND_ANOTHER)
    .order_by(Job.id)
    .limit(bindparam("room"))
)


def raise_unless_completed(job: Job) -> None:
    """Gives a caller who waited the error that the job met."""
    if job.status == "cancelled":
        raise errors.Conflict(job.error)
    if job.status == "failed":
        kinds = {kind.__name__: kind for kind in _REFUSALS}
        # A page that is missing or down is the request's fault, not this service's.
        otherwise = errors.Invalid if job.kind in ("url", "site") else errors.Unavailable
        raise kinds.get(job.error_kind or "", otherwise)(job.error)


class Ingesting(LeasedQueue[Job]):
    name = QUEUE
    capacity = 3  # so that a small upload does not wait behind a large one

    def __init__(self, database: Database, queue: JobQueue, handle: Handler, embedder: str) -> None:
        self._database = database
        self._queue = queue
        self._handle = handle
        self.leases = queue.leases
        wanted = _MAY_START.where(Collection.embedder == embedder)
        self._taking = self.leases.taking(wanted, status="running")

    async def claim(self, room: int) -> Claimed[Lease[Job]]:
        return Claimed(await self.leases.take(self._taking, room=room))

    async def attempt(self, lease: Lease[Job]) -> None:
        structlog.contextvars.bind_contextvars(job_id=lease.id)
        progress = JobProgress()
        try:
            ids = await self._handle_and_report(lease, progress)
        except LeaseLost:
            raise
        except Exception as error:
            await self._fail(lease, error, progress)
        else:
            progress.fraction = 1
            values = {"document_ids": ids, "progress": progress.model_dump()}
            await self._end(lease, "completed", error=None, **values)

    async def give_up(self, lease: Lease[Job]) -> None:
        cause = f"The process died {lease.row.recoveries} times while working on this job."
        await self._end(lease, "failed", error=cause)

    async def _handle_and_report(self, lease: Lease[Job], progress: JobProgress) -> list[str]:
        """Storing the progress is also how a job finds that it was cancelled."""
        work = asyncio.ensure_future(self._handle(lease.row, progress))
        try:
            while not (await asyncio.wait([work], timeout=1))[0]:
                async with self._database.write() as session:
                    await self.leases.write(session, lease, progress=progress.model_dump())
            return work.result()
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)

    async def _fail(self, lease: Lease[Job], error: Exception, progress: JobProgress) -> None:
        cause, earlier = str(error), lease.row.attempts
        if not isinstance(error, errors.BalieError):
            log.error("ingest_job_crashed", exc_info=error)
            cause = f"An unexpected error. The log has the details under {lease.id}."
        values = {"error": cause, "progress": progress.model_dump(), "attempts": earlier + 1}
        may_pass = isinstance(error, (errors.Unavailable, *DATABASE_ERRORS))
        if may_pass and earlier < len(RETRY_SECONDS):
            later = clock.after(RETRY_SECONDS[earlier])
            await self._queue.release(lease, "pending", available_at=later, **values)
        else:
            kind = next((kind.__name__ for kind in _REFUSALS if isinstance(error, kind)), None)
            await self._end(lease, "failed", error_kind=kind, **values)

    async def _end(self, lease: Lease[Job], status: str, **values: Any) -> None:
        await self._queue.release(lease, status, **values)
        JOBS.labels(lease.row.kind, status).inc()
        log.info("ingest_job_ended", kind=lease.row.kind, status=status)
