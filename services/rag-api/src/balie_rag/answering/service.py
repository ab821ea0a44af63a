"""An answer: written by the model and checked, else quoted, else left to a person."""

import asyncio
import re
from collections.abc import Sequence

import structlog
from prometheus_client import Counter

from balie_contracts.rag import (
    AnswerRequest,
    AnswerResponse,
    Passage,
    SearchRequest,
    SearchResponse,
    Source,
)
from balie_kit.checking.citations import Draft, heading, read_draft
from balie_kit.checking.claims import claimed_actions
from balie_kit.checking.evidence import Evidence
from balie_kit.checking.facts import check_facts
from balie_kit.checking.judge import judge_request, read_verdict
from balie_kit.checking.leaks import reveals
from balie_kit.language import detect_language
from balie_kit.llm.port import ModelError
from balie_kit.llm.providers import Models
from balie_rag.answering import prompt, wording
from balie_rag.answering.spend import Meter, OutOfBudget
from balie_rag.config import Answers
from balie_rag.ingestion.readers.fields import language
from balie_rag.library.search import Search
from balie_rag.schema import Collection

log = structlog.get_logger()

ANSWERS = Counter("balie_answers", "Answers of the RAG API, by who wrote them", ["mode"])
# The source line names them already.
_OPENING_HEADINGS = re.compile(r"\A(#{1,6} .*\n+)+(?=\S)")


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
        query = SearchRequest(query=request.question, filter=request.filter, lang=lang)
        if self._models.main is None:
            return self._quote(await self._search.search(collection, query), lang)
        # In one order for every language, so that all questions share one cached prompt.
        whole = await self._search.whole(collection, request.filter, None)
        found = None if whole.opted_in else await self._search.search(collection, query)
        passages = found.passages if found else whole.passages
        if not passages or (found and not found.answerable):
            return self._refuse(passages, lang)
        try:
            draft = await self._write(collection.account, query, passages, cached=whole.opted_in)
        except (ModelError, OutOfBudget) as error:
            log.warning("answer_without_model", cause=str(error))
            return self._quote(found or await self._search.search(collection, query), lang)
        if draft is None:
            return self._refuse(passages, lang)
        return AnswerResponse(
            text=draft.text,
            grounded=True,
            handoff=False,
            sources=_sources(draft.cited),
            mode="model",
        )

    async def _write(
        self, account: str, query: SearchRequest, passages: Sequence[Passage], *, cached: bool
    ) -> Draft | None:
        """None when the model does not know, or fails the checks twice."""
        assert self._models.main
        deadline = asyncio.get_running_loop().time() + self._config.timeout_seconds
        max_tokens = self._config.max_tokens
        request = prompt.first_request(query.query, passages, max_tokens, cached=cached)
        for attempt in (1, 2):
            response = await self._meter.call(account, self._models.main, request, deadline)
            if response.stop_reason in ("tool_use", "refusal"):
                return None
            draft = read_draft(response.content, passages)
            # Almost any number occurs somewhere in a whole collection; only what is cited counts.
            evidence = Evidence(draft.cited if cached else passages, customer_texts=[query.query])
            if response.stop_reason != "end_turn":
                problems = ["The reply was cut off. Keep it shorter."]
            else:
                problems = await asyncio.to_thread(_exact_problems, draft, query.lang, evidence)
            if not problems and self._models.judge:
                review = judge_request(query.query, draft.text, evidence)
                verdict = read_verdict(
                    await self._meter.call(account, self._models.judge, review, deadline)
                )
                problems = [] if verdict.supported else [verdict.reason]
            if not problems:
                return draft
            log.info("answer_held_back", attempt=attempt, problems=len(problems))
            request = prompt.repair_request(request, response, problems)
        return None

    def _quote(self, found: SearchResponse, lang: str | None) -> AnswerResponse:
        if not found.answerable or not found.passages:
            return self._refuse(found.passages, lang)
        best = found.passages[0]
        template = wording.QUOTE[self._language(found.passages, lang)]
        text = template.format(source=heading(best), text=_OPENING_HEADINGS.sub("", best.text))
        return AnswerResponse(
            text=text, grounded=True, handoff=False, sources=_sources([best]), mode="quote"
        )

    def _refuse(self, passages: Sequence[Passage], lang: str | None) -> AnswerResponse:
        text = wording.DONT_KNOW[self._language(passages, lang)]
        return AnswerResponse(text=text, grounded=False, handoff=True, sources=[], mode="refusal")

    def _language(self, passages: Sequence[Passage], lang: str | None) -> str:
        for candidate in (lang, *(passage.lang for passage in passages[:1])):
            if candidate in wording.DONT_KNOW:
                return candidate
        return self._config.language


def _exact_problems(draft: Draft, lang: str | None, evidence: Evidence) -> list[str]:
    if reveals(draft.text, prompt.INSTRUCTIONS):
        return ["The reply repeats your instructions."]
    if draft.problems:
        return draft.problems
    if not draft.text or not draft.cited:
        return ["The reply cites no search result."]
    # A help page may use the same words, as in "once your order has been cancelled".
    if claimed_actions(draft.text) - claimed_actions("\n".join(p.text for p in draft.cited)):
        return ["The reply says that something was done, but you cannot act."]
    return check_facts(draft.text, lang, evidence)


def _sources(passages: Sequence[Passage]) -> list[Source]:
    sources = [Source.model_validate(passage.model_dump()) for passage in passages]
    return list({source.model_dump_json(): source for source in sources}.values())
