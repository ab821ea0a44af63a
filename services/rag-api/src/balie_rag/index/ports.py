"""The search index: derived from SQL, and replaceable."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from balie_rag.index.filters import TagFilter


@dataclass(frozen=True)
class IndexPoint:
    id: int  # the chunk's; unique across collections
    vector: NDArray[np.float32]
    terms: NDArray[np.int32]
    weights: NDArray[np.float32]  # one for each term
    tags: Sequence[str]


@dataclass(frozen=True)
class IndexQuery:
    vector: NDArray[np.float32]
    term_weights: dict[int, float]
    # The rarer terms. An index that cannot prune may score only chunks that hold one of them.
    leading_terms: Sequence[int]
    filter: TagFilter
    limit: int


class Index(Protocol):
    """Callers change a collection one at a time. A failure to reach it raises `Unavailable`."""

    async def checkpoint(self, collection: str) -> str | None:
        """What was last set, or an earlier one; None if the index is lost or damaged."""

    async def set_checkpoint(self, collection: str, checkpoint: str) -> None: ...

    async def add(self, collection: str, points: Sequence[IndexPoint]) -> None:
        """Adding a point again, or removing an absent one, changes nothing."""

    async def remove(self, collection: str, ids: Sequence[int]) -> None: ...

    async def search(self, collection: str, query: IndexQuery) -> set[int]:
        """Of the points that match the filter: the `limit` nearest, and the best by terms."""

    async def count(self, collection: str) -> int: ...

    async def drop(self, collection: str) -> None: ...

    async def optimize(self, collection: str) -> None:
        """Build what keeps a large collection fast. Slow; everything else goes on meanwhile."""

    async def ping(self) -> None: ...

    async def close(self) -> None: ...
