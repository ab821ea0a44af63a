"""Follows what Meta says about a message that we sent, at once or later in a status."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.channels.egress import Egress
from balie_agent.channels.whatsapp.envelope import id_at, list_at, text_at, value_at
from balie_agent.channels.whatsapp.holds import Holds
from balie_agent.channels.whatsapp.lines import Line, Lines
from balie_agent.channels.whatsapp.parts import as_parameters, read_callback
from balie_agent.channels.whatsapp.refusals import Refusal, refusal_for
from balie_agent.channels.whatsapp.shipment import Shipment
from balie_agent.channels.whatsapp.tables import MessagePart, PartStatus
from balie_agent.outbox.service import QUEUE
from balie_agent.schema.outbox import Delivery
from balie_kit import clock
from balie_kit.database import after_commit
from balie_kit.work.ports import Wake

MOST_FAILURES = 10
_LONGEST_BACKOFF_SECONDS = 120
# How long after it was written a message is still tried again.
PATIENCE = {"slow_down": timedelta(hours=24), "retry": timedelta(hours=4)}
_STATUSES: dict[str, PartStatus] = {
    "sent": "sent",
    "delivered": "delivered",
    "read": "read",
    "played": "read",
}


@dataclass(frozen=True)
class Outcomes:
    lines: Lines
    egress: Egress
    holds: Holds
    wake: Wake

    async def take_status(self, session: AsyncSession, account: str, status: Any) -> str | None:
        """Returns the customer's id, or None if the status is not about a message of ours."""
        named = select(MessagePart.id, MessagePart.delivery_id).join(Delivery)
        if callback := callback_in(status):
            named = named.where(MessagePart.id == callback[0])
        else:
            named = named.where(MessagePart.external_id == (id_at(status, "id") or ""))
        if found := (await session.execute(named.where(Delivery.account == account))).first():
            for shipment in (await Shipment.lock(session, [found.delivery_id], wait=True)).values():
                await self.follow_status(shipment, shipment.part(found.id), status)
                return shipment.customer.id
        return None

    async def follow_status(self, shipment: Shipment, part: MessagePart, status: Any) -> None:
        state, callback = text_at(status, "status"), callback_in(status)
        attempt = callback[1] if callback else part.attempts
        if state in _STATUSES:
            shipment.advance(part, _STATUSES[state], attempt, id_at(status, "id"))
        elif state == "failed":
            error = next(iter(list_at(status, "errors")), None)
            code, details = value_at(error, "code"), text_at(error, "error_data", "details")
            refusal = refusal_for(code if isinstance(code, int) else -1, details)
            await self.refused(shipment, part, attempt, refusal, may_be_billed=True)
        self.follow_up(shipment)

    def follow_up(self, shipment: Shipment) -> None:
        """After news from outside a lease."""
        if shipment.delivery.status == "sending":
            shipment.mirror()
            return
        shipment.release()
        if shipment.delivery.status == "queued":
            after_commit(shipment.session, lambda: self.wake(QUEUE, shipment.conversation.id))

    async def refused(
        self,
        shipment: Shipment,
        part: MessagePart,
        attempt: int,
        refusal: Refusal,
        may_be_billed: bool = False,
    ) -> None:
        """The same refusal can come twice: in the answer, and again as a status."""
        is_news = part.refused_attempt < attempt == part.attempts
        if not is_news or part.status not in ("uncertain", "sent"):
            return
        part.status, part.refused_attempt, part.external_id = "pending", attempt, None
        part.failures += may_be_billed
        line = self.lines.find(shipment.conversation.account, shipment.conversation.thread)
        shipment.delivery.error = refusal.reason
        age = clock.now() - shipment.delivery.created_at
        if line is None or part.failures >= MOST_FAILURES:
            self.give_up(shipment, refusal.reason, refusal.details)
        elif refusal.action == "hold":
            await self.holds.place(shipment.session, line, refusal.reason)
            part.due_at = clock.now()
        elif refusal.action == "template" and part.kind != "template":
            self.use_template(shipment, line, part)
        elif refusal.action == "other_address" and len(shipment.addresses) > 1:
            shipment.skip_address()
            part.due_at = clock.now()
        elif refusal.action in PATIENCE and age < PATIENCE[refusal.action]:
            wait = refusal.growth ** min(attempt - 1, 10)
            part.due_at = clock.after(min(wait, _LONGEST_BACKOFF_SECONDS))
        else:
            self.give_up(shipment, refusal.reason, refusal.details)

    def use_template(self, shipment: Shipment, line: Line, part: MessagePart) -> None:
        if part.kind == "file":
            reason = "The customer last wrote over 24 hours ago, so a file cannot be sent."
            self.give_up(shipment, reason)
            return
        if line.settings.template is None:
            reason = "The customer last wrote over 24 hours ago, and no template is configured."
            self.give_up(shipment, reason)
            return
        shipment.note(sent_as_template=line.settings.template.name)
        for each in list(shipment.parts):
            if each is part or (each.status == "pending" and each.kind != "template"):
                each.status = "replaced"
                shipment.add_parts(as_parameters(each.text))

    def give_up(self, shipment: Shipment, reason: str, details: str = "") -> None:
        was_told = shipment.message.status == "failed"
        shipment.stop("failed", f"{reason} Meta adds: {details}" if details else reason)
        if not was_told:
            self.egress.report_undelivered(shipment, shipment.message, reason)


def callback_in(status: Any) -> tuple[str, int] | None:
    """The part's id and the attempt, as we gave them to Meta."""
    return read_callback(text_at(status, "biz_opaque_callback_data"))
