"""Claims and runs work: when woken, when something falls due, and once a second regardless."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

import structlog

from balie_kit import clock
from balie_kit.work.ports import Chore, WorkQueue

log = structlog.get_logger()

SWEEP_SECONDS = 1.0


class _Dispatcher:
    def __init__(self, queue: WorkQueue[Any]) -> None:
        self.queue = queue
        self.woken = asyncio.Event()
        self.jobs: set[asyncio.Task[None]] = set()
        self.stopping = False
        self._has_more = True

    async def dispatch(self) -> None:
        while not self.stopping:
            self.woken.clear()
            await _wait(self.woken, await self._claim())

    async def _claim(self) -> float:
        """Starts what it can claim, and returns how long to wait before looking again."""
        room, self._has_more = self.queue.capacity - len(self.jobs), True
        if room <= 0:
            return SWEEP_SECONDS
        try:
            claimed = await self.queue.claim(room)
        except Exception:
            log.exception("claim_failed", queue=self.queue.name)
            return SWEEP_SECONDS
        self._has_more = claimed.has_more
        for job in claimed.jobs:
            task = asyncio.create_task(self._work(job))
            self.jobs.add(task)
            task.add_done_callback(self._make_room)
        if claimed.next_due is None:
            return SWEEP_SECONDS
        return min(SWEEP_SECONDS, max(0.005, (claimed.next_due - clock.now()).total_seconds()))

    async def _work(self, job: Any) -> None:
        try:
            await self.queue.work(job)
        except Exception:
            log.exception("job_failed", queue=self.queue.name)

    def _make_room(self, task: asyncio.Task[None]) -> None:
        self.jobs.discard(task)
        if self._has_more:
            self.woken.set()

    async def drain(self, loop: asyncio.Task[None], deadline: float) -> None:
        self.stopping = True
        self.woken.set()
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline):
                await loop
                if self.jobs:
                    await asyncio.wait(self.jobs)
        await cancel([loop, *self.jobs])


class Worker:
    def __init__(self, queues: Sequence[WorkQueue[Any]], chores: Sequence[Chore]) -> None:
        """`queues` are listed in the order that work flows through them, and drained in it."""
        self._dispatchers = {queue.name: _Dispatcher(queue) for queue in queues}
        self._chores = chores

    def wake(self, queue: str, _id: str) -> None:
        if dispatcher := self._dispatchers.get(queue):
            dispatcher.woken.set()

    @asynccontextmanager
    async def running(self, drain_seconds: float) -> AsyncIterator[None]:
        """On leaving, what is under way gets `drain_seconds` to finish; the rest is handed on."""
        loops = {each: asyncio.create_task(each.dispatch()) for each in self._dispatchers.values()}
        stopped = asyncio.Event()
        chores = [asyncio.create_task(_repeat(chore, stopped)) for chore in self._chores]
        try:
            yield
        finally:
            now = asyncio.get_running_loop().time
            deadline = now() + drain_seconds
            for dispatcher, loop in loops.items():
                await dispatcher.drain(loop, max(deadline, now() + 1))
            stopped.set()
            if chores:  # one that is in the middle of a query gets a moment to finish it
                await asyncio.wait(chores, timeout=2)
            await cancel(chores)


async def _repeat(chore: Chore, stopped: asyncio.Event) -> None:
    while not stopped.is_set():
        try:
            await chore.run()
        except Exception:
            log.exception("chore_failed", chore=chore.name)
        await _wait(stopped, chore.seconds)


async def _wait(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


async def cancel(tasks: list[asyncio.Task[None]]) -> None:
    """Again until they end: a library can swallow a cancellation, or fail while it cleans up."""
    while pending := [task for task in tasks if task.cancel()]:
        await asyncio.wait(pending, timeout=3)
