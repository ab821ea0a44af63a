"""The first stage: chunks found by meaning and by words, in one order."""

import asyncio
import re
from dataclasses import dataclass
from functools import partial

import numpy as np

from balie_kit.language import detect_language
from balie_kit.small_talk import small_talk
from balie_rag.inference.models import Models
from balie_rag.retrieval.chat import as_question
from balie_rag.retrieval.encoding import heading, passage
from balie_rag.retrieval.ports import Corpus, StoredChunk, TermStatistics, Vectors
from balie_rag.retrieval.spans import Span
from balie_rag.retrieval.spelling import respell
from balie_rag.retrieval.terms import bm25, count_terms, query_weights, subject_terms

_PER_METHOD = 20  # from the index, by meaning and again by words
_LOOKED_INTO = 12  # chunks whose windows are also matched by words
_SPELT_FROM = 8  # chunks
_WINDOW_TERMS = 60  # in a typical window

# What a score is made of, in units of similarity.
_BEST_WINDOW_SHARE = 0.6  # the rest is the whole chunk's
_WORDS_WEIGHT = 0.12  # once for the chunk and once for its best window
_OWN_LANGUAGE_BONUS = 0.04

# A long message blurs its own vector and misleads the cross-encoder, while its words and codes
# still point at one page. These are added for each further `SHORT_QUESTION` of its length.
SHORT_QUESTION = 24  # tokens
_LONGEST = 3.0
_LONG_WORDS_WEIGHT = 0.15
_LONG_HEADING_WEIGHT = 0.07

# How alike two chunks in different languages must be to count as translations of each other.
_SURELY_TRANSLATED = 0.72
_PERHAPS_TRANSLATED = 0.55
_TRANSLATION_LEEWAY = 0.15  # how much less similar to the question a translation can be


@dataclass(frozen=True)
class Query:
    text: str
    lang: str | None  # the language to prefer
    vector: Vectors
    weights: dict[int, float]
    statistics: TermStatistics
    length: float  # as a multiple of a short question's, from 1 up to a limit

    @property
    def unknown_share(self) -> float:
        """Of the question's terms, those that the whole collection lacks."""
        return 1 - len(self.statistics.chunks_with_term) / max(len(self.weights), 1)

    def is_foreign(self, chunk: StoredChunk) -> bool:
        return bool(self.lang and chunk.lang and _bare(chunk.lang) != self.lang)


@dataclass(eq=False)
class Candidate:
    chunk: StoredChunk
    similarity: float  # of the best window
    window_scores: Vectors
    first_score: float
    bonus: float = 0.0  # from the reranker
    translation: bool = False  # of another candidate, which stands for both
    counterpart: "Candidate | None" = None  # perhaps the same text, in the customer's language
    logit: float | None = None  # the reranker's, if it read this one

    @property
    def score(self) -> float:
        return self.first_score + self.bonus

    @property
    def window(self) -> Span:
        return self.chunk.encoding.windows[int(self.window_scores.argmax())]

    @property
    def whole(self) -> Span:
        windows = self.chunk.encoding.windows
        return windows[0][0], windows[-1][1]

    @property
    def wide_window(self) -> Span:
        """The best window with the better of its neighbours."""
        windows, best = self.chunk.encoding.windows, int(self.window_scores.argmax())
        beside = [index for index in (best - 1, best + 1) if 0 <= index < len(windows)]
        other = max(beside, key=lambda index: self.window_scores[index], default=best)
        return windows[min(best, other)][0], windows[max(best, other)][1]

    def passage(self, span: Span) -> str:
        return passage(self.chunk.title, self.chunk.section, self.chunk.text, span)


async def prepare_query(models: Models, corpus: Corpus, text: str, lang: str | None) -> Query:
    lang = _bare(lang) if lang else detect_language(text)
    text = as_question(text)
    # The "dia" of "bom dia" must not find the opening hours.
    terms = {} if small_talk(text) else subject_terms(text)
    vectors, statistics = await asyncio.gather(
        models.embed([text]), corpus.statistics(terms.keys())
    )
    length = min(max(models.count_tokens(text) / SHORT_QUESTION, 1), _LONGEST)
    return Query(text, lang, vectors[0], query_weights(terms, statistics), statistics, length)


async def find_candidates(models: Models, corpus: Corpus, query: Query) -> list[Candidate]:
    """Best first, with translations of other candidates at the end."""
    known = {term: query.weights[term] for term in query.statistics.chunks_with_term}
    chunks = await corpus.candidates(query.vector, known, _PER_METHOD)
    return (await models.pool.map(partial(_rank, models, query), [chunks], urgent=True))[0]


def respelled(query: Query, candidates: list[Candidate]) -> str:
    """The question as the best candidates spell it. In a long one, a word matters too little."""
    if query.length > 1:
        return query.text
    own = [c.chunk.text for c in candidates[:_SPELT_FROM] if not query.is_foreign(c.chunk)]
    return respell(query.text, own)


def in_order(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(
        candidates, key=lambda c: (c.translation, -c.score, c.chunk.document_id, c.chunk.id)
    )


def _rank(models: Models, query: Query, chunks: list[StoredChunk]) -> list[Candidate]:
    candidates = in_order([_score(models, query, chunk) for chunk in chunks])
    _mark_translations(models, query, candidates)
    for candidate in in_order(candidates)[:_LOOKED_INTO]:
        _match_windows(query, candidate)
    return in_order(candidates)


def _score(models: Models, query: Query, chunk: StoredChunk) -> Candidate:
    windows = models.similarity(chunk.encoding.window_vectors, query.vector)
    best, whole = (
        float(windows.max()),
        float(models.similarity(chunk.encoding.vector, query.vector)),
    )
    words = bm25(query.weights, chunk.encoding.terms)
    score = _BEST_WINDOW_SHARE * best + (1 - _BEST_WINDOW_SHARE) * whole + _WORDS_WEIGHT * words
    if query.length > 1:
        named = _heading_share(query, chunk)
        score += (query.length - 1) * (_LONG_WORDS_WEIGHT * words + _LONG_HEADING_WEIGHT * named)
    if not query.is_foreign(chunk):
        score += _OWN_LANGUAGE_BONUS
    return Candidate(chunk, best, windows, score)


def _heading_share(query: Query, chunk: StoredChunk) -> float:
    """How much of the chunk's title and heading the question repeats."""
    terms = count_terms(heading(chunk.title, chunk.section))
    return len(terms.keys() & query.weights.keys()) / max(len(terms), 1)


def _match_windows(query: Query, candidate: Candidate) -> None:
    texts = map(candidate.passage, candidate.chunk.encoding.windows)
    words = np.array([bm25(query.weights, count_terms(text), _WINDOW_TERMS) for text in texts])
    candidate.window_scores += 2 * _WORDS_WEIGHT * words
    candidate.first_score += _WORDS_WEIGHT * float(words.max())


def _mark_translations(models: Models, query: Query, candidates: list[Candidate]) -> None:
    """Of one text in several languages, keep the customer's, or else the best match."""
    kept: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda c: query.is_foreign(c.chunk)):
        chunk = candidate.chunk
        others = [c for c in kept if chunk.lang and c.chunk.lang not in (None, chunk.lang)]
        if others:
            vectors = np.array([other.chunk.encoding.vector for other in others])
            likeness = models.similarity(vectors, chunk.encoding.vector)
            nearest = others[int(likeness.argmax())]
            # Pages that differ in just the detail that was asked about are not translations.
            as_relevant = nearest.similarity >= candidate.similarity - _TRANSLATION_LEEWAY
            if likeness.max() >= _SURELY_TRANSLATED and as_relevant:
                nearest.first_score = max(nearest.first_score, candidate.first_score)
                candidate.translation = True
                continue
            own = [
                (alike, other)
                for alike, other in zip(likeness, others, strict=True)
                if alike >= _PERHAPS_TRANSLATED and not query.is_foreign(other.chunk)
            ]
            if own and query.is_foreign(chunk):
                candidate.counterpart = max(own, key=lambda pair: pair[0])[1]
        kept.append(candidate)


def _bare(lang: str) -> str:
    return re.split("[-_]", lang.strip().lower())[0]
