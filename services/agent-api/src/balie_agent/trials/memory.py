"""A trial's conversation. Its caller holds it between turns, since Balie stores none of it."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, Field

from balie_agent.agent.memory import Past, PastMessage, PastRun
from balie_agent.config.agents import Limits
from balie_agent.config.business import Language
from balie_agent.runs.history import past_effect
from balie_agent.schema.effects import Effect
from balie_contracts.base import ResponseModel
from balie_contracts.effects import ApprovalStatus
from balie_contracts.rag import Passage
from balie_contracts.runs import Outcome
from balie_kit.answering.quoting import Option

_Moment = Annotated[AwareDatetime, Field(gt=datetime(2000, 1, 1, tzinfo=UTC))]


class _Call(BaseModel):
    tool: str
    input: Any
    result: Any


class Turn(BaseModel):
    asked: str
    asked_at: _Moment
    reply: str | None
    is_fixed: bool  # the reply is code's, so a later one may rest on it
    outcome: Outcome
    calls: list[_Call]
    cited: list[Passage]
    options: list[Option]
    ended_at: _Moment


class Rehearsed(ResponseModel):
    """What the ledger's rules, and the model, read of an effect that was not made."""

    id: str
    operation: str
    subject: str
    sequence: int
    variant: str
    beneficiary: str | None
    amount: Decimal | None = Field(ge=0, lt=10**12, decimal_places=20)
    status: Literal["done", "waiting"]
    approval: ApprovalStatus | None
    conversation_id: str
    customer_id: str
    run_id: str
    label: str
    arguments: dict[str, Any]
    announced: str | None
    created_at: _Moment

    def effect(self, account: str) -> Effect:
        amount = None if self.amount is None else str(self.amount)
        return Effect(**self.model_dump() | {"amount": amount}, account=account)


class Memory(BaseModel):
    language: Language
    is_waiting: bool = False
    noticed_at: Annotated[_Moment, Field(lt=datetime(9000, 1, 1, tzinfo=UTC))] | None = None
    introduced: bool = False
    turns: list[Turn] = Field([], max_length=50)
    effects: list[Rehearsed] = Field([], max_length=50)

    def past(self, account: str, limits: Limits) -> Past:
        messages, runs = [], []
        for turn in self.turns:
            messages.append(PastMessage("customer", turn.asked, turn.asked_at))
            if turn.reply:
                author, cites = "system" if turn.is_fixed else "bot", bool(turn.cited)
                messages.append(PastMessage(author, turn.reply, turn.ended_at, has_sources=cites))
            calls = [call.model_dump() for call in turn.calls]
            runs.append(
                PastRun(turn.outcome, turn.reply, turn.ended_at, calls, turn.cited, turn.options)
            )
        shown = messages[max(0, len(messages) - limits.history_messages) :]
        return Past(shown, runs, [past_effect(each.effect(account)) for each in self.effects])


def moved_on(past: Past, by: timedelta) -> Past:
    """What was fresh for a real question must be fresh again when it is asked anew."""
    return replace(
        past,
        messages=[replace(each, sent_at=each.sent_at + by) for each in past.messages],
        runs=[replace(each, ended_at=each.ended_at + by) for each in past.runs],
        returned_at=past.returned_at and past.returned_at + by,
    )
