"""Makes the call for a committed intent, and commits what came of it."""

import asyncio
from typing import Any

import structlog

from balie_agent.conversations.identity import Identity
from balie_agent.conversations.repository import is_paused
from balie_agent.effects.ledger import Entry, Ledger, Origin, begin_attempt
from balie_agent.effects.ports import Operation, Proposal, Refused
from balie_agent.schema.effects import Effect
from balie_kit import clock
from balie_kit.errors import BalieError

log = structlog.get_logger()

# Seconds before each further attempt, where the API honours idempotency keys.
RETRY_DELAYS = (0.5, 1, 10, 60, 300)
_ATTEMPTS_WHILE_CUSTOMER_WAITS = 3


class Sender:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    async def request(
        self, origin: Origin, operation: Operation, proposal: Proposal, customer: Identity
    ) -> tuple[Effect, bool]:
        """What a tool calls. The flag is False when an earlier effect answers the request."""
        effect, is_new = await self._ledger.reserve(origin, operation, proposal)
        if not is_new or effect.status != "sending":
            return effect, is_new
        effect = await self.send(effect, operation, customer)
        while effect.due_at and effect.attempts < _ATTEMPTS_WHILE_CUSTOMER_WAITS:
            await asyncio.sleep(RETRY_DELAYS[effect.attempts - 1])
            if (again := await self.begin(effect, operation)) is None:
                break
            effect = await self.send(again, operation, customer)
        return effect, True

    async def begin(self, seen: Effect, operation: Operation) -> Effect | None:
        """Commits the intent of one more attempt; None if someone else got there first."""
        async with self._ledger.change(seen.account, seen.id) as entry:
            effect = entry.effect
            if (effect.status, effect.attempts) != (
                seen.status,
                seen.attempts,
            ) or not effect.due_at:
                return None
            if effect.status == "unknown" and not await _may_retry(entry, operation):
                await self.leave_to_staff(entry)
                return None
            begin_attempt(effect, operation)
            return effect

    async def send(self, effect: Effect, operation: Operation, customer: Identity) -> Effect:
        try:
            # A process that was frozen since the commit must not call once staff may settle.
            if effect.send_by is None or clock.now() > effect.send_by:
                raise Refused("It could not be sent in time.")
            async with asyncio.timeout(operation.timeout):
                result = await operation.send(effect, customer)
        except Refused as refusal:
            if effect.attempts == 1:
                return await self._record_refusal(effect, str(refusal))
            # This says nothing about the earlier attempts.
            return await self.record_silence(effect, operation, str(refusal))
        except Exception as error:
            log.warning("effect_unconfirmed", effect_id=effect.id, exc_info=error)
            cause = str(error) if isinstance(error, BalieError) else type(error).__name__
            return await self.record_silence(effect, operation, cause)
        return await self._record_success(effect, result)

    async def _record_success(self, sent: Effect, result: dict[str, Any]) -> Effect:
        """Not fenced: that it happened is true whoever holds the run by now."""
        async with self._ledger.change(sent.account, sent.id) as entry:
            entry.effect.result = result
            if entry.effect.status in ("sending", "unknown"):
                entry.effect.error = None
                await self._ledger.conclude(entry, "done")
            elif entry.effect.status != "done":
                text = f"{sent.operation} {sent.id} was settled as not done, but did happen."
                self._ledger.alert(entry, "effect_confirmed_late", text)
            return entry.effect

    async def _record_refusal(self, sent: Effect, cause: str) -> Effect:
        async with self._ledger.change(sent.account, sent.id) as entry:
            effect = entry.effect
            if effect.attempts == sent.attempts and effect.status in ("sending", "unknown"):
                await self.refuse(entry, cause)
            return effect

    async def refuse(self, entry: Entry, cause: str) -> None:
        entry.effect.error = cause
        # In a run the model is told and can act on it; after an approval only a person can.
        reason = f"An approved {entry.effect.operation} could not be carried out."
        await self._ledger.conclude(entry, "refused", reason if entry.effect.approval else None)

    async def record_silence(self, sent: Effect, operation: Operation | None, cause: str) -> Effect:
        async with self._ledger.change(sent.account, sent.id) as entry:
            effect = entry.effect
            if (effect.status, effect.attempts) == ("sending", sent.attempts):
                effect.error = cause
                if operation and await _may_retry(entry, operation):
                    effect.status = "unknown"
                    effect.due_at = clock.after(RETRY_DELAYS[effect.attempts - 1])
                else:
                    await self.leave_to_staff(entry)
            return effect

    async def leave_to_staff(self, entry: Entry) -> None:
        text = f"It is unknown whether {entry.effect.operation} happened. Check, then settle it."
        self._ledger.alert(entry, "effect_unknown", text)
        await self._ledger.conclude(entry, "unknown", text)


async def _may_retry(entry: Entry, operation: Operation) -> bool:
    effect, conversation = entry.effect, entry.conversation
    if not operation.honours_keys or effect.attempts > len(RETRY_DELAYS) or conversation is None:
        return False
    if effect.approval:
        return True
    paused = await is_paused(entry.session, effect.account, effect.agent)
    return conversation.state != "human" and not paused
