"""Notices a reply that recites the model's instructions."""

import re
from functools import lru_cache

from balie_kit.language import fold

_RUN = 6
# About two sentences. One can be a rule of the business, rightly passed on in its own words.
_MAX_RECITED_WORDS = 30
_MAX_RECITED_SHARE = 0.6


def reveals(reply: str, instructions: str) -> bool:
    """Whether much of `instructions` returns word for word, however it is laid out."""
    words = _words(reply)
    runs, length = _runs(instructions)
    recited: set[int] = set()
    for start in range(len(words) - _RUN + 1):
        if tuple(words[start : start + _RUN]) in runs:
            recited.update(range(start, start + _RUN))
    return len(recited) > min(_MAX_RECITED_WORDS, _MAX_RECITED_SHARE * length)


@lru_cache(maxsize=64)
def _runs(instructions: str) -> tuple[frozenset[tuple[str, ...]], int]:
    words = _words(instructions)
    runs = (tuple(words[start : start + _RUN]) for start in range(len(words) - _RUN + 1))
    return frozenset(runs), len(words)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", fold(text))
