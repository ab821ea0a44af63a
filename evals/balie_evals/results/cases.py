"""Views of the single questions: the worst ones, each language, and other thresholds."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from balie_evals.results.models import Asked


class Point(NamedTuple):
    threshold: float
    coverage: float  # the share of answerable questions that pass
    error: float  # of all that pass, the share that is unanswerable or has no right passage


class WorstCase(NamedTuple):
    fault: str
    asked: Asked


def point(threshold: float, passing: Sequence[Asked], asked: Sequence[Asked]) -> Point:
    covered = sum(each.answerable for each in passing)
    wrong = sum(not each.answerable or each.is_missed for each in passing)
    return Point(threshold, covered / sum(each.answerable for each in asked), wrong / len(passing))


def curve(asked: Sequence[Asked]) -> list[Point]:
    """What each threshold would give, from the strictest."""
    if not any(each.answerable for each in asked):
        return []
    ranked = sorted((each for each in asked if each.passages), key=lambda each: -each.confidence)
    passing: list[Asked] = []
    points = []
    for threshold, tied in groupby(ranked, lambda each: each.confidence):
        passing += tied
        points.append(point(threshold, passing, asked))
    return points


def worst_cases(asked: Sequence[Asked]) -> list[WorstCase]:
    """What misleads a customer comes before what only needs a person, the surest mistake first."""
    cases = [(*fault, each) for each in asked if (fault := _fault(each))]
    cases.sort(key=lambda case: (case[0], case[2].confidence * (-1 if case[2].passed else 1)))
    return [WorstCase(fault, each) for _, fault, each in cases]


def _fault(asked: Asked) -> tuple[int, str] | None:
    judgement = asked.judgement
    if judgement and judgement.unsupported:
        return 0, "Says what the passages do not"
    if not asked.answerable:
        if asked.is_answered:
            return 1, "Answered, though unanswerable"
        return (5, "Passed the gate, though unanswerable") if asked.passed else None
    if asked.is_answered and asked.document_ids and not asked.cites_right_document:
        return 2, "Answered from another document"
    if asked.passed and asked.is_missed:
        return 3, "Passed the gate with no right passage"
    if judgement and judgement.relevancy < 1:
        return 4, "Does not fully answer the question"
    if asked.is_answered:
        return None
    if asked.is_missed:
        return 6, "No right passage found"
    if not asked.passed:
        return 7, "Refused by the gate, though answerable"
    return (8, "Passed the gate, but got no answer") if asked.answer else None


def by_language(asked: Sequence[Asked]) -> dict[str, list[str]]:
    """Counts, since a language seldom has enough questions for a percentage."""

    def count(flags: list[bool]) -> str:
        return f"{sum(flags)} of {len(flags)}" if flags else "–"

    rows = {}
    for lang in sorted({each.lang or "?" for each in asked}):
        own = [each for each in asked if (each.lang or "?") == lang]
        rows[lang] = [
            count([not each.is_missed for each in own if each.recall is not None]),
            count([each.passed for each in own if each.answerable]),
            count([each.passed for each in own if not each.answerable]),
        ]
    return rows
