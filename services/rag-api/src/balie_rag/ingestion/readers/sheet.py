"""Rows of cells, from CSV or a workbook, as a FAQ or as tables."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, takewhile

from balie_kit.errors import Invalid
from balie_rag.ingestion.document import Part
from balie_rag.ingestion.readers.faq import Row, faq_parts, find_header
from balie_rag.ingestion.readers.fields import (
    AUDIENCE_FIELDS,
    audience,
    field_name,
    is_label_for_staff,
    is_staffs_own,
    is_status_for_staff,
)
from balie_rag.ingestion.readers.text import markdown_table, one_line


def sheet_parts(rows: Sequence[Row], name: str | None = None) -> list[Part]:
    """`rows` has no empty ones. `name` tells the sheet from the others in its workbook."""
    if header := find_header(rows):
        parts, above = faq_parts(rows, header), rows[: header.position]
    else:
        parts = [part for table in _tables(rows) for part in _table_parts(table, name)]
        above = list(takewhile(lambda row: len(_filled(row)) == 1, rows[:3]))
    return for_staff(parts) if any(map(_marks_for_staff, above)) else parts


def _marks_for_staff(above_header: Row) -> bool:
    cells = _filled(above_header)
    return is_label_for_staff(": ".join(cells)) or (len(cells) == 1 and is_staffs_own(cells[0]))


def for_staff(parts: list[Part]) -> list[Part]:
    return [replace(part, metadata={**part.metadata, "audience": "staff"}) for part in parts]


def _filled(row: Row) -> list[str]:
    return [cell for cell in row.cells if cell]


def _tables(rows: Sequence[Row]) -> list[list[Row]]:
    """An empty row starts another table only if what follows has a header of its own."""
    tables: list[list[Row]] = []
    for position, row in enumerate(rows):
        after_gap = position > 0 and row.number > rows[position - 1].number + 1
        if not tables or (after_gap and _starts_table(tables[-1], rows[position : position + 3])):
            tables.append([])
        tables[-1].append(row)
    return tables


def _starts_table(above: list[Row], rows: Sequence[Row]) -> bool:
    if len(_filled(rows[0])) == 1:  # its title
        rows = rows[1:]
    if len(rows) < 2 or len(_filled(rows[0])) < 2 or len(_filled(above[-1])) < 2:
        return False
    if any(field_name(cell) in AUDIENCE_FIELDS for row in above[:10] for cell in row.cells):
        return False  # a mistaken split would part rows from the column that marks them
    full = len(_filled(rows[0])) >= len(_filled(rows[1]))
    return full and _has_digit(above[-1]) and not _has_digit(rows[0]) and _has_digit(rows[1])


def _has_digit(row: Row) -> bool:
    return any(character.isdigit() for cell in row.cells for character in cell)


def _table_parts(rows: list[Row], name: str | None) -> list[Part]:
    width = max(len(_filled(row)) for row in rows)
    if width == 1:
        return [Part("\n\n".join(_filled(row)[0] for row in rows), section=name)]
    # Above the header stand a title and notes such as `Updated: | May`.
    start = next(i for i, row in enumerate(rows) if len(_filled(row)) > max(1, width / 2))
    if _groups_columns(rows[start : start + 3]):
        start += 1
    above, (header, *body) = rows[:start], rows[start:]
    body = [row for row in body if row.cells != header.cells]
    if not body and not _has_digit(header) and max(map(len, header.cells)) < 40:
        return []  # an export without rows must not replace a full one
    private = _rows_for_staff(header, body)
    if any(map(_marks_for_staff, above)):
        private = {row.number for row in body}
    left_out = {column for column, name in enumerate(header.cells) if is_staffs_own(name)}
    if above and _groups_columns(rows[start - 1 : start + 2]):
        header = _grouped(above.pop(), header)
    notes = [one_line(" ".join(_filled(row))).lstrip("# ") for row in above]
    opening = [f"## {notes[0]}", *notes[1:]] if notes else []
    used = {i for row in rows[start:] for i, cell in enumerate(row.cells) if cell}
    columns = sorted(used - left_out)

    def part(chosen: list[Row], **metadata: str) -> Part:
        table = markdown_table([[row.cell(i) for i in columns] for row in [header, *chosen]])
        return Part("\n\n".join([*opening, table]), section=name, metadata=metadata)

    public = [row for row in body if row.number not in private]
    parts = [part(public)] if public or not private else []
    if private:
        parts.append(part([row for row in body if row.number in private], audience="staff"))
    return parts


def _groups_columns(rows: list[Row]) -> bool:
    """Whether the first row names groups of the columns that the second names."""
    if len(rows) < 3 or rows[1].number > rows[0].number + 1 or not _has_digit(rows[2]):
        return False
    sparser = 1 < len(_filled(rows[0])) < len(_filled(rows[1]))
    return sparser and not _has_digit(rows[1]) and not _filled(rows[0])[0].endswith(":")


def _grouped(groups: Row, header: Row) -> Row:
    names = [groups.cell(column) for column in range(len(header.cells))]
    spread: Iterator[str] = accumulate(names, lambda left, own: own or left)
    return header._replace(
        cells=[" ".join(dict.fromkeys(pair)) for pair in zip(spread, header.cells, strict=True)]
    )


def _rows_for_staff(header: Row, body: list[Row]) -> set[int]:
    private = set()
    for column, name in enumerate(header.cells):
        if (field := field_name(name)) not in AUDIENCE_FIELDS:
            private |= {row.number for row in body if is_status_for_staff(name, row.cell(column))}
            continue
        marks: dict[int, str | None] = {row.number: None for row in body if row.cell(column)}
        for row in body:
            with suppress(Invalid):
                marks[row.number] = audience(row.cell(column), field)
        unknown = [number for number, mark in marks.items() if not mark]
        if unknown and field == "staff_only":
            raise Invalid(
                f"row {unknown[0]}: under `{name}`, write `yes` to hide a row from customers, or"
                " `no`. If the column holds notes for staff, call it `Notes (internal)`. If"
                " customers may read it, give it another name."
            )
        # With no known mark at all it is data, such as `Público: infantil` in a catalogue.
        if unknown and "staff" in marks.values():
            raise Invalid(f"row {unknown[0]}: under `{name}`, write `staff` or `customer`.")
        private |= {number for number, mark in marks.items() if mark == "staff"}
    return private
