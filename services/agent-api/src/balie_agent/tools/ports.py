"""What tools need from outside."""

from typing import Protocol

from balie_contracts.rag import Filter, SearchRequest, SearchResponse, WholeCollection


class Knowledge(Protocol):
    """Each call raises `Unavailable` when the RAG API is."""

    async def search(
        self, account: str, collection: str, request: SearchRequest
    ) -> SearchResponse: ...

    async def whole(self, account: str, collection: str, filter: Filter) -> WholeCollection: ...

    async def embed(self, account: str, texts: list[str]) -> list[list[float]]: ...
