"""The RAG API, called with each account's own key."""

import json
from typing import Any

import httpx
import structlog

from balie_agent.adapters.calls import tls
from balie_agent.config.accounts import Config
from balie_contracts.rag import Filter, SearchRequest, SearchResponse, WholeCollection
from balie_contracts.tables import TableInfo, TableList, TableQuery, TableRows
from balie_kit import tracing
from balie_kit.errors import Invalid, Unavailable
from balie_kit.web.middleware import ID_HEADERS

log = structlog.get_logger()

_NOTHING_FOUND = SearchResponse(answerable=False, confidence=0, passages=[])


class RagClient:
    def __init__(self, url: str, config: Config) -> None:
        self._http = httpx.AsyncClient(
            base_url=url, timeout=httpx.Timeout(60, connect=3), verify=tls()
        )
        self._config = config

    async def search(self, account: str, collection: str, request: SearchRequest) -> SearchResponse:
        path = f"/v1/collections/{collection}/search"
        response = await self.send(account, "POST", path, json=request.model_dump())
        if response.status_code == 404:  # nothing was ingested yet
            return _NOTHING_FOUND
        return SearchResponse.model_validate_json(_body(response))

    async def whole(self, account: str, collection: str, filter: Filter) -> WholeCollection:
        path = f"/v1/collections/{collection}/whole"
        response = await self.send(account, "GET", path, params={"filter": json.dumps(filter)})
        if response.status_code == 404:
            return WholeCollection(active=False, passages=[])
        return WholeCollection.model_validate_json(_body(response))

    async def tables(self, account: str, collection: str, filter: Filter) -> list[TableInfo]:
        path = f"/v1/collections/{collection}/tables"
        response = await self.send(account, "GET", path, params={"filter": json.dumps(filter)})
        if response.status_code == 404:
            return []
        return TableList.model_validate_json(_body(response)).items

    async def query_table(self, account: str, collection: str, query: TableQuery) -> TableRows:
        path = f"/v1/collections/{collection}/tables/query"
        response = await self.send(account, "POST", path, json=query.model_dump())
        if response.status_code in (404, 422):
            raise Invalid(response.json()["detail"])
        return TableRows.model_validate_json(_body(response))

    async def embed(self, account: str, texts: list[str]) -> list[list[float]]:
        response = await self.send(account, "POST", "/v1/embeddings", json={"texts": texts})
        vectors: list[list[float]] = json.loads(_body(response))["vectors"]
        return vectors

    async def send(self, account: str, method: str, path: str, **options: Any) -> httpx.Response:
        """Any call, with any status. Raises `Unavailable` if there is no answer."""
        key = self._config.account(account).rag_key
        if key is None:
            raise Unavailable(f"The account `{account}` has no `rag_key` in balie.yaml.")
        ids = structlog.contextvars.get_contextvars()
        headers = {header: ids[name] for name, header in ID_HEADERS.items() if name in ids}
        headers |= {
            **options.pop("headers", {}),
            "Authorization": f"Bearer {key.get_secret_value()}",
        }
        try:
            with tracing.span(f"{method} RAG API", {"http.request.method": method}, "client"):
                if parent := tracing.traceparent():
                    headers["traceparent"] = parent
                return await self._http.request(method, path, headers=headers, **options)
        except httpx.HTTPError as error:
            log.info("call_not_answered", to="The RAG API", error=type(error).__name__)
            raise Unavailable("The RAG API did not answer.") from error

    async def close(self) -> None:
        await self._http.aclose()


def _body(response: httpx.Response) -> bytes:
    if not response.is_success:
        raise Unavailable(f"The RAG API answered {response.status_code}.")
    return response.content
