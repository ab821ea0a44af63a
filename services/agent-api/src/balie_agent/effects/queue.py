"""Effects outside a run: approved ones, expired ones, retries, and senders that died."""

import structlog
from sqlalchemy import select, update

from balie_agent.conversations.identity import Identity
from balie_agent.effects.follow_up import FollowUp
from balie_agent.effects.ledger import Ledger
from balie_agent.effects.ports import Operations
from balie_agent.effects.sender import Sender
from balie_agent.schema.conversations import Customer
from balie_agent.schema.effects import Effect
from balie_agent.work.ports import Claimed
from balie_kit import clock
from balie_kit.database import Database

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
        self._follow_up = FollowUp(ledger, sender)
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
        await self._follow_up.step(effect, operation, Identity.of(customer) if customer else None)
