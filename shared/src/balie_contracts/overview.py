"""What an account's conversations and runs add up to."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from balie_contracts.base import ResponseModel
from balie_contracts.conversations import Customer, HandoffCause
from balie_contracts.runs import Usd

ConversationResult = Literal[
    "confirmed", "assumed", "came_back", "handed_off", "unanswered", "no_question", "under_way"
]


class ConversationCounts(ResponseModel):
    """Each is in exactly one count. One ends after an hour of silence, unless staff have it."""

    confirmed: int = Field(0, description="No person was needed, and the customer said it helped.")
    assumed: int = Field(0, description="The agent answered alone, and the customer stayed away.")
    came_back: int = Field(0, description="It answered alone, and they asked again within a day.")
    handed_off: int = Field(0, description="A person was asked for, approved, or stepped in.")
    unanswered: int = Field(0, description="It ended on the agent's question, or no reply left.")
    no_question: int = Field(0, description="Only small talk, or something off topic.")
    under_way: int = 0


class ConversationPeriod(ConversationCounts):
    starts_at: datetime


class HandoffCount(ResponseModel):
    cause: HandoffCause = Field(description="The first, if there were several.")
    conversations: int


class FirstReply(ResponseModel):
    """From the request for a person to their first message, with closing hours included."""

    replied: int
    waiting: int = Field(description="These have had none yet, so they are not in the times.")
    median_seconds: int | None
    p90_seconds: int | None


class Conversations(ResponseModel):
    """Those that began in the period."""

    totals: ConversationCounts
    periods: list[ConversationPeriod]
    handoffs: list[HandoffCount]
    first_reply: FirstReply
    cost_usd: Usd = Field(description="Of the models, for all that are no longer under way.")
    cost_per_resolved_usd: Usd | None = Field(
        description="`cost_usd`, divided by the confirmed and the assumed ones."
    )


class CountedConversation(ResponseModel):
    conversation_id: str = Field(description="Of the chat, which can hold many of these.")
    agent: str
    customer: Customer
    started_at: datetime
    question: str | None = Field(description="Its first 200 characters.")
    result: ConversationResult
    cause: HandoffCause | None
    first_reply_seconds: int | None
    cost_usd: Usd


class Counts(ResponseModel):
    """Each run is in exactly one count, which is its `result` in `GET /v1/runs`."""

    answered: int = Field(0, description="It answered, quoted a page, or told of an action.")
    asked: int = Field(0, description="It asked the customer something, or offered choices.")
    small_talk: int = 0
    declined: int = Field(0, description="It refused something off topic.")
    handed_off: int = Field(0, description="It asked for a person, even if it answered a part.")
    failed: int = 0
    cancelled: int = Field(0, description="Stopped, as by a pause or a takeover.")
    under_way: int = 0
    cost_usd: Usd


class Period(Counts):
    starts_at: datetime


class Percentiles(ResponseModel):
    """Nearest rank, over the ended runs that called a model, including stopped and failed ones."""

    runs: int
    turns: int
    tokens: int
    cost_usd: Usd


class FailureCount(ResponseModel):
    reason: str = Field(examples=["max_turns_exceeded"])
    runs: int


class ToolUse(ResponseModel):
    name: str = Field(description="`unknown` stands for every name that the model made up.")
    calls: int = 0
    errors: int = Field(0, description="It failed, or the model called it wrongly.")
    refused: int = Field(0, description="A rule said no, as for someone else's order.")


class Overview(ResponseModel):
    timezone: str = Field(examples=["America/Sao_Paulo"])
    conversations: Conversations
    totals: Counts = Field(description="Of runs, as is all that follows.")
    periods: list[Period] = Field(description="The business's days; for one day, its hours.")
    p95: Percentiles | None
    failure_reasons: list[FailureCount]
    tools: list[ToolUse]
