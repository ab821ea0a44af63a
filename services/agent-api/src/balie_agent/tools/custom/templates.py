"""Fills `{placeholders}`. A value is inserted once, as data, and never read as a template."""

from collections.abc import Mapping
from typing import Any

from balie_agent.config.tools import PLACEHOLDER
from balie_agent.conversations import phones
from balie_agent.conversations.identity import Identity
from balie_agent.effects.http import path_segment
from balie_agent.tools.spec import NeedsIdentity, ToolError


def field_of(record: Any, path: str | None) -> Any:
    for name in path.split(".") if path else [None]:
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


class Values:
    def __init__(
        self, arguments: Mapping[str, Any], customer: Identity, record: Any = None
    ) -> None:
        phone = f"+{phones.forms(customer.phone)[0]}" if customer.phone else None
        self._values = {
            **arguments,
            "customer": vars(customer) | {"phone": phone},
            "record": record,
        }

    def _get(self, name: str) -> Any:
        value = field_of(self._values, name)
        # Leaving an identifier out could turn "this customer's" into "everyone's".
        if value is None and name.startswith("customer.") and name != "customer.name":
            raise NeedsIdentity
        if value is None and name.startswith("record."):
            raise ToolError(f"The record has no `{name.removeprefix('record.')}`.")
        return value

    def _text(self, name: str) -> str:
        value = self._get(name)
        return "" if value is None else str(value)

    def text(self, template: str) -> str:
        return PLACEHOLDER.sub(lambda match: self._text(match[1]), template)

    def url(self, template: str) -> str:
        def segment(name: str) -> str:
            if found := path_segment(self._text(name)):
                return found
            raise ToolError(f"`{name}` is empty, or holds a character that is not allowed.")

        return PLACEHOLDER.sub(lambda match: segment(match[1]), template)

    def tree(self, template: Any) -> Any:
        """A lone placeholder keeps its value's type, and is left out when it has none."""
        if isinstance(template, dict):
            filled = {key: self.tree(item) for key, item in template.items()}
            return {key: item for key, item in filled.items() if item is not None}
        if isinstance(template, list):
            return [self.tree(item) for item in template]
        if not isinstance(template, str):
            return template
        lone = PLACEHOLDER.fullmatch(template)
        return self._get(lone[1]) if lone else self.text(template)
