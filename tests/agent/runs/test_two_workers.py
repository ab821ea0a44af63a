"""Workers claim runs without a lock, and still keep to the limits that they share."""

import asyncio
from collections import Counter
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from balie_agent.config.accounts import Config
from balie_agent.runs.queue import RunQueue
from balie_agent.schema.conversations import Conversation, Customer
from balie_agent.schema.runs import Run
from balie_kit import clock
from balie_kit.columns import new_id
from balie_kit.database import Database
from balie_kit.work.worker import SWEEP_SECONDS
from tests.support.databases import migrated


@pytest.fixture
def url(database_url):
    migrated(database_url, "agent")
    return database_url


@pytest.fixture
async def databases(url):
    both = Database(url), Database(url)
    yield both
    for each in both:
        await each.close()


def workers(databases, **limits):
    return [RunQueue(each, Config(concurrency=limits), None, None, 600) for each in databases]


async def add_runs(database, owners, waited=0):
    """Each in a conversation of its own."""
    ours = {"account": "default", "created_at": clock.now()}
    chat = {"agent": "a", "channel": "rest", "language": "pt", "active_at": clock.now()}
    run = {"agent": "a", "principal": "service", "not_before": clock.after(-waited)}
    async with database.write() as session:
        for owner in owners:
            id = new_id("any")
            session.add(Customer(id=id, **ours))
            session.add(Conversation(id=id, customer_id=id, **chat, **ours))
            session.add(Run(id=id, conversation_id=id, owner=owner, **run, **ours))


async def running(database):
    async with database.read() as session:
        return Counter(await session.scalars(select(Run.owner).filter_by(status="running")))


@pytest.mark.parametrize("limit", ["total", "per_customer"])
async def test_a_worker_starts_nothing_on_a_count_that_another_has_outdated(databases, limit):
    slow, quick = workers(databases, **{limit: 2})
    await add_runs(databases[0], "xx")
    take = slow._take

    async def take_late(*chosen):
        await add_runs(databases[1], "xx", waited=60)  # so that the two choose different runs
        assert len((await quick.claim(9)).jobs) == 2
        return await take(*chosen)

    slow._take = take_late
    claimed = await slow.claim(9)
    assert not claimed.jobs
    assert claimed.next_due
    assert await running(databases[0]) == {"x": 2}


async def test_two_workers_start_each_run_once_and_never_pass_a_limit(databases):
    owners, started = "xxxxxxxxyyyyabcdefgh", []
    await add_runs(databases[0], owners)

    async def work(queue, database, room):
        while len(started) < len(owners):
            ids = [lease.id for lease in (await queue.claim(room)).jobs]
            started.extend(ids)
            counts = await running(database)
            assert counts.total() <= 4
            assert max(counts.values(), default=0) <= 2
            async with database.write() as session:
                ended = {"status": "completed", "ended_at": clock.now()}
                await session.execute(update(Run).where(Run.id.in_(ids)).values(ended))

    async with asyncio.timeout(60):
        await asyncio.gather(
            *map(work, workers(databases, total=4, per_customer=2), databases, (3, 4))
        )
    assert len(set(started)) == len(started) == len(owners)


async def test_a_run_that_waits_for_another_workers_does_not_wait_for_a_sweep_too(databases):
    """A wake-up reaches one worker, which need not be the one whose run is in the way."""
    busy, woken = workers(databases, total=1)
    await add_runs(databases[0], "x")
    assert not (await busy.claim(1)).has_more
    assert (await woken.claim(1)).next_due is None
    await add_runs(databases[0], "y")

    next_due = (await woken.claim(1)).next_due
    assert next_due
    assert next_due - clock.now() < timedelta(seconds=SWEEP_SECONDS / 2)
