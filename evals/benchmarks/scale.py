"""Search in a large collection against a small one. Both are one real set, padded out."""

import asyncio
import json
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import select

from balie_kit.database import Database
from balie_kit.keys import DEFAULT_ACCOUNT
from balie_rag.adapters.edge_shards import SEAL
from balie_rag.index.filters import tags_of
from balie_rag.schema import Chunk, Collection
from balie_rag.store import collections, versions
from balie_rag.store.indexer import checkpoint_of
from balie_rag.store.packing import pack, unpack, unpack_pairs
from benchmarks.library import Found, Library, questions_of
from benchmarks.report import Row, Target, compared, note
from benchmarks.rig import Rig, require
from tests.support.programs import wait_until

_BATCH = 2000  # enough for the index to be sealed again, should it be sealed halfway
_DIRECTIONS = 32  # embeddings vary along far fewer directions than they have dimensions
_LEAST_RERANKING = 0.85  # of the small collection's, for the comparison to count


class Padding:
    """Chunks with real text, words as frequent as in the real ones, and generated vectors.

    The index has to find, fetch and score them. Their windows point away from every question, so
    the reranker, whose work depends on how close the race is, reads only real chunks.
    """

    def __init__(self, real: Sequence[Chunk]) -> None:
        self._random = np.random.default_rng(0)
        self._real = [(chunk, unpack(chunk)) for chunk in real]
        self._terms = np.concatenate([unpack_pairs(chunk.terms) for chunk in real])
        vectors = np.array([encoding.vector for _, encoding in self._real])
        self._centre = vectors.mean(axis=0)
        radius = np.linalg.norm(vectors - self._centre, axis=1).mean()
        directions = self._random.normal(size=(_DIRECTIONS, len(self._centre)))
        self._directions = directions * radius / np.sqrt(directions.size)

    def chunk(self, document_id: str, number: int) -> dict[str, Any]:
        chunk, encoding = self._real[number % len(self._real)]
        vector = self._centre + self._random.normal(size=_DIRECTIONS) @ self._directions
        vector /= np.linalg.norm(vector)
        terms = self._terms[self._random.integers(len(self._terms), size=len(encoding.terms))]
        generated = replace(
            encoding,
            vector=vector,
            window_vectors=np.tile(-vector, (len(encoding.windows), 1)),
            terms=dict(terms.tolist()),
        )
        fields = {"document_id": document_id, "lang": chunk.lang, "audience": "customer"}
        return pack(generated) | {
            "digest": f"{document_id}-{number}",
            "title": chunk.title,
            "text": chunk.text,
            "lang": chunk.lang,
            "fields": {},
            "staff_only": False,
            "tags": tags_of(fields, staff_only=False),
        }


def measure(rig: Rig, library: Library) -> Iterator[Row]:
    sizes = {"small": rig.size(1000, 100), "large": rig.size(100_000, 2100)}
    queries = [each.question for each in questions_of(library.sets[0])[: rig.size(25, 3)]]
    _build(library, sizes, queries[0])

    found: dict[str, list[Found]] = {
        name: [library.search(name, query)[1] for query in queries] for name in sizes
    }
    times: dict[str, list[list[float]]] = {name: [] for name in sizes}
    stages: dict[str, Counter[str]] = {name: Counter() for name in sizes}
    for _ in range(rig.repeats):
        for name in sizes:
            stages[name].subtract(_stage_milliseconds(library))
            times[name].append([library.search(name, query)[0] for query in queries])
            stages[name].update(_stage_milliseconds(library))
    for name, totals in stages.items():
        means = (f"{stage} {ms / len(queries) / rig.repeats:.1f}" for stage, ms in totals.items())
        note(f"  {sizes[name]:,} chunks, mean ms: {', '.join(means)}")
    same = sum(a[0] == b[0] for a, b in zip(found["small"], found["large"], strict=True))
    note(f"  {same} of {len(queries)} questions have the same first passage in both")

    work = f"Search at {sizes['large']:,} chunks, median"
    against = f"Balie at {sizes['small']:,}"
    row = compared(work, "ms", times["large"], times["small"], against, Target("at most", 1.25))
    if stages["large"]["rerank"] < _LEAST_RERANKING * stages["small"]["rerank"]:
        row = replace(row, ratio=f"{row.ratio}, but with less reranking", met=None)
    yield row


def _build(library: Library, sizes: dict[str, int], query: str) -> None:
    data, started = library.installation.folder / ".balie", time.monotonic()
    for name, size in sizes.items():
        library.ingest(name, library.sets[0].documents)
        collection = asyncio.run(_pad(data, name, size))
        library.search(name, query)  # the server finds its index behind, and catches up
    note(f"  stored and indexed after {time.monotonic() - started:.0f} s")
    wait_until(lambda: _is_sealed(data, collection), 1200, "the index to be built")
    note(f"  graph built after {time.monotonic() - started:.0f} s")
    # The small collection would otherwise share a shard with what is left of the building.
    library.stop()
    library.start()


async def _pad(data: Path, name: str, size: int) -> Collection:
    database = Database(f"sqlite:///{data / 'rag.db'}")
    try:
        collection = await collections.find(database, DEFAULT_ACCOUNT, name)
        async with database.read() as session:
            real = await session.scalars(select(Chunk).filter_by(collection_id=collection.id))
            padding = Padding(real.all())
        empty: dict[str, Any] = {"fields": {}, "upload_fields": {}, "parts": [], "recipe": ""}
        while (missing := size - collection.chunks) > 0:
            id = f"padding-{missing}"
            chunks = [padding.chunk(id, n) for n in range(missing % _BATCH or _BATCH)]
            async with database.write() as session:
                collection = await collections.by_id(session, collection.id, lock=True)
                values = empty | {"title": id, "digest": id}
                await versions.swap(session, collection, id, values, chunks)
        require(collection.chunks == size, f"The set alone has more than {size} chunks.")
        return collection
    finally:
        await database.close()


def _is_sealed(data: Path, collection: Collection) -> bool:
    try:
        seal = json.loads((data / "index/0" / collection.id / SEAL).read_bytes())
    except FileNotFoundError:
        return False
    return bool(seal["checkpoint"] == checkpoint_of(collection.revision, collection.stamp))


def _stage_milliseconds(library: Library) -> dict[str, int]:
    return {
        sample.labels["stage"]: round(sample.value * 1000)
        for family in text_string_to_metric_families(library.client.get("/metrics").text)
        for sample in family.samples
        if sample.name == "balie_retrieval_stage_seconds_sum"
    }
