"""What was found for one question, and how the findings of several searches become one list."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from balie_contracts.rag import Verdict
from balie_rag.retrieval.candidate import Candidate
from balie_rag.retrieval.gate import Features
from balie_rag.retrieval.message import topic_words
from balie_rag.retrieval.terms import count_terms, subject_words

_OWN_PLACES = 3  # as many as quote mode offers
_ADDED = 2
_FRAGMENT_WORDS = 2


@dataclass(frozen=True)
class Finding:
    question: str
    ranking: list[Candidate]
    features: Features  # empty when nothing was found
    confidence: float
    verdict: Verdict
    is_part: bool = False  # of a message that asks several things

    @property
    def is_exact(self) -> bool:
        return bool(self.ranking) and self.ranking[0].is_exact


def with_background(alone: Finding, background: list[Candidate]) -> Finding:
    """For what may be a change of topic: the verdict and the first places stay its own."""
    first, rest = alone.ranking[:_OWN_PLACES], alone.ranking[_OWN_PLACES:]
    added = [c for c in background if all(c.chunk.id != own.chunk.id for own in first)][:_ADDED]
    return replace(alone, ranking=_distinct([*first, *in_turn(added, rest)]))


def as_follow_up(alone: Finding, together: Finding) -> Finding:
    """`together` is the search for the question after the message that it leans on.

    That message alone may be why it is strong, so its winner must hold the question's own words.
    """
    topic = topic_words(alone.question)
    asked = count_terms(" ".join(subject_words(alone.question))).keys()
    ranking = in_turn(together.ranking, alone.ranking)
    if together.verdict == "strong" and asked and asked <= together.ranking[0].terms:
        return replace(together, question=alone.question, ranking=ranking)
    stands = alone.verdict == "strong" or (alone.verdict == "weak" and len(topic) > _FRAGMENT_WORDS)
    if (topic and stands) or together.verdict == "none":
        return with_background(alone, together.ranking)
    return replace(alone, ranking=ranking, verdict="weak")


def in_turn(*rankings: Sequence[Candidate]) -> list[Candidate]:
    """The first of each, then the second of each, and so on."""
    return _distinct([each for each in chain(*zip_longest(*rankings)) if each])


def _distinct(ranking: list[Candidate]) -> list[Candidate]:
    """Each chunk once. What may be a translation of an earlier one goes last."""
    first: dict[int, Candidate] = {}
    later: dict[int, Candidate] = {}
    for each in ranking:
        repeats = each.counterpart and each.counterpart.chunk.id in first
        (later if repeats or each.chunk.id in later else first).setdefault(each.chunk.id, each)
    return [*first.values(), *(each for id, each in later.items() if id not in first)]
