"""The evidence that the gate weighs. No one of these means the same in every collection."""

import math

from balie_rag.inference.models import Models
from balie_rag.retrieval.candidate import HIGHEST_LOGIT, UNRELATED, Candidate
from balie_rag.retrieval.query import Query
from balie_rag.retrieval.rerank import Reading

FEATURES_VERSION = 3  # raise it when a fitted gate would judge the new values wrongly

_BACKGROUND = slice(3, 12)  # the ranks that show what an unhelpful chunk scores
_HIGHEST_BLANK = -3.0  # more comes only from a message so long that it seems to answer itself
_WIDEST_MARGIN = 0.5
_SAME_TEXT = 0.9  # likeness from which a chunk is a copy, and no rival
_FEWEST_TOKENS = 20  # the gate was fitted on next to nothing shorter
_HEADING_TOKENS = 10  # about what the title adds to any chunk


def gate_features(models: Models, query: Query, reading: Reading) -> dict[str, float]:
    """A likely translation is left out throughout: a page must not be its own rival."""
    winner = reading.ranking[0]
    others = [c for c in reading.ranking[1:] if c.counterpart is not winner]
    scores = sorted((c.first_score for c in (winner, *others)), reverse=True)
    background = (scores + [UNRELATED] * _BACKGROUND.stop)[_BACKGROUND]  # few chunks fill few ranks
    matched = query.weights.keys() & winner.chunk.encoding.terms
    tokens = max(winner.chunk.encoding.tokens, _FEWEST_TOKENS)
    features = {
        "rerank": min(reading.winner_logit, HIGHEST_LOGIT),
        "rerank_blank": min(reading.blank_logit, _HIGHEST_BLANK),
        "similarity": winner.similarity,
        "lead": scores[0] - sum(background) / len(background),
        "margin": min(_margin(models, winner, others), _WIDEST_MARGIN),
        # Cubed: any page on the subject shares some words, but few share nearly all.
        "matched_terms": (len(matched) / max(len(query.weights), 1)) ** 3,
        "unknown_terms": query.unknown_share,
        # A long chunk has many chances to share words and meaning; a two-line answer has one.
        "chunk_length": math.log(tokens + _HEADING_TOKENS),
        "smallness": 1 / math.sqrt(max(query.statistics.chunk_count, 1)),
    }
    # These two have no weight: the gate has a rule for each.
    if winner.wording:
        features["wording"] = winner.wording.similarity
    if reading.lacks_key_word:
        features["lacks_key_word"] = 1
    return features


def _margin(models: Models, winner: Candidate, others: list[Candidate]) -> float:
    for other in others:
        likeness = models.similarity(other.chunk.encoding.vector, winner.chunk.encoding.vector)
        if likeness < _SAME_TEXT:
            # A lead that is owed to wordings is no evidence on the text.
            return winner.score - other.score - max(winner.lift - other.lift, 0)
    return winner.first_score - UNRELATED
