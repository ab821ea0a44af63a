"""An approval with what its approver needs: the customer's words, and what went before."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import func, or_, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.schema.conversations import Message
from balie_agent.schema.effects import Effect
from balie_contracts import effects as wire
from balie_kit.database import Database

# The message that led to it is often just "yes", and the story lies in the ones before.
_MOST_BEFORE, _LOOK_BACK = 6, timedelta(days=1)
_MOST_SINCE = _MOST_ACTIONS = 20


async def as_approvals(database: Database, effects: Sequence[Effect]) -> list[wire.Approval]:
    async with database.read() as session:
        return [await _as_approval(session, effect) for effect in effects]


async def _as_approval(session: AsyncSession, effect: Effect) -> wire.Approval:
    theirs = select(Message).filter_by(conversation_id=effect.conversation_id, author="customer")
    # "Since" starts at the run's first message: one sent while it worked may not have been read.
    first = theirs.filter_by(run_id=effect.run_id).with_only_columns(func.min(Message.id))
    asked = first.correlate(None).scalar_subquery()
    recent = Message.sent_at > effect.created_at - _LOOK_BACK
    latest = theirs.order_by(Message.id.desc())
    before = latest.where(Message.id <= asked, recent | (Message.id == asked)).limit(_MOST_BEFORE)
    since = latest.where(Message.id > asked).limit(_MOST_SINCE)
    extra = {
        "status": effect.approval,
        "effect_status": effect.status,
        "customer_messages": (await session.scalars(before)).all()[::-1],
        "customer_messages_since": (await session.scalars(since)).all()[::-1],
        "history": await _history(session, effect),
    }
    return wire.Approval.model_validate(vars(effect) | extra)


async def _history(session: AsyncSession, effect: Effect) -> Sequence[Effect]:
    """To another tool, the same key may name another thing, unless the customer is the same."""
    related = [Effect.operation == effect.operation]
    if effect.customer_id:
        related.append(Effect.customer_id == effect.customer_id)
    others = select(Effect).filter_by(account=effect.account, subject=effect.subject)
    others = others.where(Effect.id != effect.id, or_(*related))
    found = await session.scalars(others.order_by(Effect.id.desc()).limit(_MOST_ACTIONS))
    return found.all()[::-1]
