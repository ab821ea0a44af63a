"""Records an effect before it is sent, so that one business key is acted on at most once."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import structlog
from prometheus_client import Counter
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.config.accounts import Config
from balie_agent.conversations.repository import lock_conversation
from balie_agent.effects import repeats, wording
from balie_agent.effects.ports import Operation, Proposal
from balie_agent.effects.weighing import DRAFT_ONLY, Origin, weigh
from balie_agent.handoffs.service import Handoffs
from balie_agent.outbox.service import Outbox
from balie_agent.schema.conversations import Conversation
from balie_agent.schema.effects import Effect
from balie_contracts.effects import EffectStatus
from balie_kit import clock
from balie_kit.database import Database, after_commit
from balie_kit.errors import NotFound

log = structlog.get_logger()

EFFECTS = Counter("balie_effects", "Effects that reached a status", ["operation", "status"])
SEND_WITHIN = timedelta(seconds=5)
_CLOCK_MARGIN = timedelta(seconds=2)


@dataclass(frozen=True)
class Entry:
    """An effect and its conversation, both locked. An erased conversation is None."""

    session: AsyncSession
    effect: Effect
    conversation: Conversation | None


class Ledger:
    def __init__(
        self, database: Database, config: Config, outbox: Outbox, handoffs: Handoffs
    ) -> None:
        self._database = database
        self._config = config
        self._outbox = outbox
        self._handoffs = handoffs

    async def reserve(
        self, origin: Origin, operation: Operation, proposal: Proposal
    ) -> tuple[Effect, bool]:
        """Commits the intent or the request for approval. The flag is False for a repeat."""
        async with self._database.write() as session:
            conversation = await lock_conversation(session, origin.account, origin.conversation_id)
            doubt = await origin.guard(session, conversation)
            # The limits span conversations, so their sums must not race.
            await self._database.take_turns(session, f"effects:{origin.account}")
            customer_id = conversation.customer_id
            effect, is_new = await weigh(session, origin, customer_id, operation, proposal)
            if not is_new:
                return effect, False
            reason = doubt or effect.approval_reason
            if self._config.account(origin.account).agents[origin.agent].draft_only:
                reason = reason or DRAFT_ONLY
            if reason:
                self._ask_for_approval(session, effect, reason)
                news: dict[str, Any] = {"id": effect.id, "label": effect.label, "reason": reason}
                self._outbox.inform(session, conversation, "approval.needed", **news)
            else:
                begin_attempt(effect, operation)
            session.add(effect)
            return effect, True

    def _ask_for_approval(self, session: AsyncSession, effect: Effect, reason: str) -> None:
        hours = self._config.account(effect.account).approvals_expire_after_hours
        effect.status, effect.approval, effect.approval_reason = "waiting", "pending", reason
        effect.expires_at = effect.due_at = clock.now() + timedelta(hours=hours)
        data = {"id": effect.id, "operation": effect.operation, "label": effect.label}
        self._outbox.publish(
            session,
            effect.account,
            effect.conversation_id,
            "approval.needed",
            data | {"reason": reason},
            notice=f"Approval needed for {effect.operation}. {reason}",
        )
        after_commit(session, EFFECTS.labels(effect.operation, "waiting").inc)

    @asynccontextmanager
    async def change(self, account: str, effect_id: str) -> AsyncIterator[Entry]:
        this = (Effect.id == effect_id, Effect.account == account)
        async with self._database.write() as session:
            conversation_id = await session.scalar(select(Effect.conversation_id).where(*this))
            conversation = None
            if conversation_id:
                conversation = await lock_conversation(session, account, conversation_id)
            effect = await session.scalar(select(Effect).where(*this).with_for_update())
            if effect is None:
                raise NotFound("There is no approval or effect with this id.")
            yield Entry(session, effect, conversation)

    async def conclude(
        self, entry: Entry, status: EffectStatus, handoff_reason: str | None = None
    ) -> None:
        """Sets the status and tells the customer, unless the run that asked is still to reply."""
        effect, conversation = entry.effect, entry.conversation
        is_overtaken = status == "done" and await self._is_overtaken(entry)
        effect.status, effect.due_at = status, None
        after_commit(entry.session, EFFECTS.labels(effect.operation, status).inc)
        log.info("effect", effect_id=effect.id, operation=effect.operation, status=status)
        if conversation is None:
            return
        await _update_reason(entry.session, conversation, effect)
        if is_overtaken:
            handoff_reason = wording.overtaken_for_staff(effect.operation)
        if handoff_reason:
            self._handoffs.request(entry.session, conversation, handoff_reason, cause="action")
        if effect.announced is None or not wording.has_news(effect):
            return
        account = self._config.account(effect.account)
        language = conversation.language
        lines = [wording.announce(effect, account, language, conversation.id, is_overtaken)]
        if handoff_reason and (notice := self._handoffs.take_notice(conversation)):
            lines.append(notice)
        await self._outbox.say(entry.session, conversation, "system", " ".join(lines))

    async def _is_overtaken(self, entry: Entry) -> bool:
        tool = self._config.account(entry.effect.account).tools.get(entry.effect.operation)
        undone_by = tool.effect.undone_by if tool and tool.effect else ()  # a refund stays made
        return await repeats.is_overtaken(entry.session, entry.effect, undone_by)

    def alert(self, entry: Entry, kind: str, text: str) -> None:
        effect = entry.effect
        self._outbox.alert(entry.session, effect.account, kind, text, effect.conversation_id)


async def _update_reason(session: AsyncSession, conversation: Conversation, effect: Effect) -> None:
    """A conversation that waits over an unknown outcome says what it is, once that is known.

    It stays with staff: the customer was promised a person, and may have asked for more since.
    """
    if effect.status == "unknown" or conversation.handoff_reason != wording.for_staff(
        effect.operation, "unknown"
    ):
        return
    unknown = select(Effect).filter_by(conversation_id=conversation.id, status="unknown")
    told_of = await session.scalar(unknown.filter_by(due_at=None).limit(1)) or effect
    conversation.handoff_reason = wording.for_staff(told_of.operation, told_of.status)


def begin_attempt(effect: Effect, operation: Operation) -> None:
    """If no outcome is recorded by `settle_after`, the sender is taken to have died."""
    effect.status = "sending"
    effect.attempts += 1
    effect.send_by = clock.now() + SEND_WITHIN
    effect.settle_after = effect.send_by + timedelta(seconds=operation.timeout) + _CLOCK_MARGIN
    effect.due_at = effect.settle_after
