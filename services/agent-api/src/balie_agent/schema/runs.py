"""Runs, their steps, and what agents may spend."""

from datetime import date, datetime
from decimal import Decimal
from typing import Any

from sqlalchemy import BigInteger, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from balie_agent.schema.base import Base, only_where
from balie_agent.schema.conversations import Conversation
from balie_contracts.runs import Outcome, RunStatus, StopReason
from balie_kit.columns import Json, SafeText, Usd
from balie_kit.work.leases import Leased


class Run(Leased, Base):
    __tablename__ = "agent_runs"
    __table_args__ = (
        UniqueConstraint("account", "idempotency_key"),
        Index(
            "uq_agent_runs_one_running",
            "conversation_id",
            unique=True,
            **only_where("status = 'running'"),
        ),
        # For the filters of the list, which is sorted by id.
        Index(None, "status", "id"),
        Index(None, "agent", "id"),
        Index(None, "failure_reason", "id", **only_where("failure_reason IS NOT NULL")),
        Index(None, "account", "principal", "not_before", "id", **only_where("status = 'pending'")),
        Index(None, "account", "created_at"),
        Index(None, "conversation_id", "created_at"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    account: Mapped[str]
    agent: Mapped[str]
    conversation_id: Mapped[str] = mapped_column(ForeignKey(Conversation.id, ondelete="CASCADE"))
    principal: Mapped[str]  # `customer`, or the role of the key that started it
    owner: Mapped[str]  # whose share of the workers it uses: a customer's or a key's
    idempotency_key: Mapped[str | None]
    request_digest: Mapped[str | None]

    status: Mapped[RunStatus] = mapped_column(SafeText, default="pending")
    not_before: Mapped[datetime]
    fence: Mapped[int] = mapped_column(default=0)
    recoveries: Mapped[int] = mapped_column(default=0)
    stop_reason: Mapped[StopReason | None] = mapped_column(SafeText)
    settings_version: Mapped[int | None]  # the newest when it first started
    wants_prefetch: Mapped[bool] = mapped_column(default=False)
    prefetched: Mapped[dict[str, Any] | None]

    outcome: Mapped[Outcome | None] = mapped_column(SafeText)
    failure_reason: Mapped[str | None]
    final_answer: Mapped[str | None]
    sources: Mapped[list[Any]] = mapped_column(default=list)
    options: Mapped[list[Any]] = mapped_column(default=list, server_default="[]")
    # What it cited, or the passage of each option, for the next run.
    passages: Mapped[list[Any]] = mapped_column(default=list, server_default="[]")
    handoff: Mapped[bool] = mapped_column(default=False)
    unanswered: Mapped[str | None]  # the question, when the documents had no answer to it
    tool_calls: Mapped[list[Any]] = mapped_column(default=list)  # in short, for later runs
    turns_used: Mapped[int] = mapped_column(default=0)
    tokens_used: Mapped[int] = mapped_column(default=0)
    cost_usd: Mapped[Decimal] = mapped_column(Usd, default=Decimal(0))

    created_at: Mapped[datetime]
    started_at: Mapped[datetime | None]
    ended_at: Mapped[datetime | None]


class Step(Base):
    """Only ever appended. `agent.steps` lists the kinds."""

    __tablename__ = "agent_steps"

    run_id: Mapped[str] = mapped_column(ForeignKey(Run.id, ondelete="CASCADE"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    kind: Mapped[str]
    version: Mapped[int] = mapped_column(server_default="1")  # of the form of `data`
    data: Mapped[dict[str, Any]]
    tokens: Mapped[int]
    cost_usd: Mapped[Decimal] = mapped_column(Usd)
    created_at: Mapped[datetime]


class SharedText(Base):
    """A prompt's part or a passage, which steps refer to. See `runs.shared_texts`."""

    __tablename__ = "agent_shared_texts"
    __table_args__ = (Index(None, "account", "used_at"),)

    digest: Mapped[str] = mapped_column(primary_key=True)  # of the account and the content
    account: Mapped[str]
    content: Mapped[Any] = mapped_column(Json)
    used_at: Mapped[datetime]


class ClaimCount(Base):
    """One row. A worker starts runs only if no other has since it counted those under way."""

    __tablename__ = "agent_claim_count"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    claims: Mapped[int] = mapped_column(BigInteger)


class StoredResult(Base):
    """A tool result too large to show at once, for `read_data`."""

    __tablename__ = "agent_stored_results"

    token: Mapped[str] = mapped_column(primary_key=True)
    conversation_id: Mapped[str] = mapped_column(
        ForeignKey(Conversation.id, ondelete="CASCADE"), index=True
    )
    pages: Mapped[list[Any]]
    created_at: Mapped[datetime] = mapped_column(index=True)


class DailySpend(Base):
    __tablename__ = "agent_daily_spend"

    account: Mapped[str] = mapped_column(primary_key=True)
    agent: Mapped[str] = mapped_column(primary_key=True)
    day: Mapped[date] = mapped_column(primary_key=True)  # in the business's time zone
    spent_usd: Mapped[Decimal] = mapped_column(Usd, default=Decimal(0))
    held_usd: Mapped[Decimal] = mapped_column(Usd, default=Decimal(0))
    alerted_percent: Mapped[int] = mapped_column(default=0)
    reached_cap_usd: Mapped[Decimal | None] = mapped_column(Usd)  # the last that refused a call

    def has_reached(self, cap: Decimal) -> bool:
        """Raising the cap ends that."""
        if self.reached_cap_usd is not None and self.reached_cap_usd >= cap:
            return True
        return self.spent_usd > 0 and self.spent_usd >= cap


class Pause(Base):
    """An agent is paused while it has a row here."""

    __tablename__ = "agent_pauses"

    account: Mapped[str] = mapped_column(primary_key=True)
    agent: Mapped[str] = mapped_column(primary_key=True)
    paused_by: Mapped[str]
    paused_at: Mapped[datetime]
