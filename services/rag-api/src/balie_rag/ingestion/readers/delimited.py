"""CSV and TSV, whichever separator the spreadsheet program chose."""

import csv
import re
import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice

from balie_kit.errors import Invalid
from balie_rag.ingestion.document import Document
from balie_rag.ingestion.readers.faq import Header, Row, find_header
from balie_rag.ingestion.readers.sheet import sheet_parts
from balie_rag.ingestion.readers.source import Source
from balie_rag.ingestion.readers.text import clean, decode

_SEPARATORS = "\t;,|"  # the earlier wins a tie: commas also occur in prices and prose
_SPLIT_PRICE = re.compile(r"\t[^\t\d]{0,4}\d+(\.\d{3})*\t(\d\d?|-)(?![\d/.-])")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def read_csv(source: Source) -> Document:
    csv.field_size_limit(source.limits.max_bytes)
    text = re.sub(r"\r+\n?", "\n", decode(source.data))
    if hint := re.match(r'"?sep=(.)"?.*\n', text, re.IGNORECASE):  # Excel's own note
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = max(_SEPARATORS, key=partial(_fit, text))
    rows = all_rows(text, separator)
    del text  # the rows take several times its size, and the table is yet to be written
    if header := find_header(rows):
        _refuse_split_cells(rows, header, separator)
    elif separator == ",":
        _refuse_split_prices(rows)
    return Document("", sheet_parts(rows))


def rows_of(
    text: str, separator: str, *, strict: bool = False, quoted: bool = True
) -> Iterator[Row]:
    reader = csv.reader(
        (line[0] for line in _LINE.finditer(text)),  # a StringIO takes four bytes a letter
        delimiter=separator,
        skipinitialspace=True,
        strict=strict,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    number = 0
    try:
        for number, record in enumerate(reader, start=1):
            if any(cells := [_cell(cell) for cell in record]):
                yield Row(number, cells)
    except csv.Error:
        raise Invalid(
            f'row {number + 1}: a quote (") is not closed, or one inside a cell is not doubled.'
        ) from None


def _cell(text: str) -> str:
    text = clean(text)
    # How exports keep Excel off leading zeros.
    formula = text.startswith("=") and re.fullmatch(r'="([^"]*)"', text)
    return sys.intern(formula[1] if formula else text)  # a colour is in thousands of rows


def _fit(text: str, separator: str) -> tuple[bool, int]:
    """Whether it reveals a FAQ's header, then how many rows it splits alike."""
    sample = list(islice(rows_of(text[:500_000], separator), 200))
    widths = Counter(len(row.cells) for row in sample if len(row.cells) > 1)
    return find_header(sample) is not None, max(widths.values(), default=0)


def all_rows(text: str, separator: str) -> list[Row]:
    # Strictly, since a stray quote would swallow the next rows, marks for staff and all.
    try:
        return list(rows_of(text, separator, strict=True))
    except Invalid:
        unpadded = re.sub(rf'" +(?={re.escape(separator)}|$)', '"', text, flags=re.MULTILINE)
        if unpadded != text:
            return all_rows(unpadded, separator)
        if separator == "\t" and not re.search(r'(^|\t)"[^"\t\n]*$', text, re.MULTILINE):
            return list(rows_of(text, separator, quoted=False))  # TSV often has no quoting
        raise


def _refuse_split_cells(rows: list[Row], header: Header, separator: str) -> None:
    width = len(rows[header.position].cells)
    for row in rows[header.position + 1 :]:
        if any(row.cells[width:]):
            raise _too_wide(row, width, separator)


def _refuse_split_prices(rows: list[Row]) -> None:
    """`Camiseta,49,90,12` would cost 49."""
    has_trailing_commas = all(not row.cells[-1] for row in rows[1:])
    width = number = 0
    for row in rows:
        surplus = len(row.cells) - width - (has_trailing_commas and not row.cells[-1])
        if surplus > 1 and row.number > number + 1:  # another table, after an empty row
            width = 0
        if width and surplus > 0 and _SPLIT_PRICE.search("\t".join(row.cells)):
            raise _too_wide(row, width, ",")
        if len(row.cells) > width and _may_be_header(row.cells):
            width = len(row.cells)
        number = row.number


def _may_be_header(cells: list[str]) -> bool:
    """`Updated,May 2026` is a note above it."""
    figure = r"^\W*\d[\W\d]*$" if len(cells) > 2 else r"\d"
    return len(cells) > 1 and not any(re.search(figure, cell) for cell in cells)


def _too_wide(row: Row, width: int, separator: str) -> Invalid:
    return Invalid(
        f"row {row.number} has more cells than the header's {width}. "
        f"Put quotes around a cell that contains {separator!r}."
    )
