"""The first stage: chunks found by meaning and by words, in one order."""

from dataclasses import dataclass

import numpy as np

from balie_kit.language import detect_language
from balie_rag.inference.models import Models
from balie_rag.retrieval.ports import Corpus, StoredChunk, TermStatistics, Vectors
from balie_rag.retrieval.terms import chunk_weights, count_terms, query_weights

_PER_METHOD = 20


@dataclass(frozen=True)
class Query:
    text: str
    lang: str | None
    vector: Vectors
    weights: dict[int, float]
    statistics: TermStatistics


@dataclass
class Candidate:
    chunk: StoredChunk
    cosine: float
    bm25: float
    window: int
    score: float
    rerank: float | None = None


async def prepare_query(models: Models, corpus: Corpus, text: str, lang: str | None) -> Query:
    terms = count_terms(text)
    statistics = await corpus.statistics(terms.keys())
    vector = (await models.embed([text]))[0]
    lang = lang or detect_language(text)
    return Query(text, lang, vector, query_weights(terms, statistics), statistics)


async def find_candidates(corpus: Corpus, query: Query) -> list[Candidate]:
    known = {t: w for t, w in query.weights.items() if t in query.statistics.chunks_with_term}
    found = []
    for chunk in await corpus.candidates(query.vector, known, _PER_METHOD):
        cosines = chunk.encoding.window_vectors @ query.vector
        weights = chunk_weights(chunk.encoding.terms)
        bm25 = sum(w * weights.get(t, 0) for t, w in known.items())
        bm25 /= sum(query.weights.values()) or 1
        cosine = float(cosines.max())
        found.append(
            Candidate(chunk, cosine, bm25, int(np.argmax(cosines)), 30 * cosine + 5 * bm25)
        )
    return sorted(found, key=lambda candidate: -candidate.score)
