"""Makes one customer of two records, once a channel has shown that they are the same person."""

from sqlalchemy import delete, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.conversations.contacts import conversations_of
from balie_agent.conversations.indexing import unindex
from balie_agent.schema import metadata
from balie_agent.schema.conversations import Contact, Conversation, Customer
from balie_agent.schema.effects import Effect
from balie_agent.schema.inbox import InboxItem
from balie_agent.schema.runs import Run
from balie_kit.errors import Conflict

_HANDOFF_STATE = (
    *("state", "assignee", "handoff_reason"),
    *("waiting_since", "noticed_at", "paused_at", "taken_over_at"),
)


async def merge_customers(session: AsyncSession, old: Customer, new: Customer) -> None:
    """`new` gets the history and the former addresses of `old`, which is deleted."""
    conversations = list(await session.scalars(conversations_of(old)))
    current = {each.thread: each for each in await session.scalars(conversations_of(new))}
    for conversation in conversations:
        if target := current.get(conversation.thread):
            await _move_history(session, conversation, target)
        else:
            conversation.customer_id = new.id
    await session.execute(delete(Contact).filter_by(customer_id=old.id, is_current=True))
    for table in (Effect, InboxItem, Contact):
        await session.execute(
            update(table).filter_by(customer_id=old.id).values(customer_id=new.id)
        )
    new.opted_out_at = new.opted_out_at or old.opted_out_at
    new.name = new.name or old.name
    await session.execute(delete(Customer).where(Customer.id == old.id))


async def _move_history(session: AsyncSession, source: Conversation, target: Conversation) -> None:
    busy = select(Run.id).where(
        Run.conversation_id == source.id, Run.status.in_(["pending", "running"])
    )
    if await session.scalar(busy.limit(1)):
        raise Conflict("A reply to the customer's former number is still being written.")
    await unindex(session, [source.id, target.id])
    for table in metadata.tables.values():
        for key in table.foreign_keys:
            if key.column.table is Conversation.__table__:
                moved = update(table).where(key.parent == source.id)
                await session.execute(moved.values({key.parent: target.id}))
    if target.state == "bot":
        for name in _HANDOFF_STATE:
            setattr(target, name, getattr(source, name))
    await session.execute(delete(Conversation).where(Conversation.id == source.id))
