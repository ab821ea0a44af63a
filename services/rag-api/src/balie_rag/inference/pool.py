"""Threads for model work, in which searches go ahead of ingestion, and older ones ahead of newer.

Were a crowd's searches to take turns step by step, nobody would be answered until nearly all were.
"""

import asyncio
import heapq
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import count
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_Job = tuple[Future[Any], Callable[[], Any]]

_CROWD = 8  # searches for each thread: the last of them would wait over a second
_tickets = count(1)
_search_ticket = ContextVar("search_ticket", default=0)


class Pool:
    def __init__(self, threads: int, starvation_seconds: float = 0.25) -> None:
        """Under a steady stream of searches, ingestion still starts one job that often."""
        self._starvation_seconds = starvation_seconds
        self._changed = threading.Condition()
        self._urgent: list[tuple[int, int, _Job]] = []  # a heap: the search's ticket, the job's
        self._background: deque[_Job] = deque()
        self._searches = 0
        self._background_due = 0.0
        self._closed = False
        self._threads = [
            threading.Thread(target=self._work, name=f"model-{index}", daemon=True)
            for index in range(threads)
        ]
        for thread in self._threads:
            thread.start()

    async def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], *, urgent: bool
    ) -> list[Result]:
        """One job for each item. Cancelling drops the jobs that have not started."""
        jobs: list[_Job] = [(Future(), partial(function, item)) for item in items]
        results = asyncio.gather(*(asyncio.wrap_future(future) for future, _ in jobs))
        with self._changed:
            if self._closed:
                raise RuntimeError("The models are closed.")
            if urgent:
                ticket = _search_ticket.get() or next(_tickets)
                for job in jobs:
                    heapq.heappush(self._urgent, (ticket, next(_tickets), job))
            else:
                self._background.extend(jobs)
            self._changed.notify_all()
        return await results

    @property
    def is_crowded(self) -> bool:
        return self._searches >= _CROWD * len(self._threads)

    @contextmanager
    def searching(self) -> Iterator[None]:
        """Holds ingestion back, which would otherwise take the cores between a search's steps."""
        with self._changed:
            self._searches += 1
        token = _search_ticket.set(next(_tickets))
        try:
            yield
        finally:
            _search_ticket.reset(token)
            with self._changed:
                self._searches -= 1
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            for future, _ in (*(job for *_, job in self._urgent), *self._background):
                future.cancel()
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def _work(self) -> None:
        while job := self._next():
            future, function = job
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(function())
                except Exception as error:
                    future.set_exception(error)

    def _next(self) -> _Job | None:
        with self._changed:
            while not self._closed:
                now = time.monotonic()
                idle = not self._searches and not self._urgent
                if self._background and (idle or now >= self._background_due):
                    self._background_due = now + self._starvation_seconds
                    return self._background.popleft()
                if self._urgent:
                    return heapq.heappop(self._urgent)[-1]
                self._changed.wait(self._background_due - now if self._background else None)
            return None
