"""The second stage: the cross-encoder reads the best window of each chunk that could win.

It is nearly all of a search's time, so a clear winner gets little reading and a close race more.
"""

from dataclasses import dataclass

from balie_rag.inference.models import Models
from balie_rag.retrieval.candidates import Candidate, Query, in_order
from balie_rag.retrieval.spans import Words

_FEWEST = 2
_MOST = 8
_IN_DOUBT = 0.16  # how far behind the leader a candidate can still win
_LOGIT_WEIGHT = 0.05  # of the cross-encoder's score, which is added to the first stage's
_SHORT_QUESTION = 24  # tokens; longer ones mislead the cross-encoder, so it counts for less
_LOWEST_LOGIT = -12.0
_FOREIGN_LEEWAY = 0.1  # of similarity, which is lower across languages
_COUNTERPART_LEEWAY = 2.0  # logits that the customer's language may lose by and still come first
_BLANK = "Information."
_QUERY_HEAD, _QUERY_TAIL = 56, 24  # tokens


@dataclass(frozen=True)
class Reading:
    ranking: list[Candidate]
    winner_logit: float  # from a second, wider look
    blank_logit: float  # what this question scores against a passage that says nothing


async def rerank(models: Models, query: Query, candidates: list[Candidate]) -> Reading:
    question = shortened(models, query.text)
    contenders = _contenders(query, [c for c in candidates if not c.translation])
    passages = [candidate.passage(candidate.window) for candidate in contenders]
    logits = await models.rerank(question, passages)
    weight = _LOGIT_WEIGHT * _SHORT_QUESTION / max(models.count_tokens(question), _SHORT_QUESTION)
    for candidate, logit in zip(contenders, logits, strict=True):
        candidate.logit = logit
        # Never negative, so those that were read stay ahead of those that were not.
        candidate.bonus = weight * max(logit - _LOWEST_LOGIT, 0)
    for candidate, logit in zip(contenders, logits, strict=True):
        own = candidate.counterpart
        if own and own.logit is not None and own.logit >= logit - _COUNTERPART_LEEWAY:
            own.bonus += max(candidate.score + 1e-3 - own.score, 0)

    ranking = in_order(candidates)
    winner = ranking[0]
    if winner.logit is not None and winner.wide_window == winner.window:
        return Reading(ranking, winner.logit, *await models.rerank(question, [_BLANK]))
    wide = winner.passage(winner.wide_window)
    return Reading(ranking, *await models.rerank(question, [wide, _BLANK]))


def _contenders(query: Query, candidates: list[Candidate]) -> list[Candidate]:
    close = sum(c.score >= candidates[0].score - _IN_DOUBT for c in candidates)
    count = min(max(close + close % 2, _FEWEST), _MOST)  # an odd one out would leave a core idle
    contenders = candidates[:count]
    # A page in another language shares no words with the question, so meaning alone must do.
    by_meaning = sorted(candidates, key=lambda candidate: -candidate.similarity)
    floor = by_meaning[0].similarity - _FOREIGN_LEEWAY
    contenders += [c for c in by_meaning if query.is_foreign(c.chunk) and c.similarity >= floor][:1]
    return list(dict.fromkeys(contenders + [c.counterpart for c in contenders if c.counterpart]))


def shortened(models: Models, text: str) -> str:
    """A long message's opening and close, which is where people put their question."""
    if models.count_tokens(text) <= _QUERY_HEAD + _QUERY_TAIL:
        return text
    words = Words(text, models.count_tokens)
    total = words.tokens_before[-1]
    return " ".join(
        text[start:end]
        for (start, end), before in zip(words.spans, words.tokens_before, strict=False)
        if before < _QUERY_HEAD or before >= total - _QUERY_TAIL
    )
