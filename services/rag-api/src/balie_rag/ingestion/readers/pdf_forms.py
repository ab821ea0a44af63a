"""What people added to a finished PDF: filled fields, typed text, and struck-out passages.

pdf-oxide does not say which field is hidden or which radio button is on, so pypdf reads these.
"""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from pypdf import PdfReader

from balie_rag.ingestion.readers.markup import CROSS, TICK
from balie_rag.ingestion.readers.pdf_page import Box, Page, Span, turned

_KINDS = ("Widget", "FreeText", "StrikeOut")
_HIDDEN, _NOT_ON_SCREEN = 1 << 1, 1 << 5
_PASSWORD, _PUSH_BUTTON = 1 << 13, 1 << 16
_SIZE = 10  # points, for a field with no text near it


class Additions:
    def __init__(self, pdf: Any, data: bytes) -> None:
        self._pdf = pdf
        self._data = data

    @cached_property
    def _reader(self) -> PdfReader:
        return PdfReader(io.BytesIO(self._data))

    def added_to(self, page: Page, index: int) -> Page:
        if not any(note["subtype"] in _KINDS for note in self._pdf.get_annotations(index)):
            return page
        spans, strokes = list(page.spans), list(page.strokes)
        for reference in self._reader.pages[index].annotations or []:
            note = reference.get_object()
            if not note or "/Rect" not in note or _of(note, "/F", 0) & (_HIDDEN | _NOT_ON_SCREEN):
                continue
            if _of(note, "/Subtype") == "/StrikeOut":
                strokes += (_middle(turned(box, page.turns)) for box in _marked_boxes(note))
            elif text := " ".join(_text(note).split()):
                _place(spans, text, turned(_box(note["/Rect"]), page.turns))
        return replace(page, spans=spans, strokes=strokes)


def _of(note: Any, name: str, default: Any = None) -> Any:
    """A widget inherits from the field that it shows."""
    for _ in range(10):
        if name in note:
            return note[name]
        if "/Parent" not in note:
            break
        note = note["/Parent"]
    return default


def _text(note: Any) -> str:
    if _of(note, "/Subtype") == "/FreeText":
        return str(_of(note, "/Contents", ""))
    kind, value = _of(note, "/FT"), _of(note, "/V", "")
    if _of(note, "/Subtype") != "/Widget" or _of(note, "/Ff", 0) & (_PASSWORD | _PUSH_BUTTON):
        return ""
    if kind == "/Btn":
        return CROSS if _of(note, "/AS", value) in ("/Off", "") else TICK
    options = (option.get_object() for option in _of(note, "/Opt", []))
    labels = {option[0]: option[-1] for option in options if isinstance(option, list) and option}
    chosen = value if isinstance(value, list) else [value]
    return ", ".join(str(labels.get(each, each)) for each in chosen if isinstance(each, str))


def _box(corners: Any) -> Box:
    numbers = [float(number.get_object()) for number in corners]
    return min(numbers[::2]), min(numbers[1::2]), max(numbers[::2]), max(numbers[1::2])


def _marked_boxes(note: Any) -> Iterator[Box]:
    """One for each line of the passage."""
    corners = _of(note, "/QuadPoints") or note["/Rect"]
    return (_box(corners[start : start + 8]) for start in range(0, len(corners), 8))


def _middle(box: Box) -> Box:
    return box[0], (box[1] + box[3]) / 2, box[2], (box[1] + box[3]) / 2


def _place(spans: list[Span], text: str, box: Box) -> None:
    """Puts a field's text where it is read: in its blank, beside its label, or under that."""
    left, bottom, right, top = box
    level = [span for span in spans if bottom - 3 <= span.y <= top - 2 and span.text.strip()]
    for span in level:
        for blank in re.finditer(r"_{2,}|\.{4,}| {4,}|[☐□❑]", span.text):
            start, end = (span.edges[edge] for edge in blank.span())
            if min(end, right) - max(start, left) > 0.5 * min(end - start, right - left):
                filled = f"{span.text[: blank.start()]} {text} {span.text[blank.end() :]}"
                spans[spans.index(span)] = replace(span, text=filled, letter_widths=[])
                return
    before = max((s for s in level if s.x < left), key=lambda s: (s.y, s.x), default=None)
    after = min((s for s in level if s.x >= left), key=lambda s: s.x, default=None)
    # A box to tick usually stands before its label.
    is_nearer = before and after and after.x - right < left - before.right
    beside = after if is_nearer and text in (TICK, CROSS) else before or after
    y, size = (beside.y, beside.size) if beside else (top - _SIZE, _SIZE)
    if beside:
        position = spans.index(beside) + (beside is before)
    else:
        above = [span for span in spans if span.y > y]
        label = min(above, key=lambda span: span.y - y + abs(span.x - left) / 4, default=None)
        line = (i + 1 for i, span in enumerate(spans) if label and abs(span.y - label.y) < 1)
        position = max(line, default=0)
    width = min(right - left, len(text) * size / 2)
    spans.insert(position, Span(text, left, y, width, size, False, [], [], is_filled_in=True))
