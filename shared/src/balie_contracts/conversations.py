"""Conversations, their messages, and what staff do with them."""

from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from balie_contracts.base import NOT_BLANK, RequestModel, ResponseModel
from balie_contracts.causes import cause_field
from balie_contracts.rag import Source
from balie_contracts.templates import Template

MAX_REPLY_CHARACTERS = 16_000

State = Literal["bot", "waiting", "human"]
Text = Annotated[str, Field(max_length=MAX_REPLY_CHARACTERS, pattern=r"\S"), NOT_BLANK]
StaffEvent = Literal[
    "taken_over",
    "assigned",
    "handed_back",
    "resolved",
    "returned_idle",
    "queued_again",
    "holder_revoked",
    "undelivered",
]

# Why a person was needed, coarse enough to count by.
HandoffCause = Literal[
    "asked_for_person",
    "no_answer",
    "unhelpful",
    "escalated",
    "agent_decided",
    "failed_checks",
    "unreadable",
    "approval",
    "action",
    "draft",
    "taken_over",
    "paused",
    "outage",
    "failed",
    "undelivered",
    "other",
]


class Customer(ResponseModel):
    id: str
    name: str | None = Field(description="As they gave it; not verified.", examples=["Conceição"])
    phone: str | None = Field(description="Country code first.", examples=["5511955550101"])
    email: str | None
    external_id: str | None = Field(description="Their id in your own system.")
    opted_out_at: datetime | None = Field(description="Since when they want no messages.")


class Window(ResponseModel):
    """WhatsApp takes free text for 24 hours after a customer writes, and then only templates."""

    open: bool
    closes_at: datetime | None


class Preview(ResponseModel):
    author: str
    kind: str
    status: str
    text: str = Field(description="Its first 200 characters.")
    sent_at: datetime


class Conversation(ResponseModel):
    id: str
    agent: str
    channel: str = Field(examples=["whatsapp", "rest"])
    channel_title: str = Field(examples=["WhatsApp"])
    number_id: str | None = Field(description="The business's WhatsApp phone number ID.")
    language: str = Field(examples=["pt"])
    state: State = Field(description="`waiting`: for a person. `human`: the bot is silent.")
    assignee: str | None = Field(
        description="Who took it over, or was assigned it.", examples=["Ana"]
    )
    handoff_reason: str | None
    handoff_reason_cause: ClassVar = cause_field("handoff_reason")
    waiting_since: datetime | None
    customer: Customer
    window: Window | None = Field(description="None on a channel that has no such limit.")
    last_message: Preview | None
    has_draft: bool = Field(description="Whether a reply by the bot waits for staff to send it.")
    needs_reply: bool = Field(False, description="Whether its assignee has to write next.")
    active_at: datetime
    created_at: datetime


class Attachment(ResponseModel):
    media_type: str = Field(examples=["image/jpeg"])
    filename: str | None
    size: int


class FileLimit(ResponseModel):
    kind: str = Field(description="`image`, `audio`, `video` or `document`.")
    media_types: list[str] = Field(description="`image/*` is any image, and `*/*` any file.")
    max_bytes: int


class Message(ResponseModel):
    id: int
    author: Literal["customer", "bot", "system", "staff"]
    author_name: str | None
    status: str = Field(
        description="`received`; `queued`, `sent`, `delivered`, `read` or `failed`; or, never seen"
        " by the customer, `note`, `draft` or `cancelled`.",
        examples=["delivered"],
    )
    kind: str = Field(examples=["text", "image", "template", "event"])
    text: str = Field(examples=["Já conferi o seu pedido."])
    is_markdown: bool = Field(False, description="Otherwise `text` is as a person typed it.")
    text_to_edit: str | None = Field(None, description="A draft in its channel's own formatting.")
    quoted: str | None = Field(None, description="The text that it replies to.")
    sources: list[Source] = Field(default_factory=list)
    template: dict[str, Any] | None = None
    context: str | None = Field(None, description="What the business told the agent with it.")
    error: str | None = Field(
        None, description="Why it is on hold, or could not be delivered or fetched."
    )
    error_cause: ClassVar = cause_field("error")
    event: StaffEvent | None = Field(None, description="What happened, for the kind `event`.")
    assignee: str | None = Field(None, description="Who got it, for the event `assigned`.")
    edited_at: datetime | None = None
    forwarded: bool = False
    resent: bool = Field(False, description="Sent twice, as the first try was never confirmed.")
    attachment: Attachment | None = None
    run_id: str | None = Field(description="The run that read or wrote it.")
    sent_at: datetime


class Reply(RequestModel):
    text: Text | None = Field(
        None,
        description="With a template, only what the history shows in place of its text.",
        examples=["Olá! Aqui é a Ana. Já vou conferir o seu pedido."],
    )
    template: Template | None = Field(None, examples=[None])

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.text is None and self.template is None:
            raise ValueError("give `text` or `template`")
        return self


class DraftEdit(RequestModel):
    text: Text | None = Field(None, description="In place of the bot's wording; sent as typed.")


class Note(RequestModel):
    text: Text = Field(examples=["The carrier will call back tomorrow."])


class TakeOver(RequestModel):
    force: bool = Field(False, description="Take it even from a colleague.")


class Assignment(RequestModel):
    assignee: str = Field(max_length=200, description="A colleague's name.", examples=["Bruno"])
    note: Text | None = Field(None, description="A private note to go with it.", examples=[None])
    force: bool = Field(False, description="Take it even from another colleague.")


class Colleague(ResponseModel):
    name: str
    conversations: int = Field(description="How many they have now.")


class Resolution(RequestModel):
    last_seen_message_id: int | None = Field(
        None,
        ge=0,
        lt=2**63,
        description="Refuse if the customer has written, or a reply has failed, since this one.",
    )


class Workload(ResponseModel):
    """What waits for staff now."""

    waiting: int
    latest_waiting_since: datetime | None
    replies_owed: int = Field(description="The caller's conversations that need a reply.")
    approvals: int
    unknown_effects: int
