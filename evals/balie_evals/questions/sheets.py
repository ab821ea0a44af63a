"""The rows of a golden set that was kept in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import Any

import openpyxl

from balie_evals.questions.fields import field_named
from balie_kit.errors import BalieError, Invalid
from balie_rag.ingestion.readers import delimited, workbook
from balie_rag.ingestion.readers.faq import Row
from balie_rag.ingestion.readers.office import open_package
from balie_rag.ingestion.readers.source import Source
from balie_rag.ingestion.readers.text import decode

Record = tuple[str, dict[str, Any]]  # where it stands in the file, and its fields

_HEADER_WITHIN = 30  # rows that are not empty
_LABELS = {"answerable", "document_ids", "answers"}
_NO_HEADER = "no header row was found. Name the columns `question`, `answerable` and `documents`."
# A spreadsheet that expects another separator starts new cells in the middle of ours.
_CELL_START = r"(?:^|(?<=[;,\t\r\n]))"
_FORMULA = r"""(?=[\s"']*[=+\-@])"""


def defused(cell: str) -> str:
    """With an apostrophe wherever a spreadsheet could take the text for a formula."""
    return re.sub(_CELL_START + _FORMULA, "'", cell)


def _restored(cell: str) -> str:
    return re.sub(f"{_CELL_START}'{_FORMULA}", "", cell)


def csv_records(source: Source) -> Iterator[Record]:
    csv.field_size_limit(source.limits.max_bytes)
    text = re.sub(r"\r+\n?", "\n", decode(source.data))
    opening = text[:50_000]
    for separator in "\t;,|":
        if _header(list(delimited.rows_of(opening, separator))) is not None:
            return _records(delimited.all_rows(text, separator), "", separator)
    raise Invalid(_NO_HEADER)


def xlsx_records(source: Source) -> Iterator[Record]:
    try:
        workbook.refuse_uncalculated(open_package(source))
        book = openpyxl.load_workbook(io.BytesIO(source.data), data_only=True, keep_links=False)
    except BalieError:
        raise
    except Exception:  # a damaged workbook raises whatever its parser happens to meet
        raise Invalid("it is damaged, or not an Excel workbook.") from None
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    sheets = {sheet.title: workbook.rows_of(sheet) for sheet in visible}
    sheets = {name: rows for name, rows in sheets.items() if _header(rows) is not None}
    if not sheets:
        raise Invalid(_NO_HEADER)
    for name, rows in sheets.items():
        yield from _records(rows, f"sheet {name}, " if len(sheets) > 1 else "")


def _header(rows: Sequence[Row]) -> int | None:
    for position, row in enumerate(rows[:_HEADER_WITHIN]):
        fields = set(map(field_named, row.cells))
        if "question" in fields and fields & _LABELS:
            return position
    return None


def _records(rows: Sequence[Row], sheet: str, separator: str | None = None) -> Iterator[Record]:
    if (position := _header(rows)) is None:
        raise Invalid(_NO_HEADER)
    header, *body = rows[position:]
    names = list(map(field_named, header.cells))
    if twice := next((name for name in names if name and names.count(name) > 1), None):
        raise Invalid(f"{sheet}row {header.number}: two columns stand for `{twice}`. Rename one.")
    for row in body:
        place = f"{sheet}row {row.number}"
        if separator and any(row.cells[len(names) :]):
            fix = f"Put quotes around a cell that contains {separator!r}."
            raise Invalid(f"{place} has more cells than the header. {fix}")
        fields = {name: _restored(row.cell(i)) for i, name in enumerate(names) if name}
        if any(fields.values()) and row.cells != header.cells:
            yield place, fields
