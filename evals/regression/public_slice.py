"""A slice of the public question sets that is quick to ingest. Only its figures are committed."""

from collections.abc import Sequence
from pathlib import Path

import httpx

from balie_evals.datasets import QuestionSet, SetDocument, SetQuestion, load_set
from balie_evals.questions.asking import Collection, each_of
from balie_evals.questions.evaluation import fingerprint_of, search_metrics
from balie_evals.questions.fields import GoldenQuestion
from balie_evals.results.models import Asked, Section

NAME = "Search on the public sets"
FULL_NAME = f"{NAME}, in full"
SETS = ("en-techqa", "en-wixqa", "es-xquad", "nl-rijksoverheid", "pt-faquad")

_ANSWERABLE, _UNANSWERABLE = 20, 10
_CHARACTERS = 60_000  # of documents, for each set


def is_present(root: Path) -> bool:
    return all((root / name / "questions.jsonl").exists() for name in SETS)


def measure(rag: httpx.Client, sets: Sequence[Path], *, full: bool) -> Section:
    """All sets in one row, as 30 questions alone would show only a collapse."""
    questions: list[GoldenQuestion] = []
    asked: list[Asked] = []
    for folder in sets:
        whole = load_set(folder)
        documents, own = (
            (whole.documents, _golden(whole, whole.split("test"))) if full else sliced(whole)
        )
        asked += _ask(rag, folder.name, documents, own)
        questions += own
    return Section(
        name=FULL_NAME if full else NAME,
        subject="default gate",
        fingerprint=fingerprint_of(questions),
        metrics=search_metrics(asked, 4),
    )


def sliced(whole: QuestionSet) -> tuple[list[SetDocument], list[GoldenQuestion]]:
    """The first test questions whose documents fit, and other documents in the room left."""
    by_id = {document.id: document for document in whole.documents}
    kept: dict[str, SetDocument] = {}

    def keep(ids: list[str]) -> bool:
        wider = kept | {id: by_id[id] for id in ids}
        if fits := sum(len(document.text) for document in wider.values()) <= _CHARACTERS:
            kept.update(wider)
        return fits

    chosen = [each for each in whole.split("test") if not each.answerable][:_UNANSWERABLE]
    most = len(chosen) + _ANSWERABLE
    for question in whole.split("test"):
        if question.answerable and len(chosen) < most and keep(question.document_ids):
            chosen.append(question)
    for id in by_id:
        keep([id])
    return list(kept.values()), _golden(whole, chosen)


def _golden(whole: QuestionSet, chosen: list[SetQuestion]) -> list[GoldenQuestion]:
    # TechQA's answers only open long spans, so there the document alone counts.
    without = {"id", "answers"} if whole.name == "en-techqa" else {"id"}
    return [
        GoldenQuestion(id=f"{whole.name} {number}", **each.model_dump(exclude=without))
        for number, each in enumerate(chosen, start=1)
    ]


def _ask(
    rag: httpx.Client, name: str, documents: list[SetDocument], questions: list[GoldenQuestion]
) -> list[Asked]:
    collection = Collection(rag, name)
    collection.put(documents)
    labelled = collection.labelled_documents(questions)
    return each_of(lambda question: collection.search(question, labelled), questions)
