"""Effects outside a run: approved ones, expired ones, retries, and senders that died."""

import structlog
from sqlalchemy import bindparam, select

from balie_agent.conversations.identity import Identity
from balie_agent.effects.follow_up import FollowUp
from balie_agent.effects.ledger import Ledger
from balie_agent.effects.ports import Operations
from balie_agent.effects.sender import Sender
from balie_agent.schema.conversations import Customer
from balie_agent.schema.effects import Effect
from balie_kit.database import Database
from balie_kit.work.leases import NOW, UNTIL, Lease, LeasedQueue, Leases
from balie_kit.work.ports import Claimed

QUEUE = "effects"


class EffectQueue(LeasedQueue[Effect]):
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
        self._follow_up = FollowUp(ledger, sender)
        self._operations = operations
        self.leases = Leases(database, Effect, lease_seconds)
        due = select(Effect.id).where(Effect.due_at <= NOW).order_by(Effect.due_at)
        # Unless the step sets a time of its own, the next one is a lease's length away.
        self._taking = self.leases.taking(due.limit(bindparam("room")), due_at=UNTIL)

    async def claim(self, room: int) -> Claimed[Lease[Effect]]:
        return Claimed(await self.leases.take(self._taking, room=room))

    async def attempt(self, lease: Lease[Effect]) -> None:
        effect = lease.row
        structlog.contextvars.bind_contextvars(
            run_id=effect.run_id, conversation_id=effect.conversation_id
        )
        operation = self._operations(effect.account, effect.agent, effect.operation)
        async with self._database.read() as session:
            customer = await session.scalar(select(Customer).filter_by(id=effect.customer_id))
        await self._follow_up.step(effect, operation, Identity.of(customer) if customer else None)
        await self.leases.end(lease)

    async def give_up(self, lease: Lease[Effect]) -> None:
        await self._follow_up.give_up(lease.row, "Following it up failed again and again.")
        await self.leases.end(lease)
