"""Trials: what an agent would answer and do, with nothing done, sent or stored."""

from datetime import datetime
from typing import Any, ClassVar, Self

from pydantic import ConfigDict, Field, model_validator

from balie_contracts.agent_settings import SettingsPatch
from balie_contracts.base import RequestModel, ResponseModel
from balie_contracts.causes import cause_field
from balie_contracts.effects import EffectStatus
from balie_contracts.rag import Source
from balie_contracts.runs import (
    MAX_INPUT_CHARACTERS,
    Outcome,
    RunStatus,
    Step,
    Usd,
    VouchedCustomer,
)


class TrialRequest(RequestModel):
    """Give an `input`, or the `run_id` of a real question."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"input": "Oi!", "settings": {"tone": "Be brief."}}]}
    )

    settings: SettingsPatch | None = Field(
        None, description="A draft, as you would send it to save it. Only for an admin."
    )
    input: str = Field("", max_length=MAX_INPUT_CHARACTERS)
    customer: VouchedCustomer | None = None
    memory: dict[str, Any] | None = Field(
        None, description="From the last trial, unchanged, to continue its conversation."
    )
    run_id: str | None = Field(
        None, max_length=64, description="Asks again what this run was asked, by the same customer."
    )

    @model_validator(mode="after")
    def _asks_one_thing(self) -> Self:
        if self.run_id and (self.input or self.customer or self.memory):
            raise ValueError("run_id: the run brings its own input, customer and memory")
        if not (self.run_id or self.input.strip()):
            raise ValueError("input: give some text, or a run_id")
        return self


class TrialAction(ResponseModel):
    operation: str
    label: str
    status: EffectStatus = Field(description="As it would be: `done`, or `waiting` for approval.")
    is_repeat: bool = Field(description="It was asked for before, and `status` is of that request.")
    approval_reason: str | None
    approval_reason_cause: ClassVar = cause_field("approval_reason")


class Trial(ResponseModel):
    status: RunStatus
    outcome: Outcome
    failure_reason: str | None
    fallback_reason: str | None = Field(description="Why quote mode stood in for the model.")
    final_answer: str | None
    sources: list[Source]
    handoff: bool
    handoff_reason: str | None
    handoff_reason_cause: ClassVar = cause_field("handoff_reason")
    actions: list[TrialAction] = Field(description="What it would have done. None of it was.")
    turns_used: int
    tokens_used: int
    cost_usd: Usd
    created_at: datetime
    ended_at: datetime
    steps: list[Step]
    memory: dict[str, Any] | None = Field(description="Opaque. None for a real question.")


class RealQuestion(ResponseModel):
    run_id: str
    conversation_id: str
    text: str
    reply: str | None = Field(description="What was sent, or drafted for staff.")
    status: RunStatus
    outcome: Outcome
    handoff: bool
    settings_version: int | None
    created_at: datetime
