"""What a search needs from storage."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from balie_kit.language import bare_words

Vectors = NDArray[np.float32]
Place = tuple[str, str | None]  # a document's id, and one of its sections or all of it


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


def key_of(text: str) -> str:
    """The same for texts that differ only in case, accents, punctuation and spacing."""
    return hashlib.sha256((bare_words(text) or " ".join(text.split())).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Wordings:
    """A collection's wordings, a row for each."""

    places: list[Place]
    texts: list[str]
    vectors: Vectors  # unit rows, embedded as questions are

    def exact(self, query: str) -> list[int]:
        return self._rows_by_key.get(key_of(query), []) if self.texts else []

    @cached_property
    def _rows_by_key(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, text in enumerate(self.texts):
            rows[key_of(text)].append(row)
        return dict(rows)


class Corpus(Protocol):
    """One collection's current documents, as one caller may see them under one filter."""

    async def statistics(self, terms: Collection[int]) -> TermStatistics: ...

    async def candidates(
        self, vector: Vectors, term_weights: Mapping[int, float], limit: int
    ) -> list[StoredChunk]:
        """The `limit` nearest chunks and the `limit` best by BM25, each once, in no order."""

    async def wordings(self) -> Wordings:
        """Also those of documents that the caller may not see: `chunks_of` decides that."""

    async def chunks_of(
        self, places: Collection[Place], vector: Vectors, limit: int
    ) -> dict[Place, list[StoredChunk]]:
        """The `limit` nearest chunks of each place that the caller may see."""
