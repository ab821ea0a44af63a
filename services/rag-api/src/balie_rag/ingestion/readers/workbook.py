"""Excel workbooks: the visible sheets, with cells as they are shown."""

import io
import re
import zipfile
from collections import defaultdict
from dataclasses import replace
from typing import Any

import openpyxl
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.worksheet import Worksheet

from balie_kit.errors import Invalid
from balie_rag.ingestion.document import Document, Part
from balie_rag.ingestion.readers.cell_format import decimal_mark, shown
from balie_rag.ingestion.readers.faq import Row, find_header
from balie_rag.ingestion.readers.fields import AUDIENCE_FIELDS, field_name, is_label_for_staff
from balie_rag.ingestion.readers.office import open_package
from balie_rag.ingestion.readers.sheet import for_staff, sheet_parts
from balie_rag.ingestion.readers.source import Source
from balie_rag.ingestion.readers.text import clean

_UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)
Grid = dict[int, dict[int, str]]  # by row and column, from 1


def read_xlsx(source: Source) -> Document:
    refuse_uncalculated(open_package(source))
    book = openpyxl.load_workbook(io.BytesIO(source.data), data_only=True, keep_links=False)
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    sheets = [(sheet.title, rows) for sheet in visible if (rows := rows_of(sheet))]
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
            parts += for_staff(found) if is_label_for_staff(name) else found
        except Invalid as error:
            raise Invalid(f"sheet `{name}`: {error}") from None
    return Document("", parts)


def refuse_uncalculated(package: zipfile.ZipFile) -> None:
    for name in package.namelist():
        if name.startswith("xl/worksheets/") and (
            found := _UNCALCULATED.search(package.read(name))
        ):
            raise Invalid(
                f"the formula in {found[1].decode()} has no stored result. "
                "Open the file in a spreadsheet program and save it again."
            )


def rows_of(sheet: Worksheet) -> list[Row]:
    # iter_rows() would create every cell up to a stray one at XFD1048576.
    stored = sheet._cells.values()
    cells = [cell for cell in stored if cell.value is not None and cell.data_type != "e"]
    mark = decimal_mark(
        {cell.number_format for cell in cells},
        " ".join(cell.value for cell in cells[:2000] if isinstance(cell.value, str)),
    )
    grid: Grid = defaultdict(dict)
    for cell in cells:
        if text := _text(cell, mark):
            grid[cell.row][cell.column] = text
    _fill_merged(sheet, grid)
    numbers = [number for number in sorted(grid) if not _row_is_hidden(sheet, number)]
    columns = _columns(sheet, [grid[number] for number in numbers])
    rows = [Row(number, [grid[number].get(i, "") for i in columns]) for number in numbers]
    return _with_bare_urls([row for row in rows if any(row.cells)])


def _text(cell: Any, mark: str | None) -> str:
    text = clean(shown(cell.value, cell.number_format, mark).replace("_x000D_", ""))
    target = cell.hyperlink.target if cell.hyperlink else None
    if text and target and target.removeprefix("mailto:").rstrip("/") not in text:
        return f"[{text}]({target})"
    return text


def _with_bare_urls(rows: list[Row]) -> list[Row]:
    """In a FAQ's column of URLs, a link stands for its target."""
    if header := find_header(rows):
        for column, name in enumerate(rows[header.position].cells):
            if field_name(name) == "url":
                for row in rows:
                    row.cells[column] = re.sub(r"^\[.*\]\((.*)\)$", r"\1", row.cells[column])
    return rows


def _fill_merged(sheet: Worksheet, grid: Grid) -> None:
    """A cell merged downwards applies to each row that it spans."""
    for merged in sheet.merged_cells.ranges:
        if text := grid.get(merged.min_row, {}).get(merged.min_col):
            for number in range(merged.min_row + 1, merged.max_row + 1):
                if number in grid:
                    grid[number][merged.min_col] = text


def _row_is_hidden(sheet: Worksheet, number: int) -> bool:
    """A row that a filter or a folded group hides for now is still content."""
    row = sheet.row_dimensions.get(number)
    if row is None or not row.hidden or row.outlineLevel:
        return False
    filters = [sheet.auto_filter, *(table.autoFilter for table in sheet.tables.values())]
    ranges = [CellRange(each.ref) for each in filters if each and each.ref and each.filterColumn]
    return not any(each.min_row <= number <= each.max_row for each in ranges)


def _columns(sheet: Worksheet, rows: list[dict[int, str]]) -> list[int]:
    """The visible ones, and any that says who may read a row."""
    hidden = {
        column
        for group in sheet.column_dimensions.values()
        if group.hidden and group.min and group.max
        for column in range(group.min, group.max + 1)
    }
    for row in rows[:30]:
        hidden -= {column for column, text in row.items() if field_name(text) in AUDIENCE_FIELDS}
    return sorted({column for row in rows for column in row} - hidden)
