"""Golden sets: JSON Lines, CSV or an Excel workbook."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from balie_evals.questions.fields import GoldenQuestion, field_named, question_from
from balie_evals.questions.sheets import Record, csv_records, xlsx_records
from balie_kit.errors import BalieError, Invalid, TooLarge, Unsupported
from balie_kit.language import bare_words
from balie_rag.ingestion.readers.limits import Limits
from balie_rag.ingestion.readers.source import Source
from balie_rag.ingestion.readers.text import clean, decode

MAX_QUESTIONS = 10_000
DEMO_SET = Path(__file__).parent.parent / "golden" / "demo.jsonl"

_LIMITS = Limits(max_file_mb=20)


@dataclass(frozen=True)
class GoldenSet:
    name: str
    questions: list[GoldenQuestion]
    notes: list[str]  # about what was left out

    def only(self, split: str | None) -> "GoldenSet":
        """By default without what `balie calibrate` tunes on, which would flatter the gate."""
        wanted = {None: ("test", None), "all": ("test", "calibrate", None)}.get(split, (split,))
        chosen = [each for each in self.questions if each.split in wanted]
        if not chosen:
            raise Invalid(f"{self.name} has no questions for this split. Try --split all.")
        left_out = len(self.questions) - len(chosen)
        note = f"Left out, as they are in another split: {left_out}. --split all includes them."
        return GoldenSet(self.name, chosen, self.notes + ([note] if left_out else []))


def read_golden(path: Path) -> GoldenSet:
    try:
        with path.open("rb") as file:
            return parse_golden(str(path), file.read(_LIMITS.max_bytes + 1))
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {error.strerror}.") from None


def parse_golden(name: str, data: bytes) -> GoldenSet:
    source = Source(name, data, _LIMITS)
    try:
        return _collect(source.path.name, _records(source))
    except BalieError as error:
        raise type(error)(f"{name}: {error}") from None


def joined(sets: Iterable[GoldenSet]) -> GoldenSet:
    """A question counts once, however often it is given. Two labels for it must agree."""
    sets = list(sets)
    seen: dict[str, GoldenQuestion] = {}
    everything = [question for each in sets for question in each.questions]
    for question in everything:
        first = seen.setdefault(bare_words(question.question) or question.question, question)
        if first.answerable != question.answerable:
            both = f"`{first.id}` and `{question.id}`"
            raise Invalid(f"{both} ask the same, but only one is marked answerable.")
    notes = [note for each in sets for note in each.notes]
    if repeats := len(everything) - len(seen):
        notes.append(f"Left out, as they repeat an earlier question: {repeats}.")
    return GoldenSet(", ".join(each.name for each in sets), list(seen.values()), notes)


def _records(source: Source) -> Iterator[Record]:
    if len(source.data) > _LIMITS.max_bytes:
        raise TooLarge(f"it is larger than the limit of {_LIMITS.max_file_mb:g} MB.")
    if not source.data.strip():
        raise Invalid("the file is empty.")
    match source.path.suffix.lower():
        case ".jsonl" | ".ndjson" | ".json":
            return _json_records(source)
        case ".csv" | ".tsv" | ".txt":
            return csv_records(source)
        case ".xlsx":
            return xlsx_records(source)
    raise Unsupported("save it as .jsonl, .csv, .tsv or .xlsx.")


def _json_records(source: Source) -> Iterator[Record]:
    for place, record in _json_values(decode(source.data)):
        if not isinstance(record, dict):
            raise Invalid(f"{place} is not a JSON object. Write one object on each line.")
        fields: dict[str, Any] = {}
        for key, value in record.items():
            if (name := field_named(key)) and fields.setdefault(name, value) != value:
                raise Invalid(f"{place}: two keys stand for `{name}`. Rename one.")
        yield place, fields


def _json_values(text: str) -> Iterator[tuple[str, Any]]:
    if text.lstrip().startswith("[") and isinstance(items := _parsed(text), list):
        yield from ((f"item {number}", item) for number, item in enumerate(items, start=1))
        return
    for number, line in enumerate(re.split(r"\r*\n|\r", text), start=1):
        if clean(line) and not clean(line).startswith(("#", "//", "```")):
            yield f"line {number}", _parsed(line)


def _parsed(text: str) -> Any:
    try:
        # pandas writes NaN for an empty cell.
        return json.loads(
            text.strip("\ufeff\x1a\0 \t,"), parse_constant=lambda _: None, strict=False
        )
    except (ValueError, RecursionError):
        return None


def _collect(name: str, records: Iterable[Record]) -> GoldenSet:
    questions, unlabelled = [], []
    for count, (place, fields) in enumerate(records, start=1):
        if count > MAX_QUESTIONS:
            raise TooLarge(f"it has more than the limit of {MAX_QUESTIONS:,} questions.")
        try:
            question = question_from(fields, f"{name}, {place}")
        except Invalid as error:
            raise Invalid(f"{place}: {error}") from None
        if question:
            questions.append(question)
        else:
            unlabelled.append(place)
    if not questions:
        raise Invalid("no question has a label. Write yes or no under `answerable`.")
    notes = [
        f"Left out of {name}, as they have no label: {len(unlabelled)}, from {first} on."
        for first in unlabelled[:1]
    ]
    return GoldenSet(name, questions, notes)
