"""What must still leave: replies, event webhooks and staff notifications."""

from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from balie_agent.schema.base import Base
from balie_agent.schema.conversations import Conversation, Message
from balie_kit.columns import SafeText, SerialId
from balie_kit.work.leases import Leased

DeliveryStatus = Literal["queued", "sending", "uncertain", "sent", "failed", "cancelled"]


class Delivery(Leased, Base):
    __tablename__ = "agent_outbox"
    __table_args__ = (
        Index(None, "status", "due_at"),
        Index(None, "lane", "status"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[int] = mapped_column(SerialId, primary_key=True)
    account: Mapped[str]
    destination: Mapped[str]  # a channel's name, `webhook` or `notification`
    lane: Mapped[str]  # deliveries that share a lane leave in order
    conversation_id: Mapped[str | None] = mapped_column(
        ForeignKey(Conversation.id, ondelete="CASCADE"), index=True
    )
    message_id: Mapped[int | None] = mapped_column(
        SerialId, ForeignKey(Message.id, ondelete="CASCADE"), index=True
    )
    payload: Mapped[dict[str, Any]] = mapped_column(default=dict)
    status: Mapped[DeliveryStatus] = mapped_column(SafeText, default="queued")
    attempts: Mapped[int] = mapped_column(default=0)
    due_at: Mapped[datetime]
    error: Mapped[str | None]
    created_at: Mapped[datetime]
