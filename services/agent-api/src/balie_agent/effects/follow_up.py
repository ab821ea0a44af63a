"""What an effect needs outside a run: approved, expired, unconfirmed, or left by a dead sender."""

from datetime import timedelta

import structlog

from balie_agent.conversations.identity import Identity
from balie_agent.effects.ledger import Ledger
from balie_agent.effects.ports import Operation, Refused
from balie_agent.effects.sender import Sender, cause_of
from balie_agent.schema.effects import Effect
from balie_kit import clock

log = structlog.get_logger()

# From the approval on, while its conditions cannot be checked.
_STALLED_AFTER = timedelta(minutes=2)
_GIVE_UP_AFTER = timedelta(hours=1)


class FollowUp:
    def __init__(self, ledger: Ledger, sender: Sender) -> None:
        self._ledger = ledger
        self._sender = sender

    async def step(
        self, effect: Effect, operation: Operation | None, customer: Identity | None
    ) -> None:
        if effect.status == "waiting":
            await self._expire(effect)
        elif effect.status == "sending":
            await self._sender.record_silence(effect, operation, "The sender stopped mid-call.")
        elif operation is None or customer is None:
            await self.give_up(effect, "Its tool or its customer no longer exists.")
        elif effect.status == "unknown":
            await self._sender.pursue(effect, operation, customer)
        else:
            await self._carry_out(effect, operation, customer)

    async def give_up(self, effect: Effect, cause: str) -> None:
        if effect.status == "waiting":
            await self._expire(effect)
        elif effect.status == "approved":
            await self._sender.refuse(effect, cause)
        else:
            await self._sender.leave_to_staff(effect, cause)

    async def _carry_out(self, approved: Effect, operation: Operation, customer: Identity) -> None:
        try:
            await operation.recheck(approved, customer)
        except Refused as refusal:
            await self._sender.refuse(approved, str(refusal))
        except Exception as error:  # nothing was sent, so it is tried again when its lease ends
            log.warning("effect_recheck_failed", effect_id=approved.id, exc_info=error)
            await self._stall(approved, cause_of(error))
        else:
            await self._sender.attempt(approved, operation, customer)

    async def _stall(self, seen: Effect, cause: str) -> None:
        waited = clock.now() - (seen.decided_at or seen.created_at)
        if waited > _GIVE_UP_AFTER:
            await self._sender.refuse(seen, cause)
        elif waited > _STALLED_AFTER:
            async with self._ledger.change(seen.account, seen.id) as entry:
                # The first cause that is kept also says that staff were told.
                if entry.effect.status == "approved" and entry.effect.error is None:
                    entry.effect.error = cause
                    text = f"An approved {seen.operation} is held up, and is being tried again."
                    self._ledger.alert(entry, "effect_stalled", f"{text} See {seen.id}.")

    async def _expire(self, seen: Effect) -> None:
        async with self._ledger.change(seen.account, seen.id) as entry:
            if entry.effect.status == "waiting":
                entry.effect.approval = "expired"
                reason = f"Nobody decided on {seen.operation} before the request expired."
                await self._ledger.conclude(entry, "expired", reason)
