"""What stands on a PDF page: lines of text and tables, in the order of reading.

pdf-oxide's own Markdown moves cells to other columns and mixes neighbouring columns of prose, and
its table finder misses plain grids, so pages are put together here from its spans and paths.
"""

from dataclasses import dataclass, field, replace
from itertools import pairwise

from balie_rag.ingestion.readers.pdf_columns import in_reading_order
from balie_rag.ingestion.readers.pdf_grid import find_grids
from balie_rag.ingestion.readers.pdf_page import Page, Span, spelled_out


@dataclass
class Cell:
    """Text with no wide gap in it."""

    text: str
    left: float
    right: float
    y: float  # of its last line
    wrapped: bool = False


@dataclass
class Line:
    cells: list[Cell]
    y: float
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


def page_items(page: Page) -> list[Item]:
    tables = _ruled_tables(page)
    items: list[Item] = []
    placed = set()
    loose = iter(in_reading_order([span for span in page.spans if span not in tables]))
    for span in (span if span in tables else next(loose) for span in page.spans):
        if table := tables.get(span):
            if id(table) not in placed:
                placed.add(id(table))
                items.append(table)
            table.links += span.links
        elif span.text.strip():
            cell = Cell(spelled_out(span.text), span.x, span.x + span.width, span.y)
            line = items[-1] if items else None
            if not (isinstance(line, Line) and _extend(line, cell, span)):
                items.append(line := Line([cell], span.y, span.size, span.bold))
            line.links += span.links
    return _top_down_if_one_column(_with_aligned_tables(items))


def _extend(line: Line, cell: Cell, span: Span) -> bool:
    """Adds the span to the line, if that is where it belongs."""
    last, size = line.cells[-1], max(span.size, line.size)
    gap, drop = cell.left - last.right, last.y - cell.y
    level = abs(drop) < 0.5 * size
    has_words = any(map(str.isalnum, line.text))
    # In a table, neighbours that wrap start above or below one another.
    beside = level or abs(cell.y - line.y) < size * (2.5 if drop < 0 or last.wrapped else 0.5)
    answers_label = level and span.is_filled_in and last.text.rstrip().endswith(":")
    if gap > span.size and beside and not answers_label and (has_words or len(line.cells) > 1):
        line.cells.append(cell)
    elif level and cell.left > last.left - 1:
        last.text += (" " if gap > 0.12 * span.size else "") + cell.text
        last.right = cell.right
    elif len(line.cells) > 1 and 0 < drop < 1.4 * size and abs(cell.left - last.left) < 1:
        last.text, last.y, last.wrapped = f"{last.text} {cell.text}", cell.y, True
        last.right = cell.right
    else:
        return False
    if not has_words:  # so far only a bullet
        line.size, line.bold, line.y = span.size, span.bold, span.y
    elif any(map(str.isalnum, cell.text)):
        line.bold = line.bold and span.bold
        line.size = span.size if len(cell.text) > len(line.text) / 2 else line.size
    return True


def _ruled_tables(page: Page) -> dict[Span, Table]:
    """The table that each span belongs to."""
    tables: dict[Span, Table] = {}
    for rows, words in find_grids(page):
        top = max(word.y for word in words)
        bold_header = all(word.span.bold for word in words if word.y > top - 2)
        table = Table(
            [[spelled_out(cell) for cell in row] for row in rows],
            top,
            min(word.left for word in words),
            max(word.right for word in words),
            bold_header and not all(word.span.bold for word in words),
        )
        tables.update({word.span: table for word in words})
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
    header = items[start]
    if not isinstance(header, Line) or len(header.cells) < 2 or _is_numbered(header):
        return []
    rows = [[cell.text for cell in header.cells]]
    above, extents = header, [replace(cell) for cell in header.cells]
    for line in items[start + 1 :]:
        foot = min(cell.y for cell in above.cells)
        if not isinstance(line, Line) or not 0 < foot - line.y < 4 * line.size:
            break
        columns = [_column(cell, extents) for cell in line.cells]
        if len(line.cells) == len(extents):
            columns = list(range(len(extents))) if None not in columns else columns
        if None in columns or len(set(columns)) < len(columns) or columns == [0]:
            break
        cells = dict(zip(columns, line.cells, strict=True))
        rows.append([cells[i].text if i in cells else "" for i in range(len(extents))])
        for column, extent in enumerate(extents):  # a centred header says little about its width
            if cell := cells.get(column):
                extent.left, extent.right = (
                    min(extent.left, cell.left),
                    max(extent.right, cell.right),
                )
        above = line
    return rows


def _is_numbered(line: Line) -> bool:
    marker = line.cells[0].text.strip()
    return len(line.cells) == 2 and len(marker) <= 5 and marker.endswith((".", ")"))


def _column(cell: Cell, extents: list[Cell]) -> int | None:
    gaps = [max(extent.left - cell.right, cell.left - extent.right) for extent in extents]
    return gaps.index(min(gaps)) if sum(gap < 0 for gap in gaps) <= 1 else None


def _top_down_if_one_column(items: list[Item]) -> list[Item]:
    """Design tools draw boxes in any order; where nothing stands side by side, height decides."""
    ordered = sorted(items, key=lambda item: -item.y)
    side_by_side = sum(
        a.y - b.y < 14 and (a.right < b.left or b.right < a.left) for a, b in pairwise(ordered)
    )
    return items if side_by_side > 2 else ordered  # a header and a footer may each be split
