"""Pydantic's complaints about a request, under codes that do not change with Pydantic."""

from collections.abc import Mapping, Sequence
from typing import Any

from balie_contracts.base import FieldError, storable
from balie_contracts.causes import Cause, cause_of

_MOST_LISTED = 10
_PLACES = ("body", "query", "path", "header")
# By Pydantic's type: the code, and the name under which Pydantic gives the limit.
_LIMITS = {
    "string_too_short": ("field_too_short", "min_length"),
    "string_too_long": ("field_too_long", "max_length"),
    "too_short": ("field_too_few", "min_length"),
    "too_long": ("field_too_many", "max_length"),
    "greater_than_equal": ("field_below_minimum", "ge"),
    "less_than_equal": ("field_above_maximum", "le"),
    "greater_than": ("field_not_above", "gt"),
    "less_than": ("field_not_below", "lt"),
}
_PLAIN = {
    "missing": "field_required",
    "int_parsing": "field_not_whole",
    "int_from_float": "field_not_whole",
    "int_type": "field_not_whole",
    "float_parsing": "field_not_a_number",
    "float_type": "field_not_a_number",
    "decimal_parsing": "field_not_a_number",
    "finite_number": "field_not_a_number",
}


def field_errors(errors: Sequence[Mapping[str, Any]]) -> list[FieldError]:
    """Never with the values, which may be secret."""
    return [
        FieldError(field=_path(each["loc"]), **dict(_cause(each))) for each in errors[:_MOST_LISTED]
    ]


def _path(location: Sequence[str | int]) -> str:
    inside = location[1:] if location and location[0] in _PLACES else location
    return str(storable(".".join(map(str, inside))))


def _cause(error: Mapping[str, Any]) -> Cause:
    kind, given = error["type"], error.get("input")
    if kind.startswith("string_") and isinstance(given, str) and not given.strip():
        return Cause(code="field_blank" if given else "field_required")
    if kind in _LIMITS:
        code, name = _LIMITS[kind]
        limit = error["ctx"][name]
        return Cause(
            code=code, params={"limit": limit if isinstance(limit, int | float) else str(limit)}
        )
    if kind == "value_error":
        reason = storable(error["msg"].removeprefix("Value error, "))
        return cause_of(reason) or Cause(code="field_refused", params={"reason": reason})
    return Cause(code=_PLAIN.get(kind, "field_invalid"))
