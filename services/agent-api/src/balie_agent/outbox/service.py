"""Queues what must leave, in the transaction of the change that causes it."""

from typing import Any, Literal

import structlog
from prometheus_client import Counter
from sqlalchemy import select, update
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.channels.ports import Channels
from balie_agent.config.accounts import Config
from balie_agent.conversations.repository import add_message
from balie_agent.schema.conversations import Attachment, Author, Conversation, Message
from balie_agent.schema.outbox import Delivery
from balie_contracts import conversations as wire
from balie_contracts.events import Event, EventType
from balie_kit import clock
from balie_kit.columns import new_id
from balie_kit.database import after_commit
from balie_kit.flushing import IdOf
from balie_kit.keys import digest
from balie_kit.work.ports import Wake

log = structlog.get_logger()

QUEUE = "outbox"
ALERTS = Counter("balie_alerts", "Alerts raised for staff", ["kind"])
# What a channel with its own staff is told. It is `type` in the payload of a delivery.
News = Literal["handoff", "draft", "approval.needed", "taken_over", "handed_back", "resolved"]


def target_of(url: str) -> str:
    """Names a configured URL in the database, without storing the secrets in it."""
    return digest(url)[:16]


def new_delivery(
    account: str,
    conversation_id: str | None,
    destination: str,
    payload: dict[str, Any],
    message_id: int | IdOf | None = None,
) -> Delivery:
    return Delivery(
        account=account,
        destination=destination,
        lane=f"{destination}:{payload.get('target', '')}:{conversation_id or account}",
        conversation_id=conversation_id,
        message_id=message_id,
        payload=payload,
        due_at=clock.now(),
        created_at=clock.now(),
    )


class Outbox:
    def __init__(self, config: Config, channels: Channels, wake: Wake) -> None:
        self._config = config
        self._channels = channels
        self._wake = wake

    async def say(
        self,
        session: AsyncSession,
        conversation: Conversation,
        author: Author,
        text: str,
        attachment: Attachment | None = None,
        **columns: Any,
    ) -> Message:
        """Sends a message to the customer of a locked conversation, or drafts it for staff."""
        account = self._config.account(conversation.account)
        agent = account.agents.get(conversation.agent)
        is_the_agents = author != "staff" and columns.get("kind") != "template"
        if is_the_agents and agent and agent.draft_only:
            return await self.draft(session, conversation, author, text, **columns)
        if self._channels.traits(conversation).caller_waits:
            message = add_message(session, conversation, author, "sent", text, **columns)
            if message.run_id is None:  # a run's own reply is in `run.ended`
                await _store(session, message, attachment)
                file = attachment and wire.Attachment.model_validate(attachment).model_dump()
                data: dict[str, Any] = {"id": message.id, "author": author, "text": text}
                data |= {"attachment": file} if file else {}
                self.publish(session, conversation.account, conversation.id, "message", data)
            return message
        message = add_message(session, conversation, author, "queued", text, **columns)
        if attachment or message.run_id is None:  # runs that end together store theirs together
            await _store(session, message, attachment)
        self._queue(
            session, conversation.account, conversation.id, conversation.channel, {}, IdOf(message)
        )
        return message

    async def draft(
        self,
        session: AsyncSession,
        conversation: Conversation,
        author: Author,
        text: str,
        **columns: Any,
    ) -> Message:
        """Leaves a message for staff to send, and shows it to those who work in the channel."""
        draft = add_message(session, conversation, author, "draft", text, **columns)
        await session.flush()
        self.inform(session, conversation, "draft", draft_id=draft.id)
        return draft

    async def cancel_bot_replies(self, session: AsyncSession, conversation: Conversation) -> None:
        """Stops the bot's replies that have not left. What code and staff said still goes."""
        unsent = select(Message.id).where(
            Message.conversation_id == conversation.id,
            Message.author == "bot",
            Message.status == "queued",
        )
        cancelled = await session.scalars(
            update(Delivery)
            .where(Delivery.message_id.in_(unsent), Delivery.status == "queued")
            .values(status="cancelled")
            .returning(Delivery.message_id)
        )
        stopped = update(Message).where(Message.id.in_(cancelled.all())).values(status="cancelled")
        for message in (await session.scalars(stopped.returning(Message))).all():
            await self.confirm_anyway(session, conversation, message)

    async def confirm_anyway(
        self, session: AsyncSession, conversation: Conversation, cancelled: Message
    ) -> None:
        """A reply that never leaves may say that a refund was made. That part still goes."""
        if confirmations := cancelled.details.get("confirmations"):
            await self.say(session, conversation, "system", "\n\n".join(confirmations))

    async def announce(
        self, session: AsyncSession, conversation: Conversation, message: Message
    ) -> None:
        """Tells integrators of what a customer wrote, whoever has the conversation."""
        webhooks = self._config.account(conversation.account).webhooks
        if message.author == "customer" and any("message.received" in it.events for it in webhooks):
            await session.flush()
            data = {"id": message.id}
            self.publish(session, conversation.account, conversation.id, "message.received", data)

    def inform(
        self,
        session: AsyncSession,
        conversation: Conversation,
        type: News,
        *,
        after_seconds: float = 0,
        **data: Any,
    ) -> None:
        """Tells the conversation's channel, in order with the replies, if staff work there."""
        if self._channels.traits(conversation).has_own_staff:
            payload = {"type": type, **data}
            news = self._queue(
                session, conversation.account, conversation.id, conversation.channel, payload
            )
            news.due_at = clock.after(after_seconds)

    def publish(
        self,
        session: AsyncSession,
        account: str,
        conversation_id: str | None,
        type: EventType,
        data: dict[str, Any],
        notice: str | None = None,
    ) -> None:
        """Posts an event to the account's webhooks and, given a `notice`, tells staff as well."""
        settings = self._config.account(account)
        if webhooks := [webhook for webhook in settings.webhooks if type in webhook.events]:
            event = Event(
                id=new_id("evt"),
                type=type,
                account=account,
                conversation_id=conversation_id,
                created_at=clock.now(),
                data=data,
            ).model_dump(mode="json")
            for webhook in webhooks:
                payload: dict[str, Any] = {"target": target_of(webhook.url), "event": event}
                self._queue(session, account, conversation_id, "webhook", payload)
        for url in settings.notify if notice else []:
            payload = {"target": target_of(url.get_secret_value()), "type": type, "text": notice}
            self._queue(session, account, conversation_id, "notification", payload)

    def alert(
        self,
        session: AsyncSession,
        account: str,
        kind: str,
        text: str,
        conversation_id: str | None = None,
    ) -> None:
        self.publish(session, account, conversation_id, "alert", {"kind": kind, "text": text}, text)
        after_commit(session, ALERTS.labels(kind).inc)
        log.warning("alert", account=account, kind=kind, conversation_id=conversation_id)

    def _queue(
        self,
        session: AsyncSession,
        account: str,
        conversation_id: str | None,
        destination: str,
        payload: dict[str, Any],
        message_id: int | IdOf | None = None,
    ) -> Delivery:
        delivery = new_delivery(account, conversation_id, destination, payload, message_id)
        session.add(delivery)
        after_commit(session, lambda: self._wake(QUEUE, conversation_id or account))
        return delivery


async def _store(session: AsyncSession, message: Message, attachment: Attachment | None) -> None:
    await session.flush()
    if attachment:
        attachment.message_id = message.id
        session.add(attachment)
