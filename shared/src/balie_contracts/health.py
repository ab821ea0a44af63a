"""What is wrong right now, and what is still to be set up."""

from datetime import datetime
from typing import ClassVar, Literal

from pydantic import Field

from balie_contracts.base import ResponseModel
from balie_contracts.causes import cause_field

TroubleKind = Literal[
    "no_worker",
    "token_expired",
    "channel_on_hold",
    "model_down",
    "search_down",
    "replies_stuck",
    "cap_reached",
    "events_stuck",
    "paused",
]
StepName = Literal["knowledge", "model", "channel", "shop", "first_question"]
Level = Literal["ok", "note", "fault"]


class Trouble(ResponseModel):
    kind: TroubleKind = Field(description="More kinds may be added.")
    since: datetime | None = None
    agents: list[str] = Field([], description="Those that it keeps from answering as they should.")
    place: str | None = Field(None, description="The number on hold, or where it is stuck for.")
    count: int | None = Field(None, description="How many messages or events wait.")
    error: str | None = Field(None, description="The last one.")
    error_cause: ClassVar = cause_field("error")


class Finding(ResponseModel):
    """A line of `balie doctor`."""

    level: Level
    subject: str = Field(examples=["Shop"])
    subject_cause: ClassVar = cause_field("subject")
    text: str
    text_cause: ClassVar = cause_field("text")


class SetupStep(ResponseModel):
    name: StepName
    state: Literal["todo", "unchecked", "done", "fault"] = Field(
        description="`unchecked`: it is configured, and its check says whether it works."
    )
    findings: list[Finding] = Field(default_factory=list)
