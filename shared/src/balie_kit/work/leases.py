"""A worker's hold on a row: it ends by itself, a heartbeat keeps it, and a fence guards it."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Generic, TypeVar

import structlog
from sqlalchemy import (
    ColumnElement,
    Executable,
    Select,
    SQLColumnExpression,
    and_,
    bindparam,
    case,
    event,
    false,
    or_,
    select,
    tuple_,
    update,
)
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import Mapped, class_mapper, mapped_column

from balie_kit import clock, tracing
from balie_kit.columns import UtcDateTime, among
from balie_kit.database import DATABASE_ERRORS, Database
from balie_kit.work.ports import Claimed

log = structlog.get_logger()

# For the statements that `Leases.take` runs: the present, and the end of the new lease.
NOW = bindparam("now", type_=UtcDateTime)
UNTIL = bindparam("until", type_=UtcDateTime)

_SECONDS_AFTER_A_CRASH = 0.5  # doubles with each recovery
_RECOVERIES_TO_SUSPECT = 2


class LeaseLost(Exception):
    """The work was withdrawn, or another worker has it now."""


class Leased:
    """The columns of a table whose rows are leased. To end a lease, set `lease_until` to None."""

    lease_until: Mapped[datetime | None]
    # Raised by each claim, and checked by each write.
    fence: Mapped[int] = mapped_column(default=0, server_default="0")
    # How many leases in a row ran out instead of being ended.
    recoveries: Mapped[int] = mapped_column(default=0, server_default="0")
    traceparent: Mapped[str | None]


@event.listens_for(Leased, "init", propagate=True)
def _keep_the_trace(_row: Leased, _arguments: Any, columns: dict[str, Any]) -> None:
    """As the row is made: by the time that it is stored, another job's span may be open."""
    columns.setdefault("traceparent", tracing.traceparent())


Row = TypeVar("Row", bound=Leased)


@dataclass(eq=False)
class Lease(Generic[Row]):
    id: Any
    row: Row  # as it was when it was claimed, and in no session
    until: datetime = field(default_factory=clock.now)
    # Set by the heartbeat when `interrupt_when` has a true value, to end a long wait early.
    interrupted: asyncio.Event = field(default_factory=asyncio.Event)

    def holds(self, locked: Row) -> bool:
        return locked.fence == self.row.fence and locked.lease_until is not None


class Leases(Generic[Row]):
    """This process's leases on one table. One statement renews them all."""

    def __init__(
        self,
        database: Database,
        table: type[Row],
        seconds: float,
        interrupt_when: SQLColumnExpression[Any] | None = None,
    ) -> None:
        """`interrupt_when` is a bare column: SQLite 3.40 gets `IS NULL` wrong in RETURNING."""
        self.seconds = seconds
        self._database = database
        self._table = table
        self._id = class_mapper(table).primary_key[0]
        self._interrupt_when = interrupt_when
        self._kept: set[Lease[Row]] = set()
        self._heartbeat: asyncio.Task[None] | None = None
        self._idle = asyncio.Event()
        self._renewing = asyncio.Lock()
        self._suspects_turn = asyncio.Lock()

    def taking(self, wanted: Select[Any], **values: Any) -> Executable:
        """A statement, to be built once, that leases the free rows whose ids `wanted` selects."""
        table = self._table
        # A late heartbeat of our own is no reason to start over what we are still working on.
        has_run_out = and_(table.lease_until <= NOW, ~among(self._id, "kept"))
        free = wanted.where(or_(table.lease_until.is_(None), has_run_out))
        return (
            update(table)
            .where(self._id.in_(self._unless_locked(free)))
            .values(
                lease_until=UNTIL,
                fence=table.fence + 1,
                recoveries=case((table.lease_until.is_(None), 0), else_=table.recoveries + 1),
                **values,
            )
            .returning(*self._id.table.c)
        )

    async def take(
        self, taking: Executable, session: AsyncSession | None = None, **parameters: Any
    ) -> list[Lease[Row]]:
        """One round trip, which commits by itself unless it is part of `session`."""
        until = clock.after(self.seconds)
        parameters |= {"now": clock.now(), "until": until, "kept": self.kept_ids}
        rows: Sequence[Any]
        if session:
            rows = (await (await session.connection()).execute(taking, parameters)).all()
        else:
            rows = await self._database.write_one(taking, parameters)
        return [Lease(row._mapping[self._id], self._table(**row._mapping), until) for row in rows]

    @property
    def kept_ids(self) -> list[Any]:
        return [lease.id for lease in self._kept]

    async def lock(self, session: AsyncSession, lease: Lease[Row]) -> Row:
        """The row as it is now, locked until `session` ends. Raises `LeaseLost`."""
        row = await session.get(self._table, lease.id, with_for_update=True)
        if row is None or not lease.holds(row):
            raise LeaseLost
        return row

    async def write(self, session: AsyncSession, lease: Lease[Row], **values: Any) -> None:
        """Changes the row and renews its lease, in one statement. Raises `LeaseLost`."""
        until = clock.after(self.seconds)
        change = update(self._table).where(self._held([lease]))
        change = change.values({"lease_until": until, **values}).returning(self._id)
        if await (await session.connection()).scalar(change) is None:
            raise LeaseLost
        lease.until = until

    async def end(self, lease: Lease[Row]) -> None:
        """For work whose own writes do not end the lease."""
        await self._change(lease, lease_until=None)

    @asynccontextmanager
    async def kept(self, lease: Lease[Row]) -> AsyncIterator[None]:
        """Renews the lease meanwhile. If the work breaks off, it is soon free for another try."""
        self._kept.add(lease)
        self._idle.clear()
        if self._heartbeat is None or self._heartbeat.done():
            self._heartbeat = asyncio.create_task(self._beat())
        try:
            yield
        except LeaseLost:
            log.warning("lease_lost")
        except asyncio.CancelledError:
            # Shutting down is not the job's fault: another worker may go on at once, uncounted.
            await self._cut_short(lease, 0, recoveries=self._table.recoveries - 1)
            raise
        except DATABASE_ERRORS:
            raise  # quick tries would use up its recoveries during one outage
        except Exception:
            pause = _SECONDS_AFTER_A_CRASH * 2 ** min(lease.row.recoveries, 10)
            await self._cut_short(lease, min(pause, self.seconds))
            raise
        finally:
            self._forget(lease)

    @asynccontextmanager
    async def one_suspect_at_a_time(self, lease: Lease[Row]) -> AsyncIterator[None]:
        """Or a job that kills its process would use up the recoveries of all that run beside it."""
        recoveries = lease.row.recoveries
        if recoveries < _RECOVERIES_TO_SUSPECT:
            yield
            return
        if must_wait := self._suspects_turn.locked():
            await self._change(lease, recoveries=recoveries - 1)  # it is not being tried
        async with self._suspects_turn:
            if must_wait:
                await self._change(lease, recoveries=recoveries)
            yield

    def _forget(self, lease: Lease[Row]) -> None:
        self._kept.discard(lease)
        if not self._kept:
            self._idle.set()

    async def _cut_short(self, lease: Lease[Row], seconds: float, **values: Any) -> None:
        self._forget(lease)  # or the heartbeat would undo this
        with suppress(TimeoutError, *DATABASE_ERRORS):
            async with asyncio.timeout(2):
                async with self._renewing:  # and so would a beat that is already under way
                    pass
                await self._change(lease, lease_until=clock.after(seconds), **values)

    async def _beat(self) -> None:
        while self._kept:
            with suppress(TimeoutError):
                async with asyncio.timeout(min(1, self.seconds / 4)):
                    await self._idle.wait()
                continue
            try:
                async with self._renewing:
                    await self._renew()
            except Exception:
                log.exception("lease_not_renewed")

    async def _renew(self) -> None:
        until, aging = clock.after(self.seconds), clock.after(self.seconds * 0.8)
        # Only work that can be interrupted needs to hear from the database at every beat.
        always = self._interrupt_when is not None
        due = {(it.id, it.row.fence): it for it in self._kept if always or it.until < aging}
        if not due:
            return
        held = self._unless_locked(select(self._id).where(self._held([*due.values()])))
        interrupt_when = false() if self._interrupt_when is None else self._interrupt_when
        renewal = update(self._table).where(self._id.in_(held)).values(lease_until=until)
        for id, fence, interrupt in await self._database.write_one(
            renewal.returning(self._id, self._table.fence, interrupt_when), {}
        ):
            due[id, fence].until = until
            if interrupt:
                due[id, fence].interrupted.set()

    async def _change(self, lease: Lease[Row], **values: Any) -> None:
        change = update(self._table).where(self._held([lease])).values(values)
        await self._database.write_one(change.returning(self._id), {})

    def _held(self, leases: list[Lease[Row]]) -> ColumnElement[bool]:
        return and_(
            self._id.in_([lease.id for lease in leases]),  # SQLite finds no pairs by an index
            tuple_(self._id, self._table.fence).in_([(it.id, it.row.fence) for it in leases]),
            self._table.lease_until.is_not(None),
        )

    def _unless_locked(self, ids: Select[Any]) -> Select[Any]:
        """Waiting for one row while holding others could deadlock. A skipped one is next."""
        return ids.correlate(None).with_for_update(of=self._table, key_share=True, skip_locked=True)


class LeasedQueue(ABC, Generic[Row]):
    """A `WorkQueue` whose jobs are rows, and that gives up on one that never comes to an end."""

    name: str
    capacity: int
    leases: Leases[Row]
    most_recoveries = 3

    @abstractmethod
    async def claim(self, room: int) -> Claimed[Lease[Row]]:
        """Takes up to `room` leases."""

    @abstractmethod
    async def attempt(self, lease: Lease[Row]) -> None:
        """Does the work, and ends the lease in the write that records how it went."""

    @abstractmethod
    async def give_up(self, lease: Lease[Row]) -> None:
        """Ends a job that crashed or killed its worker each time. It should do very little."""

    async def work(self, lease: Lease[Row]) -> None:
        with tracing.job(self.name, lease.row.traceparent):
            async with self.leases.kept(lease), self.leases.one_suspect_at_a_time(lease):
                if lease.row.recoveries > self.most_recoveries:
                    log.error("job_given_up", queue=self.name, id=lease.id)
                    await self.give_up(lease)
                else:
                    await self.attempt(lease)
