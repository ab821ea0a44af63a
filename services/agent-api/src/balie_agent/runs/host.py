"""Gives the loop of one claimed run its database, models and tools: see `agent.host.Host`."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

import structlog

from balie_agent.agent.budget import RunFailed
from balie_agent.agent.calls import Search, ToolCall, failure, recorded
from balie_agent.agent.endings import Ending
from balie_agent.agent.escalation import Screening
from balie_agent.agent.memory import Past
from balie_agent.agent.situation import Situation
from balie_agent.agent.steps import Purpose
from balie_agent.config.accounts import Config
from balie_agent.config.agents import Refunds
from balie_agent.conversations.identity import Identity
from balie_agent.effects.weighing import Origin
from balie_agent.runs import attachments
from balie_agent.runs.case import Case, Cases
from balie_agent.runs.closing import Closing
from balie_agent.runs.history import load_past
from balie_agent.runs.journal import Journal
from balie_agent.runs.lookup import Lookup
from balie_agent.runs.metering import ContentRefused, Meter
from balie_agent.runs.shared_texts import SharedTexts
from balie_agent.tools.executor import Executor
from balie_agent.tools.registry import Registry, Toolbox
from balie_agent.tools.spec import Context, Requester
from balie_contracts.rag import Passage
from balie_kit.database import Database
from balie_kit.llm.port import Block, Message, ModelRequest, ToolSpec
from balie_kit.llm.providers import Models

_MEDIA_WAIT_SECONDS = 60


@dataclass(frozen=True)
class Resources:
    """What all the runs of a process share."""

    database: Database
    cases: Cases
    models: Models
    lookup: Lookup
    registry: Registry
    executor: Executor
    meter: Meter
    closing: Closing
    effects: Requester
    config: Config
    texts: SharedTexts


class DurableHost:
    _case: Case  # as `situation` last read it

    def __init__(self, resources: Resources, journal: Journal) -> None:
        self._shared = resources
        self._journal = journal
        self._started = asyncio.get_running_loop().time()
        self._past: Past | None = None
        self.transcript = journal.transcript
        self.model = resources.models.main.name if resources.models.main else None
        self.has_judge = resources.models.judge is not None

    async def situation(self) -> Situation:
        for _ in range(_MEDIA_WAIT_SECONDS * 5):
            case = self._case = await self._shared.cases.load(self._journal.lease.id)
            if case.stop_reason or not any(message.preparing for message in case.messages):
                break
            await asyncio.sleep(0.2)
        structlog.contextvars.bind_contextvars(conversation_id=case.conversation.id)
        viewable: set[int] = set()
        if self.model and case.agent.show_attachments_to_model:
            viewable = await attachments.viewable(self._shared.database, case.messages)
        return case.situation(viewable)

    async def past(self) -> Past:
        if self._past is None:
            at_hand = self._shared.texts.stored
            self._past = await load_past(self._shared.database, self._case, at_hand=at_hand)
        return self._past

    async def screen(self, text: str) -> Screening:
        return await self._shared.lookup.screen(self._case, text, self._deadline)

    async def search(self, question: str, history: Sequence[str]) -> Search | None:
        return await self._shared.lookup.search(self._case, question, history, self._deadline)

    async def whole_collection(self) -> list[Passage]:
        return await self._shared.lookup.whole_collection(self._case, self._deadline)

    async def tool_specs(self) -> list[ToolSpec]:
        return await self._toolbox.specs()

    def effect_tools(self) -> list[str]:
        declared = self._case.account.tools.items()
        return self._toolbox.effects + [name for name, tool in declared if tool.request]

    def writes(self, tool: str) -> bool:
        return self._toolbox.writes(tool)

    async def call_tools(self, uses: list[Block]) -> list[ToolCall]:
        if asyncio.get_running_loop().time() >= self._deadline:
            raise RunFailed("deadline_exceeded")
        await self._journal.commit()
        return await asyncio.gather(*map(self._call_tool, uses))

    async def with_files(self, turns: list[Message]) -> list[Message]:
        refused, limits = self.transcript.refused_files, self._case.agent.limits
        return await attachments.with_files(self._shared.database, turns, refused, limits.tokens)

    async def call_model(self, purpose: Purpose, request: ModelRequest) -> None:
        refused_before = len(self.transcript.refused_files)
        try:
            await self._call_model(purpose, request)
        except (ContentRefused, RunFailed):
            if purpose == "judge" and (bare := attachments.without_files(request)):
                await self._call_model(purpose, bare)
            elif len(self.transcript.refused_files) == refused_before:
                raise  # otherwise the loop asks again, and `with_files` leaves those out

    async def _call_model(self, purpose: Purpose, request: ModelRequest) -> None:
        models = self._shared.models
        model = models.judge if purpose == "judge" else models.main
        assert model
        meter = self._shared.meter
        await meter.call(self._case, self._journal, self._deadline, purpose, model, request)

    async def take_late_messages(self) -> None:
        await self._journal.take_late_messages(self._case.conversation)

    async def close(self, ending: Ending, *, unless_unread: bool) -> None:
        closing = self._shared.closing
        await closing.close(self._case, self._journal, ending, unless_unread=unless_unread)

    async def _call_tool(self, use: Block) -> ToolCall:
        case, run = self._case, self._case.run
        origin = Origin(run.account, run.agent, run.conversation_id, run.id, self._journal.guard)
        customer = Identity.of(case.customer)
        context = Context(
            origin,
            case.account,
            case.agent,
            run.principal,
            customer,
            case.language,
            self._shared.effects,
            self._refund_rules,
        )
        first = self.transcript.first_call_like(use)
        try:
            # A change that is under way is seen through, so that its outcome is known.
            async with asyncio.timeout_at(None if self.writes(use["name"]) else self._deadline):
                return await self._shared.executor.call(use, self._toolbox, context, first)
        except TimeoutError:
            return recorded(use, "error", failure("The run's time ran out."))

    def _refund_rules(self) -> list[Refunds]:
        """A limit that was lowered holds at once, and one that was raised from the next run on."""
        run = self._case.run
        now = self._shared.config.account(run.account).agents[run.agent]
        return [self._case.agent.refunds, now.refunds]

    @property
    def _toolbox(self) -> Toolbox:
        toolbox = self._shared.registry.toolbox(self._case.run.account, self._case.run.agent)
        return toolbox.with_topics(self._case.agent.always_escalate)

    @property
    def _deadline(self) -> float:
        return self._started + self._case.agent.limits.seconds
