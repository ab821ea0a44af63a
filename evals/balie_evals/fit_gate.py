"""Fits the default gate: `python -m balie_evals.fit_gate FOLDER_OF_SETS`.

It learns from the calibrate split of each public set and from the small help centres in
`gate_sets`. Each question is asked of collections of several sizes, so one gate suits them all.
"""

import asyncio
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import typer

from balie_evals.datasets import QuestionSet, SetQuestion, load_sets
from balie_evals.memory_corpus import MemoryCorpus, build_corpus
from balie_rag.inference.models import Models, load_models
from balie_rag.retrieval import gate as gate_module
from balie_rag.retrieval.calibration import Example
from balie_rag.retrieval.gate import Gate, default_gate, sigmoid
from balie_rag.retrieval.logistic import Numbers, auroc, fit_logistic
from balie_rag.retrieval.search import Searcher

FALSE_ACCEPTS = 0.06  # over all sets and sizes, which leaves room to stay under 10% on a new one
# Not fitted here, as real chat is far harder than these sets. On the calibrate halves of the
# conversation sets, about 3% of answerable questions fall under it.
WEAK_THRESHOLD = 0.05
_STIFFNESS = 0.003
_SMALL_SIZES = (3, 10)
_OWN_SETS = Path(__file__).with_name("gate_sets")
_TARGET = Path(gate_module.__file__).with_name("default_gate.json")


@dataclass(frozen=True)
class Trial:
    set_name: str
    collection: str  # "whole", "few" of its documents, or "pooled" with the public sets
    example: Example


async def run_trials(
    models: Models, public: list[QuestionSet], own: list[QuestionSet]
) -> list[Trial]:
    searcher, trials = Searcher(models), []
    corpora = {each.name: await build_corpus(models, each.documents) for each in public + own}
    for each in public + own:
        whole = corpora[each.name]
        # Never two help centres together: one would answer what the other leaves open.
        names = dict.fromkeys(other.name for other in (each, *public))
        pooled = MemoryCorpus(chunk for name in names for chunk in corpora[name].chunks)
        chance = random.Random(each.name)
        for question in each.split("calibrate"):
            for name, corpus in _collections(each, question, whole, pooled, chance):
                found = await searcher.search(corpus, question.question)
                top = [hit.chunk for hit in found.hits]
                hit = any(each.is_hit(question, chunk.document_id, chunk.text) for chunk in top)
                example = Example(found.features, question.answerable, hit)
                trials.append(Trial(each.name, name, example))
    return trials


def _collections(
    each: QuestionSet,
    question: SetQuestion,
    whole: MemoryCorpus,
    pooled: MemoryCorpus,
    chance: random.Random,
) -> Iterator[tuple[str, MemoryCorpus]]:
    others = [
        document.id for document in each.documents if document.id not in question.document_ids
    ]
    chance.shuffle(others)
    size = max(min(chance.choice(_SMALL_SIZES), len(others) // 3), len(question.document_ids))
    kept = (question.document_ids + others)[:size]
    yield "few", MemoryCorpus(chunk for chunk in whole.chunks if chunk.document_id in kept)
    yield "whole", whole
    yield "pooled", pooled


def fit(trials: list[Trial]) -> Gate:
    # A question whose answer was not found is neither one to pass nor truly unanswerable.
    trials = [trial for trial in trials if trial.example.hit or not trial.example.answerable]
    names = list(default_gate().weights)
    rows = np.array([[trial.example.features[name] for name in names] for trial in trials])
    labels = np.array([trial.example.answerable for trial in trials])
    importance = _importance(trials)
    fitted = fit_logistic(rows, labels, importance, np.zeros(len(names) + 1), _STIFFNESS).round(4)
    logits = rows[~labels] @ fitted[:-1] + fitted[-1]
    bound = np.quantile(
        logits, 1 - FALSE_ACCEPTS, weights=importance[~labels], method="inverted_cdf"
    )
    weights = dict(zip(names, fitted[:-1].tolist(), strict=True))
    return Gate(
        weights=weights,
        bias=fitted[-1],
        threshold=round(sigmoid(float(bound)), 4),
        weak_threshold=WEAK_THRESHOLD,
    )


def _importance(trials: list[Trial]) -> Numbers:
    """Both kinds of question count equally in a set, and a larger set counts somewhat more."""
    sets = Counter(trial.set_name for trial in trials)
    kinds = Counter((trial.set_name, trial.example.answerable) for trial in trials)
    importance: Numbers = np.array(
        [sets[t.set_name] ** 0.5 / kinds[t.set_name, t.example.answerable] for t in trials]
    )
    return importance / float(importance.sum())


def held_out_lines(trials: list[Trial]) -> Iterator[str]:
    """How each set fares under a gate that was fitted on the others."""
    yield f"{'held out':18}{'size':8}AUROC  right  false accepts"
    for name in dict.fromkeys(trial.set_name for trial in trials):
        gate = fit([trial for trial in trials if trial.set_name != name])
        for size in dict.fromkeys(trial.collection for trial in trials):
            examples = [t.example for t in trials if (t.set_name, t.collection) == (name, size)]
            scores = np.array([gate.confidence(example.features) for example in examples])
            labels = np.array([example.answerable for example in examples])
            passed = scores >= gate.threshold
            right = (passed & np.array([example.hit for example in examples]))[labels].mean()
            wrong = passed[~labels].mean()
            yield f"{name:18}{size:8}{auroc(scores, labels):.3f}  {right:.3f}  {wrong:.3f}"


def main(folder: Path, output: Path = _TARGET) -> None:
    """Fit the default gate on the question sets in FOLDER."""
    public = load_sets(folder)
    if not public:
        raise typer.BadParameter(f"{folder} has no folder with a documents.jsonl.")
    trials = asyncio.run(run_trials(load_models(), public, load_sets(_OWN_SETS)))
    print("\n".join(held_out_lines(trials)))
    output.write_text(fit(trials).model_dump_json(indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
