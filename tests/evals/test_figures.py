from types import SimpleNamespace

import pytest

from balie_contracts.rag import Passage
from balie_evals.questions.asking import is_right, recall
from balie_evals.questions.evaluation import search_metrics
from balie_evals.questions.fields import GoldenQuestion
from balie_evals.results import cases
from balie_evals.results.baseline import regressions
from balie_evals.results.intervals import wilson
from balie_evals.results.models import Asked, Attempt, Played, Section
from balie_evals.scenarios.playing import pass_all_of


def passage(id="a", text="Devolva em ATÉ  30 dias."):
    return Passage(document_id=id, title="Ajuda", text=text, score=1)


def asked(confidence, rank=None, answerable=True):
    return Asked(
        id=str(confidence),
        question="?",
        lang="pt",
        answerable=answerable,
        document_ids=["a"] * answerable,
        passed=confidence >= 0.5,
        confidence=confidence,
        passages=[passage()],
        rank=rank,
        recall=float(bool(rank)) if answerable else None,
    )


ASKED = [
    asked(0.9, 1),
    asked(0.8, 2),
    asked(0.7, answerable=False),
    asked(0.6),
    asked(0.4, 4),
    asked(0.1, answerable=False),
]


def test_search_metrics_match_a_count_by_hand():
    assert {key: each.value for key, each in search_metrics(ASKED, 4).items()} == {
        "context_recall": 0.75,
        "hit_at_1": 0.25,
        "hit_at_4": 0.75,
        "mrr": (1 + 1 / 2 + 1 / 4) / 4,
        "coverage": 0.75,
        "covered_right": 0.5,
        "false_accepts": 0.5,
        "auroc": 6 / 8,
    }


def test_a_metric_with_no_cases_is_absent_rather_than_zero():
    assert set(search_metrics([asked(0.1, answerable=False)], 4)) == {"false_accepts"}


@pytest.mark.parametrize(
    ("count", "total", "low", "high"),
    [(45, 50, 0.7864, 0.9565), (0, 10, 0, 0.2775), (20, 20, 0.8389, 1)],
)
def test_wilson_intervals(count, total, low, high):
    metric = wilson("", count / total, total)
    assert (metric.low, metric.high) == (low, high)


def test_the_curve_and_the_worst_cases():
    points = [(each.coverage, each.error) for each in cases.curve(ASKED)]
    assert points == [(0.25, 0), (0.5, 0), (0.5, 1 / 3), (0.75, 0.5), (1, 0.4), (1, 0.5)]
    assert [case.asked.confidence for case in cases.worst_cases(ASKED)] == [0.6, 0.7, 0.4]


@pytest.mark.parametrize(
    ("label", "right"),
    [
        ({"document_ids": ["a"]}, True),
        ({"document_ids": ["b"], "answers": ["30 dias"]}, False),
        ({"document_ids": ["a"], "answers": ["7 dias"]}, False),
        ({"answers": ["ate 30 dias"]}, True),
        ({"answers": ["0 dias"]}, False),
    ],
)
def test_a_right_passage(label, right):
    assert (
        is_right(GoldenQuestion(id="", question="?", answerable=True, **label), passage()) is right
    )


def test_recall_needs_every_document_but_only_one_translation():
    languages = {"a": "pt", "b": "pt", "c": "en"}
    documents = {id: SimpleNamespace(lang=lang) for id, lang in languages.items()}
    question = GoldenQuestion(id="", question="?", answerable=True, document_ids=list(languages))
    found = ([], ["a"], ["a", "b"], ["c"])
    assert [recall(question, [*map(passage, ids)], documents) for ids in found] == [0, 0.5, 1, 1]


def test_pass_k_is_the_chance_that_all_k_pass():
    outcomes = ([], [], [], ["wrong"])
    attempts = [Attempt(exchanges=[], problems=each, turns=1, cost_usd=0) for each in outcomes]
    played = Played(name="", critical=False, attempts=attempts)
    assert [pass_all_of(k, played) for k in (1, 2, 4)] == [0.75, 0.5, 0]


def section(covered=60, accepted=3, fingerprint="same"):
    metrics = {
        "coverage": wilson("Coverage", covered / 67, 67),
        "false_accepts": wilson("False accepts", accepted / 33, 33, "lower"),
    }
    return Section(name="Search", subject="", fingerprint=fingerprint, metrics=metrics)


@pytest.mark.parametrize(
    ("now", "tolerance", "failure"),
    [
        ([section(58, 5)], None, None),
        ([section(67, 0)], 0, None),
        ([section(covered=57)], None, "Coverage went from 89.5% to 85.1%"),
        ([section(accepted=6)], None, "False accepts went from 9.1% to 18.2%"),
        ([section(covered=59)], 0, "Coverage went"),
        ([section(fingerprint="other")], None, "the cases differ"),
        ([section().model_copy(update={"metrics": {}})], None, "not measured now"),
        ([], None, "not measured now"),
    ],
)
def test_two_tipped_cases_pass_and_three_fail(now, tolerance, failure):
    found = regressions(now, [section()], tolerance)
    assert failure in found[0] if failure else found == []
