"""What the reports need from the RAG API."""

from collections.abc import Awaitable, Callable
from typing import Any, Protocol

# The account and the texts; gives a unit vector for each.
Embed = Callable[[str, list[str]], Awaitable[list[list[float]]]]


class CallRag(Protocol):
    async def __call__(
        self, account: str, method: str, collection: str, *path: str, **options: Any
    ) -> Any:
        """The JSON that a route of the collection answers. A refusal is raised as its error."""
