"""Reads from and writes to a business's API, and what its answers mean."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol
from urllib.parse import quote

from balie_agent.effects.ports import Refused
from balie_kit.errors import Unavailable


class NotSent(Unavailable):
    """No connection was made, so the other side did nothing."""


@dataclass(frozen=True)
class HttpRequest:
    method: str
    url: str
    timeout: float
    headers: Mapping[str, str] = field(default_factory=dict)
    query: Mapping[str, Any] = field(default_factory=dict)
    body: Any = None  # sent as JSON
    form: Mapping[str, str] | None = None


@dataclass(frozen=True)
class HttpReply:
    status: int
    body: Any  # None if it is not JSON. Fractions stay strings, so that amounts stay exact.
    headers: Mapping[str, str] = field(default_factory=dict)  # by lower-case name
    text: str = ""  # how the answer begins, for when it is not JSON


class Http(Protocol):
    async def send(self, request: HttpRequest) -> HttpReply:
        """Follows no redirect. Raises `Unavailable` when there is no whole answer."""


def path_segment(value: str) -> str | None:
    """None for a value that could name another path; many servers decode `%2F`, some twice."""
    if not value.strip(". ") or any(character in value for character in "/\\%;"):
        return None
    return quote(value, safe="")


async def read(http: Http, request: HttpRequest) -> Any:
    """The body, or None if there is no such thing."""
    reply = await http.send(request)
    if reply.status in (400, 404, 410, 422):
        return None
    if not 200 <= reply.status < 300:
        raise Unavailable(f"The business's system answered {reply.status}.")
    if reply.body is None:
        raise Unavailable("The business's system did not answer in JSON.")
    return reply.body


def is_refusal(reply: HttpReply) -> bool:
    """408 and 499 come from proxies that gave up waiting; the work may have gone on."""
    return 400 <= reply.status < 500 and reply.status not in (408, 499)


async def write(http: Http, request: HttpRequest, idempotency_key: str) -> Any:
    return (await deliver(http, request, idempotency_key)).body


async def deliver(http: Http, request: HttpRequest, idempotency_key: str) -> HttpReply:
    """The 2xx answer. Raises `Refused` only when the change certainly was not made."""
    headers = {**request.headers, "Idempotency-Key": idempotency_key}
    try:
        reply = await http.send(replace(request, headers=headers))
    except NotSent as error:
        raise Refused(str(error)) from error
    if 200 <= reply.status < 300:
        return reply
    if is_refusal(reply):
        body = reply.body if isinstance(reply.body, dict) else {}
        cause = body.get("detail") or body.get("message") or body.get("error") or ""
        raise Refused(f"The business's system refused ({reply.status}). {str(cause)[:200]}".strip())
    raise Unavailable(f"The business's system answered {reply.status}.")
