"""Checks a request's body while it arrives, so that a bad one costs little."""

from itertools import accumulate

from fastapi import Request, params
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive, Scope

from balie_kit.errors import Invalid, TooLarge, Unsupported
from balie_kit.web.auth import guard_of

MAX_JSON_DEPTH = 64
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_STEPS = dict(zip(b"[{]}", (1, 1, -1, -1), strict=True))


class BodyRefused(HTTPException):
    """Carries the real error as its cause: FastAPI turns any other kind into a bare 400."""


class CheckedBody:
    """Stands in for `receive`. FastAPI reads and parses a body before it asks who is calling."""

    def __init__(self, scope: Scope, receive: Receive, limit: int) -> None:
        self._request = Request(scope)
        self._receive = receive
        self._limit = limit
        self._size = 0
        self._is_admitted = False
        self._json: list[bytes] = []
        self._require_within_limit(int(self._request.headers.get("content-length", 0)))

    async def __call__(self) -> Message:
        try:
            return await self._next()
        except Exception as error:
            raise BodyRefused(400) from error

    async def _next(self) -> Message:
        route = self._request.scope.get("route")
        if not self._is_admitted and (guard := guard_of(route)):
            await guard.admit_early(self._request)
        self._is_admitted = True
        message = await self._receive()
        chunk = message.get("body", b"")
        self._size += len(chunk)
        self._require_within_limit(self._size)
        if message["type"] == "http.request" and _takes_json(route):
            self._json.append(chunk)
            if self._size and not message.get("more_body"):
                _check_json(self._request.headers.get("content-type", ""), b"".join(self._json))
                self._json.clear()
        return message

    def _require_within_limit(self, size: int) -> None:
        if size > self._limit:
            raise TooLarge(f"The body is over this route's limit of {self._limit:,} bytes.")


def is_too_deep(content: bytes) -> bool:
    """Whether UTF-8 JSON nests too deeply, found without parsing it."""
    unescaped = content.replace(b"\\\\", b"").replace(b'\\"', b"")
    structure = unescaped.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
    brackets = b"".join(structure.split(b'"')[::2])
    return MAX_JSON_DEPTH + 1 in accumulate(map(_STEPS.__getitem__, brackets))


def _takes_json(route: object) -> bool:
    field = getattr(route, "body_field", None)
    return field is not None and not isinstance(field.field_info, params.Form)


def _check_json(content_type: str, content: bytes) -> None:
    if not content_type.partition(";")[0].strip().lower().endswith(("/json", "+json")):
        raise Unsupported("Send the body as JSON, with `Content-Type: application/json`.")
    try:
        content.decode()
    except UnicodeDecodeError as error:
        raise Invalid(f"The body is not UTF-8, at byte {error.start:,}.") from None
    if b"\0" in content:  # the parser would take it for a wider encoding, whose depth is unchecked
        raise Invalid("The body is not UTF-8 JSON: it holds a zero byte.")
    if is_too_deep(content):
        raise Invalid(f"The body is nested over {MAX_JSON_DEPTH} levels deep.")
