"""Sends messages to WhatsApp.

Meta has no idempotency key. So a part is marked uncertain before it is sent, and only an answer or
a status says otherwise: a time-out and a crash then look the same, and are settled the same way.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import structlog

from balie_agent.channels.egress import Egress
from balie_agent.channels.ports import Channels, Media, Unconfirmed, Unusable
from balie_agent.channels.whatsapp.catalogue import Catalogue
from balie_agent.channels.whatsapp.envelope import CHANNEL
from balie_agent.channels.whatsapp.holds import Holds
from balie_agent.channels.whatsapp.lines import Line, Lines
from balie_agent.channels.whatsapp.outcomes import PATIENCE, Outcomes
from balie_agent.channels.whatsapp.parts import compose, request_body
from balie_agent.channels.whatsapp.ports import CloudApi, MetaError
from balie_agent.channels.whatsapp.refusals import Refusal, refusal_for
from balie_agent.channels.whatsapp.shipment import Shipment
from balie_agent.channels.whatsapp.tables import MessagePart
from balie_agent.config.accounts import Config
from balie_agent.config.agents import in_language
from balie_agent.conversations.repository import attachment_of
from balie_agent.outbox.relay import ATTEMPTS
from balie_agent.schema.outbox import Delivery
from balie_contracts.templates import Template
from balie_kit import clock
from balie_kit.database import Database
from balie_kit.errors import Unavailable
from balie_kit.keys import digest
from balie_kit.work.leases import Lease
from balie_kit.work.sharing import SharedWrites

log = structlog.get_logger()

CONFIRM_WITHIN_SECONDS = 120


@dataclass(frozen=True)
class _Attempt:
    line: Line
    part_id: str
    number: int
    body: dict[str, Any]
    template: Template | None
    components: list[dict[str, Any]] | None  # if the template was filled beforehand
    probes_hold: bool


@dataclass(frozen=True)
class _Upload:
    """Comes before a file's first attempt. It reaches nobody, so it is safe to repeat."""

    line: Line
    part_id: str
    message_id: int


_Step = _Attempt | _Upload | Line  # a line is asked whether Meta answers at all
_Answer = str | dict[str, str] | Refusal | bool | None


@dataclass(frozen=True)
class Courier:
    database: Database
    writes: SharedWrites[int, Shipment]
    config: Config
    channels: Channels
    lines: Lines
    api: CloudApi
    catalogue: Catalogue
    egress: Egress
    holds: Holds
    outcomes: Outcomes

    async def deliver(self, lease: Lease[Delivery]) -> None:
        step: _Step | None = None
        answer: _Answer = None
        while step := await self.writes.write(lease.id, partial(self._go_on, lease, step, answer)):
            if isinstance(step, Line):
                answer = await self._answers(step)
            elif isinstance(step, _Upload):
                answer = await self._upload(step)
            else:
                answer = await self._send(step)

    async def _go_on(
        self, lease: Lease[Delivery], step: _Step | None, answer: _Answer, shipment: Shipment
    ) -> _Step | None:
        """Records how the last step went, and returns the next."""
        # What Meta answered is a fact, even if the lease has passed on meanwhile.
        if isinstance(step, _Attempt) and isinstance(answer, str):
            shipment.advance(shipment.part(step.part_id), "sent", step.number, answer)
        elif isinstance(step, _Attempt) and isinstance(answer, Refusal):
            await self.outcomes.refused(shipment, shipment.part(step.part_id), step.number, answer)
        if not lease.holds(shipment.delivery):
            self.outcomes.follow_up(shipment)
            return None
        if isinstance(step, _Upload) and isinstance(answer, Refusal):
            await self._upload_refused(shipment, shipment.part(step.part_id), answer)
        elif isinstance(step, _Upload):
            shipment.note(uploaded=answer)
        if isinstance(answer, Refusal) and answer.action == "hold":
            shipment.release()  # to be loaded again with the hold, which its next try can lift
            return None
        return await self._prepare(shipment, answer if isinstance(answer, bool) else None)

    async def _prepare(
        self, shipment: Shipment, meta_answers: bool | None
    ) -> _Attempt | _Upload | Line | None:
        """The next attempt, or a line to try out first. Otherwise the lease is ended."""
        conversation, give_up = shipment.conversation, self.outcomes.give_up
        line = self.lines.find(conversation.account, conversation.thread)
        if line is None:
            give_up(shipment, "The number is no longer in the configuration.")
        elif not shipment.parts:
            account = self.config.account(line.account)
            shipment.add_parts(compose(shipment.message, account, conversation))
            if not shipment.parts:
                give_up(shipment, "The message is empty.")
        while line and (part := shipment.next_part()) and part.due_at <= clock.now():
            if stop := await self.egress.stop_for(shipment, shipment.message):
                shipment.stop(stop.status, stop.reason)
            elif not shipment.addresses:
                give_up(shipment, "The customer's new number is not known.")
            elif part.status == "uncertain" and part.resent:
                give_up(shipment, "Sent twice, and WhatsApp confirmed neither.")
            elif part.status == "uncertain" and meta_answers is None:
                return line  # there is only one second try, and an outage must not use it up
            elif part.status == "uncertain" and not meta_answers:
                self._wait_for_meta(shipment, part)
            elif part.kind != "template" and not self.channels.window_is_open(conversation):
                self.outcomes.use_template(shipment, line, part)
            elif part.kind == "template" and not _template(shipment, line, part):
                give_up(shipment, "The template is no longer in the configuration.")
            else:
                return self._begin(shipment, line, part)
        shipment.release()
        return None

    def _wait_for_meta(self, shipment: Shipment, part: MessagePart) -> None:
        if clock.now() < shipment.delivery.created_at + PATIENCE["slow_down"]:
            part.due_at = clock.after(CONFIRM_WITHIN_SECONDS)
        else:
            self.outcomes.give_up(shipment, "WhatsApp has not answered for a day.")

    async def _answers(self, line: Line) -> bool:
        try:
            await self.api.describe_number(line)
        except MetaError as error:
            return refusal_for(error.code).action != "retry"
        except Unavailable as error:
            return isinstance(error, Unusable)
        return True

    def _begin(
        self, shipment: Shipment, line: Line, part: MessagePart
    ) -> _Attempt | _Upload | None:
        # A hold ends with the token that it was placed on.
        is_held = shipment.hold and shipment.hold.token_digest == digest(line.token)
        if hold := shipment.hold if is_held else None:
            if hold.retry_at and hold.retry_at > clock.now():
                shipment.release(not_before=hold.retry_at)
                return None
            self.holds.next_try(hold)
        if part.kind == "file" and "uploaded" not in shipment.message.details:
            return _Upload(line, part.id, shipment.message.id)
        if part.status == "uncertain":
            part.resent = True
            shipment.note(resent=True)
        part.status, part.due_at = "uncertain", clock.after(CONFIRM_WITHIN_SECONDS)
        part.attempts += 1
        return _Attempt(
            line,
            part.id,
            part.attempts,
            request_body(part, shipment.message, shipment.addresses[0]),
            _template(shipment, line, part),
            shipment.message.details.get("components"),
            probes_hold=hold is not None,
        )

    async def _upload(self, upload: _Upload) -> dict[str, str] | Refusal:
        async with self.database.read() as session:
            file = await attachment_of(session, upload.message_id)
        if file is None:
            return Refusal("give_up", "The message is empty.")
        media, filename = Media(file.content, file.media_type), file.filename or "file"
        try:
            return {"id": await self.api.upload(upload.line, media, filename), "filename": filename}
        except Unavailable as error:
            return _refusal_in(error)

    async def _upload_refused(self, shipment: Shipment, part: MessagePart, why: Refusal) -> None:
        """It counts as an attempt to send, and is waited out or given up in the same way."""
        ATTEMPTS.labels(CHANNEL, why.action).inc()
        part.status = "uncertain"
        part.attempts += 1
        await self.outcomes.refused(shipment, part, part.attempts, why)

    async def _send(self, attempt: _Attempt) -> str | Refusal | None:
        """Meta's id for the message, why it was not taken, or None if that is not known."""
        answer: str | Refusal | None
        try:
            answer = await self.api.send(attempt.line, attempt.body | await self._filled(attempt))
        except Unconfirmed:
            answer = None
        except Unavailable as error:
            answer = _refusal_in(error)
        if isinstance(answer, str):
            ATTEMPTS.labels(CHANNEL, "sent").inc()
            if attempt.probes_hold:
                await self.holds.lift(attempt.line)
        else:
            result = answer.action if answer else "uncertain"
            ATTEMPTS.labels(CHANNEL, result).inc()
            reason = answer and answer.reason
            log.warning("whatsapp_not_sent", part_id=attempt.part_id, result=result, reason=reason)
        return answer

    async def _filled(self, attempt: _Attempt) -> dict[str, Any]:
        if (template := attempt.template) is None:
            return {}
        if (components := attempt.components) is None:
            components = await self.catalogue.components(attempt.line, template)
        named = {"name": template.name, "language": {"code": template.language}}
        return {"template": named | ({"components": components} if components else {})}


def _refusal_in(error: Unavailable) -> Refusal:
    if isinstance(error, MetaError):
        return refusal_for(error.code, error.details)
    return Refusal("give_up" if isinstance(error, Unusable) else "slow_down", str(error))


def _template(shipment: Shipment, line: Line, part: MessagePart) -> Template | None:
    """The message's own template or, after the window has closed, the configured one."""
    if part.kind != "template":
        return None
    if shipment.message.kind == "template":
        return Template.model_construct(**shipment.message.details["template"])
    if (template := line.settings.template) is None:
        return None
    language = in_language(template.language, shipment.conversation.language)
    return Template.model_construct(name=template.name, language=language, parameters=[part.text])
