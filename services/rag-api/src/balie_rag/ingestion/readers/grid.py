"""The sheets of a workbook, whichever program saved it, as rows and then as a document."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import takewhile

from balie_kit.errors import Invalid
from balie_rag.ingestion.document import Document, Part
from balie_rag.ingestion.readers.faq import Row, find_header
from balie_rag.ingestion.readers.fields import (
    AUDIENCE_FIELDS,
    field_name,
    is_label_for_staff,
    is_staffs_own,
)
from balie_rag.ingestion.readers.markup import in_font, raised, struck
from balie_rag.ingestion.readers.sheet import for_staff, sheet_parts
from balie_rag.ingestion.readers.text import clean


@dataclass
class Grid:
    """Rows and columns count from 1."""

    cells: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    merged: list[tuple[range, range]] = field(default_factory=list)  # rows and columns
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)

    def put(self, row: int, column: int, text: str, link: str | None = None) -> None:
        if text := clean(text):
            is_spelled_out = not link or link.removeprefix("mailto:").rstrip("/") in text
            bare = is_spelled_out or text.startswith("~~")
            self.cells[row][column] = text if bare else f"[{text}]({link})"

    def rows(self) -> list[Row]:
        """Those that are shown and not empty."""
        self._fill_merged()
        numbers = sorted(self.cells.keys() - self.hidden_rows)
        columns = self._columns([self.cells[number] for number in numbers])
        rows = [Row(number, [self.cells[number].get(i, "") for i in columns]) for number in numbers]
        return _with_bare_urls([row for row in rows if any(row.cells)])

    def _fill_merged(self) -> None:
        """A merged cell applies to each row that it spans, and to each column that has a name."""
        for rows, columns in sorted(self.merged, key=lambda area: area[0].start):
            own = self.cells.get(rows.start, {})
            if text := own.get(columns.start):
                # Else it is a title, or the name of a group of columns.
                above = takewhile(bool, map(self.cells.get, range(rows.start - 1, 0, -1)))
                is_value = len(own) > 1 and any(set(columns) <= set(row or ()) for row in above)
                filled = dict.fromkeys(columns if is_value else [columns.start], text)
                for number in filter(self.cells.__contains__, rows):
                    self.cells[number].update(filled)

    def _columns(self, rows: list[dict[int, str]]) -> list[int]:
        """The visible ones, and any that says who may read a row."""
        marks = {
            column
            for row in rows[:30]
            for column, text in row.items()
            if field_name(text) in AUDIENCE_FIELDS
        }
        return sorted({column for row in rows for column in row} - (self.hidden_columns - marks))


def formatted(text: str, font: str | None, *, is_struck: bool, is_raised: bool) -> str:
    """A cell, or a piece of one, as its font makes it look."""
    text = in_font(text, font)
    return struck(text) if is_struck else raised(text) if is_raised else text


def workbook_document(grids: Iterable[tuple[str, Grid]]) -> Document:
    """`grids` are the visible sheets, by name."""
    sheets = [(name, rows) for name, grid in grids if (rows := grid.rows())]
    parts: list[Part] = []
    for name, rows in sheets:
        try:
            if len(sheets) == 1:
                found = sheet_parts(rows)
            elif (header := find_header(rows)) is None or rows[header.position + 1 :]:
                found = sheet_parts(rows, name)
                found = [replace(p, metadata={"sheet": name, **p.metadata}) for p in found]
            else:
                continue  # a FAQ that has yet to be filled in
            parts += for_staff(found) if is_label_for_staff(name) or is_staffs_own(name) else found
        except Invalid as error:
            raise Invalid(f"sheet `{name}`: {error}") from None
    return Document("", parts)


def _with_bare_urls(rows: list[Row]) -> list[Row]:
    """In a FAQ's column of URLs, a link stands for its target."""
    if header := find_header(rows):
        for column, name in enumerate(rows[header.position].cells):
            if field_name(name) == "url":
                for row in rows:
                    row.cells[column] = re.sub(r"^\[.*\]\((.*)\)$", r"\1", row.cells[column])
    return rows
