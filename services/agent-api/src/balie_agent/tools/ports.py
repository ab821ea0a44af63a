"""What tools need from outside."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from balie_contracts.rag import Filter, SearchRequest, SearchResponse, WholeCollection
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
    body: Any = None


@dataclass(frozen=True)
class HttpReply:
    status: int
    body: Any  # None if it is not JSON. Fractions stay strings, so that amounts stay exact.


class Http(Protocol):
    async def send(self, request: HttpRequest) -> HttpReply:
        """Follows no redirect. Raises `Unavailable` when there is no whole answer."""


class Knowledge(Protocol):
    """Each call raises `Unavailable` when the RAG API is."""

    async def search(
        self, account: str, collection: str, request: SearchRequest
    ) -> SearchResponse: ...

    async def whole(self, account: str, collection: str, filter: Filter) -> WholeCollection: ...

    async def embed(self, account: str, texts: list[str]) -> list[list[float]]: ...
