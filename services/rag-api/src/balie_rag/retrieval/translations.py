"""Keeps one text that exists in several languages from taking several places."""

import re

import numpy as np

from balie_rag.inference.models import Models
from balie_rag.retrieval.candidate import Candidate
from balie_rag.retrieval.query import Query

# How alike two chunks in different languages must be to count as translations of each other.
_SURELY = 0.72
_PERHAPS = 0.55
_LEEWAY = 0.15  # how much less similar to the question a translation can be
_FEWEST_NUMBERS = 3  # that two texts do not share by chance

_NUMBER = re.compile(r"\d+")


def without_translations(
    models: Models, query: Query, candidates: list[Candidate]
) -> list[Candidate]:
    """Keeps the customer's language, or else the best match, with the best score of them all."""
    kept: list[Candidate] = []
    # A question that does not tell its language is most likely in that of its best match.
    home = query.lang or next((each.chunk.lang for each in candidates), None)
    for candidate in sorted(
        candidates, key=lambda c: (query.is_foreign(c.chunk), c.chunk.lang != home)
    ):
        chunk = candidate.chunk
        others = [c for c in kept if chunk.lang and c.chunk.lang not in (None, chunk.lang)]
        if others and not candidate.is_exact:
            vectors = np.array([other.chunk.encoding.vector for other in others])
            likeness = models.similarity(vectors, chunk.encoding.vector).tolist()
            pairs = sorted(zip(likeness, others, strict=True), key=lambda pair: -pair[0])
            alike = [(each, other) for each, other in pairs if each >= _PERHAPS]
            if original := _original(candidate, alike):
                _stand_for(original, candidate)
                continue
            if query.is_foreign(chunk):
                own = (other for _, other in alike if not query.is_foreign(other.chunk))
                candidate.counterpart = next(own, None)
        kept.append(candidate)
    return kept


def _original(candidate: Candidate, alike: list[tuple[float, Candidate]]) -> Candidate | None:
    numbers = _numbers(candidate) if alike else set()
    for _, other in alike:
        if len(numbers) >= _FEWEST_NUMBERS and numbers == _numbers(other):
            return other
    for likeness, nearest in alike[:1]:
        # Pages that differ in just the detail that was asked about are not translations.
        if likeness >= _SURELY and nearest.similarity >= candidate.similarity - _LEEWAY:
            return nearest
    return None


def _stand_for(original: Candidate, translation: Candidate) -> None:
    original.first_score = max(original.first_score, translation.first_score)
    if translation.wording and translation.score > original.score:
        original.wording = translation.wording
        original.lift = translation.score - original.first_score


def _numbers(candidate: Candidate) -> set[str]:
    return set(_NUMBER.findall(candidate.chunk.text))
