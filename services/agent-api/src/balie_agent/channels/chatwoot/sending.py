"""Posts replies and notes to Chatwoot, and moves its conversations between the bot and staff.

Chatwoot has no idempotency key, but it sends the bot an echo of each message. So a text is marked
as posted before it leaves, and after a time-out or a crash it waits for that echo.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.channels.chatwoot import wording
from balie_agent.channels.chatwoot.client import BadGateway, ChatwootClient, Rejected
from balie_agent.channels.chatwoot.events import CHANNEL, Event
from balie_agent.channels.ports import NotReached, Unconfirmed, Unusable
from balie_agent.channels.services import Services
from balie_agent.channels.sources import sources_under
from balie_agent.config.chatwoot import Chatwoot
from balie_agent.conversations.contacts import Chat
from balie_agent.conversations.repository import attachment_of, lock_conversation
from balie_agent.outbox.briefing import summary_of
from balie_agent.outbox.relay import ATTEMPTS, OPEN
from balie_agent.outbox.service import QUEUE
from balie_agent.schema.conversations import Conversation, Customer, Message
from balie_agent.schema.outbox import Delivery, DeliveryStatus
from balie_kit import clock
from balie_kit.database import after_commit
from balie_kit.errors import NotFound, Unavailable
from balie_kit.work.leases import Lease, LeaseLost

CONFIRM_WITHIN_SECONDS = 120
_MOST_UNCONFIRMED = 2
_LONGEST_BACKOFF_SECONDS = 60
_GIVE_UP_AFTER = timedelta(hours=6)
_STATUS_AFTER = {
    "handoff": "open",
    "taken_over": "open",
    "handed_back": "pending",
    "resolved": "resolved",
}


@dataclass(frozen=True)
class _Parcel:
    """A locked delivery. It carries a message for the customer, or else news for staff.

    Its payload notes how far it came: `moved`, `fingerprint`, `confirm_by`, `unconfirmed`, `id`.
    """

    chat: Chat
    delivery: Delivery
    message: Message | None

    def note(self, **progress: Any) -> None:
        self.delivery.payload = self.delivery.payload | progress

    def set_status(self, status: DeliveryStatus, due_at: datetime, why: str | None = None) -> None:
        delivery = self.delivery
        delivery.status, delivery.due_at, delivery.error = status, due_at, why
        delivery.lease_until = None
        result = "retry" if status == "queued" else status
        after_commit(self.chat.session, ATTEMPTS.labels(CHANNEL, result).inc)

    def end(self, status: Literal["sent", "failed", "cancelled"], why: str | None = None) -> None:
        self.set_status(status, clock.now(), why)
        if message := self.message:
            message.status = status
            message.details = message.details | ({"error": why} if status == "failed" else {})

    def confirm(self, id: str | None) -> None:
        self.note(id=id)
        self.end("sent")
        if self.message:
            self.message.external_id = id


@dataclass(frozen=True)
class Courier:
    services: Services
    settings: Mapping[str, Chatwoot]
    client: ChatwootClient

    async def deliver(self, lease: Lease[Delivery]) -> None:
        database = self.services.database
        try:
            if (settings := self.settings.get(lease.row.account)) is None:
                raise Unusable("The account has no `chatwoot` section any more.")
            if lease.row.message_id is None and not lease.row.payload.get("moved"):
                await self._move(settings, lease.row)
            async with database.write() as session:
                parcel = await _lock(session, lease)
                text = await self._prepare(parcel) if lease.holds(parcel.delivery) else None
            if text is None:
                return
            id = await self._post(settings, parcel, text)
        except Unavailable as error:
            async with database.write() as session:
                parcel = await _lock(session, lease)
                if lease.holds(parcel.delivery):
                    self._record_failure(parcel, error)
        else:
            async with database.write() as session:
                parcel = await _lock(session, lease)
                if parcel.delivery.status in OPEN:  # a fact, even if the lease has passed on
                    parcel.confirm(id)

    async def take_receipt(self, chat: Chat, event: Event) -> None:
        """An echo confirms a post. Later, Chatwoot may say that its own channel refused it."""
        session = chat.session
        ours = select(Delivery).filter_by(conversation_id=chat.conversation.id, destination=CHANNEL)
        known = ours.where(Delivery.payload["id"].as_string() == event.message_id)
        awaited = ours.where(
            Delivery.status.in_(OPEN),
            Delivery.payload["fingerprint"].as_string() == event.fingerprint,
        )
        delivery = await session.scalar(known.with_for_update()) or await session.scalar(
            awaited.order_by(Delivery.id).with_for_update()
        )
        if delivery is None:
            return
        parcel = await _parcel(chat, delivery)
        if delivery.status in OPEN:
            parcel.confirm(event.message_id)
            after_commit(session, lambda: self.services.wake(QUEUE, chat.conversation.id))
        if event.error and delivery.status == "sent":
            self._give_up(parcel, "Chatwoot could not pass it on. It shows why at the message.")

    async def _post(self, settings: Chatwoot, parcel: _Parcel, text: str) -> str:
        thread, message = parcel.chat.conversation.thread or "", parcel.message
        if message and message.author == "staff":
            async with self.services.database.read() as session:
                file = await attachment_of(session, message.id)
            if file:
                return await self.client.post_file(settings, thread, text, file)
        return await self.client.post_message(settings, thread, text, private=message is None)

    async def _move(self, settings: Chatwoot, delivery: Delivery) -> None:
        """Gives the conversation the status that the news calls for. Doing so twice is harmless."""
        async with self.services.database.read() as session:
            conversation = await session.get(Conversation, delivery.conversation_id)
        type = delivery.payload["type"]
        status = _STATUS_AFTER.get(type)
        # News that waited out an outage may have been overtaken.
        if not (conversation and status) or (status == "open") == (conversation.state == "bot"):
            return
        thread = conversation.thread or ""
        if type == "handoff" and settings.team_id:  # first, so that Chatwoot picks one of the team
            try:
                await self.client.assign(settings, thread, settings.team_id)
            except Rejected as refusal:  # any colleague is better than none
                text = f"A handoff was not given to `chatwoot.team_id`. {refusal}"
                async with self.services.database.write() as session:
                    self.services.outbox.alert(session, delivery.account, "event_undelivered", text)
        await self.client.set_status(settings, thread, status)

    async def _prepare(self, parcel: _Parcel) -> str | None:
        """The text to post now. Otherwise the lease is ended."""
        delivery, message = parcel.delivery, parcel.message
        parcel.note(moved=True)
        if awaited := delivery.payload.get("confirm_by"):
            if clock.now() < (confirm_by := datetime.fromisoformat(awaited)):
                parcel.set_status("uncertain", confirm_by, delivery.error)
                return None
            if delivery.payload["unconfirmed"] >= _MOST_UNCONFIRMED or _is_too_old(delivery):
                self._give_up(parcel, "Chatwoot never confirmed it.")
                return None
        if message and (stop := await self.services.egress.stop_for(parcel.chat, message)):
            parcel.end(stop.status, stop.reason)
            return None
        if (text := await self._text(parcel)) is None:
            parcel.end("sent")
            return None
        unconfirmed = delivery.payload.get("unconfirmed", 0)
        if message and unconfirmed:
            message.details = message.details | {"resent": True}
        parcel.note(
            fingerprint=wording.fingerprint(text),
            confirm_by=clock.after(CONFIRM_WITHIN_SECONDS).isoformat(),
            unconfirmed=unconfirmed + 1,
        )
        return wording.inert(text)

    async def _text(self, parcel: _Parcel) -> str | None:
        session, conversation = parcel.chat.session, parcel.chat.conversation
        news = parcel.delivery.payload
        if message := parcel.message:
            account = self.services.config.account(conversation.account)
            return message.text + sources_under(message, account, conversation)
        if news["type"] == "handoff":
            summary = await summary_of(session, conversation.id, parcel.delivery.created_at)
            return wording.handoff_note(news["reason"], summary)
        if news["type"] == "draft":  # unless it has been sent or discarded since
            draft = select(Message.text).filter_by(id=news["draft_id"], status="draft")
            text = await session.scalar(draft)
            return wording.draft_note(text) if text else None
        if news["type"] == "approval.needed":
            return wording.approval_note(news, self.services.public_url)
        if news["type"] == "taken_over" and news["by"]:
            return wording.takeover_note(news["by"])
        return None

    def _record_failure(self, parcel: _Parcel, error: Unavailable) -> None:
        delivery, progress = parcel.delivery, parcel.delivery.payload
        was_posting = progress.get("moved") and progress.get("confirm_by")
        if was_posting and isinstance(error, NotReached | BadGateway):
            parcel.note(unconfirmed=progress["unconfirmed"] - 1)  # an outage uses up no try
        if isinstance(error, Unusable) or _is_too_old(delivery):
            self._give_up(parcel, str(error))
        elif was_posting and isinstance(error, Unconfirmed):
            confirm_by = datetime.fromisoformat(progress["confirm_by"])
            parcel.set_status("uncertain", confirm_by, str(error))
        else:
            parcel.note(confirm_by=None)
            backoff = min(0.5 * 2 ** min(delivery.attempts, 10), _LONGEST_BACKOFF_SECONDS)
            parcel.set_status("queued", clock.after(backoff), str(error))

    def _give_up(self, parcel: _Parcel, reason: str) -> None:
        parcel.end("failed", reason)
        chat = parcel.chat
        if parcel.message:
            self.services.egress.report_undelivered(chat, parcel.message, reason)
        elif (account := chat.conversation.account) in self.services.config.all_accounts():
            text = f"Chatwoot was not told of `{parcel.delivery.payload['type']}`. {reason}"
            outbox = self.services.outbox
            outbox.alert(chat.session, account, "event_undelivered", text, chat.conversation.id)


def _is_too_old(delivery: Delivery) -> bool:
    return clock.now() - delivery.created_at > _GIVE_UP_AFTER


async def _lock(session: AsyncSession, lease: Lease[Delivery]) -> _Parcel:
    try:
        conversation = await lock_conversation(
            session, lease.row.account, lease.row.conversation_id or ""
        )
    except NotFound:
        raise LeaseLost from None  # the customer was erased
    if (delivery := await session.get(Delivery, lease.id, with_for_update=True)) is None:
        raise LeaseLost
    customer = await session.get_one(Customer, conversation.customer_id)
    return await _parcel(Chat(session, customer, conversation), delivery)


async def _parcel(chat: Chat, delivery: Delivery) -> _Parcel:
    id = delivery.message_id
    return _Parcel(chat, delivery, await chat.session.get_one(Message, id) if id else None)
