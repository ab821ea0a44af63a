"""The ledger of everything that a tool changed, or asked to change, outside Balie."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from balie_agent.schema.base import Base, only_where
from balie_agent.schema.conversations import Conversation
from balie_contracts.effects import ApprovalStatus, EffectStatus
from balie_kit.columns import SafeText
from balie_kit.work.leases import Leased

OPEN: tuple[EffectStatus, ...] = ("waiting", "approved", "sending", "unknown")
HOLDS_KEY: tuple[EffectStatus, ...] = (*OPEN, "done")


class Effect(Leased, Base):
    """Outlives its conversation, so that erasing a customer cannot free a business key."""

    __tablename__ = "agent_effects"
    __table_args__ = (
        Index(
            "uq_agent_effects_business_key",
            "account",
            "operation",
            "subject",
            "sequence",
            unique=True,
            **only_where(f"status IN {HOLDS_KEY}"),
        ),
        Index(None, "subject"),
        Index(None, "customer_id"),
        Index(None, "status", "id"),
        Index(None, "approval", "id", **only_where("approval IS NOT NULL")),
        Index(None, "account", "created_at"),
        Index(None, "due_at", **only_where("due_at IS NOT NULL")),
    )

    id: Mapped[str] = mapped_column(primary_key=True)  # also the Idempotency-Key
    account: Mapped[str]
    agent: Mapped[str]
    operation: Mapped[str]  # the tool's name
    subject: Mapped[str]  # a digest of the business key, which may hold personal data
    sequence: Mapped[int]
    variant: Mapped[str]  # a digest of what makes two requests on one subject the same request
    beneficiary: Mapped[str | None]  # a digest of whom the shop says that the order belongs to
    amount: Mapped[str | None]  # a decimal
    status: Mapped[EffectStatus] = mapped_column(SafeText)

    conversation_id: Mapped[str | None] = mapped_column(
        ForeignKey(Conversation.id, ondelete="SET NULL"), index=True
    )
    customer_id: Mapped[str | None]
    run_id: Mapped[str | None]
    label: Mapped[str]  # what the customer is told that it is, in their language
    arguments: Mapped[dict[str, Any]]
    context: Mapped[dict[str, Any]]  # what the approver needs to know, as it was when asked
    result: Mapped[dict[str, Any] | None]
    error: Mapped[str | None]
    announced: Mapped[str | None]  # what the customer was last told; none until the run replies

    approval: Mapped[ApprovalStatus | None] = mapped_column(SafeText)  # none if automatic
    approval_reason: Mapped[str | None]
    expires_at: Mapped[datetime | None]
    decided_by: Mapped[str | None]
    decision_reason: Mapped[str | None]
    decided_at: Mapped[datetime | None]

    attempts: Mapped[int] = mapped_column(default=0)
    send_by: Mapped[datetime | None]
    settle_after: Mapped[datetime | None]  # from then on, no call can still be under way
    settled_by: Mapped[str | None]
    settlement_note: Mapped[str | None]
    due_at: Mapped[datetime | None]  # when a worker must look at it next
    created_at: Mapped[datetime]
