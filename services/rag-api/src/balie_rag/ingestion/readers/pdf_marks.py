"""Struck-out letters and raised digits. A PDF has neither: it has lines, and smaller text."""

import re
from dataclasses import replace

from balie_rag.ingestion.readers.markup import raised
from balie_rag.ingestion.readers.pdf_page import Box, Page, Span

_SMALL_DIGITS = re.compile(r"[.,]?\d{1,3}\s*")


def with_marks(page: Page) -> Page:
    return _with_struck(replace(page, spans=_with_raised(page.spans)))


def _with_raised(spans: list[Span]) -> list[Span]:
    """Small digits against a number follow it, wherever they come in the order of drawing."""
    numbers = [span for span in spans if re.search(r"\d[.,]?$", span.text)]
    after: dict[Span, Span] = {}
    for small in (span for span in spans if _SMALL_DIGITS.fullmatch(span.text)):
        for number in numbers:
            touches = abs(small.x - number.right) < 0.25 * number.size
            is_beside = -0.1 < (small.y - number.y) / (number.size or 1) < 0.85
            if touches and is_beside and small.size < 0.88 * number.size:
                after[number] = small
    moved = set(after.values())
    result = []
    for span in spans:
        if digits := after.get(span):
            widths = [*span.widths, *digits.widths]
            text, width = span.text + raised(digits.text), digits.right - span.x
            result.append(replace(span, text=text, width=width, letter_widths=widths))
        elif span not in moved:
            result.append(span)
    return result


def _with_struck(page: Page) -> Page:
    """A line through the middle of letters strikes them out, if it is not much longer than they."""
    by_height: dict[int, list[Span]] = {}
    for span in page.spans:
        for height in range(int(span.y), int(span.y + min(span.size, 200)) + 1):
            by_height.setdefault(height, []).append(span)
    letters: dict[Span, set[int]] = {}
    strikes = set()
    for box in set(page.strokes):
        near = by_height.get(int((box[1] + box[3]) / 2), [])
        crossed = {span: _crossed(span, box) for span in near}
        covered = sum(span.widths[i] for span, found in crossed.items() for i in found)
        if covered and covered > 0.6 * (box[2] - box[0]):
            strikes.add(box)
            for span, found in crossed.items():
                letters.setdefault(span, set()).update(found)
    spans = [_marked(span, letters[span]) if letters.get(span) else span for span in page.spans]
    return replace(page, spans=spans, strokes=[box for box in page.strokes if box not in strikes])


def _crossed(span: Span, box: Box) -> list[int]:
    left, bottom, right, top = box
    is_line = top - bottom < max(1.6, 0.12 * span.size) < right - left
    if not is_line or right < span.x or left > span.right:
        return []
    if not 0.15 < ((bottom + top) / 2 - span.y) / (span.size or 1) < 0.55:
        return []
    edges = span.edges
    return [i for i in range(len(span.text)) if left <= (edges[i] + edges[i + 1]) / 2 <= right]


def _marked(span: Span, crossed: set[int]) -> Span:
    # Letter widths are not exact, so a line may seem to start or end one letter off.
    for word in re.finditer(r"\S{3,}", span.text):
        own = set(range(*word.span()))
        if len(own - crossed) == 1:
            crossed |= own
        elif len(own & crossed) == 1:
            crossed -= own
    pattern = "".join(
        " " if letter.isspace() else "x" if i in crossed else "."
        for i, letter in enumerate(span.text)
    )
    text, widths = span.text, list(span.widths)
    for run in reversed(list(re.finditer("x(?:[x ]*x)?", pattern))):
        for edge in (run.end(), run.start()):
            text = f"{text[:edge]}~~{text[edge:]}"
            widths[edge:edge] = [0, 0]
    return replace(span, text=text, letter_widths=widths)
