"""The evidence that the gate weighs. No one of these means the same in every collection."""

import math

import numpy as np

from balie_rag.inference.models import Models
from balie_rag.retrieval.candidates import Candidate, Query
from balie_rag.retrieval.rerank import Reading

FEATURES_VERSION = 2  # raise it when the same search would give other values

_BACKGROUND = slice(3, 12)  # the ranks that show what an unhelpful chunk scores
_EMPTY_RANK_SCORE = 0.2  # for ranks that a small collection cannot fill
_HIGHEST_BLANK = -3.0  # more comes only from a message so long that it seems to answer itself
_RIVAL_REACH = 0.1  # a rival this far behind counts for 1/e
_DISTINCT = 0.6  # a rival that is more like the winner than this partly says the same


def gate_features(models: Models, query: Query, reading: Reading) -> dict[str, float]:
    """Translations are left out throughout: a page must not be its own rival."""
    winner = reading.ranking[0]
    others = [c for c in reading.ranking[1:] if not c.translation and c.counterpart is not winner]
    rivals = [c for c in others if c.logit is not None]
    scores = sorted((c.first_score for c in (winner, *others)), reverse=True)
    background = (scores + [_EMPTY_RANK_SCORE] * _BACKGROUND.stop)[_BACKGROUND]
    matched = query.weights.keys() & winner.chunk.encoding.terms
    blank = min(reading.blank_logit, _HIGHEST_BLANK)
    return {
        "rerank": reading.winner_logit,
        "rerank_blank": blank,
        "rerank_rival": max((c.logit or 0 for c in rivals), default=blank),
        "similarity": winner.similarity,
        "lead": scores[0] - sum(background) / len(background),
        "rivals": math.log1p(sum(_rivalry(models, winner, rival) for rival in rivals)),
        # Cubed: any page on the subject shares some words, but few share nearly all.
        "matched_terms": (len(matched) / max(len(query.weights), 1)) ** 3,
        "smallness": 1 / math.sqrt(max(query.statistics.chunk_count, 1)),
    }


def _rivalry(models: Models, winner: Candidate, rival: Candidate) -> float:
    likeness = models.similarity(rival.chunk.encoding.vector, winner.chunk.encoding.vector)
    distinct = float(np.clip((1 - likeness) / (1 - _DISTINCT), 0, 1))
    return distinct * math.exp((rival.score - winner.score) / _RIVAL_REACH)
