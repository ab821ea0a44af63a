"""What staff have done about unanswered questions."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from balie_agent.schema.base import Base
from balie_agent.schema.runs import Run


class ClosedGap(Base):
    """An unanswered question that staff have since answered or dismissed."""

    __tablename__ = "agent_closed_gaps"

    run_id: Mapped[str] = mapped_column(ForeignKey(Run.id, ondelete="CASCADE"), primary_key=True)
    closed_by: Mapped[str]
    document_id: Mapped[str | None]  # none if it was dismissed
    closed_at: Mapped[datetime]


class MergedGap(Base):
    """Staff have said that the questions with one label ask the same."""

    __tablename__ = "agent_merged_gaps"

    run_id: Mapped[str] = mapped_column(ForeignKey(Run.id, ondelete="CASCADE"), primary_key=True)
    label: Mapped[str] = mapped_column(index=True)


class TaughtWording(Base):
    """A customer's question that the RAG API holds as a wording, under this reference.

    However its run is deleted, the row stays behind until the RAG API has dropped the wording.
    """

    __tablename__ = "agent_taught_wordings"

    reference: Mapped[str] = mapped_column(primary_key=True)
    run_id: Mapped[str | None] = mapped_column(ForeignKey(Run.id, ondelete="SET NULL"), index=True)
    account: Mapped[str]
    collection: Mapped[str]
    document_id: Mapped[str]
