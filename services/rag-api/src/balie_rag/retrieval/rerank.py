"""The second stage: the cross-encoder reads the best window of each chunk that could win.

It is nearly all of a search's time, so a clear winner gets little reading and a close race more.
"""

import asyncio
from dataclasses import dataclass
from itertools import accumulate

from balie_rag.inference.models import Models
from balie_rag.retrieval.candidate import HIGHEST_LOGIT, UNRELATED, Candidate, in_order
from balie_rag.retrieval.key_word import lacks_key_word
from balie_rag.retrieval.query import Query
from balie_rag.retrieval.spans import Words

_IN_DOUBT = 0.16  # how far behind the leader a candidate can still win
_MOST = 8
_MOST_TOKENS = 600  # read for one question, which bounds the time that a search takes
_LOGIT_WEIGHT = 0.05  # of the cross-encoder's score, which is added to the first stage's
_LOWEST_LOGIT = -12.0
_REPEAT_COST = 0.04  # for a chunk whose document has a better one
_WORDING_LOGIT, _WORDING_SLOPE = -8.0, 14.0  # turn a wording's similarity into a like score
_QUERY_HEAD, _QUERY_TAIL = 56, 24  # tokens
_BLANK = "Information."


@dataclass(frozen=True)
class Reading:
    ranking: list[Candidate]
    winner_logit: float  # from a wider look, if its best window left doubt
    blank_logit: float  # what this question scores against a passage that says nothing
    lacks_key_word: bool


async def rerank(
    models: Models, query: Query, candidates: list[Candidate], *, is_hurried: bool
) -> Reading:
    """In a hurry it reads only the leader and its rival, which the gate cannot do without."""
    question = shortened(models, query.text)
    passages = _contenders(models, question, candidates[:2] if is_hurried else candidates)
    *logits, blank_logit = await models.rerank(question, [*passages.values(), _BLANK])
    ranking = _ranked(query, candidates, dict(zip(passages, logits, strict=True)))
    winner_logit, lacks = await asyncio.gather(
        _wider_look(models, question, ranking[0]), lacks_key_word(models, query, ranking[0])
    )
    return Reading(ranking, winner_logit, blank_logit, lacks)


def _contenders(models: Models, question: str, candidates: list[Candidate]) -> dict[Candidate, str]:
    """Those that could still win, each with the passage to read. The leader always has a rival."""
    close = sum(c.score >= candidates[0].score - _IN_DOUBT for c in candidates[:_MOST])
    count = close + close % 2  # an odd one out would leave a core idle
    passages = {c: c.passage(c.window) for c in candidates[:count]}
    tokens = accumulate(models.count_tokens(f"{question} {text}") for text in passages.values())
    affordable = sum(total <= _MOST_TOKENS for total in tokens)
    return dict(list(passages.items())[: max(affordable, 2)])


def _ranked(
    query: Query, candidates: list[Candidate], logits: dict[Candidate, float]
) -> list[Candidate]:
    weight = _LOGIT_WEIGHT / query.length  # long questions mislead the cross-encoder
    earned = dict.fromkeys(candidates, 0.0)
    for each, logit in logits.items():
        each.logit = logit
        # Never negative, so those that were read stay ahead of those that were not.
        earned[each] = weight * max(logit - _LOWEST_LOGIT, 0)
        if each.wording:
            # Wordings are given for just those questions that the models cannot tie to the text.
            worded = _WORDING_LOGIT + _WORDING_SLOPE * each.wording.similarity
            each.lift += weight * max(worded - logit, 0)
    favourite = max(logits, key=logits.__getitem__)
    is_nearest = all(
        each.similarity < favourite.similarity
        for each in logits
        if not query.is_foreign(each.chunk)
    )
    if query.is_foreign(favourite.chunk) and not favourite.counterpart and is_nearest:
        # It can earn nothing for words, and those that no page has may be its subject.
        earned[favourite] += query.unknown_share * max(favourite.similarity - UNRELATED, 0)

    seen: set[str] = set()
    for each in sorted(candidates, key=lambda c: (not c.is_exact, -c.score - earned[c])):
        # If the best chunk is from the wrong document, more of that document will not help.
        repeats = each.chunk.document_id in seen
        each.bonus = earned[each] - _REPEAT_COST * query.length * repeats
        seen.add(each.chunk.document_id)
    return in_order(candidates)


async def _wider_look(models: Models, question: str, winner: Candidate) -> float:
    """The answer may run on into the next window, so that is read too unless this one convinces."""
    logit = winner.logit
    if logit is None or (logit < HIGHEST_LOGIT and winner.wide_window != winner.window):
        [logit] = await models.rerank(question, [winner.passage(winner.wide_window)])
    return logit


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
