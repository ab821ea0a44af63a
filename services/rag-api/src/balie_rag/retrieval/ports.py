"""What a search needs from storage."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Encoding:
    """All that is computed from a chunk's title, section and text, and stored beside it."""

    vector: Vectors  # unit length; what the index searches
    windows: list[tuple[int, int]]  # character spans of the text
    window_vectors: Vectors  # one unit row for each window
    terms: dict[int, int]  # 31-bit term id -> how often it occurs
    tokens: int


@dataclass(frozen=True)
class StoredChunk:
    id: int
    document_id: str
    title: str
    section: str | None
    url: str | None
    page: int | None
    lang: str | None
    text: str
    encoding: Encoding


@dataclass(frozen=True)
class TermStatistics:
    chunk_count: int
    mean_length: float  # terms in a chunk
    chunks_with_term: Mapping[int, int]  # terms that the collection lacks are left out


class Corpus(Protocol):
    """One collection's current documents, as one caller may see them under one filter."""

    async def statistics(self, terms: Collection[int]) -> TermStatistics: ...

    async def candidates(
        self, vector: Vectors, term_weights: Mapping[int, float], limit: int
    ) -> list[StoredChunk]:
        """The `limit` nearest chunks and the `limit` best by BM25, each once, in no order."""
