"""A search: candidates, then reranking, then the gate."""

from dataclasses import dataclass

from balie_rag.inference.models import Models
from balie_rag.retrieval.candidates import Candidate, find_candidates, prepare_query
from balie_rag.retrieval.encoding import Encoder, passage
from balie_rag.retrieval.gate import Features, Gate, default_gate
from balie_rag.retrieval.ports import Corpus, StoredChunk


@dataclass(frozen=True)
class Hit:
    chunk: StoredChunk
    score: float
    excerpt: str


@dataclass(frozen=True)
class Evidence:
    ranking: list[Candidate]
    features: Features


@dataclass(frozen=True)
class SearchResult:
    hits: list[Hit]
    features: Features
    confidence: float
    answerable: bool


class Searcher:
    def __init__(self, models: Models) -> None:
        self._models = models

    def gate_fingerprint(self, chunker: str) -> str:
        return f"{Encoder(self._models).fingerprint}-{self._models.reranker.fingerprint}-{chunker}"

    async def evidence(self, corpus: Corpus, text: str, lang: str | None) -> Evidence:
        query = await prepare_query(self._models, corpus, text, lang)
        found = await find_candidates(corpus, query)
        if not found:
            return Evidence([], {})
        best = found[:4]
        texts = [
            passage(
                c.chunk.title, c.chunk.section, c.chunk.text, c.chunk.encoding.windows[c.window]
            )
            for c in best
        ]
        logits = await self._models.rerank(text, texts)
        for candidate, logit in zip(best, logits, strict=True):
            candidate.score += (logit + 12) / 2
        found.sort(key=lambda candidate: -candidate.score)
        known = len(query.statistics.chunks_with_term) / max(len(query.weights), 1)
        return Evidence(found, {"rerank": max(logits), "known_terms": known})

    async def search(
        self,
        corpus: Corpus,
        query: str,
        top_k: int = 4,
        lang: str | None = None,
        gate: Gate | None = None,
    ) -> SearchResult:
        found, gate = await self.evidence(corpus, query, lang), gate or default_gate()
        hits = [
            Hit(c.chunk, c.score, c.chunk.text[slice(*c.chunk.encoding.windows[c.window])])
            for c in found.ranking[:top_k]
        ]
        features = found.features
        return SearchResult(hits, features, gate.confidence(features), gate.passes(features))
