"""Reads what the customer wrote. Some of it code answers; the rest is readied for the model."""

import asyncio
from typing import Any

import structlog

from balie_agent.agent.calls import Search
from balie_agent.agent.escalation import Escalation
from balie_agent.agent.phrases import asks_for_person
from balie_agent.agent.transcript import Input, Prompt
from balie_agent.config.agents import in_language
from balie_agent.runs import attachments, prompting
from balie_agent.runs.case import Case
from balie_agent.runs.endings import Ending, question_in
from balie_agent.runs.history import load_history
from balie_agent.runs.journal import Journal
from balie_agent.schema.conversations import Message
from balie_agent.tools.ports import Knowledge
from balie_agent.tools.registry import Registry
from balie_agent.tools.search import search
from balie_contracts.rag import MAX_QUERY_CHARACTERS, Passage
from balie_kit import clock
from balie_kit.database import Database
from balie_kit.errors import Unavailable
from balie_kit.llm.port import Block

log = structlog.get_logger()

_BURST_CHARACTERS = 16_000
# Whether a collection is cache-augmented is asked again after this long.
_MODE_SECONDS = 10


class Opening:
    def __init__(
        self, database: Database, knowledge: Knowledge, registry: Registry, model: str | None
    ) -> None:
        self._database = database
        self._knowledge = knowledge
        self._registry = registry
        self._model = model
        self._escalation = Escalation(knowledge)
        self._retrieves_until: dict[tuple[str, str], float] = {}

    async def read(self, case: Case, journal: Journal) -> Ending | None:
        """Adds the run's unread messages to the transcript, and ends the run if code can."""
        read = {id for each in journal.transcript.inputs for id in each.message_ids}
        messages = [message for message in case.messages if message.id not in read]
        if not messages:
            return None
        texts = [message.text for message in messages if message.text.strip()]
        shown: set[int] = set()
        if self._model and case.agent.show_attachments_to_model:
            shown = await attachments.showable(self._database, messages)
        step = Input(message_ids=[message.id for message in messages], texts=texts, search=None)
        ending = await self._triage(case, texts)
        if not (ending or texts or shown or read):
            is_voice = any(message.kind == "audio" for message in messages)
            ending = Ending(
                "small_talk", case.text("please_type" if is_voice else "please_describe")
            )
        if ending:
            journal.add(step)
            return ending

        context = await self._freeze_prompt(case, journal) if self._model and not read else {}
        prompt = journal.transcript.prompt
        if not (prompt and prompt.cached_passages):
            step.search = await self.search(case, journal.transcript.texts + texts)
        if prompt:
            said = _within_limit([block for each in messages for block in _blocks(each, shown)])
            step.blocks = prompting.customer_turn(step.search, context, said, is_late=bool(read))
        journal.add(step)
        return None

    async def search(self, case: Case, texts: list[str]) -> Search | None:
        query = question_in(texts)[:MAX_QUERY_CHARACTERS]
        if not query:
            return None
        if (early := case.run.prefetched) and early["query"] == query:
            return Search.model_validate(early)
        for wait in (0, 0.5, 2):  # long enough for a connection that went stale, or a blip
            await asyncio.sleep(wait)
            try:
                return await search(
                    self._knowledge, case.run.account, case.agent, query, case.language
                )
            except Unavailable as error:
                log.warning("search_unavailable", cause=str(error))
        return None

    async def _triage(self, case: Case, texts: list[str]) -> Ending | None:
        topics = case.agent.always_escalate
        if texts and (
            name := await self._escalation.topic(case.run.account, topics, "\n".join(texts))
        ):
            wording = topics[name].text
            text = in_language(wording, case.language) if wording else case.text("escalation")
            reason = f"Always escalated: {name}."
            return Ending("handed_off", text, handoff_reason=reason, always_say=True)
        if any(map(asks_for_person, [*texts, " ".join(texts)])):
            return Ending("handed_off", handoff_reason="The customer asked for a person.")
        return None

    async def _freeze_prompt(self, case: Case, journal: Journal) -> dict[str, Any]:
        """Returns what the model is told about this customer, which stays out of the cache."""
        history = await load_history(self._database, case)
        now = clock.now().astimezone(case.account.business.timezone)
        journal.add(
            Prompt(
                model=self._model or "",
                system=prompting.system_prompt(case.account, case.agent),
                tools=await self._registry.toolbox(case.run.account, case.run.agent).specs(),
                history=history.turns,
                cached_passages=await self._whole_collection(case),
                earlier=history.earlier,
                now=now,
            )
        )
        context = {
            "now": f"{now:%A %Y-%m-%d %H:%M}",
            "customer_name": (case.customer.name or "")[:100],
            "language": case.language,
            "a_person_was_already_asked_to_join": case.conversation.state == "waiting",
        }
        return {key: value for key, value in context.items() if value} | history.context

    async def _whole_collection(self, case: Case) -> list[Passage]:
        account, collection = case.run.account, case.agent.collection
        now = asyncio.get_running_loop().time()
        if not collection or now < self._retrieves_until.get((account, case.run.agent), 0):
            return []
        try:
            whole = await self._knowledge.whole(account, collection, case.agent.filter)
        except Unavailable:
            return []
        if not whole.opted_in:
            self._retrieves_until[account, case.run.agent] = now + _MODE_SECONDS
        return whole.passages if whole.opted_in else []


def _blocks(message: Message, shown: set[int]) -> list[Block]:
    lines = [message.text] if message.text.strip() else []
    if quoted := message.details.get("quoted"):
        lines.insert(0, f"(In reply to: {quoted[:500]})")
    if message.id in shown:
        return [attachments.reference(message), *({"type": "text", "text": each} for each in lines)]
    if not lines or message.kind in ("image", "document", "video"):
        lines.insert(0, f"(Sent a {message.kind} message that you cannot open.)")
    return [{"type": "text", "text": "\n".join(lines)}]


def _within_limit(blocks: list[Block]) -> list[Block]:
    """The end of a very long burst; staff can still read all of it."""
    size = 0
    for index in reversed(range(len(blocks))):
        size += len(blocks[index].get("text", ""))
        if size > _BURST_CHARACTERS:
            return blocks[min(index + 1, len(blocks) - 1) :]
    return blocks
