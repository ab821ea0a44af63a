"""Fills `{placeholders}`. A value is inserted once, as data, and never read as a template."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, tzinfo
from typing import Any

from babel.dates import format_date, format_time

from balie_agent.config.tools import IDEMPOTENCY_KEY, IDENTIFIERS, PLACEHOLDER
from balie_agent.conversations import phones
from balie_agent.effects.http import path_segment
from balie_agent.tools.custom.fields import field_of
from balie_agent.tools.custom.toolset import Call
from balie_agent.tools.spec import NeedsIdentity, ToolError

_AT = {"pt": " às ", "nl": " om ", "en": " at "}
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d\S*)?")


class Values:
    def __init__(self, arguments: Mapping[str, Any], call: Call) -> None:
        customer = call.customer
        self._record = call.record
        self._values = {
            **arguments,
            "customer.phone": f"+{phones.forms(customer.phone)[0]}" if customer.phone else None,
            "customer.email": customer.email,
            "customer.id": customer.id,
            "customer.name": customer.name,
            IDEMPOTENCY_KEY: call.idempotency_key,
        }

    def _get(self, name: str) -> Any:
        if name.startswith("record."):
            path = name.removeprefix("record.")
            if (value := field_of(self._record, path)) is None:
                raise ToolError(f"The record has no `{path}`.")
            return value
        # Leaving an identifier out could turn "this customer's" into "everyone's".
        if name in IDENTIFIERS and self._values[name] is None:
            raise NeedsIdentity
        return self._values.get(name)

    def _texts(self, name: str) -> list[str]:
        value = self._get(name)
        return (
            [str(each) for each in value]
            if isinstance(value, list)
            else ["" if value is None else str(value)]
        )

    def text(self, template: str) -> str:
        return PLACEHOLDER.sub(lambda match: ", ".join(self._texts(match[1])), template)

    def key(self, template: str) -> str:
        """The same request gives the same key, whatever its case, spacing and order."""

        def items(match: re.Match[str]) -> str:
            return ", ".join(sorted({each.casefold() for each in self._texts(match[1])}))

        return " ".join(PLACEHOLDER.sub(items, template).casefold().split())

    def wording(self, template: str, language: str, zone: tzinfo) -> str:
        """For the customer to read."""

        def items(match: re.Match[str]) -> str:
            return ", ".join(_spelt(each, language, zone) for each in self._texts(match[1]))

        return PLACEHOLDER.sub(items, template)

    def url(self, template: str) -> str:
        def segment(name: str) -> str:
            segments = [path_segment(each) or "" for each in self._texts(name)]
            if segments and all(segments):
                return ",".join(segments)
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


def _spelt(text: str, language: str, zone: tzinfo) -> str:
    """An ISO date or time in words, on the business's clock. Anything else stays as it is."""
    if match := _ISO_DATE.fullmatch(text):
        with suppress(ValueError, OverflowError):
            if not match[1]:
                return format_date(date.fromisoformat(text), "full", language)
            moment = datetime.fromisoformat(text)
            moment = moment.astimezone(zone) if moment.tzinfo else moment
            day = format_date(moment.date(), "full", language)
            hour = format_time(moment.time(), "short", locale=language)
            return f"{day}{_AT.get(language, ', ')}{hour}"
    return text
