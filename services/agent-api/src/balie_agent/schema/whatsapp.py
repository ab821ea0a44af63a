"""What WhatsApp sent us, item by item, and what became of each message that we sent it."""

from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from balie_agent.schema.base import Base, only_where
from balie_agent.schema.conversations import Customer, Message
from balie_agent.schema.outbox import Delivery
from balie_kit.columns import SafeText, SerialId

ItemKind = Literal["message", "status", "echo", "user_id_update", "other"]
# Only a `pending` item holds up the ones behind it. The next two are tried again at `due_at`.
ItemStatus = Literal["pending", "early", "failed", "handled", "ignored"]
PartKind = Literal["text", "request_contact", "template"]
PartStatus = Literal[
    "pending", "uncertain", "sent", "delivered", "read", "failed", "cancelled", "replaced"
]


class InboxItem(Base):
    """The key outlives the body, so that a replayed webhook stays a duplicate."""

    __tablename__ = "agent_whatsapp_inbox"
    __table_args__ = (
        Index(None, "due_at", **only_where("due_at IS NOT NULL")),
        Index(None, "lane", "id", **only_where("due_at IS NOT NULL")),
        Index(None, "customer_id", **only_where("customer_id IS NOT NULL")),
        Index(None, "received_at", **only_where("body IS NOT NULL")),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[int] = mapped_column(SerialId, primary_key=True)
    key: Mapped[str] = mapped_column(unique=True)  # a digest: Meta's ids encode the phone number
    account: Mapped[str]
    number_id: Mapped[str | None]
    business_account_id: Mapped[str | None]
    kind: Mapped[ItemKind] = mapped_column(SafeText)
    lane: Mapped[str]  # a digest of whom it is about
    body: Mapped[str | None]  # JSON in ASCII, which any database takes whatever it holds
    customer_id: Mapped[str | None]
    status: Mapped[ItemStatus] = mapped_column(SafeText)
    reason: Mapped[str | None]
    attempts: Mapped[int]
    due_at: Mapped[datetime | None]
    received_at: Mapped[datetime]


class FormerUserId(Base):
    """Lets a late webhook find a customer who has changed number since."""

    __tablename__ = "agent_whatsapp_former_ids"

    account: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[str] = mapped_column(primary_key=True)
    customer_id: Mapped[str] = mapped_column(
        ForeignKey(Customer.id, ondelete="CASCADE"), index=True
    )


class Download(Base):
    """Media that must still be fetched, and perhaps transcribed."""

    __tablename__ = "agent_whatsapp_downloads"

    message_id: Mapped[int] = mapped_column(
        SerialId, ForeignKey(Message.id, ondelete="CASCADE"), primary_key=True
    )
    media_id: Mapped[str]
    filename: Mapped[str | None]
    attempts: Mapped[int] = mapped_column(default=0)
    due_at: Mapped[datetime] = mapped_column(index=True)


class MessagePart(Base):
    """One WhatsApp message. Most replies have one part."""

    __tablename__ = "agent_whatsapp_parts"

    id: Mapped[str] = mapped_column(primary_key=True)  # comes back in statuses
    delivery_id: Mapped[int] = mapped_column(
        SerialId, ForeignKey(Delivery.id, ondelete="CASCADE"), index=True
    )
    position: Mapped[int]
    kind: Mapped[PartKind] = mapped_column(SafeText)
    text: Mapped[str]
    status: Mapped[PartStatus] = mapped_column(SafeText)
    attempts: Mapped[int]
    refused_attempt: Mapped[int]  # the last attempt that Meta is known to have refused
    failures: Mapped[int]  # refusals that count towards giving up
    resent: Mapped[bool]
    due_at: Mapped[datetime]
    external_id: Mapped[str | None] = mapped_column(index=True)


class Hold(Base):
    """Meta refuses everything from this number. One send tries again at `retry_at`."""

    __tablename__ = "agent_whatsapp_holds"

    number_id: Mapped[str] = mapped_column(primary_key=True)
    token_digest: Mapped[str]
    since: Mapped[datetime]
    retry_at: Mapped[datetime | None]  # none: lifted
    alerted_at: Mapped[datetime]
