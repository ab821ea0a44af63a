"""The RAG API's part in `balie_kit.answering.pipeline`: one question, and no tools."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

import structlog

from balie_contracts.rag import Passage, SearchRequest, SearchResponse
from balie_kit.answering.pipeline import Candidate, caution
from balie_kit.checking import Evidence, Verdict, read_draft, read_verdict
from balie_kit.llm.port import LanguageModel, ModelRequest, ModelResponse
from balie_kit.llm.providers import Models
from balie_rag.answering import prompt
from balie_rag.answering.spend import Meter
from balie_rag.config import Answers

log = structlog.get_logger()


class PassageWriter:
    _response: ModelResponse  # the latest

    def __init__(
        self,
        models: Models,
        meter: Meter,
        config: Answers,
        account: str,
        query: SearchRequest,
        passages: Sequence[Passage],
        found: SearchResponse | None,
    ) -> None:
        """With nothing `found`, the passages are a whole collection."""
        self._models = models
        self._meter = meter
        self._account = account
        self._query = query
        self._passages = passages
        self._deadline = asyncio.get_running_loop().time() + config.timeout_seconds
        note = caution(found, passages) if found else None
        self._request = prompt.first_request(
            query.query, passages, config.max_tokens, cached=found is None, note=note
        )
        self._evidence = Evidence(
            passages=passages if found else (),
            collection=() if found else passages,
            customer_texts=[query.query],
            instructions=prompt.INSTRUCTIONS,
        )
        self.has_judge = models.judge is not None
        self.may_repair = True

    async def write(self) -> Candidate | None:
        """None when the model says that it does not know."""
        response = self._response = await self._call(self._models.main, self._request)
        if response.stop_reason in ("tool_use", "refusal"):
            return None
        draft = read_draft(response.content, self._passages)
        if response.stop_reason != "end_turn":
            draft = replace(draft, problems=["The reply was cut off. Keep it shorter."])
        conversation = [{"role": "user", "content": self._query.query}]
        return Candidate(draft, self._evidence, conversation, self._query.lang, needs_source=True)

    async def judge(self, request: ModelRequest) -> Verdict:
        return read_verdict(await self._call(self._models.judge, request))

    def send_back(self, problems: list[str]) -> None:
        log.info("answer_held_back", problems=len(problems))
        self._request = prompt.repair_request(self._request, self._response, problems)
        self.may_repair = False

    async def _call(self, model: LanguageModel | None, request: ModelRequest) -> ModelResponse:
        assert model
        return await self._meter.call(self._account, model, request, self._deadline)
