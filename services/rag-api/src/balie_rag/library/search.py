"""Searching a collection behind its own gate, and fitting that gate."""

import asyncio
from collections.abc import Mapping
from typing import Any

import structlog
from prometheus_client import Counter
from sqlalchemy import select

from balie_contracts.calibration import CalibrationReport, CalibrationRequest
from balie_contracts.documents import CollectionInfo, GateState
from balie_contracts.rag import Passage, Question, SearchRequest, SearchResponse, WholeCollection
from balie_kit import clock
from balie_kit.database import Database
from balie_rag.index.filters import matches, tag_filter
from balie_rag.ingestion.metadata import normalised_filter
from balie_rag.ingestion.readers.fields import language
from balie_rag.ingestion.service import Ingestor
from balie_rag.retrieval.calibration import calibrate, collect_examples
from balie_rag.retrieval.gate import default_gate, stored_gate
from balie_rag.retrieval.search import Searcher
from balie_rag.schema import Chunk, Collection
from balie_rag.store import collections
from balie_rag.store.corpus import PASSAGE_COLUMNS, IndexedCorpus, require_searchable
from balie_rag.store.indexer import Indexer
from balie_rag.tables.search import with_rows
from balie_rag.tables.store import Tables

log = structlog.get_logger()

SEARCHES = Counter("balie_searches", "Searches, by what the gate said", ["gate"])
VERDICTS = Counter("balie_search_verdicts", "Searches, by their verdict", ["verdict"])

_FRAMING_TOKENS = 40  # what a passage's title and source add to a prompt
_ONE_SEARCH_TOKENS = 4000


class Search:
    def __init__(
        self,
        database: Database,
        indexer: Indexer,
        ingestor: Ingestor,
        searcher: Searcher,
        tables: Tables,
        cache_augmented_max_tokens: int,
    ) -> None:
        self._database = database
        self._indexer = indexer
        self._ingestor = ingestor
        self._searcher = searcher
        self._tables = tables
        self._max_tokens = cache_augmented_max_tokens

    async def search(self, collection: Collection, request: SearchRequest) -> SearchResponse:
        corpus = self._corpus(collection, request.filter, staff=request.audience == "staff")
        calibration = self._current_calibration(collection)
        gate = stored_gate(calibration["gate"]) if calibration else default_gate()
        lang = language(request.lang)
        result = await self._searcher.search(
            corpus,
            request.query,
            request.top_k,
            lang,
            gate,
            history=request.history,
            max_tokens=request.max_tokens,
            may_hurry=request.may_hurry,
        )
        VERDICTS.labels(result.verdict).inc()
        passages = [Passage.model_validate(vars(hit.chunk) | vars(hit)) for hit in result.hits]
        found = SearchResponse(
            answerable=result.answerable,
            verdict=result.verdict,
            confidence=result.confidence,
            threshold=gate.threshold,
            weak_threshold=gate.weak_threshold,
            passages=passages,
            questions=[
                Question(text=text, verdict=each) for text, each in result.questions.items()
            ],
        )
        wanted = tag_filter(normalised_filter(request.filter), staff=request.audience == "staff")
        response = await with_rows(self._tables, collection, wanted, request, found)
        SEARCHES.labels("passed" if response.answerable else "refused").inc()
        return response

    async def whole(
        self, collection: Collection, filter: Mapping[str, Any] | None, lang: str | None
    ) -> WholeCollection:
        """All that customers may see, in an order that only changes when the documents do."""
        opted_in = self._is_cache_augmented(collection)
        if not (opted_in or self._costs_one_search(collection)):
            return WholeCollection(active=False, passages=[])
        wanted = tag_filter(normalised_filter(filter), staff=False)
        if not all(table.is_embedded for table in await self._tables.visible(collection, wanted)):
            return WholeCollection(active=False, passages=[])  # its rows are in no chunk
        query = select(*PASSAGE_COLUMNS, Chunk.id, Chunk.tags).where(
            Chunk.collection_id == collection.id, ~Chunk.staff_only
        )
        async with self._database.read() as session:
            rows = await session.execute(query)
        first = language(lang) or ""
        allowed = sorted(
            (row for row in rows if matches(row.tags, wanted)),
            key=lambda row: (row.lang != first, row.document_id, row.id),
        )
        passages = [Passage.model_validate({**row._mapping, "score": 0}) for row in allowed]
        return WholeCollection(active=True, opted_in=opted_in, passages=passages)

    async def calibrate(
        self, collection: Collection, request: CalibrationRequest
    ) -> CalibrationReport:
        corpus = self._corpus(collection, None, staff=False)
        questions = [q.model_copy(update={"lang": language(q.lang)}) for q in request.questions]
        examples = await collect_examples(self._searcher, corpus, questions)
        gate, report = await asyncio.to_thread(
            calibrate, examples, request.max_false_accept, request.max_lost, force=request.force
        )
        if report.applied:
            async with self._database.write() as session:
                (await collections.by_id(session, collection.id, lock=True)).calibration = {
                    "fingerprint": self._gate_fingerprint(collection),
                    "gate": gate.model_dump(mode="json"),
                    "report": report.model_dump(mode="json"),
                    "calibrated_at": clock.now().isoformat(),
                }
        log.info("gate_calibrated", collection_id=collection.id, applied=report.applied)
        return report

    async def use_default_gate(self, collection: Collection) -> None:
        async with self._database.write() as session:
            (await collections.by_id(session, collection.id, lock=True)).calibration = None
        log.info("gate_reset", collection_id=collection.id)

    def describe(self, collection: Collection) -> CollectionInfo:
        assert collection.name
        gate = {"status": "default"}
        if collection.calibration:
            status = "calibrated" if self._current_calibration(collection) else "stale"
            gate = collection.calibration | {"status": status}
        return CollectionInfo(
            name=collection.name,
            status="reembedding" if collection.reembedding else "ready",
            documents=collection.documents,
            chunks=collection.chunks,
            tokens=collection.customer_tokens,
            gate=GateState.model_validate(gate),
            settings=self._ingestor.settings_of(collection),
            cache_augmented_active=self._is_cache_augmented(collection),
            updated_at=collection.updated_at,
        )

    def _corpus(
        self, collection: Collection, filter: Mapping[str, Any] | None, *, staff: bool
    ) -> IndexedCorpus:
        require_searchable(collection, self._ingestor.embedder)
        fields = normalised_filter(filter)
        return IndexedCorpus(self._database, self._indexer, collection, fields, staff=staff)

    def _is_cache_augmented(self, collection: Collection) -> bool:
        opted_in = self._ingestor.settings_of(collection).cache_augmented
        return bool(opted_in) and _prompt_tokens(collection) <= self._max_tokens

    def _costs_one_search(self, collection: Collection) -> bool:
        opted_out = collection.settings.get("cache_augmented") is False
        limit = min(_ONE_SEARCH_TOKENS, self._max_tokens)
        return not opted_out and 0 < _prompt_tokens(collection) <= limit

    def _gate_fingerprint(self, collection: Collection) -> str:
        return self._searcher.gate_fingerprint(self._ingestor.chunking_of(collection).fingerprint)

    def _current_calibration(self, collection: Collection) -> dict[str, Any] | None:
        stored = collection.calibration
        is_current = stored and stored["fingerprint"] == self._gate_fingerprint(collection)
        return stored if is_current else None


def _prompt_tokens(collection: Collection) -> int:
    return collection.customer_tokens + _FRAMING_TOKENS * collection.customer_chunks
