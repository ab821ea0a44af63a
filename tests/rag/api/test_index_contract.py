"""What every index must do, and what each does besides to stay fast."""

import asyncio
from contextlib import ExitStack

import numpy as np
import pytest

from balie_kit.columns import new_id
from balie_kit.database import Database
from balie_kit.errors import Unavailable
from balie_rag.adapters.pgvector import PgvectorIndex
from balie_rag.adapters.qdrant_edge import EdgeIndex
from balie_rag.adapters.qdrant_server import QdrantServerIndex
from balie_rag.index.ports import IndexPoint, IndexQuery
from tests.support.network import pgbouncer
from tests.support.rag import qdrant_server, with_pgvector

SIZE = 16
pytestmark = pytest.mark.filterwarnings("ignore:Api key is used with an insecure connection")


def vector(id):
    values = np.random.default_rng(id).normal(size=SIZE).astype(np.float32)
    return values / np.linalg.norm(values)


def point(id, tags=("any",), terms=None):
    terms = {id: 1.0} if terms is None else terms
    weights = np.array(list(terms.values()), np.float32)
    return IndexPoint(id, vector(id), np.array(list(terms), np.int32), weights, list(tags))


def query(near, terms=None, filter=(), limit=1):
    return IndexQuery(vector(near), terms or {}, list(terms or ()), list(filter), limit)


@pytest.fixture(params=["edge", "qdrant", "pgvector", "pgvector through PgBouncer"])
async def index(request, tmp_path):
    with ExitStack() as stack:
        if request.param == "edge":
            index = EdgeIndex(tmp_path, SIZE, seal_after=100)
        elif request.param == "qdrant":
            index = QdrantServerIndex(*stack.enter_context(qdrant_server()), SIZE)
        else:
            url = with_pgvector(request.getfixturevalue("postgres"))
            url = url if request.param == "pgvector" else stack.enter_context(pgbouncer(url))
            index = await PgvectorIndex.connect(Database(url).server, SIZE, graph_after=100)
        yield index
        await index.close()


@pytest.fixture
def ours():
    return new_id("col")


async def test_a_collection_that_it_never_saw_is_empty(index, ours):
    await index.ping()
    await index.remove(ours, [1])
    await index.optimize(ours)
    await index.drop(ours)
    assert await index.checkpoint(ours) is None
    assert await index.count(ours) == 0
    assert await index.search(ours, query(1, {1: 1.0})) == set()


async def test_finds_the_nearest_and_the_best_by_terms(index, ours):
    largest = 2**31 - 1
    await index.add(ours, [point(1), point(2, terms={})])
    await index.add(ours, [point(3, terms={7: 1, largest: 1}), point(4, terms={7: 2, 0: 1})])
    await index.set_checkpoint(ours, "1:a")
    assert await index.search(ours, query(2)) == {2}
    assert await index.search(ours, query(1, {7: 1.0})) == {1, 4}
    assert await index.search(ours, query(1, {7: 1.0, largest: 3.0})) == {1, 3}
    assert await index.search(ours, query(1, {99: 1.0})) == {1}
    assert await index.search(ours, query(1, limit=10)) == {1, 2, 3, 4}


async def test_changes_can_be_replayed(index, ours):
    for checkpoint in ("1:a", "2:b"):
        await index.add(ours, [point(1), point(2), point(2**40, terms={})])
        await index.remove(ours, [2, 5])
        await index.set_checkpoint(ours, checkpoint)
    assert await index.checkpoint(ours) == "2:b"
    assert await index.count(ours) == 2
    assert await index.search(ours, query(2, {2: 1.0}, limit=5)) == {1, 2**40}


async def test_collections_are_apart(index, ours):
    theirs = new_id("col")
    for collection, id in ((ours, 1), (theirs, 2)):
        await index.add(collection, [point(id, terms={7: 1})])
        await index.set_checkpoint(collection, f"{id}:a")
    assert await index.search(ours, query(2, {7: 1.0}, limit=5)) == {1}
    await index.remove(ours, [2])
    await index.drop(ours)
    assert (await index.checkpoint(ours), await index.count(ours)) == (None, 0)
    assert await index.search(ours, query(1)) == set()
    assert await index.checkpoint(theirs) == "2:a"
    assert await index.search(theirs, query(2)) == {2}


async def test_filters_come_before_similarity_also_once_optimized(index, ours):
    common = [point(id, ["pt", "tea"], {7: 2}) for id in range(1, 301)]
    rare = [point(301, ["nl", "tea"], {7: 1}), point(302, ["en", "coffee"], {7: 1})]
    await index.add(ours, common + rare)
    await index.set_checkpoint(ours, "1:a")
    for _ in range(2):
        assert await index.search(ours, query(5)) == {5}
        assert await index.search(ours, query(5, {7: 1.0}, [["nl"]])) == {301}
        assert await index.search(ours, query(5, None, [["nl", "en"]], 5)) == {301, 302}
        assert await index.search(ours, query(5, None, [["nl", "en"], ["coffee"]], 5)) == {302}
        assert await index.search(ours, query(5, {7: 1.0}, [["nl"], ["coffee"]])) == set()
        await index.optimize(ours)


async def test_changes_during_and_after_optimizing_count(index, ours):
    await index.add(ours, [point(id) for id in range(1, 151)])
    await index.set_checkpoint(ours, "1:a")
    optimizing = asyncio.create_task(index.optimize(ours))
    await asyncio.sleep(0.01)
    await index.remove(ours, [1])
    await index.add(ours, [point(151)])
    await index.set_checkpoint(ours, "2:b")
    await optimizing
    await index.remove(ours, [2])
    await index.add(ours, [point(id) for id in range(152, 260)])
    await index.set_checkpoint(ours, "3:c")
    for _ in range(2):
        assert await index.count(ours) == 257
        assert await index.search(ours, query(1, {2: 1.0}, limit=300)) == set(range(3, 260))
        await index.optimize(ours)
    assert await index.checkpoint(ours) == "3:c"


async def test_edge_keeps_what_it_sealed_and_distrusts_damage(tmp_path, ours):
    index = EdgeIndex(tmp_path, SIZE, seal_after=100)
    await index.add(ours, [point(id) for id in range(1, 151)])
    await index.set_checkpoint(ours, "1:a")
    await index.optimize(ours)
    await index.remove(ours, [1])
    await index.set_checkpoint(ours, "2:b")
    await index.close()

    for _ in range(2):  # using a sealed shard must leave it as it was
        index = EdgeIndex(tmp_path, SIZE)
        assert await index.checkpoint(ours) == "1:a"
        assert await index.search(ours, query(1, {9: 1.0})) == {1, 9}
        await index.close()

    index = EdgeIndex(tmp_path, SIZE, seal_after=1)
    await index.remove(ours, [1])
    await index.set_checkpoint(ours, "2:b")
    largest = max((tmp_path / "0" / ours).rglob("*.*"), key=lambda path: path.stat().st_size)
    with largest.open("r+b") as file:
        file.write(b"damage" * 10)
    with pytest.raises(Unavailable):
        await index.optimize(ours)
    assert await index.checkpoint(ours) is None
    await index.close()

    index = EdgeIndex(tmp_path, SIZE)
    assert (await index.checkpoint(ours), await index.count(ours)) == (None, 0)
    await index.close()


async def test_edge_does_not_seal_a_collection_that_was_dropped_meanwhile(tmp_path, ours):
    index = EdgeIndex(tmp_path, SIZE, seal_after=1)
    await index.add(ours, [point(1)])
    await index.set_checkpoint(ours, "1:a")
    optimizing = asyncio.create_task(index.optimize(ours))
    await asyncio.sleep(0.01)
    await index.drop(ours)
    await optimizing
    assert await index.count(ours) == 0
    assert not (tmp_path / "0" / ours).exists()
    await index.close()
