"""Columns of prose that a PDF draws line by line across the page, put in the order of reading."""

from collections import Counter
from itertools import groupby, pairwise
from statistics import median

from balie_rag.ingestion.readers.pdf_page import Span

_FEWEST_LINES = 3
_FEWEST_WORDS = 4  # in a usual line; a table's cells have fewer


def in_reading_order(spans: list[Span]) -> list[Span]:
    edges = Counter(round(span.x) for span in spans if len(span.text.split()) >= _FEWEST_WORDS)
    starts = sorted(edge for edge, lines in edges.items() if lines >= _FEWEST_LINES)
    for gutter in (start - 2 for start in starts[1:]):
        for band in _bands(spans, gutter):
            left = [span for span in band if span.x < gutter]
            right = [span for span in band if span.x >= gutter]
            if _are_columns(left, right):
                first = next(i for i, span in enumerate(spans) if span in band)
                columns = sorted((s for s in spans if s in band), key=lambda s: s.x >= gutter)
                spans = [*spans[:first], *columns, *(s for s in spans[first:] if s not in band)]
    return spans


def _bands(spans: list[Span], gutter: float) -> list[set[Span]]:
    """Stretches of the page in which no text crosses the gutter, nor does all of it pause."""
    written = sorted((span for span in spans if span.text.strip()), key=lambda span: -span.y)
    crossing = {round(s.y) for s in written if s.x < gutter and s.right > gutter - s.size / 2}
    bands: list[set[Span]] = [set()]
    for above, span in zip([*written[:1], *written], written, strict=False):
        if round(span.y) in crossing or above.y - span.y > 3 * span.size:
            bands.append(set())
        if round(span.y) not in crossing:
            bands[-1].add(span)
    return [band for band in bands if len(band) >= 2 * _FEWEST_LINES]


def _are_columns(left: list[Span], right: list[Span]) -> bool:
    """In a table, one cell waits for its neighbour to end, and few lines run on into the next."""
    return all(_runs_on(_lines(side)) for side in (left, right))


def _lines(spans: list[Span]) -> list[tuple[float, str]]:
    ordered = sorted(spans, key=lambda span: (-round(span.y), span.x))
    lines = groupby(ordered, key=lambda span: round(span.y))
    return [(y, " ".join(span.text for span in line).strip()) for y, line in lines]


def _runs_on(lines: list[tuple[float, str]]) -> bool:
    if len(lines) < _FEWEST_LINES or median(len(t.split()) for _, t in lines) < _FEWEST_WORDS:
        return False
    steps = [above - below for (above, _), (below, _) in pairwise(lines)]
    waits = sum(step > 2.4 * min(steps) for step in steps)
    running = sum(
        not above.endswith((".", "?", "!", ":", ";")) and below[0].islower()
        for (_, above), (_, below) in pairwise(lines)
    )
    is_figure = sum(text[-1].isdigit() for _, text in lines)
    return running >= 0.55 * len(steps) and waits <= len(steps) / 8 and is_figure < len(lines) / 2
