"""A search: for each question of a message, candidates, then reranking, then the gate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from prometheus_client import Counter, Histogram

from balie_contracts.rag import Verdict
from balie_kit.language import detect_language
from balie_kit.small_talk import small_talk
from balie_rag.inference.models import Models
from balie_rag.retrieval.candidate import Candidate
from balie_rag.retrieval.encoding import Encoder
from balie_rag.retrieval.excerpt import excerpt
from balie_rag.retrieval.features import FEATURES_VERSION, gate_features
from balie_rag.retrieval.findings import Finding, as_follow_up, in_turn, with_background
from balie_rag.retrieval.first_stage import find_candidates, respelled
from balie_rag.retrieval.gate import Features, Gate, default_gate, wording_logit
from balie_rag.retrieval.message import context_of, leans_back, questions_in
from balie_rag.retrieval.ports import Corpus, StoredChunk
from balie_rag.retrieval.query import Query, prepare_query
from balie_rag.retrieval.rerank import rerank

_STAGE_SECONDS = Histogram(
    "balie_retrieval_stage_seconds",
    "Time in each stage of a search.",
    ["stage"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 1, 2.5),
)
_HURRIED = Counter("balie_hurried_searches", "Searches that read less because many were waiting.")
_STRONGEST_FIRST = ("strong", "weak", "none")


@dataclass(frozen=True)
class Hit:
    chunk: StoredChunk
    score: float
    excerpt: str
    question: str | None  # which of several it was found for


@dataclass(frozen=True)
class SearchResult:
    hits: list[Hit]
    features: Features  # these two are of the message as a whole
    confidence: float
    verdict: Verdict
    questions: dict[str, Verdict]  # empty unless the message asks several things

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
        *,
        history: Sequence[str] = (),
        max_tokens: int | None = None,
        may_hurry: bool = False,
    ) -> SearchResult:
        """`lang` is the language to prefer, by default the query's or else the history's."""
        context = context_of(history)
        lang = lang or detect_language(query) or detect_language(context)
        is_hurried = may_hurry and self._models.pool.is_crowded
        _HURRIED.inc(is_hurried)
        asking = _Asking(self._models, corpus, lang, gate or default_gate(), is_hurried)
        with self._models.pool.searching():
            whole = await asking.in_context(query, context)
            findings = await asking.parts_of(whole) or [whole]
            [hits] = await self._models.pool.map(
                lambda each: self._hits(each, top_k, max_tokens), [findings], urgent=True
            )
        verdict = min(findings, key=_strength).verdict
        questions = {each.question: each.verdict for each in findings if each.is_part}
        return SearchResult(hits, whole.features, whole.confidence, verdict, questions)

    def _hits(self, findings: list[Finding], top_k: int, max_tokens: int | None) -> list[Hit]:
        """The questions take turns. One for which there is nothing takes no room from others."""
        findings = [each for each in findings if each.verdict != "none"] or findings
        rankings = [each.ranking for each in sorted(findings, key=_strength)]
        asked = {c: each.question for each in findings if each.is_part for c in each.ranking}
        hits: list[Hit] = []
        tokens = 0
        for found in in_turn(*rankings)[:top_k]:
            tokens += found.chunk.encoding.tokens
            if max_tokens and tokens > max_tokens and len(hits) >= len(findings):
                break
            # Lists that were merged have scores of their own, and scores must still descend.
            score = min(found.score, hits[-1].score) if hits else found.score
            quote = excerpt(found.chunk, found.window, self._models.count_tokens)
            hits.append(Hit(found.chunk, score, quote, asked.get(found)))
        return hits


@dataclass(frozen=True)
class _Asking:
    """The searches that one message takes. A plain question takes one."""

    models: Models
    corpus: Corpus
    lang: str | None
    gate: Gate
    is_hurried: bool

    async def parts_of(self, whole: Finding) -> list[Finding]:
        """Empty unless it has several questions, which lead to different passages."""
        questions = questions_in(whole.question)
        if len(questions) == 1 or whole.is_exact or not whole.ranking:
            return []
        parts = [await self._alone(question) for question in questions]
        winners = [part.ranking[0] for part in parts if part.ranking]
        if len({(each.counterpart or each).chunk.id for each in winners}) < len(parts):
            return []
        # One part may lean on the other: "Do you sell wholesale? What's the minimum?"
        return [replace(with_background(part, whole.ranking), is_part=True) for part in parts]

    async def in_context(self, text: str, context: str) -> Finding:
        alone = await self._alone(text)
        if not context or alone.is_exact or small_talk(text):
            return alone
        if leans_back(text):
            return as_follow_up(alone, await self._alone(f"{context} {text}"))
        if alone.verdict != "weak":
            return alone
        _, background = await self._candidates(f"{context} {text}")
        return with_background(alone, background)

    async def _alone(self, text: str) -> Finding:
        query, candidates = await self._candidates(text)
        if not candidates:
            return Finding(text, [], {}, 0, "none")
        with _STAGE_SECONDS.labels("rerank").time():
            reading = await rerank(self.models, query, candidates, is_hurried=self.is_hurried)
        with _STAGE_SECONDS.labels("gate").time():
            features = gate_features(self.models, query, reading)
            confidence, verdict = self.gate.confidence(features), self.gate.verdict(features)
        winner = reading.ranking[0]
        if winner.is_exact:
            confidence, verdict = 1.0, "strong"
        elif small_talk(text) and wording_logit(features) < 0:
            verdict = "none"
        return Finding(text, reading.ranking, features, confidence, verdict)

    async def _candidates(self, text: str) -> tuple[Query, list[Candidate]]:
        with _STAGE_SECONDS.labels("embed").time():
            query = await prepare_query(self.models, self.corpus, text, self.lang)
        with _STAGE_SECONDS.labels("candidates").time():
            candidates = await find_candidates(self.models, self.corpus, query)
            if (better := respelled(query, candidates)) != query.text:
                query = await prepare_query(self.models, self.corpus, better, query.lang)
                candidates = await find_candidates(self.models, self.corpus, query)
        return query, candidates


def _strength(finding: Finding) -> tuple[int, float]:
    """Sorts the best first."""
    return _STRONGEST_FIRST.index(finding.verdict), -finding.confidence
