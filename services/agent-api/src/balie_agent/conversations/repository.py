"""Reading and locking conversations. Nothing here commits."""

from typing import Any

from sqlalchemy import bindparam, exists, select
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import undefer

from balie_agent.schema.conversations import (
    Attachment,
    Author,
    Conversation,
    Message,
    MessageStatus,
)
from balie_agent.schema.runs import Pause
from balie_kit import clock
from balie_kit.errors import NotFound

_LOCK = (
    select(Conversation)
    .where(Conversation.id == bindparam("id"), Conversation.account == bindparam("account"))
    .with_for_update(key_share=True)
    .execution_options(populate_existing=True)
)
IS_PAUSED = exists().where(Pause.account == Conversation.account, Pause.agent == Conversation.agent)
_PAUSE = select(Pause.agent).filter_by(account=bindparam("account"), agent=bindparam("agent"))


async def lock_conversation(session: AsyncSession, account: str, id: str) -> Conversation:
    if conversation := await session.scalar(_LOCK, {"id": id, "account": account}):
        return conversation
    raise NotFound("There is no conversation with this id.")


async def is_paused(session: AsyncSession, account: str, agent: str) -> bool:
    connection = await session.connection()
    return await connection.scalar(_PAUSE, {"account": account, "agent": agent}) is not None


def add_message(
    session: AsyncSession,
    conversation: Conversation,
    author: Author,
    status: MessageStatus,
    text: str,
    **columns: Any,
) -> Message:
    """Stores a message and sends nothing; `Outbox.say` does both."""
    conversation.active_at = clock.now()
    columns = {"sent_at": conversation.active_at, **columns}
    message = Message(
        conversation_id=conversation.id, author=author, status=status, text=text, **columns
    )
    session.add(message)
    return message


async def attachment_of(session: AsyncSession, message_id: int) -> Attachment | None:
    """With its content."""
    return await session.get(Attachment, message_id, options=[undefer(Attachment.content)])
