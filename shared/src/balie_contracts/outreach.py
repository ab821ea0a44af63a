"""Conversations that the business starts."""

import json
from datetime import datetime
from typing import Any, ClassVar, Literal

from pydantic import AwareDatetime, Field, field_validator

from balie_contracts.base import RequestModel, ResponseModel
from balie_contracts.causes import cause_field
from balie_contracts.templates import Template

MAX_CONTEXT_CHARACTERS = 2000

OutreachStatus = Literal["scheduled", "queued", "sent", "delivered", "read", "failed", "cancelled"]


class Recipient(RequestModel):
    phone: str = Field(
        max_length=32,
        coerce_numbers_to_str=True,
        description="With no country code, it is of the business's country.",
        examples=["+5511955550101"],
    )
    name: str | None = Field(None, max_length=200, examples=["Conceição"])


class OutreachRequest(RequestModel):
    channel: str = Field(max_length=64, examples=["whatsapp"])
    number_id: str | None = Field(
        None, max_length=64, description="Default: the account's first number.", examples=[None]
    )
    customer: Recipient
    template: Template = Field(
        examples=[{"name": "order_update", "language": "pt_BR", "parameters": ["ORD-1042"]}]
    )
    context: str | dict[str, Any] | None = Field(
        None,
        description="What the agent should know when they answer. It is not sent, but the agent"
        f" may repeat it. At most {MAX_CONTEXT_CHARACTERS:,} characters.",
        examples=["Appointment 881, with Dra. Lia."],
    )
    send_at: AwareDatetime | None = Field(None, description="Default: now.", examples=[None])

    @field_validator("context")
    @classmethod
    def _as_short_text(cls, context: str | dict[str, Any] | None) -> str | None:
        text = json.dumps(context, ensure_ascii=False) if isinstance(context, dict) else context
        if text and len(text) > MAX_CONTEXT_CHARACTERS:
            raise ValueError(f"it may have {MAX_CONTEXT_CHARACTERS:,} characters at most")
        return text


class Sender(ResponseModel):
    """A number from which the business can write first."""

    channel: str = Field(examples=["whatsapp"])
    channel_title: str = Field(examples=["WhatsApp"])
    number_id: str = Field(examples=["100000000000001"])
    agent: str = Field(description="It answers what the customer writes back.")


class Outreach(ResponseModel):
    """The message with which the business writes first."""

    id: str = Field(examples=["out_0663f5428622577e1c6b7e7e693d9d"])
    conversation_id: str = Field(examples=["conv_0663f542842d2894a28844fae16cc7"])
    status: OutreachStatus
    error: str | None = Field(description="Why it failed or was cancelled.")
    error_cause: ClassVar = cause_field("error")
    text: str = Field(description="The filled template.", examples=["Sua consulta é amanhã."])
    message_id: int | None = Field(description="In the conversation, once its time has come.")
    send_at: datetime
    created_at: datetime
