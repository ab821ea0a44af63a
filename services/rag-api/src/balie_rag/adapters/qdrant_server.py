"""The index on a Qdrant server: one Qdrant collection, with each of ours as a tenant in it."""

import hashlib
import uuid
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from qdrant_client import AsyncQdrantClient, models
from qdrant_client.common.client_exceptions import QdrantException
from qdrant_client.http.exceptions import ApiException, UnexpectedResponse

from balie_kit.errors import Unavailable
from balie_rag.index.ports import IndexPoint, IndexQuery

Result = TypeVar("Result")

_CHECKPOINT_ID = 0  # chunk ids start at 1


class QdrantServerIndex:
    def __init__(self, url: str, api_key: str | None, dimensions: int) -> None:
        self._client = AsyncQdrantClient(
            url=url, api_key=api_key, timeout=30, check_compatibility=False
        )
        self._dimensions = dimensions
        self._name = f"balie_{dimensions}"
        self._prepared = False

    async def checkpoint(self, collection: str) -> str | None:
        ids = [_point_id(collection, _CHECKPOINT_ID)]
        records = await self._call(lambda: self._client.retrieve(self._name, ids))
        return (records[0].payload or {}).get("checkpoint") if records else None

    async def set_checkpoint(self, collection: str, checkpoint: str) -> None:
        # In the index itself, so that it is lost or restored together with the points.
        point = models.PointStruct(
            id=_point_id(collection, _CHECKPOINT_ID), vector={}, payload={"checkpoint": checkpoint}
        )
        await self._call(lambda: self._client.upsert(self._name, [point], wait=True))

    async def add(self, collection: str, points: Sequence[IndexPoint]) -> None:
        converted = [
            models.PointStruct(
                id=_point_id(collection, point.id),
                vector={
                    "dense": point.vector.tolist(),
                    "terms": models.SparseVector(
                        indices=point.terms.tolist(), values=point.weights.tolist()
                    ),
                },
                payload={"tenant": collection, "tags": list(point.tags)},
            )
            for point in points
        ]
        await self._call(lambda: self._client.upsert(self._name, converted, wait=True))

    async def remove(self, collection: str, ids: Sequence[int]) -> None:
        await self._delete(models.PointIdsList(points=[_point_id(collection, id) for id in ids]))

    async def search(self, collection: str, query: IndexQuery) -> set[int]:
        rankings: dict[str, list[float] | models.SparseVector] = {"dense": query.vector.tolist()}
        if query.term_weights:
            rankings["terms"] = models.SparseVector(
                indices=list(query.term_weights), values=list(query.term_weights.values())
            )
        allowed = _within(collection, query.filter)
        requests = [
            models.QueryRequest(query=ranking, using=name, filter=allowed, limit=query.limit)
            for name, ranking in rankings.items()
        ]
        results = await self._call(lambda: self._client.query_batch_points(self._name, requests))
        return {uuid.UUID(str(hit.id)).int % 2**64 for result in results for hit in result.points}

    async def count(self, collection: str) -> int:
        allowed = _within(collection)
        return (await self._call(lambda: self._client.count(self._name, allowed, exact=True))).count

    async def drop(self, collection: str) -> None:
        await self.remove(collection, [_CHECKPOINT_ID])
        await self._delete(models.FilterSelector(filter=_within(collection)))

    async def optimize(self, collection: str) -> None:
        """The server does this by itself."""

    async def ping(self) -> None:
        await self._call(lambda: self._client.collection_exists(self._name))

    async def close(self) -> None:
        await self._client.close()

    async def _delete(self, selector: models.PointIdsList | models.FilterSelector) -> None:
        await self._call(lambda: self._client.delete(self._name, selector, wait=True))

    async def _call(self, request: Callable[[], Awaitable[Result]]) -> Result:
        try:
            if self._prepared:
                try:
                    return await request()
                except UnexpectedResponse as error:
                    if error.status_code != 404:  # else the server has lost its data
                        raise
            await self._prepare()
            return await request()
        except UnexpectedResponse as error:
            raise Unavailable(f"The Qdrant server answered HTTP {error.status_code}.") from error
        except (ApiException, QdrantException) as error:
            raise Unavailable("The Qdrant server cannot be reached, or is overloaded.") from error

    async def _prepare(self) -> None:
        self._prepared = False
        if not await self._client.collection_exists(self._name):
            dense = models.VectorParams(size=self._dimensions, distance=models.Distance.DOT)
            try:
                await self._client.create_collection(
                    self._name,
                    vectors_config={"dense": dense},
                    # No IDF here: Qdrant would count it over all tenants. The query brings it.
                    sparse_vectors_config={"terms": models.SparseVectorParams()},
                    # Every search is within one tenant, so each gets a graph and the whole none.
                    hnsw_config=models.HnswConfigDiff(m=0, payload_m=16),
                )
            except UnexpectedResponse as error:
                if error.status_code != 409:  # else another process was first
                    raise
        keyword = models.KeywordIndexType.KEYWORD
        for name, schema in (
            ("tenant", models.KeywordIndexParams(type=keyword, is_tenant=True)),
            ("tags", models.KeywordIndexParams(type=keyword, enable_hnsw=False)),
        ):
            await self._client.create_payload_index(self._name, name, schema, wait=True)
        self._prepared = True


def _point_id(collection: str, chunk_id: int) -> str:
    """Distinct even where two databases, which both count chunks from 1, share a server."""
    prefix = hashlib.blake2b(collection.encode(), digest_size=8).digest()
    return str(uuid.UUID(bytes=prefix + chunk_id.to_bytes(8)))


def _within(collection: str, groups: Sequence[list[str]] = ()) -> models.Filter:
    tenant = models.FieldCondition(key="tenant", match=models.MatchValue(value=collection))
    tags = [models.FieldCondition(key="tags", match=models.MatchAny(any=group)) for group in groups]
    return models.Filter(must=[tenant, *tags])
