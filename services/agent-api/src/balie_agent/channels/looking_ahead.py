"""Reads for many chats at once what the ingress would otherwise ask for each."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Executable, null, select, union_all
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.conversations.contacts import Chat
from balie_agent.runs.intake import is_waiting_burst
from balie_agent.schema.conversations import Message
from balie_agent.schema.runs import Pause, Run
from balie_kit.columns import among

# Each row is either a paused agent, or the id of a conversation that is not at rest.
_NOTABLE: Executable = union_all(
    select(Pause.account, Pause.agent),
    select(Run.conversation_id, null()).where(
        among(Run.conversation_id, "ids"), is_waiting_burst()
    ),
    select(Message.conversation_id, null()).where(among(Message.external_id, "external_ids")),
)


async def look_ahead(
    session: AsyncSession, arriving: Sequence[tuple[Chat, str | None]]
) -> list[Chat]:
    """Each chat comes with the `external_id` of the one message that is about to be added to it."""
    if not arriving:
        return []
    wanted = {
        "ids": [chat.conversation.id for chat, _ in arriving],
        "external_ids": [id for _, id in arriving if id],
    }
    notable = set(map(tuple, await (await session.connection()).execute(_NOTABLE, wanted)))
    return [
        replace(
            chat,
            is_paused=(chat.conversation.account, chat.conversation.agent) in notable,
            is_at_rest=(chat.conversation.id, None) not in notable,
        )
        for chat, _ in arriving
    ]
