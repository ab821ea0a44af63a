"""Finds the tables among a document's parts, and makes the rows that store them.

They come from the stored Markdown and not from the file, so that they can always be made again.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, groupby
from typing import Any

from balie_contracts.tables import ColumnInfo, TableInfo
from balie_kit.language import detect_language
from balie_rag.ingestion.document import Document, Part
from balie_rag.tables.table import Table

_EMBEDDED_ROWS = 2000
# Rows of prose are found by their meaning, so more of those are embedded.
_PROSE_ROW, _EMBEDDED_PROSE = 400, 5_000_000  # characters
_LONGEST_NOTES = 1500
_MOST_COLUMNS = 200
_HEADER = re.compile(r"^(\|[^\n]*)\n\|[ :|-]*-[ :|-]*\n", re.MULTILINE)
_NOT_A_ROW = re.compile(r"\n(?!\||\s*\Z)")
_LINE = re.compile(r"[^\n]+")
_TOTAL = re.compile(r"[ |*]*((sub)?tota(l|al|is)( geral| general)?|soma|suma?)[ :*]*\|", re.I)
_BORDER = re.compile(r"(?<!\\)\|")

# A part's metadata and language give whether it is for staff, and its tags.
Label = Callable[[dict[str, Any], str | None], tuple[bool, list[str]]]


@dataclass(frozen=True)
class _Sheet:
    """A part that is one table, with at most a title and notes above it."""

    part: Part
    notes: str
    header: str
    start: int  # of its first row

    def rows(self) -> Iterator[list[str]]:
        """A total is no product, and neither is a line such as `Camisetas` between the others."""
        for line in _LINE.finditer(self.part.text, self.start):
            cells = _cells(line[0])
            is_banner = len(cells) > 2 and not any(cells[1:])
            if not is_banner and not _TOTAL.match(line[0]):
                yield cells


def split_off_tables(
    document_id: str, document: Document, label: Label
) -> tuple[Document, list[dict[str, Any]]]:
    """The document to chunk, in which a large table is only described, and its tables."""
    summaries: dict[int, Part] = {}
    tables = []
    names: Counter[str] = Counter()
    sheets = filter(None, map(_as_sheet, document.parts))
    for (sheet, notes, header), run in groupby(
        sheets, lambda s: (s.part.section, s.notes, s.header)
    ):
        name = "#".join(filter(None, (document_id, sheet)))
        names[name] += 1
        name += f"#{names[name]}" if names[name] > 1 else ""
        pieces = list(run)
        opening = pieces[0].part.text[:2000]
        lang = document.lang or detect_language(opening)
        public = [piece for piece in pieces if not label(piece.part.metadata, lang)[0]]
        # Customers get a copy of their own, so that no row for staff can sway or reach them.
        for view in filter(None, (public, pieces if len(public) < len(pieces) else [])):
            table = Table.of(_cells(header), chain.from_iterable(p.rows() for p in view), lang)
            if not table.columns:
                continue
            info = TableInfo(
                name=name,
                document_id=document_id,
                title=document.title,
                section=sheet,
                url=document.url,
                notes=notes,
                lang=lang,
                rows=len(table),
                columns=[column.info() for column in table.columns],
            )
            own = view if view is public else [piece for piece in view if piece not in public]
            large = [piece.part for piece in own if not _is_embedded(piece)]
            summaries |= {id(part): replace(part, text=_summary(info)) for part in large}
            staff_only, tags = label(own[0].part.metadata, lang)
            stored = {"info": info.model_dump(), "data": table.to_bytes(), "tags": tags}
            is_embedded = all(map(_is_embedded, view))
            tables.append(stored | {"staff_only": staff_only, "is_embedded": is_embedded})
    parts = [summaries.get(id(part), part) for part in document.parts]
    return replace(document, parts=parts), tables


def _as_sheet(part: Part) -> _Sheet | None:
    # A page may hold only some of a table's rows, and a count of those would mislead.
    found = None if part.page else _HEADER.search(part.text, 0, 50_000)
    if not found or found.start() > _LONGEST_NOTES or found[1].count("|") > _MOST_COLUMNS:
        return None
    notes = part.text[: found.start()].strip()
    is_answer = part.section and part.section != part.metadata.get("sheet")
    if is_answer or "\n#" in notes or _NOT_A_ROW.search(part.text, found.end() - 1):
        return None
    return _Sheet(part, notes, found[1], found.end())


def _cells(line: str) -> list[str]:
    inner = line.strip().removeprefix("|").removesuffix("|")
    cells = _BORDER.split(inner) if "\\" in inner else inner.split("|")
    return [cell.strip().replace("\\|", "|") for cell in cells]


def _is_embedded(sheet: _Sheet) -> bool:
    size, rows = len(sheet.part.text), sheet.part.text.count("\n", sheet.start) + 1
    return size <= _EMBEDDED_PROSE and (rows <= _EMBEDDED_ROWS or size / rows > _PROSE_ROW)


def _summary(table: TableInfo) -> str:
    def usual(column: ColumnInfo) -> str:
        if column.lowest:
            return ", ".join([f"{column.lowest} – {column.highest}", *column.values])
        return ", ".join([*column.values, *["…"] * (len(column.values) < column.distinct)])

    lines = "\n".join(f"- {column.name}: {usual(column)}" for column in table.columns)
    return f"{table.notes}\n\n{lines}".strip()
