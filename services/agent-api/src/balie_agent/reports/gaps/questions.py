"""The unanswered questions themselves, each with what has been done about it."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Select, select

from balie_agent.schema.conversations import Conversation
from balie_agent.schema.gaps import ClosedGap, MergedGap
from balie_agent.schema.runs import Run
from balie_kit.database import Database
from balie_kit.errors import NotFound

Question = Any  # a row of `questions_of`


def questions_of(account: str) -> Select[*tuple[Any, ...]]:
    """Newest first."""
    return (
        select(
            Run.id.label("run_id"),
            Run.agent,
            Run.conversation_id,
            Run.unanswered.label("text"),
            Run.created_at.label("asked_at"),
            Conversation.language.label("lang"),
            Conversation.customer_id,
            MergedGap.label,
            ClosedGap.document_id,
            ClosedGap.closed_by,
        )
        .join_from(Run, Conversation)
        .outerjoin(ClosedGap)
        .outerjoin(MergedGap)
        .where(Run.account == account, Run.unanswered != "")
        .order_by(Run.created_at.desc())
    )


async def chosen(database: Database, account: str, run_ids: list[str]) -> Sequence[Question]:
    async with database.read() as session:
        rows = await session.execute(questions_of(account).where(Run.id.in_(run_ids)))
    if found := rows.all():
        return found
    raise NotFound("None of these runs has an unanswered question.")
