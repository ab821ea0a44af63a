"""Messages with which the business starts a conversation, and who must not get one."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from balie_agent.schema.base import Base, only_where
from balie_agent.schema.conversations import Conversation, Message
from balie_kit.columns import SerialId


class Outreach(Base):
    """It waits here until `due_at`, and then becomes a message of its conversation."""

    __tablename__ = "agent_outreach"
    __table_args__ = (
        UniqueConstraint("account", "idempotency_key"),
        Index(None, "account", "send_at"),
        Index(None, "due_at", **only_where("due_at IS NOT NULL")),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    account: Mapped[str]
    conversation_id: Mapped[str] = mapped_column(
        ForeignKey(Conversation.id, ondelete="CASCADE"), index=True
    )
    idempotency_key: Mapped[str | None]
    request_digest: Mapped[str]
    text: Mapped[str]
    details: Mapped[dict[str, Any]]  # for the message
    message_id: Mapped[int | None] = mapped_column(
        SerialId, ForeignKey(Message.id, ondelete="CASCADE"), index=True
    )
    cancelled_because: Mapped[str | None]
    send_at: Mapped[datetime]
    due_at: Mapped[datetime | None]  # none once it is a message, or cancelled
    created_at: Mapped[datetime]


class KeptOptOut(Base):
    """One address of someone who opted out and was then erased. No outreach goes to it."""

    __tablename__ = "agent_kept_opt_outs"
    __table_args__ = (Index(None, "account", "salt"),)

    digest: Mapped[str] = mapped_column(primary_key=True)  # an HMAC of the address
    person: Mapped[str] = mapped_column(primary_key=True)  # random; shared by their addresses
    account: Mapped[str]
    salt: Mapped[str]
    opted_out_at: Mapped[datetime]
