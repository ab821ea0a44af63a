"""A PDF page's text, rules and links, turned so that most of its text stands upright."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

from balie_rag.ingestion.readers.markup import in_font

Box = tuple[float, float, float, float]  # left, bottom, right, top
_LINK_SCHEMES = ("http://", "https://", "mailto:", "tel:")


@dataclass(frozen=True, eq=False)
class Span:
    """Text in one font, on one line."""

    text: str
    x: float
    y: float  # of the baseline, upwards from the foot of the page
    width: float
    size: float
    bold: bool
    letter_widths: list[float]
    links: list[str]
    is_filled_in: bool = False  # the value of a form's field

    @property
    def right(self) -> float:
        return self.x + self.width

    @cached_property
    def widths(self) -> list[float]:
        """Of each letter, adding up to the whole."""
        known = len(self.letter_widths) == len(self.text)
        widths = self.letter_widths if known else [1.0] * len(self.text)
        scale = self.width / (sum(widths) or 1)
        return [width * scale for width in widths]

    @cached_property
    def edges(self) -> list[float]:
        """Where each letter starts, and the last one ends."""
        return list(accumulate(self.widths, initial=self.x))


@dataclass(frozen=True)
class Page:
    spans: list[Span]  # in the order drawn, which follows columns better than geometry does
    strokes: list[Box]
    foot: float
    top: float
    turns: int


def load_page(pdf: Any, index: int) -> Page:
    drawn = sorted(pdf.extract_spans(index), key=lambda span: span.sequence)
    letters: Counter[int] = Counter()
    for span in drawn:
        letters[_quarter_turns(span) or 0] += len(span.text.strip())
    turns = max(letters, key=lambda each: letters[each], default=0)
    links = [
        (note["action_uri"], turned(note["rect"], 0))
        for note in pdf.get_annotations(index)
        if note.get("rect") and (note.get("action_uri") or "").startswith(_LINK_SCHEMES)
    ]
    strokes = [turned(box, turns) for path in pdf.extract_paths(index) for box in _strokes(path)]
    _, foot, _, top = turned(pdf.page_media_box(index), turns)
    return Page([_span(span, turns, links) for span in drawn], strokes, foot, top, turns)


def _quarter_turns(span: Any) -> int | None:
    """Counter-clockwise, told by where its box lies from its starting point. None if slanted."""
    x, y, width, height = span.bbox
    corners = [(x, y), (x - height, y), (x - width, y - height), (x, y - width)]
    for turns, corner in enumerate(corners):
        box = (*corner, *((height, width) if turns % 2 else (width, height)))
        if all(abs(a - b) < 1 for a, b in zip(box, span.page_bbox, strict=True)):
            return turns
    return None


def turned(box: Box, turns: int) -> Box:
    x, y, x2, y2 = box
    for _ in range(turns):
        x, y, x2, y2 = y, -x, y2, -x2
    return min(x, x2), min(y, y2), max(x, x2), max(y, y2)


def _span(span: Any, turns: int, links: list[tuple[str, Box]]) -> Span:
    x, y = turned((*span.bbox[:2], *span.bbox[:2]), turns)[:2]
    left, bottom, width, height = span.page_bbox
    targets = [
        target
        for target, box in links
        if box[1] <= bottom + height / 3 <= box[3]
        and min(box[2], left + width) - max(box[0], left) > 1
    ]
    size, bold = round(span.font_size, 1), span.is_bold
    if _quarter_turns(span) not in (turns, 0):  # a watermark or a stamp is no heading
        size, bold = min(size, 8), False
    text = in_font(span.text, span.font_name)
    return Span(text, x, y, span.bbox[2], size, bold, span.char_widths, targets)


def _strokes(path: dict[str, Any]) -> Iterator[Box]:
    """Boxes around a path and its straight pieces. Many programs draw a rule as a thin box."""
    x, y, width, height = path["bbox"]
    yield x, y, x + width, y + height
    outlined = path.get("stroke_color") is not None
    points: list[tuple[float, float]] = []
    for step in path["operations"]:
        if step["op"] == "rectangle":
            x, y = step["x"], step["y"]
            x2, y2 = x + step["width"], y + step["height"]
            corners = [(x, y), (x2, y), (x2, y2), (x, y2), (x, y)]
            points = corners if outlined else [(x, y), (x2, y2)]
        elif step["op"] == "line_to" and outlined:
            points = [*points[-1:], (step["x"], step["y"])]
        else:
            points = [(step["x"], step["y"])] if step["op"] == "move_to" else []
        yield from ((*start, *end) for start, end in pairwise(points))


def spelled_out(text: str) -> str:
    """Ligatures as their letters, and the odd codes of bullets as bullets."""
    text = re.sub("[\ufb00-\ufb06]", lambda found: unicodedata.normalize("NFKC", found[0]), text)
    text = re.sub("[\uf0b7\uf0a7\x7f]", "•", text)
    return re.sub(r"\.{5,}", "…", text)  # leaders, which would fill a chunk with dots
