"""Keeps the index in step with SQL.

A write commits to SQL first. The index stores a checkpoint: the last change it holds in full.
Whoever finds it behind (the writer, a search, another process after a crash) replays what is
missing, and whoever finds it lost, or from another history, rebuilds it.
"""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext
from typing import Any

import numpy as np
import structlog
from prometheus_client import Counter
from sqlalchemy import literal, select, tuple_

from balie_kit.database import Database
from balie_rag.index.ports import Index, IndexPoint
from balie_rag.retrieval.terms import chunk_weights
from balie_rag.schema import Change, Chunk, Collection
from balie_rag.store import collections, versions
from balie_rag.store.packing import unpack_floats, unpack_terms
from balie_rag.store.wordings import WordingCache

log = structlog.get_logger()

REBUILDS = Counter("balie_index_rebuilds", "Times a collection's index was built from SQL")

_PAGE = 256


def checkpoint_of(revision: int, stamp: str) -> str:
    return f"{revision}:{stamp}"


class Indexer:
    def __init__(self, database: Database, index: Index, embedder: str) -> None:
        self.index = index
        self.wordings = WordingCache(database)
        self._database = database
        self._embedder = embedder
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        # Each lock on PostgreSQL takes a connection, and its holder needs another to work with.
        self._lock_connections = asyncio.Semaphore(5)

    @asynccontextmanager
    async def exclusive(self, collection_id: str) -> AsyncIterator[None]:
        """While this is held, no task or process changes the collection or its index."""
        places = nullcontext() if self._database.is_sqlite else self._lock_connections
        # A frozen holder must not hold us up for ever.
        lock = self._database.holding(collection_id, wait_seconds=120)
        async with self._turns[collection_id], places, lock:
            yield

    async def catch_up(self, collection_id: str) -> Collection:
        """Call it under `exclusive`. Returns the collection as the index now holds it."""
        async with self._database.read() as session:
            collection = await collections.by_id(session, collection_id)
        if collection.reembedding or collection.embedder != self._embedder:
            return collection
        wanted = checkpoint_of(collection.revision, collection.stamp)
        found = await self.index.checkpoint(collection.id)
        if found == wanted:
            return collection
        missed = await self._changes_since(collection.id, found)
        if missed:
            removed = [chunk for change in missed for chunk in change.removed_chunks]
            for ids in versions.batches(removed, _PAGE):
                await self.index.remove(collection.id, ids)
        else:
            await self.index.drop(collection.id)
        await self._add_chunks(collection.id, missed[0].revision if missed else 0)
        await self.index.set_checkpoint(collection.id, wanted)
        if not missed and collection.revision > 1:
            REBUILDS.inc()
            log.info("index_rebuilt", collection_id=collection.id, chunks=collection.chunks)
        return collection

    async def audit(self, collection_id: str) -> None:
        """Also notices points that were lost while the checkpoint survived."""
        async with self.exclusive(collection_id):
            collection = await self.catch_up(collection_id)
            if collection.reembedding or collection.embedder != self._embedder:
                return
            points = await self.index.count(collection_id)
            if points != collection.chunks:
                log.warning("index_incomplete", collection_id=collection_id, points=points)
                async with self._database.write() as session:
                    locked = await collections.by_id(session, collection_id, lock=True)
                    await versions.restart_history(session, locked)
                await self.catch_up(collection_id)

    async def _changes_since(self, collection_id: str, checkpoint: str | None) -> Sequence[Change]:
        """None at all when the checkpoint is not part of this collection's history."""
        revision, _, stamp = (checkpoint or "").partition(":")
        if not revision.isdecimal():
            return []
        query = select(Change).where(
            Change.collection_id == collection_id, Change.revision >= int(revision)
        )
        async with self._database.read() as session:
            changes = (await session.scalars(query.order_by(Change.revision))).all()
        return changes[1:] if changes and changes[0].stamp == stamp else []

    async def _add_chunks(self, collection_id: str, first_revision: int) -> None:
        query = (
            select(Chunk.revision, Chunk.id, Chunk.vector, Chunk.terms, Chunk.tags)
            .where(Chunk.collection_id == collection_id)
            .order_by(Chunk.revision, Chunk.id)
            .limit(_PAGE)
        )
        revision, last_id = first_revision, 0
        while True:
            after = tuple_(literal(revision), literal(last_id, Chunk.id.type))
            async with self._database.read() as session:
                page = query.where(tuple_(Chunk.revision, Chunk.id) > after)
                rows = (await session.execute(page)).all()
            if rows:
                await self.index.add(collection_id, await asyncio.to_thread(_points, rows))
            if len(rows) < _PAGE:
                return
            revision, last_id = rows[-1].revision, rows[-1].id


def _points(rows: Sequence[Any]) -> list[IndexPoint]:
    points = []
    for row in rows:
        weights = chunk_weights(unpack_terms(row.terms))
        terms = np.fromiter(weights, np.int32)
        values = np.fromiter(weights.values(), np.float32)
        points.append(IndexPoint(row.id, unpack_floats(row.vector), terms, values, row.tags))
    return points
