"""What the overview and the health banner are made from."""

from datetime import datetime
from decimal import Decimal
from typing import Literal

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from balie_agent.schema.base import Base
from balie_agent.schema.conversations import Conversation, State
from balie_agent.schema.runs import Run
from balie_contracts.conversations import HandoffCause
from balie_kit.columns import SafeText, SerialId, Usd

# `unprompted`: the customer took no part, as after a template that got no reply.
Ending = Literal["confirmed", "answered", "handed_off", "unanswered", "no_question", "unprompted"]
Service = Literal["model", "judge", "search"]


class StateChange(Base):
    """Only ever appended: a conversation itself shows only who has it now."""

    __tablename__ = "agent_state_changes"

    id: Mapped[int] = mapped_column(SerialId, primary_key=True)
    conversation_id: Mapped[str] = mapped_column(
        ForeignKey(Conversation.id, ondelete="CASCADE"), index=True
    )
    state: Mapped[State] = mapped_column(SafeText)
    cause: Mapped[HandoffCause | None] = mapped_column(SafeText)
    at: Mapped[datetime] = mapped_column(index=True)


class Feedback(Base):
    """The customer's last word on whether a run's reply helped."""

    __tablename__ = "agent_feedback"

    run_id: Mapped[str] = mapped_column(ForeignKey(Run.id, ondelete="CASCADE"), primary_key=True)
    helped: Mapped[bool]
    at: Mapped[datetime]


class Episode(Base):
    """One counted conversation. It is derived: `reports.tally` rebuilds any that is missing."""

    __tablename__ = "agent_episodes"
    __table_args__ = (
        Index(None, "conversation_id", "as_of"),
        Index(None, "as_of", "conversation_id"),
        Index(None, "account", "started_at"),
        Index(None, "customer_id", "started_at"),
    )

    id: Mapped[int] = mapped_column(SerialId, primary_key=True)
    conversation_id: Mapped[str] = mapped_column(ForeignKey(Conversation.id, ondelete="CASCADE"))
    # The conversation's `active_at` when this was derived; none while a reply was to come.
    as_of: Mapped[datetime | None]
    account: Mapped[str]
    agent: Mapped[str]
    customer_id: Mapped[str]
    started_at: Mapped[datetime]
    over_at: Mapped[datetime]  # if nobody writes before then
    back_by: Mapped[datetime]  # a customer who starts another by then has come back
    ending: Mapped[Ending] = mapped_column(SafeText)
    cause: Mapped[HandoffCause | None] = mapped_column(SafeText)
    first_reply_seconds: Mapped[int | None]
    is_waiting: Mapped[bool]  # for a person's first reply
    first_run_id: Mapped[str | None]
    cost_usd: Mapped[Decimal] = mapped_column(Usd)


class Outage(Base):
    """Calls to a service have failed, and none has worked since."""

    __tablename__ = "agent_outages"

    account: Mapped[str] = mapped_column(primary_key=True)
    service: Mapped[Service] = mapped_column(SafeText, primary_key=True)
    failures: Mapped[int]
    error: Mapped[str | None]  # the last; it quotes nobody
    since: Mapped[datetime]
    tried_at: Mapped[datetime]
