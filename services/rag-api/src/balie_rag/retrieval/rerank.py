"""The second stage: the cross-encoder reads the best window of each chunk that could win.

It is nearly all of a search's time, so a clear winner gets little reading and a close race more.
If the race is still close after that, the finalists are read whole.
"""

import asyncio
from collections import Counter
from dataclasses import dataclass

from balie_rag.inference.models import Models
from balie_rag.retrieval.candidate import Candidate, in_order
from balie_rag.retrieval.key_word import lacks_key_word
from balie_rag.retrieval.query import Query
from balie_rag.retrieval.spans import Words

_FEWEST = 2
_MOST = 8
_IN_DOUBT = 0.16  # how far behind the leader a candidate can still win
_LOGIT_WEIGHT = 0.05  # of the cross-encoder's score, which is added to the first stage's
_LOWEST_LOGIT = -12.0
_FOREIGN_LEEWAY = 0.1  # of similarity, which is lower across languages
_CLEAR_LEAD = 1.0  # logits, of a foreign page over those in the customer's language
_UNRELATED = 0.2  # the similarity of a page on another subject
_COUNTERPART_LEEWAY = 2.0  # logits that the customer's language may lose by and still come first
_REPEAT_COST = 0.04  # for each better chunk of the same document
_MOST_REPEATS = 2
_WORDING_LOGIT, _WORDING_SLOPE = -8.0, 14.0  # turn a wording's similarity into a like score
_BLANK = "Information."
_QUERY_HEAD, _QUERY_TAIL = 56, 24  # tokens

# The second look, at whole chunks.
_STILL_CLOSE = 0.15
_MOST_WHOLE = 4
_WHOLE_SHARE = 0.5  # the rest of the say stays with the best window
_WORTH_A_LOOK = 0.5  # a leader under this is no answer, whatever the order
_TOO_LONG = 2.0  # times a short question; the cross-encoder then likes every chunk


@dataclass(frozen=True)
class Reading:
    ranking: list[Candidate]
    winner_logit: float  # from a second, wider look
    blank_logit: float  # what this question scores against a passage that says nothing
    lacks_key_word: bool


async def rerank(models: Models, query: Query, candidates: list[Candidate]) -> Reading:
    question = shortened(models, query.text)
    weight = _LOGIT_WEIGHT / query.length  # long questions mislead the cross-encoder
    contenders = _contenders(query, candidates)
    passages = [c.as_read.passage(c.as_read.window) for c in contenders]
    logits = dict(zip(contenders, await models.rerank(question, passages), strict=True))
    for candidate, logit in logits.items():
        candidate.logit = logit
        # Never negative, so those that were read stay ahead of those that were not.
        candidate.bonus = weight * max(logit - _LOWEST_LOGIT, 0)
        if candidate.wording:
            # Wordings are given for just those questions that the models cannot tie to the text.
            worded = _WORDING_LOGIT + _WORDING_SLOPE * candidate.wording.similarity
            candidate.lift += weight * max(worded - logit, 0)

    finalists = _finalists(query, in_order(contenders))
    # A short chunk hides little.
    longer = [c for c in finalists if c.as_read.whole != c.as_read.wide_window]
    wholes = await models.rerank(question, [c.as_read.passage(c.as_read.whole) for c in longer])
    gains = {c: whole - logits[c] for c, whole in zip(longer, wholes, strict=True)}
    worst = min([0, *gains.values()])  # so that no finalist falls behind the rest
    for candidate in finalists:
        candidate.bonus += weight * _WHOLE_SHARE * (gains.get(candidate, 0) - worst)

    _weigh_languages(query, logits)
    ranking = _varied(query, in_order(candidates))
    winner = ranking[0]
    (winner_logit, blank_logit), lacks = await asyncio.gather(
        _last_look(models, question, winner), lacks_key_word(models, query, winner)
    )
    return Reading(ranking, winner_logit, blank_logit, lacks)


async def _last_look(models: Models, question: str, winner: Candidate) -> list[float]:
    """The logits of the winner's wide window, and of a passage that says nothing."""
    read = winner.as_read
    if winner.logit is not None and read.wide_window == read.window:
        return [winner.logit, *await models.rerank(question, [_BLANK])]
    return await models.rerank(question, [read.passage(read.wide_window), _BLANK])


def _weigh_languages(query: Query, logits: dict[Candidate, float]) -> None:
    favourite = max(logits, key=logits.__getitem__)
    if query.is_foreign(favourite.chunk) and not favourite.counterpart:
        # It can earn nothing for words, and those that no page has may be its subject.
        at_home = [logit for c, logit in logits.items() if not query.is_foreign(c.chunk)]
        lead = logits[favourite] - max(at_home, default=_LOWEST_LOGIT)
        earned = query.unknown_share * min(lead / _CLEAR_LEAD, 1)
        favourite.bonus += earned * max(favourite.similarity - _UNRELATED, 0)
    for candidate, logit in logits.items():
        own = candidate.counterpart
        if own in logits and logits[own] >= logit - _COUNTERPART_LEEWAY:
            own.bonus += max(candidate.score + 1e-3 - own.score, 0)


def _varied(query: Query, ranking: list[Candidate]) -> list[Candidate]:
    """If the best chunk is from the wrong document, more of that document will not help."""
    seen: Counter[str] = Counter()
    for candidate in ranking:
        repeats = min(seen[candidate.chunk.document_id], _MOST_REPEATS)
        candidate.bonus -= _REPEAT_COST * query.length * repeats
        seen[candidate.chunk.document_id] += 1
    return in_order(ranking)


def _contenders(query: Query, candidates: list[Candidate]) -> list[Candidate]:
    close = sum(c.score >= candidates[0].score - _IN_DOUBT for c in candidates)
    count = min(max(close + close % 2, _FEWEST), _MOST)  # an odd one out would leave a core idle
    contenders = candidates[:count]
    # A page in another language shares no words with the question, so meaning alone must do.
    by_meaning = sorted(candidates, key=lambda candidate: -candidate.similarity)
    floor = by_meaning[0].similarity - _FOREIGN_LEEWAY
    contenders += [c for c in by_meaning if query.is_foreign(c.chunk) and c.similarity >= floor][:1]
    return list(dict.fromkeys(contenders + [c.counterpart for c in contenders if c.counterpart]))


def _finalists(query: Query, ranked: list[Candidate]) -> list[Candidate]:
    """Those worth reading whole: none unless the windows left a close race for a likely answer."""
    if len(ranked) <= _FEWEST:
        return []  # a quick search stays quick
    leader = ranked[0]
    close = [c for c in ranked[:_MOST_WHOLE] if c.score >= leader.score - _STILL_CLOSE]
    promising = leader.first_score + _LOGIT_WEIGHT * (leader.logit or 0) >= _WORTH_A_LOOK
    return close if len(close) > 1 and promising and query.length < _TOO_LONG else []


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
