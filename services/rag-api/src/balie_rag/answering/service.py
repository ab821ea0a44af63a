"""An answer: written by the model and checked, else quoted, else left to a person."""

from collections.abc import Sequence

import structlog
from prometheus_client import Counter

from balie_contracts.rag import (
    AnswerRequest,
    AnswerResponse,
    Passage,
    SearchResponse,
    Source,
)
from balie_kit.answering.passages import readable, search_request
from balie_kit.answering.pipeline import Approved, answer
from balie_kit.answering.quoting import Quote, choose, quote_text
from balie_kit.language import detect_language
from balie_kit.llm.port import ModelError
from balie_kit.llm.providers import Models
from balie_rag.answering import wording
from balie_rag.answering.spend import Meter, OutOfBudget
from balie_rag.answering.writer import PassageWriter
from balie_rag.config import Answers
from balie_rag.ingestion.readers.fields import language
from balie_rag.library.search import Search
from balie_rag.schema import Collection

log = structlog.get_logger()

ANSWERS = Counter("balie_answers", "Answers of the RAG API, by who wrote them", ["mode"])


class Answerer:
    def __init__(self, search: Search, models: Models, meter: Meter, config: Answers) -> None:
        self._search = search
        self._models = models
        self._meter = meter
        self._config = config

    async def answer(self, collection: Collection, request: AnswerRequest) -> AnswerResponse:
        lang = language(request.lang) or detect_language(request.question)
        response = await self._answer(collection, request, lang)
        ANSWERS.labels(response.mode).inc()
        return response

    async def _answer(
        self, collection: Collection, request: AnswerRequest, lang: str | None
    ) -> AnswerResponse:
        has_judge = self._models.judge is not None
        query = search_request(request.question, [], request.filter, lang, has_judge=has_judge)
        if self._models.main is None:
            return self._quote(await self._search.search(collection, query), request.question, lang)
        # In one order for every language, so that all questions share one cached prompt.
        whole = await self._search.whole(collection, request.filter, None)
        found = None if whole.opted_in else await self._search.search(collection, query)
        if found and found.verdict == "none":
            return self._refuse(found.passages, lang)
        searched = None if whole.is_for_model(has_judge=has_judge) else found
        passages = readable(searched, has_judge=has_judge) if searched else whole.passages
        if not passages:
            return self._refuse(found.passages if found else [], lang)
        writer = PassageWriter(
            self._models, self._meter, self._config, collection.account, query, passages, searched
        )
        try:
            reply = await answer(writer)
        except (ModelError, OutOfBudget) as error:
            log.warning("answer_without_model", cause=str(error))
            found = found or await self._search.search(collection, query)
            return self._quote(found, request.question, lang)
        if not isinstance(reply, Approved):
            return self._refuse(passages, lang)
        return AnswerResponse(
            text=reply.text,
            grounded=True,
            handoff=False,
            sources=_sources(reply.sources),
            mode="model",
        )

    def _quote(self, found: SearchResponse, question: str, lang: str | None) -> AnswerResponse:
        """One answer has no second turn, in which a choice could be made."""
        quote = choose(found, question)
        if not isinstance(quote, Quote):
            return self._refuse(found.passages, lang)
        opening = wording.QUOTE[self._language(found.passages, lang)]
        text = "\n\n".join([opening, *(quote_text(each, question) for each in quote.passages)])
        return AnswerResponse(
            text=text, grounded=True, handoff=False, sources=_sources(quote.passages), mode="quote"
        )

    def _refuse(self, passages: Sequence[Passage], lang: str | None) -> AnswerResponse:
        text = wording.DONT_KNOW[self._language(passages, lang)]
        return AnswerResponse(text=text, grounded=False, handoff=True, sources=[], mode="refusal")

    def _language(self, passages: Sequence[Passage], lang: str | None) -> str:
        for candidate in (lang, *(passage.lang for passage in passages[:1])):
            if candidate in wording.DONT_KNOW:
                return candidate
        return self._config.language


def _sources(passages: Sequence[Passage]) -> list[Source]:
    sources = [Source.model_validate(passage.model_dump()) for passage in passages]
    return list({source.model_dump_json(): source for source in sources}.values())
