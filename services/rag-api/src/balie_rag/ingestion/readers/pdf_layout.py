"""What stands on a PDF page: lines of text and tables, in the order of reading.

pdf-oxide's own Markdown moves cells to other columns and mixes neighbouring columns of prose, and
its table finder misses plain grids, so pages are put together here from its spans and paths.
"""

import re
import unicodedata
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from balie_rag.ingestion.readers.pdf_grid import find_grids


@dataclass
class Cell:
    """Text with no wide gap in it."""

    text: str
    left: float
    right: float


@dataclass
class Line:
    cells: list[Cell]
    y: float  # of the baseline, upwards from the foot of the page
    size: float
    bold: bool
    links: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return " ".join(" ".join(cell.text for cell in self.cells).split())

    @property
    def left(self) -> float:
        return self.cells[0].left

    @property
    def right(self) -> float:
        return self.cells[-1].right


@dataclass
class Table:
    rows: list[list[str]]
    y: float
    left: float
    right: float
    bold_header: bool
    links: list[str] = field(default_factory=list)


Item = Line | Table


def page_items(pdf: Any, index: int) -> list[Item]:
    # Programs draw text in the order it was written, which follows columns better than geometry.
    spans = sorted(pdf.extract_spans(index), key=lambda span: span.sequence)
    tables = _ruled_tables(pdf.extract_paths(index), spans)
    links = [note for note in pdf.get_annotations(index) if note.get("action_uri")]
    items: list[Item] = []
    placed = set()
    for span in spans:
        if table := tables.get(id(span)):
            if id(table) not in placed:
                placed.add(id(table))
                items.append(table)
            table.links += _links_at(span, links)
        elif span.text.strip():
            _add_span(items, span).links += _links_at(span, links)
    return _top_down_if_one_column(_with_aligned_tables(items))


def _links_at(span: Any, links: list[dict[str, Any]]) -> list[str]:
    x, y, width, height = span.bbox
    return [
        link["action_uri"]
        for link in links
        if link["action_uri"].startswith(("http://", "https://", "mailto:", "tel:"))
        and (box := link.get("rect"))
        and min(box[1], box[3]) <= y + height / 3 <= max(box[1], box[3])
        and min(box[2], x + width) - max(box[0], x) > 1
    ]


def _add_span(items: list[Item], span: Any) -> Line:
    x, y, width, _ = span.bbox
    text, size = _spelled_out(span.text), round(span.font_size, 1)
    line = items[-1] if items else None
    if not (
        isinstance(line, Line)
        and abs(y - line.y) < 0.6 * max(size, line.size)
        and x > line.cells[-1].left - 1
    ):
        items.append(line := Line([Cell(text, x, x + width)], y, size, span.is_bold))
        return line
    gap, last = x - line.right, line.cells[-1]
    has_words = any(map(str.isalnum, line.text))
    if gap > size and (has_words or len(line.cells) > 1):
        line.cells.append(Cell(text, x, x + width))
    else:
        raised = y - line.y > 0.2 * line.size and size < line.size and text[:1].isdigit()
        last.text += ("^" if raised else " " if gap > 0.12 * size else "") + text
        last.right = x + width
    if not has_words:  # so far only a bullet
        line.size, line.bold, line.y = size, span.is_bold, y
    elif any(map(str.isalnum, text)):
        line.bold = line.bold and span.is_bold
        line.size = size if len(text) > len(line.text) / 2 else line.size
    return line


def _spelled_out(text: str) -> str:
    """Ligatures as their letters, and the odd codes of bullets as bullets."""
    letters = (unicodedata.normalize("NFKC", c) if "\ufb00" <= c <= "\ufb06" else c for c in text)
    return re.sub("[\uf0b7\uf0a7\x7f]", "•", "".join(letters))


def _ruled_tables(paths: list[dict[str, Any]], spans: list[Any]) -> dict[int, Table]:
    """The table that each span belongs to, by the span's id."""
    tables: dict[int, Table] = {}
    for rows, words in find_grids(paths, spans):
        top = max(word.y for word in words)
        bold_header = all(word.span.is_bold for word in words if word.y > top - 2)
        table = Table(
            [[_spelled_out(cell) for cell in row] for row in rows],
            top,
            min(word.left for word in words),
            max(word.right for word in words),
            bold_header and not all(word.span.is_bold for word in words),
        )
        tables.update({id(word.span): table for word in words})
    return tables


def _with_aligned_tables(items: list[Item]) -> list[Item]:
    """Tables without rules: lines whose cells stand under those of a first line."""
    result: list[Item] = []
    position = 0
    while position < len(items):
        first = items[position]
        rows = _rows_from(items, position)
        if isinstance(first, Line) and len(rows) >= 3:
            lines = items[position : position + len(rows)]
            links = [link for line in lines for link in line.links]
            result.append(Table(rows, first.y, first.left, first.right, first.bold, links))
            position += len(rows)
        else:
            result.append(first)
            position += 1
    return result


def _rows_from(items: list[Item], start: int) -> list[list[str]]:
    header = above = items[start]
    if not isinstance(header, Line) or len(header.cells) < 2 or _is_numbered(header):
        return []
    rows = [[cell.text for cell in header.cells]]
    for line in items[start + 1 :]:
        if not isinstance(line, Line) or not 0 < above.y - line.y < 4 * line.size:
            break
        columns = [_column(cell, header.cells) for cell in line.cells]
        if None in columns or len(set(columns)) < len(columns) or columns == [0]:
            break
        texts = {column: cell.text for column, cell in zip(columns, line.cells, strict=True)}
        rows.append([texts.get(column, "") for column in range(len(header.cells))])
        above = line
    return rows


def _is_numbered(line: Line) -> bool:
    marker = line.cells[0].text.strip()
    return len(line.cells) == 2 and len(marker) <= 5 and marker.endswith((".", ")"))


def _column(cell: Cell, header: list[Cell]) -> int | None:
    gaps = [max(name.left - cell.right, cell.left - name.right) for name in header]
    return gaps.index(min(gaps)) if sum(gap < 0 for gap in gaps) <= 1 else None


def _top_down_if_one_column(items: list[Item]) -> list[Item]:
    """Design tools draw boxes in any order; where nothing stands side by side, height decides."""
    ordered = sorted(items, key=lambda item: -item.y)
    side_by_side = sum(
        a.y - b.y < 14 and (a.right < b.left or b.right < a.left) for a, b in pairwise(ordered)
    )
    return items if side_by_side > 2 else ordered  # a header and a footer may each be split
