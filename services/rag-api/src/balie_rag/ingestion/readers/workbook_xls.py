"""Workbooks in the format of Excel 97 to 2003 (.xls)."""

import io
from itertools import pairwise
from typing import Any

import xlrd

from balie_kit.errors import Unsupported
from balie_rag.ingestion.document import Document
from balie_rag.ingestion.readers.cell_format import decimal_mark, shown
from balie_rag.ingestion.readers.grid import Grid, formatted, workbook_document
from balie_rag.ingestion.readers.source import Source

_SHORT_DATE = 14  # Excel's own date format, which it shows in the reader's locale
_NO_VALUE = (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK, xlrd.XL_CELL_ERROR)


def read_xls(source: Source) -> Document:
    try:
        book = xlrd.open_workbook(
            file_contents=source.data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise Unsupported("it is protected by a password. Save a copy without one.") from None
        raise
    visible = [sheet for sheet in book.sheets() if not sheet.visibility]
    return workbook_document((sheet.name, _grid(book, sheet)) for sheet in visible)


def _grid(book: Any, sheet: Any) -> Grid:
    cells = [
        (row, column, cell)
        for row in range(sheet.nrows)
        for column, cell in enumerate(sheet.row(row))
        if cell.ctype not in _NO_VALUE
    ]
    mark = decimal_mark(
        {_number_format(book, cell) for _, _, cell in cells},
        " ".join(cell.value for _, _, cell in cells[:2000] if isinstance(cell.value, str)),
    )
    grid = Grid()
    for row, column, cell in cells:
        text = shown(_value(book, cell), _number_format(book, cell), mark)
        own_font = (0, book.xf_list[cell.xf_index].font_index)
        runs = [own_font, *sheet.rich_text_runlist_map.get((row, column), []), (len(text), None)]
        pieces = (
            _in(book.font_list[font], text[start:end]) for (start, font), (end, _) in pairwise(runs)
        )
        link = sheet.hyperlink_map.get((row, column))
        target = link.url_or_path if link and link.type == "url" else None
        grid.put(row + 1, column + 1, "".join(pieces), target)
    grid.merged = [
        (range(top + 1, foot + 1), range(left + 1, right + 1))
        for top, foot, left, right in sheet.merged_cells
    ]
    rows, columns = sheet.rowinfo_map.items(), sheet.colinfo_map.items()
    grid.hidden_rows = {i + 1 for i, row in rows if row.hidden and not row.outline_level}
    grid.hidden_columns = {i + 1 for i, column in columns if column.hidden}
    return grid


def _number_format(book: Any, cell: Any) -> str:
    key = book.xf_list[cell.xf_index].format_key
    known = book.format_map.get(key)
    return "mm-dd-yy" if key == _SHORT_DATE else (known and known.format_str) or "General"


def _value(book: Any, cell: Any) -> object:
    if cell.ctype == xlrd.XL_CELL_DATE:
        return xlrd.xldate_as_datetime(cell.value, book.datemode)
    return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value


def _in(font: Any, text: str) -> str:
    return formatted(text, font.name, is_struck=font.struck_out, is_raised=font.escapement == 1)
