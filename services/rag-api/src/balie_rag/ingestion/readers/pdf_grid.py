"""Finds tables by the rules drawn on a PDF page, and puts each word in its cell."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from balie_rag.ingestion.readers.pdf_page import Box, Page, Span

_NEAR = 2.5  # points; rules this close are one
_MAX_RULES = 600  # more than that is a drawing


class Rule(NamedTuple):
    at: float  # y of a horizontal rule, x of a vertical one
    start: float
    end: float

    def covers(self, point: float) -> bool:
        return self.start - _NEAR <= point <= self.end + _NEAR


class Word(NamedTuple):
    text: str
    left: float
    right: float
    y: float  # through the middle of the letters
    span: Span

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2


class Grid(NamedTuple):
    rows: list[list[str]]
    words: list[Word]


def find_grids(page: Page) -> Iterator[Grid]:
    across, down = _rules(page.strokes)
    if len(across) < 2 or len(across) + len(down) > _MAX_RULES:
        return
    free = [word for span in page.spans for word in _words(span)]
    for levels, walls in _frames(across, down):
        left, right = min(rule.start for rule in levels), max(rule.end for rule in levels)
        words = [w for w in free if left < w.x < right and levels[0].at < w.y < levels[-1].at]
        if not any(left + _NEAR < wall.at < right - _NEAR for wall in walls):
            walls, words = _walls_from_gaps(levels, words, free)
        rows = _rows(levels, walls, words) if walls else []
        if sum(sum(map(bool, row)) > 1 for row in rows) >= 2:
            taken = {word.span for word in words}
            if len(words) == sum(word.span in taken for word in free):  # no span is cut in two
                free = [word for word in free if word.span not in taken]
                yield Grid(rows, words)


def _words(span: Span) -> Iterator[Word]:
    for found in re.finditer(r"\S+", span.text):
        left, right = (span.edges[index] for index in found.span())
        yield Word(found[0], left, right, span.y + span.size / 3, span)


def _rules(strokes: list[Box]) -> tuple[list[Rule], list[Rule]]:
    across, down = [], []
    for left, bottom, right, top in strokes:
        if top - bottom <= _NEAR < right - left:
            across.append(Rule((bottom + top) / 2, left, right))
        elif right - left <= _NEAR < top - bottom:
            down.append(Rule((left + right) / 2, bottom, top))
    return _merged(across), _merged(down)


def _merged(rules: list[Rule]) -> list[Rule]:
    snapped: list[Rule] = []
    for rule in sorted(rules):
        is_near = snapped and rule.at - snapped[-1].at <= _NEAR
        snapped.append(rule._replace(at=snapped[-1].at) if is_near else rule)
    merged: list[Rule] = []
    for rule in sorted(snapped):
        if merged and merged[-1].at == rule.at and rule.start <= merged[-1].end + _NEAR:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, rule.end))
        else:
            merged.append(rule)
    return merged


def _frames(across: list[Rule], down: list[Rule]) -> Iterator[tuple[list[Rule], list[Rule]]]:
    """Rules that touch one another, then stacks of equally long horizontal ones."""
    frames: list[tuple[set[Rule], list[Rule]]] = []
    for wall in down:
        levels = {rule for rule in across if rule.covers(wall.at) and wall.covers(rule.at)}
        walls = [wall]
        for frame in [frame for frame in frames if frame[0] & levels]:
            frames.remove(frame)
            levels, walls = levels | frame[0], walls + frame[1]
        if levels:
            frames.append((levels, walls))
    for levels, walls in frames:
        # A table that a page break cuts may be open at either end.
        left, right = min(rule.start for rule in levels), max(rule.end for rule in levels)
        ends = min(wall.start for wall in walls), max(wall.end for wall in walls)
        yield _merged([*levels, *(Rule(end, left, right) for end in ends)]), walls
    stacks: dict[tuple[int, int], list[list[Rule]]] = defaultdict(lambda: [[]])
    for rule in sorted(set(across).difference(*(levels for levels, _ in frames))):
        stack = stacks[round(rule.start / 5), round(rule.end / 5)]
        if stack[-1] and rule.at - stack[-1][-1].at > 120:  # too tall for a row
            stack.append([])
        stack[-1].append(rule)
    yield from ((rules, []) for stack in stacks.values() for rules in stack if len(rules) >= 3)


def _walls_from_gaps(
    levels: list[Rule], words: list[Word], page: list[Word]
) -> tuple[list[Rule], list[Word]]:
    """Without vertical rules, columns are parted by gaps that run through every row."""
    # A header often has a rule under it and none above.
    top = levels[-1]
    header = [word for word in page if top.covers(word.x) and top.at < word.y < top.at + 16]
    gaps, with_header = _gaps(words), _gaps(words + header)
    if _gaps(header) and len(with_header) >= len(gaps):
        gaps, words = with_header, words + header
    if len(levels) < 4 and len({round(word.y) for word in words}) > 2 * len(gaps) + 4:
        return [], words  # rules around the body only: its lines are the rows
    return [Rule(x, levels[0].at, top.at + 16) for x in gaps], words


def _gaps(words: list[Word]) -> list[float]:
    ordered = sorted(words, key=lambda word: word.left)
    reach = accumulate((word.right for word in ordered), max)
    return [
        (edge + word.left) / 2
        for edge, word in zip(reach, ordered[1:], strict=False)
        if word.left - edge > 0.8 * word.span.size
    ]


def _rows(levels: list[Rule], walls: list[Rule], words: list[Word]) -> list[list[str]]:
    heights = sorted({rule.at for rule in levels} | {float("inf")}, reverse=True)
    cells: dict[tuple[float, float], list[Word]] = defaultdict(list)
    edge = min(rule.start for rule in levels)
    for word in words:
        x = word.x
        top = min((r.at for r in levels if r.at > word.y and r.covers(x)), default=heights[0])
        lefts = (r.at for r in walls if edge + _NEAR < r.at < x and r.covers(word.y))
        cells[top, max(lefts, default=edge)].append(word)
    columns = sorted({left for _, left in cells})
    rows: list[list[str]] = []
    for top in heights[:-1]:
        band = [_lines(cells.get((top, left), [])) for left in columns]
        for row in _unstacked(band) if any(band) else []:
            for index, left in enumerate(columns):
                # No rule above it: the cell is merged with the one in the row before.
                ruled = any(rule.at == top and rule.covers(left + 2 * _NEAR) for rule in levels)
                if rows and not ruled and not row[index]:
                    row[index] = rows[-1][index]
                # No wall before it: merged with the one to its left, unless that is a banner.
                walled = any(wall.at == left and wall.covers(top - 2 * _NEAR) for wall in walls)
                if index > 1 and not walled and not row[index]:
                    row[index] = row[index - 1] if any(row[: index - 1]) and any(band[1:]) else ""
            rows.append(row)
    return rows


def _lines(words: list[Word]) -> list[tuple[float, str]]:
    lines: list[list[Word]] = []
    for word in sorted(words, key=lambda word: -word.y):
        if not lines or lines[-1][0].y - word.y > 0.6 * word.span.size:
            lines.append([])
        lines[-1].append(word)
    return [(line[0].y, _spaced(sorted(line, key=lambda word: word.left))) for line in lines]


def _spaced(words: list[Word]) -> str:
    """A word that is kerned, or changes font halfway, comes in two spans."""
    text = words[0].text
    for before, word in pairwise(words):
        touches = word.span is not before.span and word.left - before.right < 0.12 * word.span.size
        text += word.text if touches and word.y - before.y < 1 else f" {word.text}"
    return text


def _unstacked(band: list[list[tuple[float, str]]]) -> list[list[str]]:
    """Rows with no rule between them show as a column of figures, each beside a first cell."""
    starts = [float("inf")]
    for cell in band[1:]:
        if len(cell) > 1 and all(
            re.fullmatch(r"\D{0,7}\d[\d.,/: -]*\D{0,12}", text)
            and any(abs(y - beside) < 2 for beside, _ in band[0])
            for y, text in cell
        ):
            starts += [y + 2 for y, _ in cell[1:]]
            break
    return [
        [" ".join(text for y, text in cell if foot < y <= top) for cell in band]
        for top, foot in pairwise([*starts, float("-inf")])
    ]
