"""Effects outside a run: approved ones, expired ones, retries, and senders that died."""

import structlog
from sqlalchemy import select, update

from balie_agent.conversations.identity import Identity
from balie_agent.effects.ledger import Ledger
from balie_agent.effects.ports import Operation, Operations, Refused
from balie_agent.effects.sender import Sender
from balie_agent.schema.conversations import Customer
from balie_agent.schema.effects import Effect
from balie_agent.work.ports import Claimed
from balie_kit import clock
from balie_kit.database import Database
from balie_kit.errors import Unavailable

log = structlog.get_logger()

QUEUE = "effects"


class EffectQueue:
    name = QUEUE
    capacity = 10

    def __init__(
        self,
        database: Database,
        ledger: Ledger,
        sender: Sender,
        operations: Operations,
        lease_seconds: float,
    ) -> None:
        self._database = database
        self._ledger = ledger
        self._sender = sender
        self._operations = operations
        self._lease_seconds = lease_seconds

    async def claim(self, room: int) -> Claimed[Effect]:
        due = select(Effect.id).where(Effect.due_at <= clock.now()).limit(room)
        lease = (
            update(Effect)
            .where(Effect.id.in_(due.with_for_update(skip_locked=True)))
            .values(due_at=clock.after(self._lease_seconds))
            .returning(Effect)
        )
        async with self._database.write() as session:
            return Claimed((await session.scalars(lease)).all())

    async def work(self, effect: Effect) -> None:
        structlog.contextvars.bind_contextvars(
            run_id=effect.run_id, conversation_id=effect.conversation_id
        )
        operation = self._operations(effect.account, effect.agent, effect.operation)
        async with self._database.read() as session:
            customer = await session.scalar(select(Customer).filter_by(id=effect.customer_id))
        if effect.status == "waiting":
            await self._expire(effect)
        elif effect.status == "sending":
            await self._sender.record_silence(effect, operation, "The sender stopped mid-call.")
        elif operation is None or customer is None:
            await self._give_up(effect, "Its tool or its customer no longer exists.")
        elif effect.status == "unknown" or await self._still_holds(effect, operation, customer):
            intent = await self._sender.begin(effect, operation)
            if intent:
                await self._sender.send(intent, operation, Identity.of(customer))

    async def _still_holds(self, effect: Effect, operation: Operation, customer: Customer) -> bool:
        try:
            await operation.recheck(effect, Identity.of(customer))
        except Refused as refusal:
            await self._give_up(effect, str(refusal))
        except Unavailable as error:  # nothing was sent, so it is tried again when its lease ends
            log.warning("effect_recheck_failed", effect_id=effect.id)
            if effect.decided_at and effect.decided_at < clock.after(-3600):
                await self._give_up(effect, str(error))
        else:
            return True
        return False

    async def _give_up(self, seen: Effect, cause: str) -> None:
        async with self._ledger.change(seen.account, seen.id) as entry:
            if entry.effect.status == "approved":
                await self._sender.refuse(entry, cause)
            elif entry.effect.status == seen.status == "unknown":
                await self._sender.leave_to_staff(entry)

    async def _expire(self, seen: Effect) -> None:
        async with self._ledger.change(seen.account, seen.id) as entry:
            if entry.effect.status == "waiting":
                entry.effect.approval = "expired"
                reason = f"Nobody decided on {seen.operation} before the request expired."
                await self._ledger.conclude(entry, "expired", reason)
