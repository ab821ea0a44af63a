"""Background work. The database is the queue; a wake-up only saves waiting for the next sweep."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, Protocol, TypeVar

Job = TypeVar("Job")

# Takes a queue's name and the id of what is new in it. It never blocks, and may be lost.
Wake = Callable[[str, str], None]


@dataclass(frozen=True)
class Claimed(Generic[Job]):
    jobs: Sequence[Job]
    next_due: datetime | None = None  # when to look again, if sooner than the sweep
    has_more: bool = True  # false if nothing was left waiting, so a job's end is no reason to look


class WorkQueue(Protocol[Job]):
    name: str
    capacity: int  # jobs at once in one worker

    async def claim(self, room: int) -> Claimed[Job]:
        """Lease up to `room` jobs. Several workers call this at once."""

    async def work(self, job: Job) -> None:
        """If this raises or is cancelled, the job must come back when its lease ends."""


@dataclass(frozen=True)
class Chore:
    """Something that every worker does every so often; doing it twice at once must be harmless."""

    name: str
    seconds: float
    run: Callable[[], Awaitable[object]]
