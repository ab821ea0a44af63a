"""The first stage: chunks found by meaning and by words, in one order."""

from functools import partial

import numpy as np

from balie_rag.inference.models import Models
from balie_rag.retrieval.candidate import Candidate, in_order
from balie_rag.retrieval.ports import Corpus, StoredChunk
from balie_rag.retrieval.query import Query
from balie_rag.retrieval.spelling import respell
from balie_rag.retrieval.terms import bm25, count_terms
from balie_rag.retrieval.translations import without_translations

_PER_METHOD = 20  # from the index, by meaning and again by words
_LOOKED_INTO = 12  # chunks whose very words are looked at, window by window
_WINDOW_TERMS = 60  # in a typical window

# What a score is made of, in units of similarity.
_WORDS_WEIGHT = 0.12  # once for the chunk and once for its best window
_OWN_LANGUAGE_BONUS = 0.04


async def find_candidates(models: Models, corpus: Corpus, query: Query) -> list[Candidate]:
    """Best first, and a text that exists in several languages only once."""
    known = {term: query.weights[term] for term in query.statistics.chunks_with_term}
    chunks = await corpus.candidates(query.vector, known, _PER_METHOD)
    worded = [chunk for wording in query.wordings for chunk in wording.chunks]
    chunks += {
        chunk.id: chunk for chunk in worded if chunk.id not in {c.id for c in chunks}
    }.values()
    return (await models.pool.map(partial(_rank, models, query), [chunks], urgent=True))[0]


def respelled(query: Query, candidates: list[Candidate]) -> str:
    """The question as the best candidates spell it. In a long one, a word matters too little."""
    if query.length > 1 or any(candidate.is_exact for candidate in candidates):
        return query.text
    own = [c.chunk.text for c in candidates[:_LOOKED_INTO] if not query.is_foreign(c.chunk)]
    return respell(query.text, own)


def _rank(models: Models, query: Query, chunks: list[StoredChunk]) -> list[Candidate]:
    candidates = [_score(models, query, chunk) for chunk in chunks]
    _credit_wordings(query, candidates)
    candidates = in_order(without_translations(models, query, in_order(candidates)))
    for candidate in candidates[:_LOOKED_INTO]:
        _match_windows(query, candidate)
    return in_order(candidates)


def _credit_wordings(query: Query, candidates: list[Candidate]) -> None:
    """A wording lifts its place's best chunk, and the others keep their distance to that one."""
    by_id = {candidate.chunk.id: candidate for candidate in candidates}
    for wording in sorted(query.wordings, key=lambda each: (each.is_exact, each.similarity)):
        own = [by_id[chunk.id] for chunk in wording.chunks]
        words = bm25(query.weights, dict.fromkeys(wording.terms, 1), len(wording.terms) or 1)
        score = wording.similarity + _WORDS_WEIGHT * words + _OWN_LANGUAGE_BONUS
        lift = score - max(candidate.first_score for candidate in own)
        for candidate in own:
            candidate.lift = max(candidate.lift, lift)
            candidate.wording = wording


def _score(models: Models, query: Query, chunk: StoredChunk) -> Candidate:
    windows = models.similarity(chunk.encoding.window_vectors, query.vector)
    best = float(windows.max())
    whole = float(models.similarity(chunk.encoding.vector, query.vector))
    # A long message blurs its own vector, while its words and codes still point at one page.
    words = query.length * bm25(query.weights, chunk.encoding.terms)
    score = (best + whole) / 2 + _WORDS_WEIGHT * words
    if not query.is_foreign(chunk):
        score += _OWN_LANGUAGE_BONUS
    return Candidate(chunk, best, windows, score)


def _match_windows(query: Query, candidate: Candidate) -> None:
    texts = map(candidate.passage, candidate.chunk.encoding.windows)
    words = np.array([bm25(query.weights, count_terms(text), _WINDOW_TERMS) for text in texts])
    candidate.window_scores += 2 * _WORDS_WEIGHT * words
    candidate.first_score += _WORDS_WEIGHT * float(words.max())
