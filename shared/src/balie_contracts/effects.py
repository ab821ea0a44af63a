"""Effects (what a tool changes outside Balie) and the approvals that some wait for."""

from datetime import datetime
from decimal import Decimal
from typing import Any, ClassVar, Literal

from pydantic import Field

from balie_contracts.base import RequestModel, ResponseModel
from balie_contracts.causes import cause_field

EffectStatus = Literal[
    "waiting", "approved", "sending", "unknown", "done", "refused", "rejected", "expired"
]
ApprovalStatus = Literal["pending", "approved", "rejected", "expired"]


class _Action(ResponseModel):
    id: str
    operation: str = Field(examples=["issue_refund"])
    label: str = Field(examples=["refund of R$149.90 for order ORD-1042"])
    arguments: dict[str, Any] = Field(
        description="Exactly what is sent.",
        examples=[{"order_number": "ORD-1042", "amount": "149.90", "reason": "Arrived broken"}],
    )
    context: dict[str, Any] = Field(description="What was known when it was asked for.")
    agent: str
    conversation_id: str | None
    run_id: str | None
    decided_by: str | None
    decision_reason: str | None
    decided_at: datetime | None
    error: str | None
    error_cause: ClassVar = cause_field("error")
    created_at: datetime


class Effect(_Action):
    status: EffectStatus
    result: dict[str, Any] | None
    attempts: int
    settle_after: datetime | None = Field(
        description="An unknown outcome can be settled from then."
    )
    settled_by: str | None
    settlement_note: str | None


class CustomerMessage(ResponseModel):
    id: int
    kind: str = Field(examples=["text", "image"])
    text: str
    sent_at: datetime


class Approval(_Action):
    status: ApprovalStatus
    effect_status: EffectStatus = Field(description="How carrying it out went.")
    approval_reason: str = Field(description="Why it needs a person.")
    approval_reason_cause: ClassVar = cause_field("approval_reason")
    expires_at: datetime
    history: list[Effect] = Field(
        description="Other actions on the same order or subject, oldest first, however they ended."
    )
    customer_messages: list[CustomerMessage] = Field(
        description="The message with which the customer asked, after up to five that led to it."
    )
    customer_messages_since: list[CustomerMessage] = Field(
        description="What the customer wrote after asking; they may have changed their mind."
    )


class Decision(RequestModel):
    reason: str | None = Field(
        None, max_length=2000, description="Kept for staff only.", examples=["The photos show it."]
    )


class Settlement(RequestModel):
    happened: bool = Field(description="Whether the other system shows it as carried out.")
    amount: Decimal | None = Field(
        None,
        gt=0,
        lt=10**12,
        description="What a refund paid, if that is not what was asked for.",
        examples=["65.00"],
    )
    note: str | None = Field(None, max_length=2000, examples=["The shop shows refund 8841."])
