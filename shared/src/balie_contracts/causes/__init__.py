"""Stable codes for the sentences in which Balie says why something failed or needs a person.

Code writes those sentences in English, where they arise, and they are stored as text. The TOML
files here list them, each under its code. A code is found from the sentence when it leaves the API,
so it is right for whatever passed through a table, a reader's process or the other service, and for
what an earlier version stored.
"""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from pydantic import BaseModel, Field, computed_field

PLACEHOLDER = re.compile(r"\{(\w+)(:number)?}")
_NUMBER = r"\d{1,15}(?:,\d{3}){0,4}(?:\.\d+)?"
_LONGEST = 4000  # matching takes more than linear time, and a sentence may quote anyone
_DEEPEST = 5  # of causes within causes
_UP_TO_A_COLON = "(?:(?!: ).)*?"


class Cause(BaseModel):
    """A reason, for programs and for translation. The code stays when the wording changes."""

    code: str = Field(examples=["held_by_colleague"])
    params: dict[str, "int | float | str | Cause"] = Field({}, examples=[{"name": "Ana"}])


Param = int | float | str | Cause


@cache
def catalogue() -> dict[str, dict[str, Any]]:
    """Each code's wording, by language."""
    paths = [path for path in files(__name__).iterdir() if path.name.endswith(".toml")]
    tables = [tomllib.loads(path.read_text("utf-8")) for path in sorted(paths, key=str)]
    return {code: entry for table in tables for code, entry in table.items()}


def sentences(entry: dict[str, Any]) -> list[str]:
    """What the API says: `en`, or `api` where the two differ. With `api = []`, code gives it."""
    said = entry.get("api", entry["en"])
    return [said] if isinstance(said, str) else said


def cause_of(text: str | None, depth: int = 0) -> Cause | None:
    if not text or len(text) > _LONGEST or depth > _DEEPEST:
        return None
    for code, pattern, numbers in _patterns():
        if found := pattern.fullmatch(text):
            params: dict[str, Param] = {
                name: _number(value) if name in numbers else value
                for name, value in found.groupdict().items()
            }
            if "cause" in params and (inner := cause_of(found["cause"], depth + 1)):
                params["cause"] = inner
            elif code == "in_source":  # any text with a colon has its form
                return None
            return Cause(code=code, params=params)
    return None


def cause_field(name: str) -> Any:
    """A response field that holds the cause of the sentence in the field `name`."""

    def cause(model: BaseModel) -> Cause | None:
        return cause_of(getattr(model, name))

    return computed_field(description=f"`{name}` as a stable code, if it has one.")(property(cause))


def _number(text: str) -> int | float:
    digits = text.replace(",", "")
    return float(digits) if "." in digits else int(digits)


@cache
def _patterns() -> list[tuple[str, re.Pattern[str], set[str]]]:
    """The sentence with the most fixed text comes first, so that a general one cannot hide it.

    Before those come the ones that add to another sentence, whose start that other one would match.
    """
    listed = [(code, said) for code, entry in catalogue().items() for said in sentences(entry)]
    listed.sort(
        key=lambda pair: (not pair[1].startswith("{cause}"), -len(PLACEHOLDER.sub("", pair[1])))
    )
    return [(code, *_compile(said)) for code, said in listed]


def _compile(sentence: str) -> tuple[re.Pattern[str], set[str]]:
    pattern, numbers, end = "", set(), 0
    for blank in PLACEHOLDER.finditer(sentence):
        name, is_number = blank.groups()
        pattern += re.escape(sentence[end : blank.start()])
        # A name that opens a sentence must not swallow the `file.pdf: ` that was put before it.
        text = _UP_TO_A_COLON if blank.start() == 0 and name != "cause" else ".*?"
        pattern += f"(?P<{name}>{_NUMBER if is_number else text})"
        numbers |= {name} if is_number else set()
        end = blank.end()
    return re.compile(pattern + re.escape(sentence[end:]), re.DOTALL), numbers
