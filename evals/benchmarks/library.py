"""The RAG API on its embedded stack, and the question sets, as the search benchmarks use them."""

import random
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from balie_contracts.documents import JobInfo
from balie_evals.datasets import QuestionSet, SetDocument, SetQuestion, load_set
from benchmarks.rig import Installation, Rig, require

Found = list[tuple[str, str]]  # each passage's document and text

_SETS = ("pt-faquad", "nl-rijksoverheid")


class Library:
    def __init__(self, installation: Installation, sets: list[QuestionSet]) -> None:
        self.installation = installation
        self.sets = sets
        self._running = ExitStack()

    def start(self) -> None:
        self.server = self._running.enter_context(self.installation.start("serve", "rag"))
        self.client = self._running.enter_context(self.installation.client(self.server))

    def stop(self) -> None:
        self._running.close()

    def upload(self, collection: str, documents: Sequence[SetDocument], *, wait: bool) -> JobInfo:
        lines = "\n".join(each.model_dump_json(exclude_none=True) for each in documents)
        response = self.client.post(
            f"/v1/collections/{collection}/files",
            params={"wait": wait},
            files={"file": (f"{documents[0].id}.jsonl", lines.encode())},
        )
        return JobInfo.model_validate_json(response.content)

    def ingest(self, collection: str, documents: Sequence[SetDocument]) -> float:
        """Seconds until they are searchable."""
        started = time.perf_counter()
        job = self.upload(collection, documents, wait=True)
        require(len(job.document_ids) == len(documents), f"Not every document was ingested: {job}")
        return time.perf_counter() - started

    def delete(self, collection: str) -> None:
        self.client.delete(f"/v1/collections/{collection}")

    def search(self, collection: str, query: str) -> tuple[float, Found]:
        """Milliseconds, and the passages."""
        started = time.perf_counter()
        response = self.client.post(f"/v1/collections/{collection}/search", json={"query": query})
        elapsed = (time.perf_counter() - started) * 1000
        return elapsed, [(p["document_id"], p["text"]) for p in response.json()["passages"]]


@contextmanager
def opened(rig: Rig) -> Iterator[Library]:
    missing = [name for name in _SETS if not (rig.data / name / "documents.jsonl").exists()]
    require(not missing, f"{rig.data} has no {' and no '.join(missing)}. Name it with --data.")
    sets = [load_set(rig.data / name) for name in _SETS]
    with rig.install({}) as installation:
        library = Library(installation, [_slice(each) if rig.quick else each for each in sets])
        try:
            library.start()
            yield library
        finally:
            library.stop()


def questions_of(each: QuestionSet) -> list[SetQuestion]:
    """The answerable test questions, always shuffled alike, so that the first few are a sample."""
    questions = [question for question in each.split("test") if question.answerable]
    return random.Random(0).sample(questions, len(questions))


def _slice(each: QuestionSet) -> QuestionSet:
    """Two short documents that have questions."""
    asked = {id for question in questions_of(each) for id in question.document_ids}
    documents = sorted((d for d in each.documents if d.id in asked), key=lambda d: len(d.text))[:2]
    ids = {document.id for document in documents}
    questions = [question for question in each.questions if ids & set(question.document_ids)]
    return replace(each, documents=documents, questions=questions)
