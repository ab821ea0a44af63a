"""Excel workbooks (.xlsx): the visible sheets, with cells as they are shown."""

import io
import re
import zipfile
from typing import Any

import openpyxl
from openpyxl.cell.rich_text import CellRichText
from openpyxl.cell.text import InlineFont
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.worksheet import Worksheet

from balie_kit.errors import Invalid
from balie_rag.ingestion.document import Document
from balie_rag.ingestion.readers.cell_format import decimal_mark, shown
from balie_rag.ingestion.readers.faq import Row
from balie_rag.ingestion.readers.grid import Grid, formatted, workbook_document
from balie_rag.ingestion.readers.office import open_package
from balie_rag.ingestion.readers.source import Source

_UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)


def read_xlsx(source: Source) -> Document:
    refuse_uncalculated(open_package(source))
    file = io.BytesIO(source.data)
    book = openpyxl.load_workbook(file, data_only=True, keep_links=False, rich_text=True)
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return workbook_document((sheet.title, _grid(sheet)) for sheet in visible)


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
    return _grid(sheet).rows()


def _grid(sheet: Worksheet) -> Grid:
    # iter_rows() would create every cell up to a stray one at XFD1048576.
    stored = sheet._cells.values()
    cells = [cell for cell in stored if cell.value is not None and cell.data_type != "e"]
    mark = decimal_mark(
        {cell.number_format for cell in cells},
        " ".join(cell.value for cell in cells[:2000] if isinstance(cell.value, str)),
    )
    grid = Grid()
    for cell in cells:
        link = cell.hyperlink.target if cell.hyperlink else None
        grid.put(cell.row, cell.column, _text(cell, mark).replace("_x000D_", ""), link)
    grid.merged = [
        (range(area.min_row, area.max_row + 1), range(area.min_col, area.max_col + 1))
        for area in sheet.merged_cells.ranges
    ]
    grid.hidden_rows = {number for number in grid.cells if _row_is_hidden(sheet, number)}
    grid.hidden_columns = {
        column
        for group in sheet.column_dimensions.values()
        if group.hidden and group.min and group.max
        for column in range(group.min, group.max + 1)
    }
    return grid


def _text(cell: Any, mark: str | None) -> str:
    if not isinstance(cell.value, CellRichText):
        return _in(cell.font, shown(cell.value, cell.number_format, mark))
    return "".join(_in(getattr(piece, "font", cell.font), str(piece)) for piece in cell.value)


def _in(font: Any, text: str) -> str:
    name = font.rFont if isinstance(font, InlineFont) else font.name
    is_raised = font.vertAlign == "superscript"
    return formatted(text, name, is_struck=bool(font.strike), is_raised=is_raised)


def _row_is_hidden(sheet: Worksheet, number: int) -> bool:
    """A row that a filter or a folded group hides for now is still content."""
    row = sheet.row_dimensions.get(number)
    if row is None or not row.hidden or row.outlineLevel:
        return False
    filters = [sheet.auto_filter, *(table.autoFilter for table in sheet.tables.values())]
    ranges = [CellRange(each.ref) for each in filters if each and each.ref and each.filterColumn]
    return not any(each.min_row <= number <= each.max_row for each in ranges)
