"""The RAG API on staff's behalf. The account's key can do more, so only fixed paths are reached."""

from collections.abc import Awaitable, Callable
from typing import Any, Protocol
from urllib.parse import quote

from balie_agent.config.accounts import Config
from balie_kit import errors

_REFUSALS: dict[int, type[errors.BalieError]] = {
    400: errors.Invalid,
    404: errors.NotFound,
    409: errors.Conflict,
    413: errors.TooLarge,
    415: errors.Unsupported,
    422: errors.Invalid,
    429: errors.RateLimited,
    503: errors.Unavailable,
}


class Answer(Protocol):
    @property
    def status_code(self) -> int: ...

    def json(self) -> Any: ...


class Knowledge:
    def __init__(self, config: Config, send: Callable[..., Awaitable[Answer]]) -> None:
        self._config = config
        self._send = send

    def collections(self, account: str) -> list[str]:
        """The ones that the account's agents search."""
        agents = self._config.account(account).agents.values()
        return list(dict.fromkeys(agent.collection for agent in agents if agent.collection))

    def require_own(self, account: str, collection: str) -> None:
        if collection not in self.collections(account):
            raise errors.NotFound(f"No agent of this account uses a collection `{collection}`.")

    async def call(
        self, account: str, method: str, collection: str, *path: str, **options: Any
    ) -> Any:
        """The JSON that it answers. Each part of `path` stays one segment."""
        self.require_own(account, collection)
        return await self.call_any(account, method, collection, *path, **options)

    async def call_any(
        self, account: str, method: str, collection: str, *path: str, **options: Any
    ) -> Any:
        """Never for a collection that a caller has named."""
        # Dots are escaped too, or a document called `..` would address its collection.
        segments = (quote(part, safe="").replace(".", "%2E") for part in (collection, *path))
        if "params" in options:
            options["params"] = {k: v for k, v in options["params"].items() if v is not None}
        answer = await self._send(
            account, method, f"/v1/collections/{'/'.join(segments)}", **options
        )
        status = answer.status_code
        if status in (401, 403):  # not the caller's fault, so it must not sign them out
            raise errors.Unavailable("The RAG API refused this account's `rag_key`.")
        try:
            body = None if status == 204 else answer.json()
        except ValueError:
            raise errors.Unavailable(f"The RAG API answered {status}, with no JSON.") from None
        if status >= 300:
            detail = body.get("detail") if isinstance(body, dict) else None
            raise _REFUSALS.get(status, errors.Unavailable)(
                detail or f"The RAG API answered {status}."
            )
        return body
