"""A table in memory, and the bytes that it is stored as. No query of it ever becomes SQL."""

import gzip
import hashlib
import io
import json
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from balie_contracts.tables import Condition, TableRows
from balie_kit.errors import Invalid
from balie_rag.tables.column import Array, Column, plain, sample
from balie_rag.tables.notation import Notation, usual_mark
from balie_rag.tables.words import cell_words

TABLES_VERSION = 1  # raise it when the same document would give other tables, or other bytes

_ARRAYS = ("cells", "written", "written_ends", "folded", "folded_ends", "numbers")


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    # For each word in each value, in order: the word's hash, its column and its value.
    word_hashes: Array
    word_columns: Array
    word_values: Array

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    @property
    def arrays(self) -> list[Array]:
        of_columns = (getattr(column, name) for column in self.columns for name in _ARRAYS)
        return [*of_columns, self.word_hashes, self.word_columns, self.word_values]

    @classmethod
    def of(cls, names: Sequence[str], rows: Iterable[Sequence[str]], lang: str | None) -> "Table":
        """Columns that are empty throughout are left out."""
        seen: list[dict[str, int]] = [{"": 0} for _ in names]
        cells = [array("I") for _ in names]
        for row in rows:
            for values, numbers, cell in zip(seen, cells, [*row, *[""] * len(names)], strict=False):
                numbers.append(values.setdefault(cell, len(values)))
        mark = usual_mark([plain(cell) for values in seen for cell in sample(list(values))], lang)
        columns: list[Column] = []
        hashes, in_column, in_value = array("Q"), array("H"), array("I")
        for name, values, numbers in zip(_distinct(names), seen, cells, strict=True):
            if len(values) == 1:
                continue
            column, folded = Column.of(name, list(values), np.array(numbers), mark, lang)
            values.clear()
            for value, text in enumerate(folded):
                own = cell_words(text)
                hashes.extend(map(_hash, own))
                in_column.extend([len(columns)] * len(own))
                in_value.extend([value] * len(own))
            columns.append(column)
            del folded
        words, order = np.asarray(hashes), np.argsort(hashes, kind="stable")
        words.sort()
        return cls(columns, words, np.asarray(in_column)[order], np.asarray(in_value)[order])

    def to_bytes(self) -> bytes:
        packed = io.BytesIO()
        header = json.dumps([[column.name, vars(column.notation)] for column in self.columns])
        with gzip.open(packed, "wb", compresslevel=1) as file:
            file.write(f"{header}\n".encode())
            for each in self.arrays:
                np.save(file, each)
        return packed.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Table":
        file = io.BytesIO(gzip.decompress(data))
        columns = [
            Column(name, Notation(**notation), *(np.load(file) for _ in _ARRAYS))
            for name, notation in json.loads(file.readline())
        ]
        return cls(columns, np.load(file), np.load(file), np.load(file))

    def query(self, where: Iterable[Condition], sort: str | None, limit: int) -> TableRows:
        mask = np.ones(len(self), bool)
        for condition in where:
            mask &= self._column(condition.column).where(condition.op, condition.value)
        rows = np.flatnonzero(mask)
        if sort:
            descending = sort.startswith("-") and all(c.name != sort for c in self.columns)
            rows = self._column(sort[descending:]).in_order(rows, descending=descending)
        return self.rows(rows[:limit], len(rows))

    def rows(self, chosen: Array, total: int) -> TableRows:
        rows = [{c.name: c.text(c.cells[row]) for c in self.columns} for row in chosen]
        return TableRows(total=total, rows=rows)

    def values_with(self, words: Iterable[str]) -> dict[int, Array]:
        """By column, the values that have any of the words."""
        hashes = np.array(list(map(_hash, words)), np.uint64)
        starts, ends = (self.word_hashes.searchsorted(hashes, side) for side in ("left", "right"))
        found: dict[int, list[Array]] = defaultdict(list)
        for start, end in zip(starts[starts < ends], ends[starts < ends], strict=True):
            columns, values = self.word_columns[start:end], self.word_values[start:end]
            for column in np.unique(columns):
                found[int(column)].append(values[columns == column])
        return {column: np.concatenate(values) for column, values in found.items()}

    def _column(self, name: str) -> Column:
        for same in (str, plain):
            if found := [column for column in self.columns if same(column.name) == same(name)]:
                return found[0]
        names = ", ".join(f"`{column.name}`" for column in self.columns)
        raise Invalid(f"The table has no column `{name}`. It has {names}.")


def _distinct(names: Sequence[str]) -> list[str]:
    taken: dict[str, str] = {}
    for position, name in enumerate(names, start=1):
        name = re.sub(r"\*\*", "", name).strip() or f"#{position}"
        while plain(name) in taken:
            name = f"{name} #{position}"
        taken[plain(name)] = name
    return list(taken.values())


@lru_cache(maxsize=20_000)
def _hash(word: str) -> int:
    return int.from_bytes(hashlib.blake2b(word.encode(), digest_size=8).digest())
