"""A text that is being read, and the figures found in it so far."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from balie_kit.language import fold

# A value with its unit or kind, in one notation: ("eur", Decimal("5")), ("time", (18, 0)).
Fact = tuple[str, Hashable]
Kind = Literal["amount", "quantity", "date", "time", "link", "e-mail address", "number", "code"]

_TAKEN = "\0"
# Emphasis, invisible characters, and the power in m².
_DECORATION = re.compile(
    "[*`~\0\u00ad\u200b-\u200f\u2060\ufe0f\ufeff²³]|(?<!\\w)_+|(?<!_)_+(?!\\w)"
)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


@dataclass(frozen=True)
class Figure:
    kind: Kind
    text: str
    start: int
    # In a reply, any one of these facts makes it true. None at all: it needs no evidence.
    means: frozenset[Fact]
    # In the evidence, it proves all of these: 5 May 2027 also proves "5 May" and "2027".
    shows: frozenset[Fact]


class Scanner:
    def __init__(self, text: str, lang: str | None) -> None:
        self.lang = lang
        self.original = readable(text)
        # Lower case and without accents, character for character, less what has been taken.
        self.rest = _NOT_ASCII.sub(lambda found: _plain(found[0]), self.original).lower()
        self.has_digits = re.search(r"\d", self.rest) is not None
        self.figures: list[Figure] = []

    def add(
        self, kind: Kind, span: tuple[int, int], means: Iterable[Fact], also: Iterable[Fact] = ()
    ) -> None:
        meanings = frozenset(means)
        self.note(kind, span, meanings, meanings.union(also))
        self.take(span)

    def note(
        self, kind: Kind, span: tuple[int, int], means: Iterable[Fact], shows: Iterable[Fact]
    ) -> None:
        """Records a figure, and leaves its text for other readers."""
        text = self.original[slice(*span)].strip()
        self.figures.append(Figure(kind, text, span[0], frozenset(means), frozenset(shows)))

    def take(self, span: tuple[int, int]) -> None:
        start, end = span
        self.rest = self.rest[:start] + _TAKEN * (end - start) + self.rest[end:]

    def before(self, position: int) -> str:
        return self.rest[max(0, position - 40) : position]


def readable(text: str) -> str:
    """The text that a figure's `start` counts in."""
    return _DECORATION.sub("", unicodedata.normalize("NFC", text))


@lru_cache(maxsize=1024)
def _plain(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    if unicodedata.category(character) == "Pd" or character == "−":
        return "-"
    if character in "ºª°":
        return "°"
    folded = fold(character)
    return folded if len(folded) == 1 else character
