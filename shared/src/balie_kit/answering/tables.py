"""Markdown tables as lines that can be read in a chat."""

import re

from balie_kit.language import fold
from balie_kit.stopwords import STOPWORDS

TABLE = re.compile(
    r"^(?P<header>[^\n|]*+\|[^\n]*+\n(?=[^\n]*-)(?=[^\n]*\|)[ \t|:\r-]++\n)"
    r"(?:[^\n|]*+\|[^\n]*+(?:\n|\Z))++",
    re.MULTILINE,
)
_BORDER = re.compile(r"(?<!\\)\|")
_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+")
_CODE = re.compile(r"[^\s\d]*+\d\S*+")
_PLURAL = re.compile(r"(?<=\w{3})s$")

Row = list[str]


def tables_as_lines(text: str, question: str, heading: str = "") -> str:
    """A line for each row that the question names, or for every row if it names none."""

    def lines(table: re.Match[str]) -> str:
        names, rows = _read(table)
        named = _matching(names, rows, question, heading)
        return "".join(f"- {_line(names, row)}\n" for row in named or rows)

    return TABLE.sub(lines, text)


def has_matching_rows(text: str, question: str, heading: str) -> bool:
    return any(_matching(*_read(table), question, heading) for table in TABLE.finditer(text))


def _read(table: re.Match[str]) -> tuple[Row, list[Row]]:
    names, _, *rows = map(_cells, table[0].rstrip("\n").split("\n"))
    return names, [row for row in rows if any(row)]


def _cells(line: str) -> Row:
    cells = _BORDER.split(line.strip().removeprefix("|"))
    return [_BREAK.sub(", ", cell).replace("\\|", "/").strip() for cell in cells]


def _line(names: Row, row: Row) -> str:
    named = zip(names + [""] * len(row), row, strict=False)
    return "; ".join(f"{name}: {cell}" if name else cell for name, cell in named if cell)


def _matching(names: Row, rows: list[Row], question: str, heading: str) -> list[Row]:
    """Rows with words of the question that other rows lack. "Blue mug" leaves out the red mug."""
    asked = _words(question)
    # "Where is my order?" does not name "Cancelled: the order will not be sent". The second of two
    # columns only explains the first, unless that holds codes such as "CAN-01". And a word of the
    # heading is about every row.
    explains = sum(map(bool, names)) <= 2 and not all(_CODE.fullmatch(row[0]) for row in rows)
    in_other_cells = set() if explains else asked - _words(heading)
    shared = [asked & _words(row[0]) | in_other_cells & _words(" ".join(row)) for row in rows]
    everywhere = asked.intersection(*shared)
    # A number alone picks a row only by its first cell: "2 mugs" is not about "2 to 5 days".
    telling = [
        words if any(map(str.isalpha, "".join(words))) else words & _words(row[0])
        for row, words in zip(rows, (each - everywhere for each in shared), strict=True)
    ]
    return [
        row
        for row, words in zip(rows, telling, strict=True)
        if words and not any(words < other for other in telling)
    ]


def _words(text: str) -> set[str]:
    return {_PLURAL.sub("", word) for word in _WORD.findall(fold(text)) if word not in STOPWORDS}
