"""Makes the call for a committed intent, and commits what came of it."""

import asyncio
from datetime import timedelta
from typing import Any

import structlog

from balie_agent.conversations.identity import Identity
from balie_agent.conversations.repository import is_paused
from balie_agent.effects import wording
from balie_agent.effects.ledger import SEND_WITHIN, Entry, Ledger, begin_attempt
from balie_agent.effects.ports import (
    Doubtful,
    Findable,
    Operation,
    Pending,
    Proposal,
    Refused,
    RefusedInDoubt,
)
from balie_agent.effects.weighing import Origin
from balie_agent.schema.effects import Effect
from balie_kit import clock
from balie_kit.errors import BalieError

log = structlog.get_logger()

# Seconds before each further attempt, where the API honours idempotency keys.
RETRY_DELAYS = (0.5, 1, 10, 60, 300)
_RETRIES_WHILE_CUSTOMER_WAITS = 2
# A server may work on after Balie hung up. What it does not list by then, it did not do.
STRAGGLERS_END = timedelta(minutes=5)
_WAIT_FOR_A_LIST = timedelta(hours=1)
_WAIT_FOR_PENDING = timedelta(days=3)
_MOST_SECONDS_BETWEEN_LOOKS = 900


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
        effect = await self._send(effect, operation, customer)
        for seconds in RETRY_DELAYS[:_RETRIES_WHILE_CUSTOMER_WAITS]:
            if effect.status == "unknown" and effect.due_at:
                await asyncio.sleep(seconds)
                effect = await self.pursue(effect, operation, customer)
        return effect, True

    async def attempt(
        self, seen: Effect, operation: Operation, customer: Identity
    ) -> Effect | None:
        """Commits one more intent, and calls. None if that is barred, or someone else got there."""
        async with self._ledger.change(seen.account, seen.id) as entry:
            if not _is_still(entry.effect, seen) or not await _may_call(entry):
                return None
            begin_attempt(entry.effect, operation)
        return await self._send(entry.effect, operation, customer)

    async def pursue(self, seen: Effect, operation: Operation, customer: Identity) -> Effect:
        """One more step towards learning an unknown outcome."""
        if not (isinstance(operation, Findable) and operation.can_find):
            again = (
                await self.attempt(seen, operation, customer) if operation.honours_keys else None
            )
            return again or await self.leave_to_staff(seen)
        try:
            async with asyncio.timeout(operation.timeout):
                result = await operation.find(seen)
        except Refused as refusal:
            return await self.refuse(seen, str(refusal))
        except Doubtful as doubt:
            return await self.leave_to_staff(seen, str(doubt))
        except Exception as error:
            return await self._look_again(seen, error)
        if result is not None:
            return await self._record_success(seen, result)
        return await self._after_finding_nothing(seen, operation, customer)

    async def _after_finding_nothing(
        self, seen: Effect, operation: Operation, customer: Identity
    ) -> Effect:
        if clock.now() < (seen.settle_after or seen.created_at) + STRAGGLERS_END:
            again = (
                await self.attempt(seen, operation, customer) if operation.honours_keys else None
            )
            return again or await self._look_again(seen)
        try:
            # If anything else has changed there, it may be this very call, without its mark.
            await operation.recheck(seen, customer)
        except Refused as change:
            return await self.leave_to_staff(seen, str(change))
        except Exception as error:
            return await self._look_again(seen, error)
        again = await self.attempt(seen, operation, customer) if seen.attempts == 1 else None
        return again or await self.refuse(seen, "The other system has no record of it.")

    async def _look_again(self, seen: Effect, error: Exception | None = None) -> Effect:
        """Less and less often, and in the end not at all."""
        cause = cause_of(error) if error else seen.error
        age = clock.now() - (seen.send_by or seen.created_at) + SEND_WITHIN
        if error and age > (_WAIT_FOR_PENDING if isinstance(error, Pending) else _WAIT_FOR_A_LIST):
            return await self.leave_to_staff(seen, cause)
        seconds = min(max(age.total_seconds() / 2, RETRY_DELAYS[0]), _MOST_SECONDS_BETWEEN_LOOKS)
        async with self._ledger.change(seen.account, seen.id) as entry:
            if _is_still(entry.effect, seen):
                entry.effect.error, entry.effect.due_at = cause, clock.after(seconds)
            return entry.effect

    async def _send(self, effect: Effect, operation: Operation, customer: Identity) -> Effect:
        try:
            # A process that was frozen since the commit must not call once staff may settle.
            if effect.send_by is None or clock.now() > effect.send_by:
                raise Refused("It could not be sent in time.")
            async with asyncio.timeout(operation.timeout):
                result = await operation.send(effect, customer)
        except Refused as refusal:
            if effect.attempts == 1:
                is_in_doubt = isinstance(refusal, RefusedInDoubt)
                return await self.refuse(effect, str(refusal), is_in_doubt=is_in_doubt)
            # This says nothing about the earlier attempts.
            return await self.record_silence(effect, operation, str(refusal))
        except Doubtful as doubt:
            return await self.leave_to_staff(effect, str(doubt))
        except Exception as error:
            log.warning("effect_unconfirmed", effect_id=effect.id, exc_info=error)
            return await self.record_silence(effect, operation, cause_of(error))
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

    async def refuse(self, seen: Effect, cause: str, *, is_in_doubt: bool = False) -> Effect:
        async with self._ledger.change(seen.account, seen.id) as entry:
            effect = entry.effect
            # A call that was taken for dead may still come back with its refusal.
            is_open = effect.status in (seen.status, "unknown")
            if not is_open or effect.attempts != seen.attempts:
                return effect
            effect.error, reason = cause, None
            # In a run the model is told and can act on it; afterwards only a person can.
            if effect.approval or effect.announced or is_in_doubt:
                which = "An approved" if effect.approval else "A requested"
                reason = f"{which} {effect.operation} could not be carried out."
                self._ledger.alert(entry, "effect_refused", f"{reason} See {effect.id}.")
            await self._ledger.conclude(entry, "refused", reason)
            return effect

    async def record_silence(self, sent: Effect, operation: Operation | None, cause: str) -> Effect:
        async with self._ledger.change(sent.account, sent.id) as entry:
            effect = entry.effect
            if not _is_still(effect, sent):
                return effect
            effect.error = cause
            can_find = isinstance(operation, Findable) and operation.can_find
            if can_find or (operation and operation.honours_keys and await _may_call(entry)):
                seconds = RETRY_DELAYS[min(effect.attempts, len(RETRY_DELAYS)) - 1]
                effect.status, effect.due_at = "unknown", clock.after(seconds)
            else:
                await self._ask_staff(entry)
            return effect

    async def leave_to_staff(self, seen: Effect, cause: str | None = None) -> Effect:
        async with self._ledger.change(seen.account, seen.id) as entry:
            if _is_still(entry.effect, seen):
                entry.effect.error = cause or entry.effect.error
                await self._ask_staff(entry)
            return entry.effect

    async def _ask_staff(self, entry: Entry) -> None:
        text = wording.for_staff(entry.effect.operation, "unknown")
        self._ledger.alert(entry, "effect_unknown", text)
        await self._ledger.conclude(entry, "unknown", text)


def cause_of(error: Exception) -> str:
    """Only Balie's own errors are worded so that they hold no secrets."""
    if isinstance(error, TimeoutError):
        return "The business's system did not answer."
    return (
        str(error) if isinstance(error, BalieError) else f"It failed with {type(error).__name__}."
    )


def _is_still(effect: Effect, seen: Effect) -> bool:
    """Whether it is where it was, and still Balie's to move."""
    return (effect.status, effect.attempts) == (seen.status, seen.attempts) and bool(effect.due_at)


async def _may_call(entry: Entry) -> bool:
    effect, conversation = entry.effect, entry.conversation
    if effect.status == "approved":
        return True
    if effect.attempts > len(RETRY_DELAYS) or conversation is None:
        return False
    if effect.approval:
        return True
    paused = await is_paused(entry.session, effect.account, effect.agent)
    return conversation.state != "human" and not paused
