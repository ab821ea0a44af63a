import numpy as np
import pytest

from balie_contracts.calibration import CalibrationRequest
from balie_evals.datasets import SetDocument
from balie_evals.memory_corpus import build_corpus
from balie_rag.retrieval.calibration import Example, calibrate, collect_examples
from balie_rag.retrieval.gate import Gate, default_gate, stored_gate
from balie_rag.retrieval.logistic import auroc, rate
from balie_rag.retrieval.search import Searcher
from tests.support.rag import shared_models


def examples(chance, count, answerable, apart=2.0):
    """A collection whose scores are all so high that the default gate passes everything."""
    return [
        Example(
            dict.fromkeys(default_gate().weights, 0.0)
            | {"lead": 2 + 0.25 * chance.normal(apart * answerable), "rerank": chance.normal()},
            answerable,
        )
        for _ in range(count)
    ]


def share_passed(gate, examples):
    return np.mean([gate.passes(example.features) for example in examples])


@pytest.mark.parametrize(("count", "target"), [(10, 0.1), (50, 0.1), (100, 0.03)])
def test_the_target_holds_on_new_questions(count, target):
    chance = np.random.default_rng(1)
    unanswerable, answerable = examples(chance, 1000, False), examples(chance, 1000, True)
    gates = [
        calibrate(examples(chance, count, True) + examples(chance, count, False), target)[0]
        for _ in range(15)
    ]
    assert share_passed(default_gate(), unanswerable) > 0.8
    assert target / 3 < np.mean([share_passed(g, unanswerable) for g in gates]) < target * 1.3
    assert np.mean([share_passed(g, answerable) for g in gates]) > 0.45


def test_the_weak_threshold_loses_about_the_share_that_was_allowed():
    chance = np.random.default_rng(4)
    answerable, unanswerable = examples(chance, 1000, True), examples(chance, 1000, False)
    fits = [
        calibrate(examples(chance, 80, True) + examples(chance, 80, False), 0.1) for _ in range(5)
    ]

    def share_refused(examples):
        return np.mean([g.verdict(each.features) == "none" for g, _ in fits for each in examples])

    assert 0.005 < share_refused(answerable) < 0.04
    assert share_refused(unanswerable) > 0.2
    gate, report = fits[0]
    assert report.applied and report.weak_threshold == gate.weak_threshold < gate.threshold


@pytest.mark.parametrize("threshold", [0.02, 0.5, 0.99])
def test_a_gate_stored_with_one_threshold_keeps_it_and_gets_a_weak_one(threshold):
    stored = default_gate().model_dump(exclude={"weak_threshold"}) | {"threshold": threshold}
    gate = stored_gate(stored)
    assert gate.threshold == threshold
    assert 0 < gate.weak_threshold <= min(threshold / 5, default_gate().weak_threshold)


def test_the_report_is_honest_about_labels_that_mean_nothing():
    chance = np.random.default_rng(2)
    gate, report = calibrate(examples(chance, 150, True, 0) + examples(chance, 150, False), 0.1)
    assert report.fitted and report.enough_examples
    assert report.auroc < 0.58
    assert report.coverage.value < 0.2
    assert report.false_accepts.low < 0.1 < report.false_accepts.high
    assert Gate.model_validate_json(gate.model_dump_json()) == gate


def test_identical_evidence_passes_nothing():
    features = dict.fromkeys(default_gate().weights, 1.0)
    gate, _ = calibrate([Example(features, n % 2 == 0) for n in range(80)], 0.1)
    assert not gate.passes(features)


@pytest.mark.parametrize(
    ("answerable", "unanswerable", "fitted"),
    [(0, 0, False), (50, 0, False), (9, 4, False), (9, 5, True)],
)
def test_too_few_examples_are_said_to_be_so(answerable, unanswerable, fitted):
    chance = np.random.default_rng(3)
    given = examples(chance, answerable, True) + examples(chance, unanswerable, False)
    gate, report = calibrate([*given, Example({}, True, hit=False)], 0.1)
    assert (report.fitted, gate != default_gate(), report.enough_examples) == (
        fitted,
        fitted,
        False,
    )
    assert "too few examples" in report.summary.lower()
    assert report.coverage.total == answerable + 1


async def test_labelled_questions_become_examples_once_each():
    page = SetDocument(id="frete", title="Frete", text="O frete é grátis acima de R$ 200.")
    right = {"answerable": True, "document_ids": ["frete"], "id": 7, "split": "test"}
    request = CalibrationRequest(
        questions=[
            right | {"question": "Tem frete grátis?", "answers": ["acima  de r$ 200"]},
            right | {"question": "tem frete gratis?", "answers": ["acima  de r$ 200"]},
            right | {"question": "Qual o prazo?", "answers": ["5 dias"]},
            {"question": "Tem loja?", "answerable": True, "document_ids": ["lojas"]},
        ]
    )
    corpus = await build_corpus(shared_models(), [page])
    found = await collect_examples(Searcher(shared_models()), corpus, request.questions)
    assert [example.hit for example in found] == [True, False, False]
    assert found[0].features.keys() == default_gate().weights.keys()


def test_the_statistics_give_textbook_values():
    labels = np.array([False, False, True, True])
    assert auroc(np.array([0.1, 0.4, 0.4, 0.8]), labels) == 0.875
    share = rate(np.arange(100) < 10)
    assert (share.low, share.high) == pytest.approx((0.0552, 0.1744), abs=1e-4)
