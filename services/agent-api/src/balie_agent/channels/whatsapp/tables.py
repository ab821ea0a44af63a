"""What became of each message that we sent to WhatsApp."""

from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from balie_agent.schema.base import Base
from balie_agent.schema.outbox import Delivery
from balie_kit.columns import SafeText, SerialId

PartKind = Literal["text", "request_contact", "choices", "helped", "template", "file"]
PartStatus = Literal[
    "pending", "uncertain", "sent", "delivered", "read", "failed", "cancelled", "replaced"
]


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
    reason: Mapped[str | None]
    since: Mapped[datetime]
    retry_at: Mapped[datetime | None]  # none: lifted
    alerted_at: Mapped[datetime]
