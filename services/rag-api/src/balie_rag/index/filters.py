"""Metadata and filters as tags, so that every index matches them by the same rules."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

# A chunk matches when it has at least one tag of every group.
TagFilter = list[list[str]]

# Every other tag is a hash, so no metadata can imitate this one.
FOR_CUSTOMERS = "customers"


def tags_of(fields: Mapping[str, Any], *, staff_only: bool) -> list[str]:
    return sorted(_tags(fields)) + ([] if staff_only else [FOR_CUSTOMERS])


def tag_filter(conditions: Iterable[tuple[str, Any]], *, staff: bool) -> TagFilter:
    groups = [sorted(_tags({name: values})) for name, values in conditions]
    return groups if staff else [[FOR_CUSTOMERS], *groups]


def matches(tags: Iterable[str], wanted: TagFilter) -> bool:
    present = set(tags)
    return all(not present.isdisjoint(group) for group in wanted)


def bare_language(code: str) -> str:
    """`pt` for `pt-BR`."""
    return re.split("[-_]", code.strip().lower())[0]


def _tags(fields: Mapping[str, Any]) -> set[str]:
    return {_tag(name, value) for name, value in _flatten("", fields)}


def _flatten(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _flatten(f"{path}.{name}" if path else name, inner)
    elif isinstance(value, list):
        for item in value:
            yield from _flatten(path, item)
    elif value is not None:
        yield path, value
        if isinstance(value, float) and value.is_integer():
            yield path, int(value)


def _tag(name: str, value: Any) -> str:
    """A sheet gives "2" where a caller sends 2, and people vary their case: those are equal."""
    name, text = _fold(name), _fold(str(value))
    pair = json.dumps([name, bare_language(text) if name == "lang" else text])
    # Hashed: any length fits any index, and no metadata is copied out of the database.
    return hashlib.blake2b(pair.encode(), digest_size=10).hexdigest()


def _fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip().casefold()
