"""What tools need from outside."""

from typing import Protocol

from balie_contracts.rag import Filter, SearchRequest, SearchResponse, WholeCollection
from balie_contracts.tables import TableInfo, TableQuery, TableRows


class Knowledge(Protocol):
    """Each call raises `Unavailable` when the RAG API is."""

    async def search(
        self, account: str, collection: str, request: SearchRequest
    ) -> SearchResponse: ...

    async def whole(self, account: str, collection: str, filter: Filter) -> WholeCollection: ...

    async def tables(self, account: str, collection: str, filter: Filter) -> list[TableInfo]: ...

    async def query_table(self, account: str, collection: str, query: TableQuery) -> TableRows:
        """Raises `Invalid`, with the cause, for a table, column or value that does not fit."""

    async def embed(self, account: str, texts: list[str]) -> list[list[float]]: ...
