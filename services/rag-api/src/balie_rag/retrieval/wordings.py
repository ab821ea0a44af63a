"""Finds documents by the ways in which customers ask for them.

A question is compared with them as with other questions, and they are never returned.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from balie_kit.small_talk import without_courtesies
from balie_rag.inference.models import Models
from balie_rag.retrieval.ports import Corpus, Place, StoredChunk, Vectors
from balie_rag.retrieval.terms import count_terms

_NEAREST = 64  # wordings that have a say, however many the collection has
_CHUNKS_EACH = 3
_WORDS_SHARE = 0.25  # of the likeness of two questions; the rest is their meaning
_VOTE_SHARE = 0.45  # of a place's similarity; the rest is its nearest wording's
_RIDGE = 0.1


@dataclass(frozen=True)
class Wording:
    """What the wordings of one place say about a question."""

    terms: frozenset[int]  # of those that are near it
    similarity: float  # on the scale of a window's
    is_exact: bool
    chunks: list[StoredChunk]


async def match_wordings(
    models: Models, corpus: Corpus, typed: str, vector: Vectors
) -> list[Wording]:
    """One for each place that the caller may see. The others' wordings have no say."""
    wordings = await corpus.wordings()
    if not wordings.texts:
        return []
    exact = {*wordings.exact(typed), *wordings.exact(without_courtesies(typed))}
    nearest = np.argsort(-models.similarity(wordings.vectors, vector), kind="stable")[:_NEAREST]
    rows = sorted({*exact, *nearest.tolist()})
    chunks = await corpus.chunks_of({wordings.places[row] for row in rows}, vector, _CHUNKS_EACH)
    rows = [row for row in rows if chunks.get(wordings.places[row])]
    if not rows:
        return []

    terms = [_terms(wordings.texts[row]) for row in rows]
    vectors = np.vstack([wordings.vectors[rows], vector])
    likeness = _likeness(models, vectors, [*terms, _terms(typed)])
    near, votes = likeness[-1, :-1], _votes(likeness)
    by_place: dict[Place, list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        by_place[wordings.places[row]].append(index)
    matches = []
    for place, own in by_place.items():
        similarity = (1 - _VOTE_SHARE) * near[own].max() + _VOTE_SHARE * votes[own].sum()
        known = frozenset().union(*(terms[index] for index in own))
        is_exact = any(rows[index] in exact for index in own)
        matches.append(Wording(known, float(similarity), is_exact, chunks[place]))
    return matches


def _terms(text: str) -> frozenset[int]:
    return frozenset(count_terms(text))


def _likeness(models: Models, vectors: Vectors, terms: Sequence[frozenset[int]]) -> Vectors:
    """Of each text to each other."""
    meaning = np.array([models.similarity(vectors, vector) for vector in vectors])
    shared = np.array([[len(one & other) for other in terms] for one in terms])
    sizes = np.sqrt(np.maximum(shared.diagonal(), 1))
    words = shared / np.outer(sizes, sizes)
    return np.asarray((1 - _WORDS_SHARE) * meaning + _WORDS_SHARE * words, np.float32)


def _votes(likeness: Vectors) -> Vectors:
    """Each wording's share in the question, which is the last row: kernel ridge regression.

    Unlike the nearest wording alone, it discounts what the wordings of several places share.
    """
    kernel = np.expm1(likeness) / np.expm1(1)  # 0 for unrelated texts, so a lone wording wins none
    among = kernel[:-1, :-1] + _RIDGE * np.eye(len(kernel) - 1)
    return np.asarray(np.linalg.solve(among, kernel[-1, :-1]), np.float32)
