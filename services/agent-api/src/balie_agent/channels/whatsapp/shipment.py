"""One outgoing message and its parts, under its conversation's lock."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.channels.whatsapp.customers import user_id_in
from balie_agent.channels.whatsapp.tables import Hold, MessagePart, PartKind, PartStatus
from balie_agent.conversations.contacts import Chat
from balie_agent.conversations.phones import forms
from balie_agent.conversations.repository import IS_PAUSED
from balie_agent.schema.conversations import PROGRESS, Contact, Conversation, Customer, Message
from balie_agent.schema.outbox import Delivery
from balie_kit import clock
from balie_kit.columns import among, new_id

_OPEN = ("pending", "uncertain")

# Built once, as they run twice for every reply.
_THESE = among(Delivery.id, "deliveries")
_CONVERSATIONS = select(Conversation).where(
    Conversation.id.in_(select(Delivery.conversation_id).where(_THESE))
)
_LOCK = {
    wait: _CONVERSATIONS.with_for_update(key_share=True, skip_locked=not wait)
    for wait in (True, False)
}
_LOAD = (
    select(Customer, Message, Delivery, Contact.address, IS_PAUSED, Hold, MessagePart)
    .select_from(Delivery)
    .join(Message, Message.id == Delivery.message_id)
    .join(Conversation, Conversation.id == Delivery.conversation_id)
    .join(Customer)
    .outerjoin(Contact, (Contact.customer_id == Customer.id) & Contact.is_current)
    .outerjoin(MessagePart, MessagePart.delivery_id == Delivery.id)
    .outerjoin(Hold, (Hold.number_id == Conversation.thread) & Hold.retry_at.is_not(None))
    .where(_THESE, among(Conversation.id, "locked"))
    .order_by(MessagePart.position)
    .with_for_update(of=Delivery)
)


@dataclass(frozen=True)
class Shipment(Chat):
    message: Message
    delivery: Delivery
    user_id: str | None
    hold: Hold | None  # on its number, perhaps under an earlier token
    parts: list[MessagePart]

    @classmethod
    async def lock(
        cls, session: AsyncSession, delivery_ids: Sequence[int], /, *, wait: bool
    ) -> dict[int, "Shipment"]:
        """One that was erased is left out. Only wait for one at a time."""
        which = {"deliveries": delivery_ids}
        locked = {each.id: each for each in await session.scalars(_LOCK[wait], which)}
        rows = await session.execute(_LOAD, which | {"locked": list(locked)}) if locked else ()
        found: dict[int, Shipment] = {}
        for customer, message, delivery, address, is_paused, hold, part in rows:
            chat = session, customer, locked[message.conversation_id]
            new = cls(*chat, message, delivery, user_id_in(address), hold, [], is_paused=is_paused)
            shipment = found.setdefault(delivery.id, new)
            if part:
                shipment.parts.append(part)
                if delivery.status in ("failed", "cancelled") and part.status in _OPEN:
                    part.status = delivery.status  # perhaps someone else ended it
        return found

    @property
    def addresses(self) -> list[dict[str, str]]:
        """Those that Meta has not refused yet, the best first.

        A user ID cannot pass to someone else, and has no national quirks. But a test number only
        writes to the phones on its list, in the form in which they were typed there.
        """
        phone = self.customer.phone
        by_phone = (
            [{"to": f"+{each}"} for each in dict.fromkeys([phone, *forms(phone)])] if phone else []
        )
        every = [{"recipient": self.user_id}, *by_phone] if self.user_id else by_phone
        return every[self.delivery.payload.get("addresses_refused", 0) :]

    def skip_address(self) -> None:
        refused = self.delivery.payload.get("addresses_refused", 0)
        self.delivery.payload = self.delivery.payload | {"addresses_refused": refused + 1}

    def part(self, id: str) -> MessagePart:
        return next(part for part in self.parts if part.id == id)

    def add_parts(self, contents: list[tuple[PartKind, str]]) -> None:
        for kind, text in contents:
            part = MessagePart(
                id=new_id("part"),
                delivery_id=self.delivery.id,
                position=len(self.parts),
                kind=kind,
                text=text,
                status="pending",
                attempts=0,
                refused_attempt=0,
                failures=0,
                resent=False,
                due_at=clock.now(),
            )
            self.session.add(part)
            self.parts.append(part)

    def next_part(self) -> MessagePart | None:
        """The one that is due first. An uncertain part does not hold up those after it."""
        candidates = []
        for part in self.parts:
            if part.status in _OPEN:
                candidates.append(part)
            if part.status == "pending":
                break
        return min(candidates, key=lambda part: part.due_at, default=None)

    def advance(self, part: MessagePart, status: PartStatus, attempt: int, id: str | None) -> None:
        """Moves a part forward only, so that the order in which news comes does not matter."""
        if status == "sent" and attempt <= part.refused_attempt:
            return
        part.external_id = part.external_id or id
        self.message.external_id = self.message.external_id or id
        if part.status not in PROGRESS or _rank(status) > _rank(part.status):
            part.status = status

    def stop(self, status: PartStatus, reason: str) -> None:
        """Nothing more of it leaves."""
        for part in self.parts:
            if part.status in _OPEN:
                part.status = status
        self.delivery.error = reason
        self.note(error=reason)

    def note(self, **details: object) -> None:
        self.message.details = self.message.details | details

    def mirror(self) -> None:
        """Gives the message the status of its least advanced part."""
        message = self.message
        statuses = {part.status for part in self.parts} - {"replaced"}
        if "failed" in statuses or not self.parts:
            message.status = "failed"
        elif statuses.isdisjoint(_OPEN):
            reached = (status for status in PROGRESS if status in statuses)
            message.status = next(reached, "cancelled")
            if "cancelled" not in statuses and "error" in message.details:
                message.details = {k: v for k, v in message.details.items() if k != "error"}

    def release(self, not_before: datetime | None = None) -> None:
        """Says in the delivery what is left to do, which ends a lease on it."""
        self.mirror()
        delivery, statuses = self.delivery, {part.status for part in self.parts}
        delivery.lease_until = None
        if part := self.next_part():
            delivery.status = "queued" if "pending" in statuses else "uncertain"
            delivery.due_at = not_before or part.due_at
        else:
            ended = self.message.status
            delivery.status = ended if ended in ("failed", "cancelled") else "sent"
            delivery.due_at = clock.now()


def _rank(status: str) -> int:
    return [*map(str, PROGRESS)].index(status)
