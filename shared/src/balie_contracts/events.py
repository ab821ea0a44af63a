"""What Balie posts to an account's event webhooks."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from balie_contracts.base import ResponseModel

EventType = Literal["run.ended", "approval.needed", "handoff", "message", "alert"]


class Event(ResponseModel):
    id: str = Field(description="The same on every retry.", examples=["evt_0663f5428622577e1c6b7e"])
    type: EventType
    account: str
    conversation_id: str | None
    created_at: datetime
    data: dict[str, Any] = Field(
        description="`run.ended`: the run. `approval.needed`: `id`, `operation`, `label`, `reason`."
        " `handoff`: `reason`. `message`: `id`, `author` and `text` of a message that a REST"
        " conversation got outside a run. `alert`: `kind`, `text`."
    )
