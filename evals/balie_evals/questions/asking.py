"""Puts golden questions to one collection of a running RAG API."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import quote

import httpx

from balie_contracts.documents import CollectionInfo, DocumentDetail
from balie_contracts.rag import (
    AnswerResponse,
    Passage,
    SearchRequest,
    SearchResponse,
    WholeCollection,
)
from balie_evals.datasets import SetDocument
from balie_evals.questions.fields import GoldenQuestion
from balie_evals.results.models import Asked
from balie_kit.answering.passages import readable, search_request
from balie_kit.answering.quoting import Quote, choose
from balie_kit.commands.connection import ServiceError
from balie_kit.commands.rag_calls import collection_path
from balie_kit.errors import Forbidden
from balie_kit.language import bare_words

Item = TypeVar("Item")
Result = TypeVar("Result")
Documents = dict[str, DocumentDetail]

_AT_ONCE = 3  # few, since customers may be using the same service


def each_of(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return list(pool.map(work, items))


class Collection:
    def __init__(
        self, client: httpx.Client, name: str, top_k: int = 4, filter: dict[str, Any] | None = None
    ) -> None:
        self._client = client
        self._path = collection_path(name)
        self._filter = filter
        self.top_k = top_k

    @cached_property
    def info(self) -> CollectionInfo:
        try:
            return CollectionInfo.model_validate_json(self._client.get(self._path).content)
        except ServiceError as error:
            if error.status != 403:
                raise
            raise Forbidden("An evaluation needs a key with the role support or admin.") from None

    def labelled_documents(self, questions: Sequence[GoldenQuestion]) -> Documents:
        ids = dict.fromkeys(id for question in questions for id in question.document_ids)
        return {document.id: document for document in each_of(self._document, ids) if document}

    def _document(self, id: str) -> DocumentDetail | None:
        try:
            response = self._client.get(f"{self._path}/documents/{quote(id, safe='')}")
            return DocumentDetail.model_validate_json(response.content) if id.strip(".") else None
        except ServiceError as error:
            if error.status not in (404, 422):
                raise
            return None

    def put(self, documents: Iterable[SetDocument]) -> None:
        for document in documents:
            path = f"{self._path}/documents/{quote(document.id, safe='')}"
            self._client.put(path, json=document.model_dump(exclude={"id"}))

    def search(
        self, question: GoldenQuestion, documents: Documents, history: Sequence[str] = ()
    ) -> Asked:
        """The label's language is not sent, as a customer's message comes without one."""
        request = search_request(question.question, history, self._filter, None)
        found = self._search(request)
        ranked = found.passages[: self.top_k]
        if len(ranked) < self.top_k:  # the rest may not have fitted in what a model is shown
            unbounded = request.model_copy(update={"top_k": self.top_k, "max_tokens": None})
            ranked = self._search(unbounded).passages
        right = [each for each in ranked if is_right(question, each)]
        shown = readable(found, has_judge=True)
        choice = choose(found, question.question)
        offered = choice.passages if choice else []
        return Asked(
            **question.model_dump(include={"id", "question", "lang", "answerable", "document_ids"}),
            passed=found.answerable,
            confidence=found.confidence,
            verdict=found.verdict,
            shown=shown,
            is_shown_right=any(is_right(question, each) for each in shown),
            quote_mode="quotes"
            if isinstance(choice, Quote)
            else "offers"
            if choice
            else "hands off",
            is_quote_right=any(is_right(question, each) for each in offered),
            passages=ranked,
            rank=ranked.index(right[0]) + 1 if right else None,
            recall=recall(question, right, documents) if question.names_a_passage else None,
        )

    def _search(self, request: SearchRequest) -> SearchResponse:
        response = self._client.post(f"{self._path}/search", json=request.model_dump())
        return SearchResponse.model_validate_json(response.content)

    def answer(self, asked: Asked) -> AnswerResponse:
        body = {"question": asked.question, "filter": self._filter}
        response = self._client.post(f"{self._path}/answer", json=body)
        return AnswerResponse.model_validate_json(response.content)

    def evidence(self, asked: Asked) -> list[Passage]:
        """What a judge holds an answer against: what was found, and the documents that it cites."""
        cited = {source.document_id for source in asked.answer.sources} if asked.answer else set()
        beyond = [passage for passage in self._whole if passage.document_id in cited]
        return list(
            {passage.text: passage for passage in [*asked.passages, *asked.shown, *beyond]}.values()
        )

    @cached_property
    def _whole(self) -> list[Passage]:
        """Empty unless the model may have read all of the collection."""
        response = self._client.get(f"{self._path}/whole")
        return WholeCollection.model_validate_json(response.content).passages


def is_right(question: GoldenQuestion, passage: Passage) -> bool:
    if question.document_ids and passage.document_id not in question.document_ids:
        return False
    if question.answers:
        return _holds_an_answer(question, f"{passage.section or ''}\n{passage.text}")
    return bool(question.document_ids)


def _holds_an_answer(question: GoldenQuestion, text: str) -> bool:
    words = f" {bare_words(text)} "
    return any(f" {bare_words(answer)} " in words for answer in question.answers)


def recall(question: GoldenQuestion, right: Sequence[Passage], documents: Documents) -> float:
    """The share of the labelled documents that gave a right passage.

    Those in different languages are taken for translations, so the best language counts.
    """
    found = {passage.document_id for passage in right}
    by_language: dict[str | None, list[bool]] = defaultdict(list)
    for id in question.document_ids:
        if id in documents:
            by_language[documents[id].lang].append(id in found)
    shares = (sum(flags) / len(flags) for flags in by_language.values())
    return max(shares, default=float(bool(right)))


def doubtful_labels(questions: Sequence[GoldenQuestion], documents: Documents) -> list[str]:
    """A slip in a label looks just like a miss of the search, so it is pointed out."""
    unknown = sorted({id for each in questions for id in each.document_ids} - set(documents))
    absent = []
    for question in questions:
        texts = [documents[id].text for id in question.document_ids if id in documents]
        if texts and question.answers and not _holds_an_answer(question, "\n".join(texts)):
            absent.append(question.id)
    unnamed = [each.id for each in questions if each.answerable and not each.names_a_passage]
    kinds = {
        "Labelled documents that are not in the collection, and so are never found": unknown,
        "Questions whose `answers` are not words from their documents, and so always miss": absent,
        "Answerable questions with no document or answer, which count for the gate only": unnamed,
    }
    return [
        f"{kind}: {len(names)}, such as {'; '.join(names[:3])}."
        for kind, names in kinds.items()
        if names
    ]
