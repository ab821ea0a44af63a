"""The evidence that the gate weighs. No one of these means the same in every collection."""

import math

import numpy as np

from balie_rag.inference.models import Models
from balie_rag.retrieval.candidates import Candidate, Query
from balie_rag.retrieval.rerank import Reading

FEATURES_VERSION = 1  # raise it when the same search would give other values

_BACKGROUND = slice(3, 12)  # the ranks that show what an unhelpful chunk scores
_EMPTY_RANK_SCORE = 0.2  # for ranks that a small collection cannot fill
_RIVAL_REACH = 0.1  # a rival this far behind counts for 1/e
_DISTINCT = 0.6  # a rival that is more like the winner than this partly says the same


def gate_features(models: Models, query: Query, reading: Reading) -> dict[str, float]:
    """Translations are left out throughout: a page must not be its own rival."""
    winner, *others = (c for c in reading.ranking if not c.translation)
    rivals = [c for c in others if c.logit is not None and c.counterpart is not winner]
    scores = sorted((c.first_score for c in (winner, *others)), reverse=True)
    background = (scores + [_EMPTY_RANK_SCORE] * _BACKGROUND.stop)[_BACKGROUND]
    terms, weight = query.weights, sum(query.weights.values()) or 1
    return {
        "rerank": reading.winner_logit,
        "rerank_blank": reading.blank_logit,
        "rerank_rival": max((c.logit or 0 for c in rivals), default=reading.blank_logit),
        "similarity": winner.similarity,
        "lead": scores[0] - sum(background) / len(background),
        "rivals": math.log1p(sum(_rivalry(models, winner, rival) for rival in rivals)),
        "matched_terms": len(terms.keys() & winner.chunk.encoding.terms) / max(len(terms), 1),
        "known_terms": sum(terms[term] for term in query.statistics.chunks_with_term) / weight,
        "smallness": 1 / math.sqrt(max(query.statistics.chunk_count, 1)),
    }


def _rivalry(models: Models, winner: Candidate, rival: Candidate) -> float:
    likeness = models.similarity(rival.chunk.encoding.vector, winner.chunk.encoding.vector)
    distinct = float(np.clip((1 - likeness) / (1 - _DISTINCT), 0, 1))
    return distinct * math.exp((rival.score - winner.score) / _RIVAL_REACH)
