"""One column, kept as a few arrays: quick to load, and with no object for each cell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from balie_contracts.tables import ColumnInfo, Operator
from balie_kit.errors import Invalid
from balie_kit.language import fold
from balie_rag.tables.notation import Notation, notation_of

Mask = NDArray[np.bool_]
Array = NDArray[Any]

_MARKUP = re.compile(r"\[([^][]*)\]\([^()]*\)|\*\*")
_ORDER = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_SAMPLE = 5000  # values that decide a column's type
_ALL_VALUES_UP_TO, _USUAL_VALUES, _LONGEST_VALUE = 25, 5, 60


def plain(text: str) -> str:
    """Without case, accents, extra spaces or a link's target."""
    return " ".join(fold(_MARKUP.sub(r"\1", text)).split())


def sample(values: Sequence[str]) -> Sequence[str]:
    """From all over, as a sorted sheet's first rows are all alike."""
    return values[:: len(values) // _SAMPLE + 1]


@dataclass(frozen=True)
class Column:
    """Each different value is kept once, in alphabetical order. The first is the empty one."""

    name: str
    notation: Notation
    cells: Array  # for each row, the number of its value
    written: Array  # the values' UTF-8, each between line ends
    written_ends: Array
    folded: Array  # likewise
    folded_ends: Array
    numbers: Array  # for each value; NaN where it has none

    @classmethod
    def of(
        cls, name: str, values: list[str], cells: Array, mark: str, lang: str | None
    ) -> tuple["Column", list[str]]:
        """The column and its folded values. `cells` point into `values`, which starts empty."""
        folded = list(map(plain, values))
        order = sorted(range(len(values)), key=folded.__getitem__)
        notation = notation_of(sample([folded[i] for i in cells[cells > 0]]), mark, lang)
        folded = [folded[i] for i in order]
        return cls(
            name,
            notation,
            np.argsort(order).astype("<u4")[cells],
            *_joined([values[i] for i in order]),
            *_joined(folded),
            np.array(list(map(notation.number, folded)), "<f8"),
        ), folded

    @property
    def usual_length(self) -> float:
        return len(self.folded) / max(len(self.numbers) - 1, 1)

    def text(self, value: int) -> str:
        start, end = self.written_ends[value : value + 2]
        return self.written[start + 1 : end].tobytes().decode()

    def rows_with(self, values: Array) -> Mask:
        chosen = np.zeros(len(self.numbers), bool)
        chosen[values] = True
        return chosen[self.cells]

    def where(self, op: Operator, value: str | float) -> Mask:
        text = plain(value) if isinstance(value, str) else f"{Decimal(str(value)).normalize():f}"
        if op == "contains":
            return self.rows_with(self._values_like(re.escape(text.encode()) + b"[^\n]*"))
        # A JSON number has a decimal point, whatever the column has.
        notation = (
            self.notation if isinstance(value, str) else replace(self.notation, decimal_mark=".")
        )
        number = notation.number(text)
        if op != "=":
            return self.compared(op, self._comparable(number, text))
        same = self.equal_to(text)
        # 00123 is a code, and 123 is another.
        is_exact = number is None or self.notation.type == "code"
        return same if is_exact else same | (self.numbers == number)[self.cells]

    def equal_to(self, text: str) -> Mask:
        return self.rows_with(self._values_like(b"\n%b(?=\n)" % re.escape(text.encode())))

    def compared(self, op: str, number: float) -> Mask:
        mask: Mask = _ORDER[op](self.numbers, number)[self.cells]
        return mask

    def or_else(self, other: "Column") -> "Column":
        """Its numbers, and the other's where it has none or 0. Only for comparing and sorting."""
        cells = np.where(self.compared(">", 0), self.cells, other.cells + len(self.numbers))
        return replace(self, cells=cells, numbers=np.concatenate([self.numbers, other.numbers]))

    def in_order(self, rows: Array, *, descending: bool) -> Array:
        """Rows without a value come last either way."""
        values = self.cells[rows]
        is_text = self.notation.type == "text"
        keys = np.where(values > 0, values, np.nan) if is_text else self.numbers[values]
        return rows[np.argsort(-keys if descending else keys, kind="stable")]

    def info(self) -> ColumnInfo:
        counts = np.bincount(self.cells, minlength=len(self.numbers))[1:]
        has_number = ~np.isnan(self.numbers[1:])
        # The range speaks for the numbers, but not for a `sold out` among them.
        usual = [i for i in np.argsort(-counts, kind="stable")[:1000] if not has_number[i]]
        usual = usual if len(usual) <= _ALL_VALUES_UP_TO else usual[:_USUAL_VALUES]
        texts = (_MARKUP.sub(r"\1", self.text(i + 1)) for i in usual)
        info = ColumnInfo(
            name=self.name,
            type=self.notation.type,
            distinct=len(counts),
            values=[text for text in texts if len(text) <= _LONGEST_VALUE],
        )
        if has_number.any():
            info.lowest = self.text(int(np.nanargmin(self.numbers)))
            info.highest = self.text(int(np.nanargmax(self.numbers)))
        return info

    def _values_like(self, pattern: bytes) -> Array:
        ends = [found.end() for found in re.finditer(pattern, self.folded.data)]
        values = np.searchsorted(self.folded_ends, ends) - 1
        return values[(values >= 0) & (values < len(self.numbers))]

    def _comparable(self, number: float | None, text: str) -> float:
        if self.notation.type == "text":
            raise Invalid(f"`{self.name}` holds text. Use `=` or `contains` on it.")
        if number is None:
            example = self.info().highest
            raise Invalid(f"`{text}` cannot be compared with `{self.name}`, as in `{example}`.")
        return number


def _joined(values: list[str]) -> tuple[Array, Array]:
    data = np.frombuffer("\n".join(["", *values, ""]).encode(), np.uint8)
    return data, np.flatnonzero(data == ord("\n")).astype("<u4")
