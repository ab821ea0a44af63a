"""Measures search, the gate and the answers on a golden set."""

import asyncio
from collections import Counter
from collections.abc import Sequence

import numpy as np

from balie_evals.questions.asking import Collection, doubtful_labels, each_of
from balie_evals.questions.fields import GoldenQuestion
from balie_evals.questions.judge import Judge
from balie_evals.questions.reading import GoldenSet
from balie_evals.results.baseline import fingerprint
from balie_evals.results.intervals import measured, share, wilson
from balie_evals.results.models import QUOTE_MODE, Asked, Metric, Report, Section
from balie_kit.errors import Unavailable
from balie_kit.llm.port import LanguageModel
from balie_kit.llm.providers import Models, build_models
from balie_kit.settings import CommonSettings
from balie_rag.retrieval.logistic import auroc

_NOT_JUDGED = "Faithfulness and answer relevancy were not measured"


def evaluate(
    collection: Collection, golden: GoldenSet, settings: CommonSettings, *, answers: bool = True
) -> Report:
    """`settings` names the judge. The answers come from whichever model the service has."""
    info, questions = collection.info, golden.questions
    documents = collection.labelled_documents(questions)
    asked = each_of(lambda question: collection.search(question, documents), questions)
    search = Section(
        name="Search",
        subject=f"{info.gate.status} gate",
        fingerprint=fingerprint_of(questions),
        metrics=search_metrics(asked, collection.top_k) | reach_metrics(asked),
        notes=golden.notes + doubtful_labels(questions, documents),
    )
    if info.gate.status == "calibrated" and any(each.split != "test" for each in questions):
        search.notes.append("If the gate was calibrated on these questions, they flatter it.")
    sections = [search]
    if answers:
        # The service refuses what the gate refuses, unless the model reads the whole collection.
        to_answer = [
            each for each in asked if each.verdict != "none" or info.cache_augmented_active
        ]
        for each, answer in zip(to_answer, each_of(collection.answer, to_answer), strict=True):
            each.answer = answer
        sections.append(_answers_section(collection, asked, settings, search.fingerprint))
    title = f"{len(asked)} questions from {golden.name}, asked of the collection {info.name}"
    return Report(title=title, sections=sections, questions=asked)


def fingerprint_of(questions: Sequence[GoldenQuestion]) -> str:
    return fingerprint(
        [each.question, each.answerable, sorted(each.document_ids), sorted(each.answers)]
        for each in questions
    )


def search_metrics(asked: Sequence[Asked], top_k: int) -> dict[str, Metric]:
    answerable = [each for each in asked if each.answerable]
    unanswerable = [each for each in asked if not each.answerable]
    ranked = [each for each in answerable if each.recall is not None]
    hits = {
        f"hit_at_{k}": share(f"hit@{k}", (0 < (each.rank or 0) <= k for each in ranked))
        for k in sorted({1, top_k})
    }
    return measured(
        context_recall=share("Context recall", (each.recall for each in ranked)),
        **hits,
        mrr=share("MRR", (1 / each.rank if each.rank else 0 for each in ranked)),
        coverage=share("Coverage", (each.passed for each in answerable)),
        covered_right=share(
            "Coverage with a right passage", (each.passed and not each.is_missed for each in ranked)
        ),
        false_accepts=share("False accepts", (each.passed for each in unanswerable), "lower"),
        auroc=_auroc(asked, min(len(answerable), len(unanswerable))),
    )


def reach_metrics(asked: Sequence[Asked]) -> dict[str, Metric]:
    """What the three verdicts come to, with a model and without one."""
    named = [each for each in asked if each.answerable and each.recall is not None]
    known = named + [each for each in asked if not each.answerable]
    wrong = (each.quote_mode == "quotes" and not each.is_quote_right for each in known)
    return measured(
        shown_right=share("Right passage shown to a model", (e.is_shown_right for e in named)),
        quote_right=share("Right section quoted or offered", (e.is_quote_right for e in named)),
        wrong_quotes=share("Wrong quotes", wrong, "lower"),
    )


def _auroc(asked: Sequence[Asked], smaller_kind: int) -> Metric | None:
    """It varies no more than a share of the smaller kind of questions would."""
    if not smaller_kind:
        return None
    confidences = np.array([each.confidence for each in asked])
    labels = np.array([each.answerable for each in asked])
    metric = wilson("Gate AUROC", auroc(confidences, labels), smaller_kind)
    return metric.model_copy(update={"total": len(asked)})


def _answers_section(
    collection: Collection, asked: Sequence[Asked], settings: CommonSettings, cases: str
) -> Section:
    modes = Counter(each.answer.mode for each in asked if each.answer)
    # Only a model declines what could be quoted.
    has_model = bool(modes["model"]) or any(
        each.quote_mode == "quotes" and not each.is_answered for each in asked
    )
    section = Section(
        name="Answers",
        subject="written by a model" if has_model else QUOTE_MODE,
        fingerprint=cases,
        metrics={},
    )
    if has_model and modes["quote"]:
        cause = "the model was down, or the day's budget was spent"
        section.notes.append(f"Answers that are quotes, as {cause}: {modes['quote']}.")
    answered = [each for each in asked if each.is_answered]
    asyncio.run(_judge(build_models(settings), collection, answered, section))
    section.metrics = answer_metrics(asked)
    return section


def answer_metrics(asked: Sequence[Asked]) -> dict[str, Metric]:
    judged = [(each.answer, each.judgement) for each in asked if each.answer and each.judgement]
    return measured(
        # A quote is faithful by construction, and would only pad the figure.
        faithfulness=share(
            "Faithfulness",
            (marks.faithfulness for answer, marks in judged if answer.mode == "model"),
        ),
        relevancy=share("Answer relevancy", (marks.relevancy for _, marks in judged)),
        right_document=share(
            "Answered, citing a labelled document",
            (each.cites_right_document for each in asked if each.document_ids),
        ),
        answered_unanswerable=share(
            "Unanswerable, yet answered",
            (each.is_answered for each in asked if not each.answerable),
            "lower",
        ),
    )


async def _judge(
    models: Models, collection: Collection, answered: Sequence[Asked], section: Section
) -> None:
    try:
        if models.judge is None:
            section.notes.append(f"{_NOT_JUDGED}: they need a model as judge.")
        elif answered:
            await _mark_all(models.judge, collection, answered, section)
    except Unavailable as error:
        section.faults.append(f"{_NOT_JUDGED}. {error}")
    finally:
        await models.close()


async def _mark_all(
    model: LanguageModel, collection: Collection, answered: Sequence[Asked], section: Section
) -> None:
    judge = Judge(model)
    if not await judge.is_sound():
        cause = f"{model.name} got a plain test case wrong, so it is a stand-in or too weak a judge"
        section.notes.append(f"{_NOT_JUDGED}: {cause}.")
        return
    marking = [
        judge.mark(each.question, each.answer.text, collection.evidence(each))
        for each in answered
        if each.answer
    ]
    results = await asyncio.gather(*marking, return_exceptions=True)
    for each, result in zip(answered, results, strict=True):
        if isinstance(result, BaseException) and not isinstance(result, Unavailable):
            raise result
        each.judgement = None if isinstance(result, Unavailable) else result
    section.subject += f", judged by {model.name}"
    if unmarked := sum(each.judgement is None for each in answered):
        # A few are bad luck. With more, the rest may no longer be a fair sample.
        where = section.faults if unmarked > len(answered) / 10 else section.notes
        where.append(f"The judge gave no usable marks for {unmarked} of {len(answered)} answers.")
