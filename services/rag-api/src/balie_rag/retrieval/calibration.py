"""Fits a collection's own gate to labelled questions, and measures it on held-back ones."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from balie_contracts.calibration import (
    ENOUGH_ANSWERABLE,
    ENOUGH_UNANSWERABLE,
    CalibrationReport,
    LabelledQuestion,
)
from balie_kit.language import fold
from balie_rag.retrieval.gate import Features, Gate, default_gate, sigmoid, wording_logit
from balie_rag.retrieval.logistic import (
    Flags,
    Numbers,
    auroc,
    balanced,
    fit_logistic,
    rate,
    upper_bound,
)
from balie_rag.retrieval.ports import Corpus, StoredChunk
from balie_rag.retrieval.search import Searcher

FEWEST_TO_FIT = 5  # of each kind
_FOLDS = 10
_USUAL_SPREAD = 1.3  # of unanswerable questions' logits, as the default gate's sets have it
_ANSWERABLE_SPREAD = 2.0
_STIFFNESS = 30.0  # how firmly the weights hold on to the default gate's


@dataclass(frozen=True)
class Example:
    features: Features
    answerable: bool
    hit: bool = True  # whether a right passage was in the top 4


async def collect_examples(
    searcher: Searcher, corpus: Corpus, questions: Sequence[LabelledQuestion]
) -> list[Example]:
    """Searches for each question in turn. One that is repeated counts once.

    One that is a document's wording is left out: it passes whatever the gate is.
    """
    examples = []
    for question in {_normal(question.question): question for question in questions}.values():
        if (await corpus.wordings()).exact(question.question):
            continue
        found = await searcher.search(corpus, question.question, 4, question.lang)
        hit = any(_answers(each.chunk, question) for each in found.hits)
        examples.append(Example(found.features, question.answerable, hit))
    return examples


def calibrate(
    examples: Sequence[Example],
    max_false_accept: float,
    max_lost: float = 0.03,
    *,
    force: bool = False,
) -> tuple[Gate, CalibrationReport]:
    """With too few examples, the gate is the default one and the report measures that."""
    usable = [example for example in examples if example.features]
    labels = np.array([example.answerable for example in usable], bool)
    gate = default_gate()
    fitted = min(labels.sum(), (~labels).sum()) >= FEWEST_TO_FIT
    judges = [gate] * len(usable)
    if fitted:
        rows = np.array([[example.features[name] for name in gate.weights] for example in usable])
        floors = np.array([wording_logit(example.features) for example in usable])
        gate = _fit_gate(rows, floors, labels, max_false_accept, max_lost)
        for held in _folds(labels):
            judge = _fit_gate(rows[~held], floors[~held], labels[~held], max_false_accept, max_lost)
            for index in np.flatnonzero(held):
                judges[index] = judge

    # A search that found nothing is refused by any gate.
    empty = [example for example in examples if not example.features]
    judged = list(zip(usable + empty, judges + [gate] * len(empty), strict=True))
    return gate, _report(judged, gate, bool(fitted), max_false_accept, force)


def _fit_gate(
    rows: Numbers, floors: Numbers, labels: Flags, max_false_accept: float, max_lost: float
) -> Gate:
    """`floors` are the logits that the examples have from wordings, whatever the weights."""
    # The thresholds come from held-back scores: a model flatters the examples it was fitted on.
    fitted = _fit_weights(rows, labels)
    centre = rows.mean(axis=0)
    logits = np.empty(len(rows))
    for held in _folds(labels):
        # Anchored at the final model's centre, so that the folds' biases add no noise.
        logits[held] = (rows[held] - centre) @ _fit_weights(rows[~held], labels[~held])[:-1]
    logits = np.maximum(logits + centre @ fitted[:-1] + fitted[-1], floors)
    bound = upper_bound(logits[~labels], max_false_accept, _USUAL_SPREAD) + 1e-6
    # Where the two kinds lie apart, more caution costs next to no answers.
    bound = max(bound, (bound + float(np.quantile(logits[labels], 0.05))) / 2)
    weak = min(-upper_bound(-logits[labels], max_lost, _ANSWERABLE_SPREAD) - 1e-6, bound)
    *weights, bias = fitted.tolist()
    named = dict(zip(default_gate().weights, weights, strict=True))
    return Gate(weights=named, bias=bias, threshold=sigmoid(bound), weak_threshold=sigmoid(weak))


def _fit_weights(rows: Numbers, labels: Flags) -> Numbers:
    prior = np.array([*default_gate().weights.values(), default_gate().bias])
    return fit_logistic(rows, labels, balanced(labels), prior, _STIFFNESS)


def _folds(labels: Flags) -> Iterator[Flags]:
    """Deals the examples out in turn, so that each fold gets its share of both kinds."""
    turn = np.argsort(np.argsort(labels, kind="stable")) % _FOLDS
    return (turn == number for number in np.unique(turn))


def _report(
    judged: list[tuple[Example, Gate]],
    gate: Gate,
    fitted: bool,
    max_false_accept: float,
    force: bool,
) -> CalibrationReport:
    labels = np.array([example.answerable for example, _ in judged], bool)
    hits = np.array([example.hit for example, _ in judged], bool)
    verdicts = np.array([judge.verdict(example.features) for example, judge in judged], str)
    passed, refused = verdicts == "strong", verdicts == "none"
    scores = np.array([judge.confidence(example.features) for example, judge in judged])
    answerable, unanswerable = int(labels.sum()), int((~labels).sum())
    # To place a threshold, about three unanswerable questions should fall above it.
    needed = max(ENOUGH_UNANSWERABLE, math.ceil(3 / max(max_false_accept, 1e-6)))
    enough = fitted and answerable >= ENOUGH_ANSWERABLE and unanswerable >= needed
    report = CalibrationReport(
        fitted=fitted,
        applied=enough or (fitted and force),
        enough_examples=enough,
        summary="",
        answerable=answerable,
        unanswerable=unanswerable,
        max_false_accept=max_false_accept,
        threshold=gate.threshold,
        weak_threshold=gate.weak_threshold,
        auroc=auroc(scores, labels) if answerable and unanswerable else None,
        coverage=rate(passed[labels]),
        answered_right=rate((passed & hits)[labels]),
        false_accepts=rate(passed[~labels]),
        lost=rate(refused[labels]),
        turned_away=rate(refused[~labels]),
    )
    return report.model_copy(update={"summary": _summary(report, needed)})


def _summary(report: CalibrationReport, needed: int) -> str:
    given = f"{report.answerable} answerable and {report.unanswerable} unanswerable"
    if not (report.fitted and report.coverage and report.false_accepts and report.lost):
        return (
            f"Too few examples ({given}), so no gate was fitted. It takes at least "
            f"{FEWEST_TO_FIT} different questions of each kind, and a collection with documents."
        )
    right, wrong, lost = (
        f"{share.value:.0%} ({share.low:.0%} to {share.high:.0%})"
        for share in (report.coverage, report.false_accepts, report.lost)
    )
    summary = (
        f"The gate passes {right} of answerable questions and {wrong} of unanswerable ones. "
        f"It finds nothing at all for {lost} of the answerable ones."
    )
    if not report.enough_examples:
        summary += (
            f" There are too few examples to rely on this ({given}): label at least "
            f"{ENOUGH_ANSWERABLE} answerable and {needed} unanswerable questions."
        )
    if not report.applied:
        summary += " It was not applied, so the collection's gate stays as it was."
    return summary


def _answers(chunk: StoredChunk, question: LabelledQuestion) -> bool:
    if question.document_ids and chunk.document_id not in question.document_ids:
        return False
    text = _normal(chunk.text)
    return not question.answers or any(_normal(answer) in text for answer in question.answers)


def _normal(text: str) -> str:
    return " ".join(fold(text).split())
