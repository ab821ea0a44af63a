"""What channels sent us, item by item, and the files that must still be fetched from them."""

import hashlib
from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, Index, Update, update
from sqlalchemy.orm import Mapped, mapped_column

from balie_agent.schema.base import Base, only_where
from balie_agent.schema.conversations import Message
from balie_kit.columns import SafeText, SerialId
from balie_kit.work.leases import Leased

# Only a `pending` item holds up the ones behind it. The next two are tried again at `due_at`.
ItemStatus = Literal["pending", "early", "failed", "handled", "ignored"]
# A channel names its own kinds of item, but these two mean the same everywhere.
RECEIPT = "status"  # about a message that we sent; handling it twice changes nothing
UNREAD = "other"  # kept, though its channel has no use for it


class InboxItem(Base):
    """The key outlives the body, so that a replayed webhook stays a duplicate."""

    __tablename__ = "agent_inbox"
    __table_args__ = (
        Index(None, "due_at", **only_where("due_at IS NOT NULL")),
        Index(None, "lane", "id", **only_where("due_at IS NOT NULL")),
        Index(None, "customer_id", **only_where("customer_id IS NOT NULL")),
        Index(None, "received_at", **only_where("body IS NOT NULL")),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[int] = mapped_column(SerialId, primary_key=True)
    key: Mapped[str] = mapped_column(unique=True)  # a digest: a provider's id can encode a phone
    account: Mapped[str]
    channel: Mapped[str]
    line: Mapped[str | None]  # where it came in, such as the business's number
    line_owner: Mapped[str | None]  # the business's account with the provider
    kind: Mapped[str]
    lane: Mapped[str]  # a digest of whom it is about; items that share it are handled in order
    body: Mapped[str | None]  # JSON in ASCII, which any database takes whatever it holds
    customer_id: Mapped[str | None]
    status: Mapped[ItemStatus] = mapped_column(SafeText)
    reason: Mapped[str | None]
    attempts: Mapped[int]
    due_at: Mapped[datetime | None]
    received_at: Mapped[datetime]
    traceparent: Mapped[str | None]


class Download(Leased, Base):
    """A message's file that must still be fetched, or transcribed, or both."""

    __tablename__ = "agent_downloads"

    message_id: Mapped[int] = mapped_column(
        SerialId, ForeignKey(Message.id, ondelete="CASCADE"), primary_key=True
    )
    reference: Mapped[str]  # by which its channel can fetch it
    filename: Mapped[str | None]
    attempts: Mapped[int] = mapped_column(default=0)
    due_at: Mapped[datetime] = mapped_column(index=True)


def key_of(*parts: str | None) -> str:
    """For an item's `key`, and for its `lane`: `key_of(account, address)`."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def erasing_items() -> Update:
    return update(InboxItem).values(body=None, lane="", customer_id=None, due_at=None)
