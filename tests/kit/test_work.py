"""The worker and its leases, on a table of their own."""

import asyncio
from unittest.mock import Mock

import pytest
from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from balie_kit.columns import COLUMN_TYPES
from balie_kit.database import Database
from balie_kit.work import worker
from balie_kit.work.leases import Leased, LeasedQueue, LeaseLost, Leases
from balie_kit.work.ports import Claimed
from tests.support.clocks import set_pace, skip_time


class Base(DeclarativeBase):
    type_annotation_map = COLUMN_TYPES


class Task(Leased, Base):
    __tablename__ = "tasks"
    id: Mapped[int] = mapped_column(primary_key=True)
    status: Mapped[str] = mapped_column(default="open")
    stop: Mapped[bool] = mapped_column(default=False)


class Tasks(LeasedQueue):
    name, capacity = "tasks", 5

    def __init__(self, database, do=None, seconds=30):
        self.database, self.do, self.attempts = database, do, 0
        self.leases = Leases(database, Task, seconds, interrupt_when=Task.stop)
        wanted = select(Task.id).filter_by(status="open").limit(bindparam("room"))
        self._taking = self.leases.taking(wanted)

    async def claim(self, room=5):
        return Claimed(await self.leases.take(self._taking, room=room))

    async def attempt(self, lease):
        self.attempts += 1
        await self.do(lease)
        await self.end(lease, "done")

    async def give_up(self, lease):
        await self.end(lease, "given up")

    async def end(self, lease, status):
        async with self.database.write() as session:
            await self.leases.write(session, lease, status=status, lease_until=None)


@pytest.fixture
async def database(database_url):
    database = Database(database_url)
    async with database.write() as session:
        await (await session.connection()).run_sync(Base.metadata.create_all)
        session.add(Task(id=1))
    yield database
    await database.close()


async def stored(database, check=lambda task: True, id=1):
    async with asyncio.timeout(30):
        while True:
            async with database.read() as session:
                if check(task := await session.get(Task, id)):
                    return task
            await asyncio.sleep(0.01)


async def test_each_row_goes_to_one_worker(database):
    async with database.write() as session:
        session.add_all(Task(id=id) for id in range(2, 13))
    claims = await asyncio.gather(*(Tasks(database).claim(4) for _ in range(4)))
    assert sorted(lease.id for claim in claims for lease in claim.jobs) == list(range(1, 13))
    assert max(len(claim.jobs) for claim in claims) == 4


async def test_a_worker_whose_lease_ran_out_can_no_longer_write(database, monkeypatch):
    first, second = Tasks(database), Tasks(database)
    [stalled] = (await first.claim()).jobs
    assert not (await second.claim()).jobs
    skip_time(monkeypatch, seconds=31)
    [successor] = (await second.claim()).jobs
    with pytest.raises(LeaseLost):
        await first.end(stalled, "late")
    with pytest.raises(LeaseLost):
        async with database.write() as session:
            await first.leases.lock(session, stalled)
    await second.end(successor, "open")
    assert successor.row.recoveries == 1
    assert (await first.claim()).jobs[0].row.recoveries == 0  # that lease was ended


async def test_the_heartbeat_keeps_a_lease_and_brings_an_interruption(database, monkeypatch):
    queue = Tasks(database, lambda lease: lease.interrupted.wait(), seconds=0.2)
    [lease] = (await queue.claim()).jobs
    first_end, job = lease.until, asyncio.create_task(queue.work(lease))
    await stored(database, lambda task: task.lease_until > first_end)
    skip_time(monkeypatch, seconds=31)
    assert not (await queue.claim()).jobs
    async with database.write() as session:
        await session.execute(update(Task).values(stop=True))
    await job
    assert (await stored(database)).status == "done"


async def test_a_job_that_always_crashes_is_given_up(database, monkeypatch):
    set_pace(monkeypatch, 10)  # through the pause after each crash

    async def crash(lease):
        raise ValueError

    queue = Tasks(database, crash)
    async with worker.Worker([queue], []).running(drain_seconds=1):
        task = await stored(database, lambda task: task.status != "open")
    assert (task.status, queue.attempts) == ("given up", 4)


async def test_a_job_that_kills_its_process_takes_no_other_down_with_it(database, monkeypatch):
    async with database.write() as session:
        session.add_all(Task(id=id) for id in (2, 3))

    async def never_end(lease):
        await asyncio.Event().wait()

    for _ in range(4):
        queue = Tasks(database, never_end)
        claimed = sorted((await queue.claim()).jobs, key=lambda lease: lease.id)
        jobs = [asyncio.create_task(queue.work(lease)) for lease in claimed]
        await stored(database, lambda task: task.recoveries <= 1, id=2)
        await stored(database, lambda task: task.recoveries <= 1, id=3)
        with monkeypatch.context() as killed:  # so it hands nothing on
            for way in ("write", "write_one"):
                killed.setattr(database, way, Mock(side_effect=ConnectionError))
            await worker.cancel(jobs)
        skip_time(monkeypatch, seconds=31)
    async with worker.Worker([Tasks(database, lambda lease: asyncio.sleep(0))], []).running(1):
        ended = [await stored(database, lambda it: it.status != "open", id) for id in (1, 2, 3)]
    assert [task.status for task in ended] == ["given up", "done", "done"]


async def test_a_clean_stop_hands_the_job_on_at_once_and_uncounted(database):
    queue = Tasks(database, lambda lease: asyncio.Event().wait())
    async with worker.Worker([queue], []).running(drain_seconds=0):
        await stored(database, lambda task: queue.attempts)
    [lease] = (await Tasks(database).claim()).jobs
    assert (lease.row.fence, lease.row.recoveries) == (2, 0)


async def test_a_heartbeat_that_is_under_way_does_not_undo_a_clean_stop(database, monkeypatch):
    queue = Tasks(database, lambda lease: asyncio.Event().wait())
    write_one, beating, renewed = database.write_one, asyncio.Event(), asyncio.Event()

    async def slow_the_first_time(*arguments):
        monkeypatch.setattr(database, "write_one", write_one)
        beating.set()
        await asyncio.sleep(0.2)
        rows = await write_one(*arguments)
        renewed.set()
        return rows

    [lease] = (await queue.claim()).jobs
    monkeypatch.setattr(database, "write_one", slow_the_first_time)
    job = asyncio.create_task(queue.work(lease))
    await beating.wait()
    await worker.cancel([job])
    await renewed.wait()
    assert len((await Tasks(database).claim()).jobs) == 1
