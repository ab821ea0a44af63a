"""Queues what must leave, in the transaction of the change that causes it."""

from typing import Any

import structlog
from prometheus_client import Counter
from sqlalchemy import select, update
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.config.accounts import Config
from balie_agent.conversations.repository import add_message
from balie_agent.schema.conversations import Author, Conversation, Message
from balie_agent.schema.outbox import Delivery, Destination
from balie_agent.work.ports import Wake
from balie_contracts.events import Event, EventType
from balie_kit import clock
from balie_kit.columns import new_id
from balie_kit.database import after_commit
from balie_kit.keys import digest

log = structlog.get_logger()

QUEUE = "outbox"
ALERTS = Counter("balie_alerts", "Alerts raised for staff", ["kind"])


def target_of(url: str) -> str:
    """Names a configured URL in the database, without storing the secrets in it."""
    return digest(url)[:16]


class Outbox:
    def __init__(self, config: Config, wake: Wake) -> None:
        self._config = config
        self._wake = wake

    async def say(
        self,
        session: AsyncSession,
        conversation: Conversation,
        author: Author,
        text: str,
        **columns: Any,
    ) -> Message:
        """Sends a message to the customer of a locked conversation, or drafts it for staff."""
        account = self._config.account(conversation.account)
        agent = account.agents.get(conversation.agent)
        if author != "staff" and agent and agent.draft_only:
            return add_message(session, conversation, author, "draft", text, **columns)
        if conversation.channel == "rest":
            message = add_message(session, conversation, author, "sent", text, **columns)
            if message.run_id is None:  # a run's own reply is in `run.ended`
                await session.flush()
                data = {"id": message.id, "author": author, "text": text}
                self.publish(session, conversation.account, conversation.id, "message", data)
            return message
        message = add_message(session, conversation, author, "queued", text, **columns)
        await session.flush()
        self._queue(session, conversation.account, conversation.id, "whatsapp", {}, message.id)
        return message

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
        stopped = update(Message).where(Message.id.in_(cancelled.all()))
        await session.execute(stopped.values(status="cancelled"))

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
        destination: Destination,
        payload: dict[str, Any],
        message_id: int | None = None,
    ) -> None:
        lane = f"{destination}:{payload.get('target', '')}:{conversation_id or account}"
        session.add(
            Delivery(
                account=account,
                destination=destination,
                lane=lane,
                conversation_id=conversation_id,
                message_id=message_id,
                payload=payload,
                due_at=clock.now(),
                created_at=clock.now(),
            )
        )
        after_commit(session, lambda: self._wake(QUEUE, conversation_id or account))
