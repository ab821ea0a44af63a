"""A search: candidates, then reranking, then the gate."""

from dataclasses import dataclass

from prometheus_client import Histogram

from balie_contracts.rag import Verdict
from balie_rag.inference.models import Models
from balie_rag.retrieval.candidates import Candidate, find_candidates, prepare_query, respelled
from balie_rag.retrieval.encoding import Encoder
from balie_rag.retrieval.excerpt import excerpt
from balie_rag.retrieval.features import FEATURES_VERSION, gate_features
from balie_rag.retrieval.gate import Features, Gate, default_gate
from balie_rag.retrieval.ports import Corpus, StoredChunk
from balie_rag.retrieval.rerank import rerank

_STAGE_SECONDS = Histogram(
    "balie_retrieval_stage_seconds",
    "Time in each stage of a search.",
    ["stage"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 1, 2.5),
)


@dataclass(frozen=True)
class Hit:
    chunk: StoredChunk
    score: float
    excerpt: str


@dataclass(frozen=True)
class Evidence:
    ranking: list[Candidate]
    features: Features  # empty when nothing was found


@dataclass(frozen=True)
class SearchResult:
    hits: list[Hit]
    features: Features
    confidence: float
    verdict: Verdict

    @property
    def answerable(self) -> bool:
        return self.verdict == "strong"


class Searcher:
    def __init__(self, models: Models) -> None:
        self._models = models

    def gate_fingerprint(self, chunker: str) -> str:
        """A gate that was fitted under another fingerprint is stale."""
        encoder, reranker = Encoder(self._models).fingerprint, self._models.reranker.fingerprint
        return f"{encoder}-{reranker}-f{FEATURES_VERSION}-{chunker}"

    async def search(
        self,
        corpus: Corpus,
        query: str,
        top_k: int = 4,
        lang: str | None = None,
        gate: Gate | None = None,
    ) -> SearchResult:
        """`lang` is the language to prefer, by default the query's."""
        found = await self.evidence(corpus, query, lang)
        with _STAGE_SECONDS.labels("gate").time():
            gate = gate or default_gate()
            confidence, verdict = gate.confidence(found.features), gate.verdict(found.features)
        [hits] = await self._models.pool.map(self._hits, [found.ranking[:top_k]], urgent=True)
        return SearchResult(hits, found.features, confidence, verdict)

    async def evidence(self, corpus: Corpus, text: str, lang: str | None) -> Evidence:
        """All that comes before the gate."""
        with self._models.pool.searching():
            with _STAGE_SECONDS.labels("embed").time():
                query = await prepare_query(self._models, corpus, text, lang)
            with _STAGE_SECONDS.labels("candidates").time():
                candidates = await find_candidates(self._models, corpus, query)
                if (better := respelled(query, candidates)) != query.text:
                    query = await prepare_query(self._models, corpus, better, query.lang)
                    candidates = await find_candidates(self._models, corpus, query)
            if not candidates:
                return Evidence([], {})
            with _STAGE_SECONDS.labels("rerank").time():
                reading = await rerank(self._models, query, candidates)
        return Evidence(reading.ranking, gate_features(self._models, query, reading))

    def _hits(self, ranking: list[Candidate]) -> list[Hit]:
        hits: list[Hit] = []
        for found in ranking:
            # A translation comes last whatever it scored, and scores must still descend.
            score = min(found.score, hits[-1].score) if hits else found.score
            quote = excerpt(found.chunk, found.window, self._models.count_tokens)
            hits.append(Hit(found.chunk, score, quote))
        return hits
