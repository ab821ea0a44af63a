import asyncio
import threading

import pytest

from balie_rag.inference.pool import Pool


@pytest.fixture
def pool():
    pool = Pool(1, starvation_seconds=3600)
    yield pool
    pool.close()


async def occupy(pool):
    """Keeps the pool's thread busy until the returned event is set."""
    started, release = threading.Event(), threading.Event()
    task = asyncio.create_task(
        pool.map(lambda _: (started.set(), release.wait()), [0], urgent=False)
    )
    await asyncio.to_thread(started.wait)
    return task, release


async def test_a_search_goes_ahead_of_queued_ingestion(pool):
    busy, release = await occupy(pool)
    order = []
    work = asyncio.gather(
        pool.map(order.append, ["ingest", "ingest"], urgent=False),
        pool.map(order.append, ["search"], urgent=True),
    )
    await asyncio.sleep(0)
    release.set()
    await asyncio.gather(busy, work)
    assert order == ["search", "ingest", "ingest"]


async def test_an_older_search_goes_ahead_of_a_newer_one_that_queued_first(pool):
    busy, release = await occupy(pool)
    order, newer_has_queued = [], asyncio.Event()

    async def older():
        with pool.searching():
            await newer_has_queued.wait()
            asyncio.get_running_loop().call_soon(release.set)
            await pool.map(order.append, ["older"], urgent=True)

    async def newer():
        with pool.searching():
            newer_has_queued.set()
            await pool.map(order.append, ["newer"], urgent=True)

    await asyncio.gather(older(), newer(), busy)
    assert order == ["older", "newer"]


async def test_ingestion_waits_between_the_steps_of_a_search(pool):
    order = []
    await pool.map(str, [0], urgent=False)
    with pool.searching():
        ingest = asyncio.create_task(pool.map(order.append, ["ingest"], urgent=False))
        await pool.map(order.append, ["embed"], urgent=True)
        await asyncio.sleep(0.05)
        await pool.map(order.append, ["rerank"], urgent=True)
    await ingest
    assert order == ["embed", "rerank", "ingest"]


async def test_endless_searching_does_not_stop_ingestion():
    pool = Pool(1)
    with pool.searching():
        assert await pool.map(str, [1, 2], urgent=False) == ["1", "2"]
    pool.close()


async def test_cancelled_work_is_dropped_and_errors_reach_the_caller(pool):
    busy, release = await occupy(pool)
    done = []
    dropped = asyncio.create_task(pool.map(done.append, [1, 2], urgent=True))
    await asyncio.sleep(0)
    dropped.cancel()
    await asyncio.wait([dropped])
    release.set()
    await busy
    with pytest.raises(ValueError, match="invalid literal"):
        await pool.map(int, ["x"], urgent=True)
    assert done == []


async def test_one_call_uses_all_threads():
    pool, together = Pool(2), threading.Barrier(2, timeout=30)
    assert sorted(await pool.map(lambda _: together.wait(), [0, 1], urgent=True)) == [0, 1]
    pool.close()
