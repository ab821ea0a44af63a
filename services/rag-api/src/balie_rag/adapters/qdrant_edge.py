"""The embedded index: Qdrant Edge, in this process.

A large collection has a sealed shard, with an HNSW graph, that is never written to. All newer
points, and all small collections, are in one scratch shard that is scanned, and thrown away at
each start. So no kill can leave a half-written index: what the sealed shard lacks is replayed
from SQL. `optimize` has another process fold a journal of the changes into a new sealed shard.
"""

import asyncio
import itertools
import secrets
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import qdrant_edge as edge
import structlog
from filelock import BaseFileLock, FileLock, Timeout

from balie_kit.errors import Unavailable
from balie_rag.adapters import edge_shards
from balie_rag.index.ports import IndexPoint, IndexQuery

log = structlog.get_logger()

_BATCH = 32  # points between two turns of the event loop


@dataclass
class _Collection:
    checkpoint: str | None = None
    sealed: edge.EdgeShard | None = None
    fresh: set[int] = field(default_factory=set)  # its points in the scratch shard
    removed: set[int] = field(default_factory=set)  # to hide in the sealed shard
    journals: list[Path] = field(default_factory=list)
    journalled: int = 0
    between_changes: bool = True
    lost: bool = False  # until it is dropped, to be built again


class EdgeIndex:
    def __init__(self, folder: Path, dimensions: int, seal_after: int = 1500) -> None:
        self._folder, self._folder_lock = _claim_folder(folder)
        self._dimensions = dimensions
        self._seal_after = seal_after
        self._work = self._folder / "scratch"
        shutil.rmtree(self._work, ignore_errors=True)
        self._scratch = edge_shards.create_shard(self._new_path(), dimensions)
        self._collections: dict[str, _Collection] = {}
        self._swapping = asyncio.Lock()

    async def checkpoint(self, collection: str) -> str | None:
        if not self._work.exists():  # someone deleted the folder under this process
            self._scratch = edge_shards.create_shard(self._new_path(), self._dimensions)
            self._collections = {name: _Collection(lost=True) for name in self._collections}
        state = await self._open(collection)
        return None if state.lost else state.checkpoint

    async def set_checkpoint(self, collection: str, checkpoint: str) -> None:
        state = await self._open(collection)
        self._journal(state, "checkpoint", checkpoint)
        state.checkpoint, state.between_changes = checkpoint, True

    async def add(self, collection: str, points: Sequence[IndexPoint]) -> None:
        state = await self._open(collection)
        for start in range(0, len(points), _BATCH):
            batch = points[start : start + _BATCH]
            self._journal(state, "add", batch)
            state.fresh.update(point.id for point in batch)
            edge_shards.upsert(self._scratch, batch, collection)
            state.journalled += len(batch)
            await asyncio.sleep(0)

    async def remove(self, collection: str, ids: Sequence[int]) -> None:
        state = await self._open(collection)
        self._journal(state, "remove", ids)
        state.journalled += len(ids)
        state.removed.update(ids)
        await self._remove_fresh(state, state.fresh.intersection(ids))

    async def search(self, collection: str, query: IndexQuery) -> set[int]:
        state = await self._open(collection)
        must: list[Any] = [_has_any(group) for group in query.filter]
        places = []
        if state.fresh:
            places.append((self._scratch, edge.Filter(must=[_has_any([collection]), *must])))
        if state.sealed:
            places.append((state.sealed, edge.Filter(must=must, must_not=_is_any(state.removed))))
        rankings = [edge.Query.Nearest(query.vector.tolist(), "dense")]
        if query.term_weights:
            terms = edge.SparseVector(list(query.term_weights), list(query.term_weights.values()))
            rankings.append(edge.Query.Nearest(terms, "terms"))
        found: set[int] = set()
        for ranking in rankings:
            scores = {
                hit.id: hit.score
                for shard, allowed in places
                for hit in shard.query(
                    edge.QueryRequest(query.limit, query=ranking, filter=allowed)
                )
                if isinstance(hit.id, int)
            }
            found.update(sorted(scores, key=lambda id: (-scores[id], id))[: query.limit])
        return found

    async def count(self, collection: str) -> int:
        state = await self._open(collection)
        if not state.sealed:
            return len(state.fresh)
        hidden = state.sealed.retrieve(list(state.removed | state.fresh), False, False)
        return len(state.fresh) + state.sealed.info().points_count - len(hidden)

    async def drop(self, collection: str) -> None:
        async with self._swapping:
            state = self._collections.get(collection, _Collection())
            self._collections[collection] = _Collection()
            if state.sealed:
                state.sealed.close()
            await asyncio.to_thread(_delete, self._folder / collection, *state.journals)
            await self._remove_fresh(state, set(state.fresh))

    async def optimize(self, collection: str) -> None:
        state = await self._open(collection)
        if state.journalled < self._seal_after or state.lost or not state.between_changes:
            return
        target, home = self._new_path(), self._folder / collection
        journals, fresh, removed = list(state.journals), set(state.fresh), set(state.removed)
        journalled = state.journalled
        state.journals.append(self._new_path())  # changes from here on are for the next seal
        state.journals[-1].touch()
        try:
            status = await _run_sealer(target, home, self._dimensions, *journals)
            async with self._swapping:
                if self._collections[collection] is not state or state.lost:
                    return
                if status != 0:
                    state.lost = status == edge_shards.DAMAGED
                    raise Unavailable("The search index could not be optimized.")
                previous, state.sealed, state.lost = state.sealed, None, True  # should this fail
                if previous:
                    previous.close()
                    home.rename(journals[0].with_suffix(".old"))
                state.sealed = edge.EdgeShard.load(str(target.rename(home)))
                state.lost = False
                state.removed -= removed
                state.journalled -= journalled
                del state.journals[: len(journals)]
                await self._remove_fresh(state, fresh)
            await asyncio.to_thread(_delete, *journals, journals[0].with_suffix(".old"))
        finally:
            await asyncio.to_thread(_delete, target)

    async def ping(self) -> None:
        """It is in this process, so always there."""

    async def close(self) -> None:
        for state in self._collections.values():
            if state.sealed:
                state.sealed.close()
        self._scratch.close()
        await asyncio.to_thread(_delete, self._work)
        self._folder_lock.release()

    async def _open(self, collection: str) -> _Collection:
        if collection not in self._collections:
            async with self._swapping:
                if collection not in self._collections:
                    self._collections[collection] = await self._load(collection)
        return self._collections[collection]

    async def _load(self, collection: str) -> _Collection:
        home = self._folder / collection
        if not home.exists():
            return _Collection()
        try:
            seal = await asyncio.to_thread(edge_shards.read_seal, home)
            return _Collection(seal["checkpoint"], edge.EdgeShard.load(str(home)))
        except Exception as error:  # Edge raises plain `Exception`
            log.warning("index_damaged", collection_id=collection, exc_info=error)
            await asyncio.to_thread(_delete, home)
            return _Collection()

    async def _remove_fresh(self, state: _Collection, ids: set[int]) -> None:
        ordered = sorted(ids, reverse=True)
        for start in range(0, len(ordered), _BATCH):
            batch = ordered[start : start + _BATCH]
            edge_shards.delete(self._scratch, batch)
            state.fresh.difference_update(batch)
            await asyncio.sleep(0)

    def _journal(self, state: _Collection, action: str, argument: Any) -> None:
        state.between_changes = False
        if not state.journals:
            state.journals.append(self._new_path())
        try:
            edge_shards.append_to_journal(state.journals[-1], action, argument)
        except OSError:
            state.lost = True  # a journal with a hole must never be sealed
            raise

    def _new_path(self) -> Path:
        return self._work / secrets.token_hex(8)


def _claim_folder(root: Path) -> tuple[Path, BaseFileLock]:
    """Processes that share a data folder each keep an index of their own in it."""
    root.mkdir(parents=True, exist_ok=True)
    for number in itertools.count():
        lock = FileLock(root / f"{number}.lock", thread_local=False)
        with suppress(Timeout):
            lock.acquire(blocking=False)
            break
    return root / str(number), lock


async def _run_sealer(*arguments: object) -> int | None:
    command = ["-P", "-m", edge_shards.__name__, *map(str, arguments)]
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(sys.executable, *command, stderr=pipe)
    try:
        _, errors = await process.communicate()
        if process.returncode:  # it sees only numbers and hashes, so its message is safe to log
            cause = errors[-300:].decode(errors="replace")
            log.warning("index_not_sealed", status=process.returncode, cause=cause)
        return process.returncode
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()


def _delete(*paths: Path) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _has_any(tags: list[str]) -> edge.FieldCondition:
    return edge.FieldCondition("tags", edge.MatchAny(tags))


def _is_any(ids: set[Any]) -> list[Any] | None:
    return [edge.HasIdCondition(ids)] if ids else None
