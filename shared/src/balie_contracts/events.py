"""What Balie posts to an account's event webhooks."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from balie_contracts.base import ResponseModel
from balie_contracts.conversations import Attachment, Customer

EventType = Literal[
    "run.ended", "approval.needed", "handoff", "message", "message.received", "alert"
]


class _FromCustomer(ResponseModel):
    channel: str = Field(examples=["whatsapp"])
    customer: Customer


class Handoff(_FromCustomer):
    """The `data` of `handoff`."""

    reason: str = Field(examples=["The customer asked for a person."])
    summary: str = Field(description="The last six messages, a line each, cut at 300 characters.")


class MessageReceived(_FromCustomer):
    """The `data` of `message.received`. An edit brings the same `id` again."""

    id: int
    kind: str = Field(description="`revoked` if the customer has deleted it.", examples=["text"])
    text: str = Field(description="For a file, its caption or transcript.")
    attachment: Attachment | None = Field(description="None until the file has been fetched.")
    run_id: str | None = Field(description="None if the bot stays out, as after a takeover.")
    sent_at: datetime


class Event(ResponseModel):
    id: str = Field(description="The same on every retry.", examples=["evt_0663f5428622577e1c6b7e"])
    type: EventType
    account: str
    conversation_id: str | None
    created_at: datetime
    data: dict[str, Any] | Handoff | MessageReceived = Field(
        union_mode="left_to_right",
        description="`run.ended`: the run. `approval.needed`: `id`, `operation`, `label`, `reason`."
        " `handoff`: a `Handoff`. `message.received`: a `MessageReceived`. `message`: `id`,"
        " `author` and `text` of a message that a REST conversation got outside a run."
        " `alert`: `kind`, `text`.",
    )
