"""Ends a run without reading its steps, for when the ordinary way to close it fails too."""

from dataclasses import dataclass

import structlog
from sqlalchemy import func, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.agent.steps import KIND_OF, VERSION, End
from balie_agent.config.accounts import Config
from balie_agent.conversations.repository import lock_conversation
from balie_agent.effects.wording import announce, has_news
from balie_agent.handoffs.service import Handoffs
from balie_agent.outbox.service import Outbox
from balie_agent.schema.conversations import Conversation
from balie_agent.schema.effects import Effect
from balie_agent.schema.runs import Run, Step
from balie_contracts import runs as wire
from balie_kit import clock
from balie_kit.database import Database
from balie_kit.work.leases import Lease, LeaseLost, Leases

log = structlog.get_logger()

_FAILURE_REASON = "too_many_recoveries"
_WHY = "The run failed and could not be closed. Check whether it did anything."


@dataclass(frozen=True)
class Abandoning:
    database: Database
    config: Config
    outbox: Outbox
    handoffs: Handoffs

    async def abandon(self, leases: Leases[Run], lease: Lease[Run]) -> None:
        try:
            await self._end(leases, lease, says_so=True)
        except LeaseLost:
            raise
        except Exception:  # saying anything here may be the very thing that fails
            log.exception("apology_failed", run_id=lease.id)
            await self._end(leases, lease, says_so=False)

    async def _end(self, leases: Leases[Run], lease: Lease[Run], *, says_so: bool) -> None:
        account = lease.row.account
        async with self.database.write() as session:
            conversation = await lock_conversation(session, account, lease.row.conversation_id)
            run = await leases.lock(session, lease)
            if run.ended_at:
                return
            speaks = says_so and conversation.state != "human"
            facts = await self._confirmations(session, conversation, run) if speaks else []
            await end_unread(session, run, _FAILURE_REASON)
            self.handoffs.request(session, conversation, _WHY, cause="failed", is_urgent=True)
            if speaks:
                await self._apologise(session, conversation, run, facts)
            self.outbox.alert(session, account, "run_abandoned", _WHY, conversation.id)
            data = wire.Run.model_validate(run).model_dump(mode="json")
            self.outbox.publish(session, account, conversation.id, "run.ended", data)

    async def _confirmations(
        self, session: AsyncSession, conversation: Conversation, run: Run
    ) -> list[str]:
        """What the run did is in the ledger, so the customer hears it even now."""
        account, language = self.config.account(run.account), conversation.language
        its = select(Effect).filter_by(conversation_id=conversation.id, run_id=run.id)
        effects = await session.scalars(its.order_by(Effect.id).with_for_update())
        return [announce(it, account, language, conversation.id) for it in effects if has_news(it)]

    async def _apologise(
        self, session: AsyncSession, conversation: Conversation, run: Run, facts: list[str]
    ) -> None:
        sorry = self.config.account(run.account).text("failure", conversation.language)
        notice = self.handoffs.take_notice(conversation)
        text = "\n\n".join([*facts, " ".join(filter(None, [sorry, notice]))])
        message = await self.outbox.say(session, conversation, "system", text, run_id=run.id)
        run.final_answer = None if message.status == "draft" else text


async def end_unread(session: AsyncSession, run: Run, failure_reason: str) -> None:
    """Fails a locked run. What the spend cap holds for it stays held, as its cost is unknown."""
    run.status, run.outcome, run.failure_reason = "failed", "handed_off", failure_reason
    run.handoff, run.wants_prefetch, run.prefetched, run.ended_at = True, False, None, clock.now()
    step = Step(
        run_id=run.id,
        position=await session.scalar(select(func.count()).where(Step.run_id == run.id)),
        kind=KIND_OF[End],
        version=VERSION,
        data=End(outcome="handed_off", reason=failure_reason).model_dump(),
        tokens=0,
        cost_usd=0,
        created_at=clock.now(),
    )
    session.add(step)
    # No run is left to tell the customer of its effects, so the ledger tells what comes of them.
    untold = update(Effect).filter_by(
        conversation_id=run.conversation_id, run_id=run.id, announced=None
    )
    await session.execute(untold.values(announced="unknown"))
