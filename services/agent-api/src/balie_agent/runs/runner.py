"""Takes one claimed run from wherever its steps left it to its end."""

import asyncio
from dataclasses import dataclass, replace

import structlog

from balie_agent.conversations.identity import Identity
from balie_agent.effects.ledger import Origin
from balie_agent.runs import endings
from balie_agent.runs.case import Case, Cases
from balie_agent.runs.closing import Closing
from balie_agent.runs.endings import Ending
from balie_agent.runs.journal import Claim, Journal, Journals, LeaseLost, Stopped, Unread
from balie_agent.runs.loop import Loop
from balie_agent.runs.metering import Meter
from balie_agent.runs.opening import Opening
from balie_agent.tools.executor import Executor
from balie_agent.tools.registry import Registry
from balie_agent.tools.spec import Context
from balie_kit.database import DATABASE_ERRORS, Database
from balie_kit.llm.providers import Models

log = structlog.get_logger()

MAX_RECOVERIES = 3
_MEDIA_WAIT_SECONDS = 60


@dataclass(frozen=True)
class Runner:
    database: Database
    cases: Cases
    journals: Journals
    models: Models
    registry: Registry
    executor: Executor
    meter: Meter
    opening: Opening
    closing: Closing

    async def execute(self, claim: Claim) -> None:
        structlog.contextvars.bind_contextvars(run_id=claim.run_id)
        journal = self.journals.open(claim)
        if claim.fence > 1:
            await journal.load()
        started = asyncio.get_running_loop().time()
        try:
            while True:
                case = await self._case_with_media(claim)
                ending = await self._ending(case, journal, started + case.agent.limits.seconds)
                if await self.closing.close(case, journal, ending):
                    return
        except LeaseLost:
            log.warning("lease_lost")

    async def _case_with_media(self, claim: Claim) -> Case:
        for _ in range(_MEDIA_WAIT_SECONDS * 5):
            case = await self.cases.load(claim.run_id)
            if case.stop_reason or not any(message.preparing for message in case.messages):
                break
            await asyncio.sleep(0.2)
        structlog.contextvars.bind_contextvars(conversation_id=case.conversation.id)
        return case

    async def _ending(self, case: Case, journal: Journal, deadline: float) -> Ending:
        if case.stop_reason:
            return endings.stopped(case, case.stop_reason)
        if journal.claim.recoveries > MAX_RECOVERIES:
            return endings.failed(case, "too_many_recoveries")
        try:
            return await self.opening.read(case, journal) or await self._answer(
                case, journal, deadline
            )
        except Unread:
            journal.skip_unanswered("The customer wrote again. Call it again if it is still right.")
            return Ending("answered", reads_on=True)
        except Stopped as stop:
            return endings.stopped(case, stop.reason)
        except (LeaseLost, *DATABASE_ERRORS):
            raise  # nothing can be written; the next holder of the lease goes on
        except Exception:
            log.exception("run_crashed")
            return endings.failed(case, "internal_error")

    async def _answer(self, case: Case, journal: Journal, deadline: float) -> Ending:
        run, prompt, model = case.run, journal.transcript.prompt, self.models.main
        # Another model cannot go on from this one's thinking blocks.
        if prompt is None or model is None or model.name != prompt.model:
            return endings.quoted(case, journal.transcript)
        origin = Origin(run.account, run.agent, run.conversation_id, run.id, journal.guard)
        customer = Identity.of(case.customer)
        loop = Loop(
            database=self.database,
            meter=self.meter,
            executor=self.executor,
            model=model,
            judge=self.models.judge,
            case=case,
            journal=journal,
            prompt=prompt,
            toolbox=self.registry.toolbox(run.account, run.agent),
            context=Context(
                origin, case.account, case.agent, run.principal, customer, case.language
            ),
            deadline=deadline,
        )
        ending = await loop.run()
        if ending.fallback_reason and prompt.cached_passages:  # then nothing was searched yet
            found = await self.opening.search(case, journal.transcript.texts)
            quote = endings.quoted(case, journal.transcript, found)
            return replace(quote, fallback_reason=ending.fallback_reason)
        return ending
