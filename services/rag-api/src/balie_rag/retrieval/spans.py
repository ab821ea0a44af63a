"""Cuts Markdown into spans of a number of tokens, at the most natural places.

Chunks, windows and excerpts are all made of these.
"""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cache
from itertools import accumulate

from balie_kit.answering.tables import TABLE

CountTokens = Callable[[str], int]
Span = tuple[int, int]

# Every repeat is bounded or stops at the next bracket, so scanning takes linear time.
_WORD = re.compile(
    r"""!?\[[^\[\]]{0,500}+\]\((?:[^()\n]|\([^()\n]{0,200}+\)){0,2048}+\)  # a link
    | https?://\S{1,2048}
    | \S(?:(?!\[|https?://)\S){0,39}  # a word, or a piece of text without spaces
    """,
    re.VERBOSE,
)
_SENTENCE_END = re.compile(r"[.!?…。！？][\"'”’»)*_]*$")
_ABBREVIATION = re.compile(
    r"\(?(?:\w|\d{1,2}|(?:\w\.)+\w|arts?|av|bijv|ca|dhr|dra?|ex|ltda|mevr|mrs?|ms|n[oº]|nr|núm"
    r"|pág|profa?|sra?|st|tel|uds?|vs)\.",
    re.IGNORECASE,
)


class Gap(IntEnum):
    """How good a place to cut."""

    NONE = 0
    WORD = 1
    CLAUSE = 2
    SENTENCE = 3
    LINE = 4
    PARAGRAPH = 5


class Tables:
    def __init__(self, text: str) -> None:
        self._tables = list(TABLE.finditer(text)) if "|" in text else []
        self._starts = [table.start() for table in self._tables]

    def at(self, position: int) -> re.Match[str] | None:
        index = bisect_right(self._starts, position) - 1
        return self._tables[index] if index >= 0 and position < self._tables[index].end() else None

    def header_above(self, position: int) -> str:
        """The header lines that a text starting at `position` would lack."""
        table = self.at(position)
        return table["header"] if table and position >= table.end("header") else ""


class Words:
    """A text's words, with links kept whole. Positions are the gaps before words, and the end."""

    def __init__(self, text: str, count_tokens: CountTokens) -> None:
        self.text = text
        self.tables = Tables(text)
        self._count = cache(count_tokens)
        self.spans = [match.span() for match in _WORD.finditer(text)]
        # Some tokenizers drop what they do not know; a word must still take up room.
        sizes = (max(self._count(text[start:end]), 1) for start, end in self.spans)
        self.tokens_before = [0, *accumulate(sizes)]
        inner = map(self._gap, self.spans, self.spans[1:])
        self.gaps = [Gap.PARAGRAPH, *inner, Gap.PARAGRAPH]
        self._headers: dict[int, str] = {}

    def split(self, size: int, overlap: int = 0, fill: float = 0.65) -> Iterator[Span]:
        """Spans of at most `size` tokens, and where the text allows at least `fill` of that.

        Room is left for `header_above` a span. Only a link or a wide header can overrun `size`.
        """
        start = covered = 0
        while covered < len(self.spans):
            header = self.header_above(self.spans[start][0], size)
            room = max(size - self._count(header), size // 2)
            end = max(self._end(start, covered, room, overlap, fill), covered + 1)
            yield self.spans[start][0], self.spans[end - 1][1]
            covered = end
            start = max(self._overlap_start(end, overlap), start + 1)

    def header_above(self, position: int, size: int) -> str:
        """As in `Tables`, but a header longer than a whole span is not worth repeating."""
        table = self.tables.at(position)
        if not table or position < table.end("header"):
            return ""
        if table.start() not in self._headers:
            fits = self._count(table["header"]) <= size
            self._headers[table.start()] = table["header"] if fits else ""
        return self._headers[table.start()]

    def _overlap_start(self, end: int, overlap: int) -> int:
        if not overlap or end == len(self.spans) or self.tables.at(self.spans[end][0]):
            return end  # rows stand alone
        used = self.tokens_before[end]
        start = self._best_gap(used - overlap * 4 / 3, used - overlap * 3 / 4)
        too_long = used - self.tokens_before[start] > overlap * 2
        return end if too_long or self.tables.at(self.spans[start][0]) else start

    def _best_gap(self, least: float, most: float) -> int:
        last = max(bisect_right(self.tokens_before, most) - 1, 0)
        first = min(bisect_left(self.tokens_before, least), last)
        return max(range(first, last + 1), key=lambda index: (self.gaps[index], index))

    def _end(self, start: int, covered: int, room: int, overlap: int, fill: float) -> int:
        used = self.tokens_before[start]
        rest = self.tokens_before[-1] - used
        if rest <= room:
            return len(self.spans)
        # Leave enough to fill the spans that follow; where that cannot be, share it evenly.
        following = math.ceil((rest - room) / max(room - overlap, 1))
        even = (rest + following * overlap) / (following + 1)
        spare = rest - following * (room * fill - overlap * 3 / 4)
        least, most = min(room * fill, even * 0.9), min(room, max(spare, even * 1.02))
        end = self._best_gap(used + least, used + most)
        if self.gaps[end] < Gap.SENTENCE:
            # An uneven span is better than half a sentence or half a row.
            uneven = self._best_gap(self.tokens_before[covered] + room / 4, used + room)
            if self.gaps[uneven] >= Gap.SENTENCE:
                return uneven
        return end

    def _gap(self, before: Span, after: Span) -> Gap:
        space = self.text[before[1] : after[0]]
        if not space:
            return Gap.NONE
        lines = space.count("\n")
        if table := self.tables.at(after[0]):
            if before[0] >= table.end("header"):
                return Gap.LINE if lines else Gap.WORD
            return Gap.PARAGRAPH if before[0] < table.start() else Gap.NONE
        word, following = self.text[slice(*before)], self.text[after[0]]
        if lines and word.endswith(":"):
            return Gap.CLAUSE  # a list belongs with the words that introduce it
        if lines > 1:
            return Gap.PARAGRAPH
        if following.islower():  # the sentence goes on, even where its line was wrapped
            return Gap.CLAUSE if lines or word[-1] in ",;:.!?" else Gap.WORD
        if lines:
            return Gap.LINE
        if _SENTENCE_END.search(word[-8:]) and not _ABBREVIATION.fullmatch(word):
            return Gap.SENTENCE
        return Gap.CLAUSE if word[-1] in ",;:" else Gap.WORD
