"""Reaches into JSON by paths such as `orders.customer.phone`."""

from collections.abc import Callable, Mapping
from typing import Any

# Takes the record's values by kind, as in `owns(phone=..., email=...)`.
Owns = Callable[..., bool]


def field_of(record: Any, path: str) -> Any:
    """A path goes through a list only if that holds a single record."""
    for name in path.split("."):
        if isinstance(record, list) and len(record) == 1:
            [record] = record
        record = record.get(name) if isinstance(record, dict) else None
    return record


def keep_fields(data: Any, paths: list[str]) -> Any:
    """Only the named fields. `items.name` reaches into every element of a list."""
    if isinstance(data, list):
        return [keep_fields(item, paths) for item in data]
    if not isinstance(data, dict):
        return None
    kept = {}
    for name, value in data.items():
        inner = [path.removeprefix(f"{name}.") for path in paths if path.startswith(f"{name}.")]
        if name in paths or inner:
            kept[name] = value if name in paths else keep_fields(value, inner)
    return kept


def only_theirs(data: Any, paths: Mapping[str, str], owns: Owns) -> Any:
    """The records that name the customer, in the shape that they came in; None without any.

    Whatever stands beside a list of records goes, since a count or a second list is not theirs.
    """
    if isinstance(data, list):
        return [kept for item in data if (kept := only_theirs(item, paths, owns))] or None
    if not isinstance(data, dict):
        return None
    if _names_them(data, paths, owns):
        return data
    theirs = {name: only_theirs(data[name], inner, owns) for name, inner in _into(data, paths)}
    return {name: kept for name, kept in theirs.items() if kept} or None


def all_theirs(data: Any, paths: Mapping[str, str], owns: Owns) -> bool:
    """Whether there is a record, and none that is someone else's or nobody's."""
    if isinstance(data, list):
        return bool(data) and all(all_theirs(item, paths, owns) for item in data)
    if not isinstance(data, dict):
        return False
    if _names_them(data, paths, owns):
        return True
    parts = [all_theirs(data[name], inner, owns) for name, inner in _into(data, paths)]
    return bool(parts) and all(parts)


def _names_them(record: Any, paths: Mapping[str, str], owns: Owns) -> bool:
    return any(owns(**{kind: value}) for kind, path in paths.items() for value in _at(record, path))


def _at(record: Any, path: str) -> list[Any]:
    """The record's own values there, which may be several. It enters no list of records."""
    for name in path.split("."):
        record = record.get(name) if isinstance(record, dict) else None
    return record if isinstance(record, list) else [record]


def _into(data: dict[str, Any], paths: Mapping[str, str]) -> list[tuple[str, dict[str, str]]]:
    """Each field that a path leads through, with the rest of those paths."""
    rests: dict[str, dict[str, str]] = {}
    for kind, path in paths.items():
        name, _, rest = path.partition(".")
        if rest and name in data:
            rests.setdefault(name, {})[kind] = rest
    return list(rests.items())
