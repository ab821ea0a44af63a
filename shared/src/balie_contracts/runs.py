"""Runs: one request to an agent, and what came of it."""

from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    PlainSerializer,
    computed_field,
    field_validator,
    model_validator,
)

from balie_contracts.base import Name, RequestModel, ResponseModel
from balie_contracts.causes import Cause, cause_of
from balie_contracts.rag import Source

MAX_INPUT_CHARACTERS = 8000
MAX_ATTACHMENT_BYTES = 10 * 2**20  # of all the files in one request

RunStatus = Literal["pending", "running", "completed", "failed", "cancelled"]
Outcome = Literal["answered", "quoted", "asked", "small_talk", "declined", "handed_off", "stopped"]
RunResult = Literal[
    "answered", "asked", "small_talk", "declined", "handed_off", "failed", "cancelled", "under_way"
]
StopReason = Literal["cancelled", "taken_over", "paused", "not_listed", "withdrawn", "superseded"]
Usd = Annotated[
    Decimal,
    PlainSerializer(lambda value: f"{value.normalize():f}", return_type=str, when_used="json"),
    Field(description="US dollars, exact, as a decimal string.", examples=["0.004312"]),
]


class VouchedCustomer(RequestModel):
    """Who is asking. Give only what you have verified: it opens that person's orders."""

    id: str | None = Field(None, max_length=200, coerce_numbers_to_str=True, examples=["c-1042"])
    phone: str | None = Field(
        None, max_length=32, description="With the country code.", examples=["+5511955550101"]
    )
    email: str | None = Field(None, max_length=254, examples=["cliente@example.com"])
    name: str | None = Field(None, max_length=200)


class Upload(RequestModel):
    """A photo, a document or a voice note from the customer."""

    model_config = ConfigDict(val_json_bytes="base64", ser_json_bytes="base64")

    media_type: str = Field(
        max_length=200, pattern=r"^[\w.+-]+/[\w.+-]+\s*(;.*)?$", examples=["image/jpeg"]
    )
    content: bytes = Field(min_length=1, description="In base64.", examples=["/9j/4AAQ"])
    filename: str | None = Field(None, max_length=255, examples=["foto.jpg"])

    @field_validator("content", mode="before")
    @classmethod
    def _unwrap(cls, content: Any) -> Any:
        """The `base64` command breaks its lines."""
        return "".join(content.split()) if isinstance(content, str) else content


class RunRequest(RequestModel):
    input: str = Field(
        "",
        max_length=MAX_INPUT_CHARACTERS,
        description="May be left out if there is an attachment.",
        examples=["Qual o prazo para devolver um produto?"],
    )
    agent: Name | None = Field(None, description="Default: the account's first agent.")
    conversation_id: str | None = Field(
        None, max_length=64, description="From an earlier run, to continue its conversation."
    )
    customer: VouchedCustomer | None = None
    attachments: list[Upload] = Field([], max_length=5, examples=[[]])

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.input.strip() or self.attachments):
            raise ValueError("input: give some text, or an attachment")
        if sum(len(each.content) for each in self.attachments) > MAX_ATTACHMENT_BYTES:
            raise ValueError("attachments: together they may be 10 MB at most")
        return self


class Option(ResponseModel):
    label: str = Field(examples=["Prazo para devolver ou trocar (Trocas e devoluções)"])
    document_id: str


class Run(ResponseModel):
    id: str = Field(examples=["run_0663f5428622577e1c6b7e7e693d9d"])
    status: RunStatus
    agent: str
    conversation_id: str = Field(examples=["conv_0663f542842d2894a28844fae16cc7"])
    outcome: Outcome | None
    failure_reason: str | None = Field(examples=["max_turns_exceeded", "budget_exceeded"])
    stop_reason: str | None = Field(description="Why a cancelled run was stopped.")
    final_answer: str | None = Field(
        description="Checked, and safe to show to the customer.", examples=["Você tem 30 dias."]
    )
    sources: list[Source]
    options: list[Option] = Field(
        [], description="Sections that quote mode offers. Send a label, or its number, to pick one."
    )
    handoff: bool = Field(description="Whether the run left the conversation to a person.")
    settings_version: int | None = Field(
        None, description="Of the agent's settings, kept from the run's start to its end."
    )
    turns_used: int
    tokens_used: int
    cost_usd: Usd = Field(description="A call whose outcome is unknown counts at its highest cost.")
    created_at: datetime
    ended_at: datetime | None


class Feedback(RequestModel):
    helped: bool = Field(examples=[True])


class FeedbackResult(ResponseModel):
    helped: bool
    handoff: bool = Field(description="Whether the conversation now waits for or is with a person.")
    reply: str | None = Field(description="To show to the customer, in their language.")


class Step(ResponseModel):
    position: int
    kind: str = Field(examples=["tool"])
    data: dict[str, Any]
    tokens: int
    cost_usd: Usd
    created_at: datetime

    @computed_field  # type: ignore[prop-decorator]
    @property
    def cause(self) -> Cause | None:
        """Why a call failed or the run ended, as a stable code, if it has one."""
        field = {"error": "message", "end": "reason"}.get(self.kind)
        return cause_of(self.data.get(field)) if field else None


class Progress(ResponseModel):
    """The data of a `step` event in a run's stream."""

    kind: str = Field(description="Of the step. More kinds may be added.", examples=["tool"])
    tool: str | None = Field(None, description="Only for a tool.", examples=["lookup_order"])
    result: str | None = Field(None, description="Only for a tool: how it went.", examples=["ok"])


class Agent(ResponseModel):
    name: str
    model: str | None = Field(description="None in quote mode.")
    collection: str | None
    tools: list[str]
    draft_only: bool
    paused: bool
    spent_today_usd: Usd
    daily_spend_cap_usd: Usd
