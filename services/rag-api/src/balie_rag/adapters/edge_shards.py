"""Qdrant Edge shards on disk, and the program that seals one.

Every call into Edge holds the GIL, and building an HNSW graph takes seconds to minutes. So that
is done by `python -m balie_rag.adapters.edge_shards TARGET BASE SIZE JOURNAL...`.
"""

import json
import os
import pickle
import shutil
import sys
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import qdrant_edge as edge

from balie_rag.index.ports import IndexPoint

SEAL = "seal.json"
DAMAGED = 3  # the exit status when BASE cannot be trusted


def create_shard(folder: Path, dimensions: int) -> edge.EdgeShard:
    folder.mkdir(parents=True)
    dense = edge.EdgeVectorParams(
        dimensions, edge.Distance.Dot, datatype=edge.VectorStorageDatatype.Float16
    )
    config = edge.EdgeConfig(
        vectors={"dense": dense},
        sparse_vectors={"terms": edge.EdgeSparseVectorParams()},
        hnsw_config=edge.HnswIndexConfig(
            m=16, ef_construct=100, full_scan_threshold=1500, max_indexing_threads=1, payload_m=0
        ),
        optimizers=edge.EdgeOptimizersConfig(indexing_threshold=100, default_segment_number=1),
        max_search_threads=1,
        wal_enabled=False,
    )
    shard = edge.EdgeShard.create(str(folder), config)
    shard.update(edge.UpdateOperation.create_field_index("tags", edge.PayloadSchemaType.Keyword))
    return shard


def upsert(shard: edge.EdgeShard, points: Sequence[IndexPoint], *more_tags: str) -> None:
    converted = []
    for point in points:
        terms = edge.SparseVector(point.terms.tolist(), point.weights.tolist())
        vectors = {"dense": point.vector.tolist(), "terms": terms}
        converted.append(edge.Point(point.id, vectors, {"tags": [*point.tags, *more_tags]}))
    shard.update(edge.UpdateOperation.upsert_points(converted))


def delete(shard: edge.EdgeShard, ids: Sequence[int]) -> None:
    shard.update(edge.UpdateOperation.delete_points(list(ids)))


def append_to_journal(journal: Path, action: str, argument: Any) -> None:
    with journal.open("ab") as file:
        pickle.dump((action, argument), file)


def read_seal(folder: Path) -> dict[str, Any]:
    """Raises `OSError` or `ValueError` for a damaged shard, which could crash Edge if opened."""
    seal: dict[str, Any] = json.loads((folder / SEAL).read_bytes())
    if seal["checksums"] != _checksums(folder):
        raise ValueError("the shard's files have changed")
    return seal


def _checksums(folder: Path) -> dict[str, int]:
    checksums = {}
    for path in folder.glob("segments/**/*"):
        if path.is_file():
            with path.open("rb") as file:
                checksum = 0
                while block := file.read(1 << 20):
                    checksum = zlib.crc32(block, checksum)
            checksums[path.relative_to(folder).as_posix()] = checksum
    return checksums


def _entries(journals: Sequence[Path]) -> Iterator[tuple[str, Any]]:
    for journal in journals:
        with journal.open("rb") as file:
            while file.peek(1):
                yield pickle.load(file)


def seal(target: Path, base: Path, dimensions: int, journals: Sequence[Path]) -> None:
    """Make `target` from `base`, if there is one, and the changes in the journals."""
    if base.exists():
        try:
            read_seal(base)
        except (OSError, ValueError):
            sys.exit(DAMAGED)
        shutil.copytree(base, target)
        shard = edge.EdgeShard.load(str(target))
    else:
        shard = create_shard(target, dimensions)
    checkpoint = None
    for action, argument in _entries(journals):
        if action == "add":
            upsert(shard, argument)
        elif action == "remove":
            delete(shard, argument)
        else:
            checkpoint = argument
    shard.optimize()
    shard.flush()
    shard.close()
    # Opening tidies up after the optimizer; only then do the files stay as they are.
    edge.EdgeShard.load(str(target)).close()
    contents = {"checkpoint": checkpoint, "checksums": _checksums(target)}
    (target / SEAL).write_text(json.dumps(contents))


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(15)
    target, base, dimensions, *journals = sys.argv[1:]
    seal(Path(target), Path(base), int(dimensions), [Path(name) for name in journals])
