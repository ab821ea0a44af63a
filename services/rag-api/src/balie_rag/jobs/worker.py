"""Claims ingest jobs and sees each one to an end, whatever goes wrong."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import structlog
from prometheus_client import Counter

from balie_contracts.documents import JobProgress
from balie_kit import clock, errors
from balie_kit.database import DATABASE_ERRORS, Database
from balie_rag.jobs.queue import JobQueue, LeaseLost, wait_for_change
from balie_rag.schema import Job

log = structlog.get_logger()

JOBS = Counter("balie_ingest_jobs", "Ingest jobs that ended", ["kind", "status"])

# Keeps `progress` current as it goes, and returns the ids of the source's documents.
Handler = Callable[[Job, JobProgress], Awaitable[list[str]]]

_RETRY_SECONDS = (1, 4, 10)
_MOST_ATTEMPTS = len(_RETRY_SECONDS) + 1
_REFUSALS = (errors.Invalid, errors.Conflict, errors.TooLarge, errors.Unsupported)


def raise_unless_completed(job: Job) -> None:
    """Gives a caller who waited the error that the job met."""
    if job.status == "cancelled":
        raise errors.Conflict(job.error)
    if job.status == "failed":
        kinds = {kind.__name__: kind for kind in _REFUSALS}
        # A page that is missing or down is the request's fault, not this service's.
        otherwise = errors.Invalid if job.kind in ("url", "site") else errors.Unavailable
        raise kinds.get(job.error_kind or "", otherwise)(job.error)


class Worker:
    def __init__(self, database: Database, queue: JobQueue, handle: Handler, embedder: str) -> None:
        self._database = database
        self._queue = queue
        self._handle = handle
        self._embedder = embedder

    async def run(self) -> None:
        while True:
            changed = self._queue.changed
            try:
                if job := await self._queue.claim(self._embedder):
                    with structlog.contextvars.bound_contextvars(job_id=job.id):
                        await self._attempt(job)
                    continue
            except LeaseLost:
                continue
            except Exception as error:  # the database is away; a lease that runs out recovers it
                log.warning("ingest_worker_failed", exc_info=error)
            await wait_for_change(changed)

    async def _attempt(self, job: Job) -> None:
        progress = JobProgress()
        if job.attempts > _MOST_ATTEMPTS:
            cause = f"The process died {_MOST_ATTEMPTS} times while working on this job."
            await self._end(job, "failed", error=cause)
            return
        try:
            ids = await self._with_heartbeat(job, progress)
        except LeaseLost:
            raise
        except asyncio.CancelledError:
            # A clean stop costs no attempt, and the next process need not wait for the lease.
            with suppress(LeaseLost, *DATABASE_ERRORS):
                async with asyncio.timeout(2):
                    await self._queue.release(
                        job, "pending", attempts=job.attempts - 1, available_at=clock.now()
                    )
            raise
        except Exception as error:
            await self._fail(job, error, progress)
        else:
            progress.fraction = 1
            values = {"document_ids": ids, "progress": progress.model_dump()}
            await self._end(job, "completed", error=None, **values)

    async def _with_heartbeat(self, job: Job, progress: JobProgress) -> list[str]:
        work = asyncio.ensure_future(self._handle(job, progress))
        try:
            while not (await asyncio.wait([work], timeout=min(1, self._queue.lease_seconds / 3)))[
                0
            ]:
                async with self._database.write() as session:
                    await self._queue.renew(session, job, progress=progress.model_dump())
            return work.result()
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)

    async def _fail(self, job: Job, error: Exception, progress: JobProgress) -> None:
        cause = str(error)
        if not isinstance(error, errors.BalieError):
            log.error("ingest_job_crashed", exc_info=error)
            cause = f"An unexpected error. The log has the details under {job.id}."
        values = {"error": cause, "progress": progress.model_dump()}
        may_pass = isinstance(error, (errors.Unavailable, *DATABASE_ERRORS))
        if may_pass and job.attempts < _MOST_ATTEMPTS:
            later = clock.after(_RETRY_SECONDS[job.attempts - 1])
            await self._queue.release(job, "pending", available_at=later, **values)
        else:
            kind = next((kind.__name__ for kind in _REFUSALS if isinstance(error, kind)), None)
            await self._end(job, "failed", error_kind=kind, **values)

    async def _end(self, job: Job, status: str, **values: Any) -> None:
        await self._queue.release(job, status, **values)
        JOBS.labels(job.kind, status).inc()
        log.info("ingest_job_ended", kind=job.kind, status=status, attempts=job.attempts)
