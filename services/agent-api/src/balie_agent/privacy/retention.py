"""Deletes what is older than an account's `retention_days`, except where work is still open."""

from datetime import datetime, timedelta

import structlog
from sqlalchemy import ColumnElement, and_, delete, exists, or_, select, union, update
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.config.accounts import Config
from balie_agent.conversations.indexing import unindex
from balie_agent.outbox.relay import OPEN as UNSENT
from balie_agent.privacy.erasure import strip_effects
from balie_agent.schema.conversations import Conversation, Customer, Message
from balie_agent.schema.effects import OPEN, Effect
from balie_agent.schema.outbox import Delivery
from balie_agent.schema.outreach import Outreach
from balie_agent.schema.reports import Episode, StateChange
from balie_agent.schema.runs import Run, StoredResult
from balie_kit import clock
from balie_kit.database import Database

log = structlog.get_logger()

_AT_ONCE = 50  # so that a webhook never waits long for SQLite's one writer
_LONGEST_DAYS = 100 * 365
_AT_REST = and_(
    ~exists().where(Run.conversation_id == Conversation.id, Run.ended_at.is_(None)),
    ~exists().where(Effect.conversation_id == Conversation.id, Effect.status.in_(OPEN)),
    ~exists().where(Delivery.conversation_id == Conversation.id, Delivery.status.in_(UNSENT)),
)
_IS_SCHEDULED = exists().where(
    Outreach.conversation_id == Conversation.id, Outreach.due_at.is_not(None)
)
# A chat lasts as long as its customer writes, so its rows expire one by one.
_DATED = (
    (Message, Message.conversation_id, Message.sent_at),
    (Run, Run.conversation_id, Run.ended_at),
    (StoredResult, StoredResult.conversation_id, StoredResult.created_at),
    (Delivery, Delivery.conversation_id, Delivery.created_at),
    (Outreach, Outreach.conversation_id, Outreach.send_at),
    (StateChange, StateChange.conversation_id, StateChange.at),
    (Episode, Episode.conversation_id, Episode.started_at),
)
_EXPIRING = (*_DATED, (Effect, Effect.conversation_id, Effect.created_at))


class Retention:
    def __init__(self, database: Database, config: Config) -> None:
        self._database = database
        self._config = config

    async def enforce(self) -> None:
        for name, account in self._config.all_accounts().items():
            if account.retention_days:
                cutoff = clock.now() - timedelta(days=min(account.retention_days, _LONGEST_DAYS))
                conversations = await self._trim_conversations(name, cutoff)
                customers = await self._drop_customers(name, cutoff)
                if conversations or customers:
                    await self._database.drop_deleted_pages()
                    log.info(
                        "retention", account=name, conversations=conversations, customers=customers
                    )

    async def _trim_conversations(self, account: str, cutoff: datetime) -> int:
        due = select(Conversation.id).where(
            Conversation.account == account, _has_expired_rows(cutoff), _AT_REST
        )
        async with self._database.read() as session:
            ids = (await session.scalars(due.where(_has_old_rows(account, cutoff)))).all()
        for start in range(0, len(ids), _AT_ONCE):
            batch = select(Conversation.id).where(
                Conversation.id.in_(ids[start : start + _AT_ONCE])
            )
            async with self._database.write() as session:
                locked = (await session.scalars(batch.with_for_update(skip_locked=True))).all()
                # Asked again under the lock: the customer may have written since.
                still_due = await session.scalars(due.where(Conversation.id.in_(locked)))
                await _trim(session, list(still_due), cutoff)
        return len(ids)

    async def _drop_customers(self, account: str, cutoff: datetime) -> int:
        """Someone who opted out keeps their identifiers, so that the opt-out holds."""
        gone = and_(
            Customer.account == account,
            Customer.created_at < cutoff,
            ~exists().where(Conversation.customer_id == Customer.id),
            or_(Customer.opted_out_at.is_(None), Customer.name.is_not(None)),
        )
        batch = select(Customer.id).where(gone).limit(_AT_ONCE * 10)
        count = 0
        while True:
            async with self._database.write() as session:
                ids = (await session.scalars(batch.with_for_update(skip_locked=True))).all()
                if not ids:
                    return count
                these = and_(gone, Customer.id.in_(ids))
                await session.execute(delete(Customer).where(these).filter_by(opted_out_at=None))
                await session.execute(update(Customer).where(these).values(name=None))
            count += len(ids)


def _is_idle(cutoff: datetime) -> ColumnElement[bool]:
    """A scheduled message needs its conversation, but none of what was said in it."""
    return and_(Conversation.active_at < cutoff, ~_IS_SCHEDULED)


def _has_expired_rows(cutoff: datetime) -> ColumnElement[bool]:
    old = (exists().where(owner == Conversation.id, at < cutoff) for _, owner, at in _EXPIRING)
    return or_(_is_idle(cutoff), *old)


def _has_old_rows(account: str, cutoff: datetime) -> ColumnElement[bool]:
    """Those that may have expired ones, found by date so that the rest is never read."""
    owners = []
    for model, owner, at in (*_EXPIRING, (Conversation, Conversation.id, Conversation.active_at)):
        # A run's beginning has an index, and its end has none.
        old = select(owner).where((Run.created_at if model is Run else at) < cutoff)
        owners.append(old.filter_by(account=account) if hasattr(model, "account") else old)
    return Conversation.id.in_(union(*(each.correlate(None) for each in owners)))


async def _trim(session: AsyncSession, ids: list[str], cutoff: datetime) -> None:
    these, idle = Conversation.id.in_(ids), _is_idle(cutoff)
    await strip_effects(session, these & (idle | (Effect.created_at < cutoff)))
    await session.execute(delete(Conversation).where(these, idle))
    for model, owner, at in _DATED:
        await session.execute(delete(model).where(owner.in_(ids), at < cutoff))
    await unindex(session, ids)
