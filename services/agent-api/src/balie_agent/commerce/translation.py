"""What every kind of shop needs to turn its settings and answers into Balie's terms."""

from collections.abc import Callable
from decimal import Decimal
from functools import cache
from typing import Any, TypeVar
from urllib.parse import urlsplit

from pydantic import SecretStr, TypeAdapter, ValidationError

from balie_agent.commerce.ports import Refund
from balie_agent.effects.http import HttpReply
from balie_agent.effects.ports import Doubtful
from balie_kit.config_file import describe
from balie_kit.errors import Unavailable

T = TypeVar("T")
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def required(value: SecretStr | str | None, name: str, what: str) -> str:
    if not value:
        raise ValueError(f"`{name}` is missing; set it to {what}")
    return value.get_secret_value() if isinstance(value, SecretStr) else value


def encrypted(url: str) -> str:
    """Keys that can move money do not cross a network in the clear."""
    parts = urlsplit(url)
    if parts.scheme != "https" and parts.hostname not in ("127.0.0.1", "localhost", "::1"):
        raise ValueError("`url` must start with https://")
    return url.rstrip("/")


def parsed(shape: type[T], body: Any, what: str) -> T:
    try:
        value: T = _adapter(shape).validate_python(body)
    except ValidationError as error:
        raise Unavailable(f"The shop's {what} is malformed: {describe(error.errors())}") from None
    return value


def message_of(reply: HttpReply, *keys: str) -> str:
    """The status, and the shop's own words from the first of these keys that it gave."""
    body = reply.body if isinstance(reply.body, dict) else {}
    words = next((str(body[key])[:200] for key in keys if body.get(key)), "")
    return f"HTTP {reply.status}. {words}".strip()


def plain_number(number: str) -> str:
    """An order number without what customers add or leave out."""
    return number.strip().lstrip("#").strip().casefold()


def require_amount(refund: Refund, paid: Decimal) -> None:
    if paid != refund.amount:
        raise Doubtful(f"The shop shows a refund of {paid}, where {refund.amount} was asked.")
