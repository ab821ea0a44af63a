"""Removes Balie's own copies of a message that its sender deleted.

A run's steps may not change while it is under way, so this waits until the conversation is at rest.
"""

from datetime import timedelta
from typing import Any

from sqlalchemy import delete, exists, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.conversations.indexing import unindex
from balie_agent.conversations.repository import lock_conversation
from balie_agent.privacy.redaction import Redaction
from balie_agent.schema.conversations import Conversation, Deletion, Message
from balie_agent.schema.gaps import TaughtWording
from balie_agent.schema.outbox import Delivery
from balie_agent.schema.runs import Run, Step
from balie_agent.schema.staff import GoldenMark
from balie_kit.database import Database

_AT_ONCE = 50
_CLOCK_SKEW = timedelta(minutes=5)  # a message is dated by its channel
_IS_BUSY = exists().where(Run.conversation_id == Conversation.id, Run.status == "running")
_READY = (
    select(Conversation.account, Conversation.id, Deletion.message_id)
    .select_from(Deletion)
    .join(Message)
    .join(Conversation)
    .where(~_IS_BUSY)
    .limit(_AT_ONCE)
)


async def finish_deletions(database: Database) -> None:
    async with database.read() as session:
        ready = (await session.execute(_READY)).all()
    for account, conversation_id, message_id in ready:
        async with database.write() as session:
            conversation = await lock_conversation(session, account, conversation_id)
            still_ready = _READY.where(Deletion.message_id == message_id)
            if await session.scalar(still_ready):
                deletion = await session.get_one(Deletion, message_id)
                await _remove_copies(session, conversation, deletion)
                await session.delete(deletion)
    if ready:
        await database.drop_deleted_pages()


async def _remove_copies(
    session: AsyncSession, conversation: Conversation, deletion: Deletion
) -> None:
    deleted = await session.get_one(Message, deletion.message_id)
    redaction, since = Redaction(deletion.text), deleted.sent_at - _CLOCK_SKEW

    def redact(row: Any, *columns: str) -> None:
        for name in columns:
            setattr(row, name, redaction.of(getattr(row, name)))

    redact(conversation, "handoff_reason")
    runs = select(Run).filter_by(conversation_id=conversation.id)
    for run in (await session.scalars(runs.where(Run.ended_at >= since))).all():
        redact(run, "tool_calls")
        # Each names the question that it was found for. Without them, an offer is closed too.
        asked = [{"question": each.get("question")} for each in run.passages]
        if redaction.of(asked) != asked:
            run.passages = []
        if (left := redaction.of(run.unanswered, instead="")) != run.unanswered:
            run.unanswered = left or None
            # A wording without its run is taken out of the knowledge base.
            await session.execute(
                update(TaughtWording).filter_by(run_id=run.id).values(run_id=None)
            )
        for step in await session.scalars(select(Step).filter_by(run_id=run.id)):
            redact(step, "data")
    later = select(Message).filter_by(conversation_id=conversation.id)
    for message in await session.scalars(later.where(Message.sent_at >= since)):
        redact(message, "details")
        # What was really said stays, on the customer's phone too. These are our own repeats.
        is_unsent = message.author == "bot" and message.status in ("note", "draft", "cancelled")
        if is_unsent or message.kind == "contact_shared":
            redact(message, "text")
    events = select(Delivery).filter_by(conversation_id=conversation.id, message_id=None)
    for delivery in await session.scalars(events.where(Delivery.created_at >= since)):
        redact(delivery, "payload")
    await session.execute(delete(GoldenMark).filter_by(message_id=deleted.id))
    await unindex(session, [conversation.id])
