"""Words as BM25 sees them.

A chat message is too short to tell its language reliably, and often has no accents. So one
analysis serves Portuguese, Dutch, Spanish and English, and it starts by dropping accents.
"""

import math
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import chain

from balie_kit.language import fold
from balie_kit.stopwords import ASKING_WORDS, STOPWORDS
from balie_rag.retrieval.ports import TermStatistics

TERMS_VERSION = 3  # raise it when the same text would give other terms or weights

_SATURATION = 1.2  # BM25's k1
_LENGTH_EFFECT = 0.5  # BM25's b
# Fixed, so that a chunk's weights in the index do not change with the rest of its collection.
_TYPICAL_LENGTH = 240
_START_LETTERS = 5

_WORD = re.compile(r"[^\W_]+")
_PLURALS = (("oes", "ao"), ("aes", "ao"), ("ais", "al"), ("ies", "y"))
_ENDING = re.compile(
    r"(?<=...)(?:ando|endo|ing(?:en|s)?|[ai]d[ao]s?|[aei]r|e[nd]|[aeoy]s?|(?<!s)s)$"
)


def count_terms(text: str) -> dict[int, int]:
    return dict(Counter(chain.from_iterable(word_terms(text))))


def subject_words(question: str) -> list[str]:
    """The words that say what a question is about, without their accents."""
    words = _WORD.findall(fold(question))
    return [word for word in words if word not in ASKING_WORDS and word not in STOPWORDS]


def subject_terms(question: str) -> dict[int, int]:
    """A question's terms without the verbs it asks with, unless those are all it has."""
    return count_terms(" ".join(subject_words(question))) or count_terms(question)


def word_terms(text: str) -> list[tuple[int, int]]:
    """Two terms for each word that matters: its stem, and the start of that stem.

    The start finds relatives and Dutch compounds; the stem lets the very word count double.
    """
    return [_terms(word[:40]) for word in _WORD.findall(fold(text)) if word not in STOPWORDS]


def chunk_weights(terms: Mapping[int, int]) -> dict[int, float]:
    """A chunk's sparse vector. Its dot product with `query_weights` is the BM25 score."""
    return _saturated(terms, sum(terms.values()) / _TYPICAL_LENGTH)


def bm25(
    weights: Mapping[int, float], terms: Mapping[int, int], typical_length: int = _TYPICAL_LENGTH
) -> float:
    """The score of a text, as a share of the query's weight, so that queries can be compared."""
    shared = {term: terms[term] for term in weights.keys() & terms.keys()}
    found = _saturated(shared, sum(terms.values()) / typical_length)
    return sum(weights[term] * value for term, value in found.items()) / (
        sum(weights.values()) or 1
    )


def _saturated(terms: Mapping[int, int], relative_length: float) -> dict[int, float]:
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * relative_length)
    return {term: count * (_SATURATION + 1) / (count + damping) for term, count in terms.items()}


def query_weights(terms: Iterable[int], statistics: TermStatistics) -> dict[int, float]:
    """Each term's inverse document frequency. A term that the collection lacks weighs most."""
    total = statistics.chunk_count
    found = {term: min(statistics.chunks_with_term.get(term, 0), total) for term in terms}
    return {term: math.log((total + 1) / (count + 0.5)) for term, count in found.items()}


@lru_cache(maxsize=30_000)
def _terms(word: str) -> tuple[int, int]:
    stem = start = word  # numbers and codes match exactly
    if word.isalpha():
        for plural, singular in _PLURALS:
            if word.endswith(plural) and len(word) > 4:
                stem = word.removesuffix(plural) + singular
        stem = _ENDING.sub("", stem)
        start = stem[:_START_LETTERS]
    return _term_id(stem), _term_id(f"{start}*")


def _term_id(term: str) -> int:
    return zlib.crc32(term.encode()) & 0x7FFFFFFF
