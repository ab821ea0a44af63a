"""A collection as one search sees it: ids from the index, everything else from SQL."""

import collections.abc
from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import bindparam, select

from balie_kit.database import Database
from balie_kit.errors import Unavailable
from balie_rag.index.filters import matches, tag_filter
from balie_rag.index.ports import IndexQuery
from balie_rag.retrieval.ports import Place, StoredChunk, TermStatistics, Vectors, Wordings
from balie_rag.schema import Chunk, Collection, Term
from balie_rag.store.collections import require_embedder
from balie_rag.store.indexer import Indexer, checkpoint_of
from balie_rag.store.packing import ENCODING_COLUMNS, unpack, unpack_floats

PASSAGE_COLUMNS = (
    Chunk.document_id,
    Chunk.title,
    Chunk.section,
    Chunk.url,
    Chunk.page,
    Chunk.lang,
    Chunk.text,
)

_TERMS = select(Term.term, Term.chunks, Term.customer_chunks).where(
    Term.collection_id == bindparam("collection"), Term.term.in_(bindparam("terms", expanding=True))
)
# One statement, so that the stamp says which version of the collection the chunks are from. The
# collection is checked afterwards: given here, it tempts SQLite to walk all of its chunks.
_CHUNKS = (
    select(Collection.stamp, Chunk.id, Chunk.collection_id, Chunk.staff_only)
    .add_columns(*PASSAGE_COLUMNS, *ENCODING_COLUMNS)
    .select_from(Collection)
    .outerjoin(Chunk, Chunk.id.in_(bindparam("ids", expanding=True)))
    .where(Collection.id == bindparam("collection"))
)
_LEADING_CHUNKS = 1500  # about how many chunks the leading terms of a query may bring up


def require_searchable(collection: Collection, embedder: str) -> None:
    require_embedder(collection, embedder)
    if collection.reembedding:
        raise Unavailable(
            f"Collection `{collection.name}` is being embedded again, as the embedder changed."
        )


class IndexedCorpus:
    def __init__(
        self,
        database: Database,
        indexer: Indexer,
        collection: Collection,
        conditions: Iterable[tuple[str, Any]] = (),
        *,
        staff: bool = False,
    ) -> None:
        self._database = database
        self._indexer = indexer
        self._collection = collection
        self._filter = tag_filter(conditions, staff=staff)
        self._staff = staff
        self._chunks_with_term: dict[int, int] = {}

    async def statistics(self, terms: collections.abc.Collection[int]) -> TermStatistics:
        collection = self._collection
        async with self._database.read() as session:
            rows = await session.execute(_TERMS, {"collection": collection.id, "terms": [*terms]})
        counts = {row.term: row.chunks if self._staff else row.customer_chunks for row in rows}
        self._chunks_with_term = {term: count for term, count in counts.items() if count}
        chunks = collection.chunks if self._staff else collection.customer_chunks
        length = collection.terms if self._staff else collection.customer_terms
        return TermStatistics(chunks, length / max(chunks, 1), self._chunks_with_term)

    async def candidates(
        self, vector: Vectors, term_weights: Mapping[int, float], limit: int
    ) -> list[StoredChunk]:
        if not all(self._filter):  # an empty list of values matches nothing
            return []
        weights = dict(term_weights)
        query = IndexQuery(vector, weights, self._leading(weights), self._filter, limit)
        collection = self._collection
        checkpoint = await self._indexer.index.checkpoint(collection.id)
        if checkpoint == checkpoint_of(collection.revision, collection.stamp):
            chunks = await self._search(query)
            if chunks is not None:
                return chunks
        # The index is behind, or a document changed under this search: take a turn with writers.
        async with self._indexer.exclusive(collection.id):
            self._collection = await self._indexer.catch_up(collection.id)
            require_searchable(self._collection, collection.embedder)
            chunks = await self._search(query)
        if chunks is None:
            raise Unavailable("The collection changed during the search. Try again.")
        return chunks

    async def wordings(self) -> Wordings:
        return await self._indexer.wordings.of(self._collection)

    async def chunks_of(
        self, places: collections.abc.Collection[Place], vector: Vectors, limit: int
    ) -> dict[Place, list[StoredChunk]]:
        query = select(Chunk.id, Chunk.document_id, Chunk.section, Chunk.vector, Chunk.tags).where(
            Chunk.collection_id == self._collection.id,
            Chunk.document_id.in_({document_id for document_id, _ in places}),
        )
        async with self._database.read() as session:
            rows = [row for row in await session.execute(query) if matches(row.tags, self._filter)]
        ids: dict[Place, list[int]] = {place: [] for place in places}
        for row in sorted(rows, key=lambda row: -float(unpack_floats(row.vector) @ vector)):
            for place in {(row.document_id, row.section), (row.document_id, None)} & ids.keys():
                ids[place].append(row.id)
        _, chunks = await self._chunks({id for own in ids.values() for id in own[:limit]})
        by_id = {chunk.id: chunk for chunk in chunks}
        return {
            place: [by_id[id] for id in own[:limit] if id in by_id] for place, own in ids.items()
        }

    async def _search(self, query: IndexQuery) -> list[StoredChunk] | None:
        """None if the collection has changed since it was read."""
        ids = await self._indexer.index.search(self._collection.id, query)
        stamp, chunks = await self._chunks(ids)
        return chunks if stamp == self._collection.stamp else None

    async def _chunks(self, ids: Iterable[int]) -> tuple[str, list[StoredChunk]]:
        """The collection's stamp, and those of the chunks that it has."""
        collection = self._collection
        async with self._database.read() as session:
            result = await session.execute(_CHUNKS, {"collection": collection.id, "ids": [*ids]})
        rows = result.all()
        # Whatever an index says, SQL decides who sees a chunk.
        return rows[0].stamp, [
            StoredChunk(
                row.id,
                row.document_id,
                row.title,
                row.section,
                row.url,
                row.page,
                row.lang,
                row.text,
                unpack(row),
            )
            for row in rows
            if row.collection_id == collection.id and (self._staff or not row.staff_only)
        ]

    def _leading(self, weights: Mapping[int, float]) -> list[int]:
        leading: list[int] = []
        chunks = 0
        for term in sorted(weights, key=lambda term: -weights[term]):
            chunks += self._chunks_with_term.get(term, 0)
            if leading and chunks > _LEADING_CHUNKS:
                break
            leading.append(term)
        return leading
