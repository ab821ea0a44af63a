"""Sends messages to WhatsApp, and follows what Meta says about them, at once or in a status.

Meta has no idempotency key. So a part is marked uncertain before it is sent, and only an answer or
a status says otherwise: a time-out and a crash then look the same, and are settled the same way.
"""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import structlog
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.config.accounts import Config
from balie_agent.config.agents import in_language
from balie_agent.conversations.repository import is_paused
from balie_agent.handoffs.service import Handoffs
from balie_agent.outbox.relay import ATTEMPTS, Lease
from balie_agent.outbox.service import QUEUE, Outbox
from balie_agent.outbox.window import window_is_open
from balie_agent.schema.whatsapp import MessagePart, PartStatus
from balie_agent.whatsapp.envelope import id_at, list_at, text_at, value_at
from balie_agent.whatsapp.holds import Holds
from balie_agent.whatsapp.lines import Line, Lines
from balie_agent.whatsapp.parts import as_parameters, compose, read_callback, request_body
from balie_agent.whatsapp.ports import CloudApi, Refused, Unconfirmed, Unusable
from balie_agent.whatsapp.refusals import Refusal, refusal_for
from balie_agent.whatsapp.shipment import Shipment
from balie_agent.work.ports import Wake
from balie_kit import clock
from balie_kit.database import DATABASE_ERRORS, Database, after_commit
from balie_kit.errors import Unavailable

log = structlog.get_logger()

CONFIRM_WITHIN_SECONDS = 120
MOST_FAILURES = 10
_LONGEST_BACKOFF_SECONDS = 120
_SLOW_DOWN_FOR = timedelta(hours=24)
_STATUSES: dict[str, PartStatus] = {
    "sent": "sent",
    "delivered": "delivered",
    "read": "read",
    "played": "read",
}


@dataclass(frozen=True)
class _Attempt:
    line: Line
    part_id: str
    number: int
    body: dict[str, Any]
    probes_hold: bool


@dataclass(frozen=True)
class Sender:
    database: Database
    config: Config
    lines: Lines
    api: CloudApi
    outbox: Outbox
    handoffs: Handoffs
    holds: Holds
    wake: Wake

    async def deliver(self, lease: Lease) -> None:
        try:
            await self._deliver(lease)
        except DATABASE_ERRORS:
            raise  # it comes back when the lease ends
        except Exception as error:  # so would this, and block its conversation for ever
            log.exception("delivery_crashed", delivery_id=lease.delivery_id)
            async with self.database.write() as session:
                shipment = await Shipment.lock(session, lease.account, lease.delivery_id)
                if shipment and lease.holds(shipment.delivery):
                    self._give_up(shipment, f"Sending it failed with {type(error).__name__}.")
                    shipment.release()

    async def _deliver(self, lease: Lease) -> None:
        attempt: _Attempt | None = None
        answer: str | Refusal | None = None
        while True:
            async with self.database.write() as session:
                shipment = await Shipment.lock(session, lease.account, lease.delivery_id)
                if shipment is None:
                    return
                # What Meta answered is a fact, even if the lease has passed on meanwhile.
                if attempt and isinstance(answer, str):
                    shipment.advance(shipment.part(attempt.part_id), "sent", attempt.number, answer)
                elif attempt and isinstance(answer, Refusal):
                    part = shipment.part(attempt.part_id)
                    await self._refused(shipment, part, attempt.number, answer)
                if not lease.holds(shipment.delivery):
                    self._follow_up(shipment)
                    return
                attempt = await self._prepare(shipment)
            if attempt is None:
                return
            answer = await self._send(attempt)

    async def take_status(self, session: AsyncSession, account: str, status: Any) -> str | None:
        """Returns the customer's id, or None if the status is not about a message of ours."""
        external_id = id_at(status, "id")
        callback = read_callback(text_at(status, "biz_opaque_callback_data"))
        named = select(MessagePart.id, MessagePart.delivery_id)
        if callback:
            named = named.filter_by(id=callback[0])
        else:
            named = named.filter_by(external_id=external_id or "")
        found = (await session.execute(named)).first()
        shipment = await Shipment.lock(session, account, found.delivery_id) if found else None
        if found is None or shipment is None:
            return None
        part, state = shipment.part(found.id), text_at(status, "status")
        attempt = callback[1] if callback else part.attempts
        if state in _STATUSES:
            shipment.advance(part, _STATUSES[state], attempt, external_id)
        elif state == "failed":
            code = value_at(next(iter(list_at(status, "errors")), None), "code")
            refusal = refusal_for(code if isinstance(code, int) else -1)
            part.failures += refusal.action != "retry"  # each round trip may be billed
            await self._refused(shipment, part, attempt, refusal)
        self._follow_up(shipment)
        return shipment.customer.id

    def _follow_up(self, shipment: Shipment) -> None:
        """After news from outside a lease."""
        if shipment.delivery.status == "sending":
            shipment.mirror()
            return
        shipment.release()
        if shipment.delivery.status == "queued":
            after_commit(shipment.session, lambda: self.wake(QUEUE, shipment.conversation.id))

    async def _prepare(self, shipment: Shipment) -> _Attempt | None:
        """The next attempt, if one is due and allowed. Otherwise the lease is ended."""
        conversation = shipment.conversation
        line = self.lines.find(conversation.account, conversation.number_id)
        if line is None:
            self._give_up(shipment, "The number is no longer in the configuration.")
        elif not shipment.parts:
            account = self.config.account(line.account)
            shipment.add_parts(compose(shipment.message, account, conversation.language))
            if not shipment.parts:
                self._give_up(shipment, "The message is empty.")
        while line and (part := shipment.next_part()) and part.due_at <= clock.now():
            if await self._is_stopped(shipment):
                break
            if part.status == "uncertain" and part.resent:
                self._give_up(shipment, "Sent twice, and WhatsApp confirmed neither.")
            elif part.kind != "template" and not window_is_open(conversation):
                self._use_template(shipment, line, part)
            elif part.kind == "template" and not _template(shipment, line, part):
                self._give_up(shipment, "The template is no longer in the configuration.")
            else:
                return await self._begin(shipment, line, part)
        shipment.release()
        return None

    async def _begin(self, shipment: Shipment, line: Line, part: MessagePart) -> _Attempt | None:
        if hold := await self.holds.find(shipment.session, line):
            if hold.retry_at and hold.retry_at > clock.now():
                shipment.release(not_before=hold.retry_at)
                return None
            self.holds.next_try(hold)
        if part.status == "uncertain":
            part.resent = True
            shipment.note(resent=True)
        part.status, part.due_at = "uncertain", clock.after(CONFIRM_WITHIN_SECONDS)
        part.attempts += 1
        body = request_body(part, shipment.customer, _template(shipment, line, part))
        return _Attempt(line, part.id, part.attempts, body, probes_hold=hold is not None)

    async def _is_stopped(self, shipment: Shipment) -> bool:
        conversation, message, customer = shipment.conversation, shipment.message, shipment.customer
        returned_at = conversation.returned_at
        if customer.opted_out_at and not message.details.get("confirms_consent"):
            status: PartStatus = "failed" if message.author == "staff" else "cancelled"
            shipment.stop(status, "The customer has opted out of messages.")
        elif not (customer.user_id or customer.phone):
            self._give_up(shipment, "The customer's new number is not known.")
        elif message.author != "bot":
            return False
        elif conversation.state == "human" or (returned_at and returned_at > message.sent_at):
            shipment.stop("cancelled", "A person took over.")
        elif await is_paused(shipment.session, conversation.account, conversation.agent):
            reason = "The agent was paused before its reply left."
            shipment.stop("cancelled", reason)
            self.handoffs.request(shipment.session, conversation, reason)
        else:
            return False
        return True

    async def _send(self, attempt: _Attempt) -> str | Refusal | None:
        """Meta's id for the message, why it was not taken, or None if that is not known."""
        answer: str | Refusal | None
        try:
            answer = await self.api.send(attempt.line, attempt.body)
        except Refused as error:
            answer = refusal_for(error.code)
        except Unconfirmed:
            answer = None
        except Unavailable as error:
            answer = Refusal("give_up" if isinstance(error, Unusable) else "slow_down", str(error))
        if isinstance(answer, str):
            ATTEMPTS.labels("whatsapp", "sent").inc()
            if attempt.probes_hold:
                await self.holds.lift(attempt.line)
        else:
            result = answer.action if answer else "uncertain"
            ATTEMPTS.labels("whatsapp", result).inc()
            reason = answer and answer.reason
            log.warning("whatsapp_not_sent", part_id=attempt.part_id, result=result, reason=reason)
        return answer

    async def _refused(
        self, shipment: Shipment, part: MessagePart, attempt: int, refusal: Refusal
    ) -> None:
        """The same refusal can come twice: in the answer, and again as a status."""
        is_news = part.refused_attempt < attempt == part.attempts
        if not is_news or part.status not in ("uncertain", "sent"):
            return
        part.status, part.refused_attempt, part.external_id = "pending", attempt, None
        part.failures += refusal.action == "retry"
        line = self.lines.find(shipment.conversation.account, shipment.conversation.number_id)
        shipment.delivery.error = refusal.reason
        overdue = clock.now() > shipment.delivery.created_at + _SLOW_DOWN_FOR
        if line is None or part.failures >= MOST_FAILURES:
            self._give_up(shipment, refusal.reason)
        elif refusal.action == "hold":
            await self.holds.place(shipment.session, line, refusal.reason)
            part.due_at = clock.now()
        elif refusal.action == "template" and part.kind != "template":
            self._use_template(shipment, line, part)
        elif refusal.action in ("slow_down", "retry") and not overdue:
            wait = refusal.growth ** min(attempt - 1, 10)
            part.due_at = clock.after(min(wait, _LONGEST_BACKOFF_SECONDS))
        else:
            self._give_up(shipment, refusal.reason)

    def _use_template(self, shipment: Shipment, line: Line, part: MessagePart) -> None:
        if line.settings.template is None:
            reason = "The customer last wrote over 24 hours ago, and no template is configured."
            self._give_up(shipment, reason)
            return
        shipment.note(sent_as_template=line.settings.template.name)
        for each in list(shipment.parts):
            if each is part or (each.status == "pending" and each.kind != "template"):
                each.status = "replaced"
                shipment.add_parts(as_parameters(each.text))

    def _give_up(self, shipment: Shipment, reason: str) -> None:
        told = shipment.message.status == "failed"
        shipment.stop("failed", reason)
        session, conversation = shipment.session, shipment.conversation
        if not told and conversation.account in self.lines.settings:
            text = f"A message did not reach a customer. {reason}"
            self.outbox.alert(session, conversation.account, "undelivered", text, conversation.id)
            self.handoffs.request(session, conversation, text)
            account = self.config.account(conversation.account)
            if account.text("introduction", conversation.language) in shipment.message.text:
                conversation.introduced = False  # the next reply is then their first


def _template(shipment: Shipment, line: Line, part: MessagePart) -> dict[str, Any] | None:
    """The template that staff chose or, after the window has closed, the configured one."""
    if part.kind != "template":
        return None
    if shipment.message.kind == "template":
        return shipment.message.details.get("template")
    if (template := line.settings.template) is None:
        return None
    language = in_language(template.language, shipment.conversation.language)
    return {"name": template.name, "language": language, "parameters": [part.text]}
