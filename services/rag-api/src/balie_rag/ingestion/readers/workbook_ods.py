"""OpenDocument spreadsheets (.ods), which store each cell's text as it is shown."""

from collections.abc import Iterator
from typing import Any

from balie_rag.ingestion.document import Document
from balie_rag.ingestion.readers.grid import Grid, workbook_document
from balie_rag.ingestion.readers.office import open_package, xml_in
from balie_rag.ingestion.readers.open_document import OFFICE, TABLE, TEXT, Styles
from balie_rag.ingestion.readers.source import Source

_LINK = "{http://www.w3.org/1999/xlink}href"
_CALC_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_SPACES = {f"{TEXT}s": " ", f"{TEXT}tab": " ", f"{TEXT}line-break": "\n"}
_MOST_COLUMNS = 16_384


def read_ods(source: Source) -> Document:
    package = open_package(source)
    styles, content = Styles(xml_in(package, "styles.xml")), xml_in(package, "content.xml")
    styles.add(content)
    return workbook_document(
        (sheet.get(f"{TABLE}name", ""), _grid(sheet, styles))
        for sheet in content.iterfind(f"{OFFICE}body/{OFFICE}spreadsheet/{TABLE}table")
        if styles.looks(sheet.get(f"{TABLE}style-name")).get("display") != "false"
    )


def _grid(sheet: Any, styles: Styles) -> Grid:
    grid = Grid()
    column_styles: dict[int, str | None] = {}
    for numbers, column in _numbered(sheet.iter(f"{TABLE}table-column"), "columns"):
        numbers = numbers[:_MOST_COLUMNS]
        column_styles |= dict.fromkeys(numbers, column.get(f"{TABLE}default-cell-style-name"))
        if column.get(f"{TABLE}visibility") == "collapse":
            grid.hidden_columns.update(numbers)
    for numbers, row in _numbered(sheet.iter(f"{TABLE}table-row"), "rows"):
        for columns, cell in _numbered(row.iterchildren(f"{TABLE}*"), "columns"):
            # What a merged cell covers keeps its old content, unseen.
            if len(cell) and cell.tag == f"{TABLE}table-cell" and cell.get(_CALC_TYPE) != "error":
                style = cell.get(f"{TABLE}style-name") or column_styles.get(columns.start)
                _put(grid, numbers, columns, cell, _text(cell, styles, style))
        # A row that a filter or a folded group hides for now is still content.
        is_grouped = row.getparent().tag == f"{TABLE}table-row-group"
        if row.get(f"{TABLE}visibility") == "collapse" and not is_grouped:
            grid.hidden_rows.update(filter(grid.cells.__contains__, numbers))
    return grid


def _numbered(elements: Iterator[Any], unit: str) -> Iterator[tuple[range, Any]]:
    """One element stands for any number of equal rows or columns."""
    start = 1
    for element in elements:
        end = start + int(element.get(f"{TABLE}number-{unit}-repeated", 1))
        yield range(start, end), element
        start = end


def _put(grid: Grid, rows: range, columns: range, cell: Any, text: str) -> None:
    link = cell.find(f"{TEXT}p//{TEXT}a")
    for row in rows if text.strip() else ():
        for column in columns:
            grid.put(row, column, text, None if link is None else link.get(_LINK))
    down, across = (int(cell.get(f"{TABLE}number-{n}-spanned", 1)) for n in ("rows", "columns"))
    if down * across > 1:
        top, left = rows.start, columns.start
        grid.merged.append((range(top, top + down), range(left, left + across)))


def _text(cell: Any, styles: Styles, style: str | None) -> str:
    lines = []
    for paragraph in cell.iterchildren(f"{TEXT}p"):
        styles.spell_out(paragraph, styles.looks(style), strike=True)
        for space in paragraph.iter(*_SPACES):
            space.text = _SPACES[space.tag]
        lines.append("".join(paragraph.itertext()))
    return "\n".join(lines)
