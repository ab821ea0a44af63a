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

from balie_kit.language import fold
from balie_rag.retrieval.ports import TermStatistics
from balie_rag.retrieval.stopwords import STOPWORDS

TERMS_VERSION = 1  # raise it when the same text would give other terms or weights

_SATURATION = 1.2  # BM25's k1
_LENGTH_EFFECT = 0.75  # BM25's b
# Fixed, so that a chunk's weights in the index do not change with the rest of its collection.
_TYPICAL_LENGTH = 120
_STEM_LETTERS = 6

_WORD = re.compile(r"[^\W_]+")
_PLURALS = (("oes", "ao"), ("aes", "ao"), ("ais", "al"), ("ies", "y"))
_ENDING = re.compile(r"(?<=...)(?:ando|endo|ing|[ai]d[ao]s?|[aei]r|e[nd]|[aeoy]s?|(?<!s)s)$")


def count_terms(text: str) -> dict[int, int]:
    words = _WORD.findall(fold(text))
    return dict(Counter(_term(word[:40]) for word in words if word not in STOPWORDS))


def chunk_weights(terms: Mapping[int, int]) -> dict[int, float]:
    """A chunk's sparse vector. Its dot product with `query_weights` is the BM25 score."""
    relative_length = sum(terms.values()) / _TYPICAL_LENGTH
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * relative_length)
    return {term: count * (_SATURATION + 1) / (count + damping) for term, count in terms.items()}


def query_weights(terms: Iterable[int], statistics: TermStatistics) -> dict[int, float]:
    """Each term's inverse document frequency. A term that the collection lacks weighs most."""
    total = statistics.chunk_count
    found = {term: min(statistics.chunks_with_term.get(term, 0), total) for term in terms}
    return {term: math.log((total + 1) / (count + 0.5)) for term, count in found.items()}


def stem(word: str) -> str:
    if not word.isalpha():
        return word  # numbers and codes match exactly
    for plural, singular in _PLURALS:
        if word.endswith(plural) and len(word) > 4:
            word = word.removesuffix(plural) + singular
    return _ENDING.sub("", word)[:_STEM_LETTERS]


@lru_cache(maxsize=20_000)
def _term(word: str) -> int:
    return zlib.crc32(stem(word).encode()) & 0x7FFFFFFF
