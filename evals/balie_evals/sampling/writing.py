"""Writes a sample to label, in any of the forms that a golden set is read from."""

import csv
import io
import json
from collections.abc import Callable, Sequence
from pathlib import Path

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from balie_evals.questions.sheets import defused
from balie_evals.sampling.selection import Line
from balie_kit.commands.private_file import new_private_file
from balie_kit.errors import Conflict, Unsupported

_PROSE = ("question", "replies", "earlier")


def check_target(path: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise Unsupported(f"End the file's name with one of {', '.join(_WRITERS)}.")
    if path.exists():
        raise Conflict(f"{path} exists, and may hold labels. Choose another name.")


def write_sample(path: Path, lines: Sequence[Line]) -> None:
    check_target(path)
    with new_private_file(path) as file:  # since masking misses things
        file.write(_WRITERS[path.suffix.lower()](lines))


def _json_lines(lines: Sequence[Line]) -> bytes:
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode()


def _rows(lines: Sequence[Line]) -> list[list[str]]:
    def cell(value: str | list[str] | None) -> str:
        text = " | ".join(value) if isinstance(value, list) else value or ""
        return defused(ILLEGAL_CHARACTERS_RE.sub(" ", text))

    return [list(lines[0]), *([cell(value) for value in line.values()] for line in lines)]


def _csv(lines: Sequence[Line]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(_rows(lines))
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents


def _workbook(lines: Sequence[Line]) -> bytes:
    book, rows, data = openpyxl.Workbook(), _rows(lines), io.BytesIO()
    sheet = book.worksheets[0]
    for number, row in enumerate(rows, start=1):
        for column, text in enumerate(row, start=1):
            cell = sheet.cell(number, column, text or None)
            cell.alignment = Alignment(wrap_text=True, vertical="top")
            cell.font = Font(bold=number == 1)
            cell.number_format = "@"  # so that a typed label such as 1/2 stays text
    for column, name in enumerate(rows[0], start=1):
        sheet.column_dimensions[get_column_letter(column)].width = 60 if name in _PROSE else 16
    sheet.freeze_panes = "C2"
    book.save(data)
    return data.getvalue()


_WRITERS: dict[str, Callable[[Sequence[Line]], bytes]] = {
    ".csv": _csv,
    ".xlsx": _workbook,
    ".jsonl": _json_lines,
}
