"""A collection held in memory, for fitting and testing retrieval without a database."""

import asyncio
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from balie_evals.datasets import SetDocument
from balie_rag.inference.models import Models
from balie_rag.ingestion.chunking import DEFAULT_OVERLAP, DEFAULT_SIZE, chunk_document
from balie_rag.ingestion.document import Document, Part
from balie_rag.retrieval.chat import as_question
from balie_rag.retrieval.encoding import Encoder
from balie_rag.retrieval.ports import Place, StoredChunk, TermStatistics, Vectors, Wordings
from balie_rag.retrieval.terms import chunk_weights


class MemoryCorpus:
    def __init__(self, chunks: Iterable[StoredChunk], wordings: Wordings | None = None) -> None:
        # Chunks may come from several corpora, and a search tells them apart by id.
        self.chunks = [replace(chunk, id=index) for index, chunk in enumerate(chunks)]
        self._wordings = wordings or Wordings([], [], np.empty((0, 0), np.float32))
        self._vectors = np.array([chunk.encoding.vector for chunk in self.chunks])
        self._weights = [chunk_weights(chunk.encoding.terms) for chunk in self.chunks]
        self._counts = Counter(term for weights in self._weights for term in weights)

    async def statistics(self, terms: Collection[int]) -> TermStatistics:
        length = sum(sum(chunk.encoding.terms.values()) for chunk in self.chunks)
        counts = {term: self._counts[term] for term in terms if term in self._counts}
        return TermStatistics(len(self.chunks), length / max(len(self.chunks), 1), counts)

    async def candidates(
        self, vector: Vectors, term_weights: Mapping[int, float], limit: int
    ) -> list[StoredChunk]:
        if not self.chunks:
            return []
        bm25 = np.array(
            [
                sum(term_weights[term] * weights[term] for term in term_weights.keys() & weights)
                for weights in self._weights
            ]
        )
        nearest = np.argsort(-(self._vectors @ vector))[:limit]
        matching = [index for index in np.argsort(-bm25)[:limit] if bm25[index] > 0]
        return [self.chunks[index] for index in sorted({*nearest, *matching})]

    async def wordings(self) -> Wordings:
        return self._wordings

    async def chunks_of(
        self, places: Collection[Place], vector: Vectors, limit: int
    ) -> dict[Place, list[StoredChunk]]:
        nearest = sorted(self.chunks, key=lambda chunk: -float(chunk.encoding.vector @ vector))
        return {
            (id, section): [
                each
                for each in nearest
                if each.document_id == id and section in (None, each.section)
            ][:limit]
            for id, section in places
        }


async def build_corpus(models: Models, documents: Sequence[SetDocument]) -> MemoryCorpus:
    """Chunks and encodes the documents as ingestion does by default."""
    pairs = [
        (source, chunk)
        for source in documents
        for chunk in chunk_document(
            Document(source.title, [Part(source.text)]),
            DEFAULT_SIZE,
            DEFAULT_OVERLAP,
            models.count_tokens,
        )
    ]
    encoder = Encoder(models)
    encodings = await asyncio.gather(
        *(encoder.encode(source.title, chunk.section, chunk.text) for source, chunk in pairs)
    )
    chunks = (
        StoredChunk(
            id=index,
            document_id=source.id,
            title=source.title,
            section=chunk.section,
            url=None,
            page=None,
            lang=source.lang,
            text=chunk.text,
            encoding=encodings[index],
        )
        for index, (source, chunk) in enumerate(pairs)
    )
    places: list[Place] = [(source.id, None) for source in documents for _ in source.wordings]
    texts = [text for source in documents for text in source.wordings]
    vectors = await models.embed([as_question(text) for text in texts])
    return MemoryCorpus(chunks, Wordings(places, texts, vectors))
