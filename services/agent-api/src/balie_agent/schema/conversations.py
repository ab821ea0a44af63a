"""Customers, their conversations, and every message in them."""

import time
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import BigInteger, ForeignKey, Index, LargeBinary, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from balie_agent.schema.base import Base, only_where
from balie_kit.columns import SafeText, SerialId

State = Literal["bot", "waiting", "human"]
# `system` is code speaking to the customer: a handoff notice, or the outcome of an effect.
Author = Literal["customer", "bot", "system", "staff"]
# The customer never sees a `note`, `draft` or `cancelled` message.
MessageStatus = Literal[
    "received", "note", "draft", "cancelled", "queued", "sent", "delivered", "read", "failed"
]
PROGRESS: tuple[MessageStatus, ...] = ("sent", "delivered", "read")  # of one that has left


class Customer(Base):
    __tablename__ = "agent_customers"
    __table_args__ = (
        Index(None, "account", "phone"),
        Index(None, "account", "created_at"),
        Index(None, "email", **only_where("email IS NOT NULL")),
        Index(None, "external_id", **only_where("external_id IS NOT NULL")),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    account: Mapped[str]
    # Only ever what a channel vouched for, never what someone typed.
    phone: Mapped[str | None]  # digits, country code first
    email: Mapped[str | None]
    external_id: Mapped[str | None]
    name: Mapped[str | None]
    opted_out_at: Mapped[datetime | None]
    paced_until: Mapped[datetime | None]  # moves ahead with each run, to throttle a flood
    created_at: Mapped[datetime]


class Contact(Base):
    """How a channel knows a customer. Two channels never share a customer."""

    __tablename__ = "agent_contacts"

    account: Mapped[str] = mapped_column(primary_key=True)
    channel: Mapped[str] = mapped_column(primary_key=True)
    address: Mapped[str] = mapped_column(primary_key=True)
    customer_id: Mapped[str] = mapped_column(
        ForeignKey(Customer.id, ondelete="CASCADE"), index=True
    )
    # A former address is never written to. It lets a late webhook find them.
    is_current: Mapped[bool] = mapped_column(default=True)


class Conversation(Base):
    __tablename__ = "agent_conversations"
    __table_args__ = (
        UniqueConstraint("customer_id", "thread"),
        Index(None, "account", "channel", "thread", **only_where("thread IS NOT NULL")),
        Index(None, "account", "state", "active_at"),
        Index(None, "search_mark", **only_where("search_mark IS NOT NULL")),
        Index(None, "paused_at", **only_where("paused_at IS NOT NULL")),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    # Every write sets it anew, and `conversations.indexing` clears it.
    search_mark: Mapped[int | None] = mapped_column(
        BigInteger, default=time.time_ns, onupdate=time.time_ns
    )
    account: Mapped[str]
    agent: Mapped[str]
    channel: Mapped[str]
    customer_id: Mapped[str] = mapped_column(ForeignKey(Customer.id))
    # Where in its channel it takes place: the business's number, or a help desk's conversation.
    thread: Mapped[str | None]
    language: Mapped[str]
    state: Mapped[State] = mapped_column(SafeText, default="bot")
    assignee: Mapped[str | None]
    handoff_reason: Mapped[str | None]
    waiting_since: Mapped[datetime | None]
    noticed_at: Mapped[datetime | None]  # when the customer was told that a person will help
    alerted_at: Mapped[datetime | None]  # when staff were told that nobody picked it up
    paused_at: Mapped[datetime | None]  # when a pause left a message for the resumption
    taken_over_at: Mapped[datetime | None]  # when a person last got it
    returned_at: Mapped[datetime | None]  # when it last went back to the bot
    introduced: Mapped[bool] = mapped_column(default=False)
    customer_wrote_at: Mapped[datetime | None]  # by the channel's clock; opens the reply window
    active_at: Mapped[datetime]
    created_at: Mapped[datetime]


class Message(Base):
    __tablename__ = "agent_messages"
    __table_args__ = (
        Index(None, "conversation_id", "sent_at"),
        Index(None, "sent_at"),
        Index(None, "external_id", **only_where("external_id IS NOT NULL")),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[int] = mapped_column(SerialId, primary_key=True)
    conversation_id: Mapped[str] = mapped_column(ForeignKey(Conversation.id, ondelete="CASCADE"))
    author: Mapped[Author] = mapped_column(SafeText)
    author_name: Mapped[str | None]
    status: Mapped[MessageStatus] = mapped_column(SafeText)
    # Incoming: the channel's type. Outgoing: `text`, `request_contact`, `template`, or a file's.
    kind: Mapped[str] = mapped_column(default="text")
    text: Mapped[str]  # Markdown going out; for media, the caption or transcript
    # By key: `sources`, `quoted` (the text replied to), `template`, `context`, `error`,
    # `choices` (offered), `choice` (tapped), `confirmations` (of effects, within the text).
    details: Mapped[dict[str, Any]] = mapped_column(default=dict)
    external_id: Mapped[str | None]
    run_id: Mapped[str | None] = mapped_column(index=True)  # the run that consumed or wrote it
    preparing: Mapped[bool] = mapped_column(default=False)  # its media is still being fetched
    sent_at: Mapped[datetime]

    @property
    def is_markdown(self) -> bool:
        """What people type is not. A draft that staff send unchanged still has its `sources`."""
        return self.author in ("bot", "system") or "sources" in self.details


class Attachment(Base):
    __tablename__ = "agent_attachments"

    message_id: Mapped[int] = mapped_column(
        SerialId, ForeignKey(Message.id, ondelete="CASCADE"), primary_key=True
    )
    media_type: Mapped[str]
    filename: Mapped[str | None]
    size: Mapped[int]
    content: Mapped[bytes] = mapped_column(LargeBinary, deferred=True)


class Deletion(Base):
    """What a deleted message said, kept only until `privacy.deletions` has found its copies."""

    __tablename__ = "agent_deletions"

    message_id: Mapped[int] = mapped_column(
        SerialId, ForeignKey(Message.id, ondelete="CASCADE"), primary_key=True
    )
    text: Mapped[str]
