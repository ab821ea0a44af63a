"""Turns what customers and the Business app send into messages, and gives them to runs."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, delete, select, update

from balie_agent.config.accounts import Config
from balie_agent.conversations.repository import add_message
from balie_agent.handoffs.service import Handoffs
from balie_agent.outbox.service import Outbox
from balie_agent.runs.intake import Intake
from balie_agent.schema.conversations import Attachment, Message
from balie_agent.schema.outbox import Delivery
from balie_agent.schema.runs import Run
from balie_agent.schema.whatsapp import Download, MessagePart
from balie_agent.whatsapp import consent
from balie_agent.whatsapp.content import Content, is_forwarded, own_phone, read_content
from balie_agent.whatsapp.customers import Chat, give_phone
from balie_agent.whatsapp.envelope import Json, id_at, key_of, text_at, value_at
from balie_agent.whatsapp.inbox import erasing
from balie_agent.whatsapp.media import MediaQueue
from balie_agent.whatsapp.presence import Presence, is_live
from balie_kit import clock
from balie_kit.database import after_commit

BUSINESS_APP = "WhatsApp Business app"
_NEED_NO_ANSWER = ("reaction", "sticker")
_LONGEST_QUOTE = 1000
_VERSIONS = (
    select(Message)
    .filter_by(conversation_id=bindparam("conversation"), external_id=bindparam("external_id"))
    .filter_by(author=bindparam("author"))
    .order_by(Message.id)
)


@dataclass(frozen=True)
class Arrival:
    data: Json
    at: datetime
    is_echo: bool

    @property
    def type(self) -> str:
        return text_at(self.data, "type")

    @property
    def subject(self) -> str | None:
        """Meta's id for this message or, for an edit or a revoke, for the one that it changes."""
        if self.type in ("edit", "revoke"):
            return id_at(self.data, self.type, "original_message_id")
        return id_at(self.data, "id")


@dataclass(frozen=True)
class Incoming:
    config: Config
    intake: Intake
    outbox: Outbox
    handoffs: Handoffs
    media: MediaQueue
    presence: Presence

    async def take(self, chat: Chat, arrival: Arrival) -> None:
        conversation = chat.conversation
        if arrival.is_echo:
            await self._step_aside(chat, arrival)
        elif arrival.type not in ("edit", "revoke"):
            wrote_at = min(arrival.at, clock.now())
            conversation.customer_wrote_at = max(
                conversation.customer_wrote_at or wrote_at, wrote_at
            )
        versions = await _versions(chat, arrival)
        if arrival.type == "revoke":
            await self._revoke(chat, arrival, versions)
        elif arrival.type == "edit":
            await self._edit(chat, arrival, versions)
        elif not versions:
            await self._add(chat, arrival, read_content(arrival.data))
        # Otherwise its edit or revoke came first, and stands in its place.

    async def _step_aside(self, chat: Chat, echo: Arrival) -> None:
        conversation = chat.conversation
        handed_back_since = conversation.returned_at and conversation.returned_at > echo.at
        if conversation.state != "human" and not handed_back_since:
            await self.handoffs.take_over(chat.session, conversation, BUSINESS_APP)

    async def _add(self, chat: Chat, arrival: Arrival, content: Content, **details: Any) -> None:
        if quoted := await _quoted_text(chat, id_at(arrival.data, "context", "id")):
            details["quoted"] = quoted[:_LONGEST_QUOTE]
        if is_forwarded(arrival.data):
            details["forwarded"] = True
        message = _store(chat, arrival, content, details)
        if not arrival.is_echo and content.kind not in _NEED_NO_ANSWER:
            language = chat.conversation.language
            await self._respond(chat, arrival, message)
            if not content.is_prose:
                chat.conversation.language = language
        if content.media_id:
            await self.media.fetch_later(chat, message, content)

    async def _respond(self, chat: Chat, arrival: Arrival, message: Message) -> None:
        account, customer = self.config.account(chat.line.account), chat.customer
        if phone := own_phone(arrival.data):
            await give_phone(chat.session, customer, phone)
            message.kind, message.text = "contact_shared", await _waiting_question(chat)
            if not message.text:
                return
        if customer.opted_out_at:
            if consent.is_opt_in(message.text, account) and arrival.at >= customer.opted_out_at:
                message.kind, customer.opted_out_at = "opt_in", None
                await self._confirm(chat, "greeting")
            elif not consent.is_opt_out(message.text):
                reason = "The customer wrote after opting out of messages."
                self.handoffs.request(chat.session, chat.conversation, reason)
        elif consent.is_opt_out(message.text) and not is_forwarded(arrival.data):
            await self._opt_out(chat, arrival, message)
        elif await self._queue(chat, message) and await is_live(chat, account):
            id = text_at(arrival.data, "id")
            after_commit(chat.session, lambda: self.presence.show_typing(chat.line, id))

    async def _queue(self, chat: Chat, message: Message) -> Run | None:
        # Without autoflush the message is inserted once, with its run.
        with chat.session.no_autoflush:
            return await self.intake.add_to_burst(
                chat.session, chat.conversation, chat.customer, message
            )

    async def _opt_out(self, chat: Chat, arrival: Arrival, message: Message) -> None:
        conversation = chat.conversation
        message.kind, chat.customer.opted_out_at = "opt_out", arrival.at
        conversation.language = consent.language_of_opt_out(message.text) or conversation.language
        stopped = await chat.session.scalars(
            update(Run)
            .where(Run.conversation_id == conversation.id, Run.stop_reason.is_(None))
            .where(Run.status.in_(["pending", "running"]))
            .values(stop_reason="withdrawn", not_before=clock.now())
            .returning(Run.id)
        )
        if stopped.all():
            reason = "The customer opted out of messages before they were answered."
            self.handoffs.request(chat.session, conversation, reason)
        await self._confirm(chat, "opted_out")

    async def _confirm(self, chat: Chat, key: str) -> None:
        account = self.config.account(chat.line.account)
        if await is_live(chat, account):
            text = account.text(key, chat.conversation.language)
            details = {"confirms_consent": True}
            await self.outbox.say(chat.session, chat.conversation, "system", text, details=details)

    async def _edit(self, chat: Chat, edit: Arrival, versions: list[Message]) -> None:
        content = read_content(value_at(edit.data, "edit", "message"))
        edited = {"edited_at": edit.at.isoformat()}
        if not versions:
            await self._add(chat, edit, content, **edited)
            return
        message = versions[-1]
        outdated = message.details.get("edited_at", "") > edited["edited_at"]
        if outdated or message.kind in ("revoked", "unsupported") or content.kind == "unsupported":
            return
        if message.text == content.text:
            return
        run = await _run_of(chat, message)
        if run and run.status not in ("pending", "running"):
            # What was answered stays in the history, as the reply would make no sense without it.
            await self._add(chat, edit, Content("text", content.text), **edited)
            return
        message.text, message.details = content.text, message.details | edited
        if run:
            await self._start_over(chat, run)
        if not edit.is_echo:
            await self._respond(chat, edit, message)

    async def _revoke(self, chat: Chat, revoke: Arrival, versions: list[Message]) -> None:
        session, line = chat.session, chat.line
        if not versions:
            _store(chat, revoke, Content("revoked"), {})
        for message in versions:
            message.kind, message.text, message.details = "revoked", "", {}
            message.preparing = False
            await session.execute(delete(Attachment).filter_by(message_id=message.id))
            await session.execute(delete(Download).filter_by(message_id=message.id))
            run = await _run_of(chat, message)
            if run and run.status in ("pending", "running"):
                await self._start_over(chat, run)
        kind = "echo" if revoke.is_echo else "message"
        key = key_of(line.account, line.number_id, kind, revoke.subject, "")
        await session.execute(erasing().filter_by(key=key, status="handled"))

    async def _start_over(self, chat: Chat, run: Run) -> None:
        """A run that may have read the old text is stopped, and a new one gets what is left."""
        run.prefetched = None
        if run.started_at is None or run.stop_reason:
            return
        run.stop_reason = "withdrawn"
        left = select(Message).where(
            Message.run_id == run.id, Message.author == "customer", Message.kind != "revoked"
        )
        for message in (await chat.session.scalars(left.order_by(Message.sent_at))).all():
            await self._queue(chat, message)
            await chat.session.flush()


def _store(chat: Chat, arrival: Arrival, content: Content, details: Json) -> Message:
    return add_message(
        chat.session,
        chat.conversation,
        "staff" if arrival.is_echo else "customer",
        "sent" if arrival.is_echo else "received",
        content.text,
        author_name=BUSINESS_APP if arrival.is_echo else None,
        kind=content.kind,
        details=details,
        external_id=arrival.subject,
        sent_at=arrival.at,
    )


async def _versions(chat: Chat, arrival: Arrival) -> list[Message]:
    if arrival.subject is None:
        return []
    same = {
        "conversation": chat.conversation.id,
        "external_id": arrival.subject,
        "author": "staff" if arrival.is_echo else "customer",
    }
    with chat.session.no_autoflush:
        return list(await chat.session.scalars(_VERSIONS, same))


async def _run_of(chat: Chat, message: Message) -> Run | None:
    if message.run_id is None:
        return None
    return await chat.session.get(Run, message.run_id, with_for_update=True)


async def _quoted_text(chat: Chat, external_id: str | None) -> str | None:
    if external_id is None:
        return None
    here = chat.conversation.id
    part = select(MessagePart.text).filter_by(external_id=external_id).join(Delivery)
    message = select(Message.text).filter_by(conversation_id=here, external_id=external_id)
    return await chat.session.scalar(
        part.where(Delivery.conversation_id == here)
    ) or await chat.session.scalar(message.order_by(Message.id.desc()).limit(1))


async def _waiting_question(chat: Chat) -> str:
    """What the customer had asked when we asked for their contact, unless that was taken up."""
    here = select(Message).where(Message.conversation_id == chat.conversation.id)
    turns = here.where(Message.kind.in_(["request_contact", "contact_shared"]))
    request = await chat.session.scalar(turns.order_by(Message.id.desc()).limit(1))
    if request is None or request.kind != "request_contact" or request.run_id is None:
        return ""
    asked = here.filter_by(run_id=request.run_id, author="customer").order_by(Message.sent_at)
    return "\n".join(each.text for each in await chat.session.scalars(asked) if each.text)
