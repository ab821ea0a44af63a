"""What the customer said, for those outside Balie who need to know.

It is read when it is sent and never copied into the outbox, so a deletion also reaches it.
"""

from datetime import datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.schema.conversations import Attachment, Conversation, Customer, Message
from balie_contracts import events as wire

_LAST_MESSAGES = 6
_CHARACTERS = 300
_SPEAKERS = {"customer": "Customer", "bot": "Bot", "system": "Bot", "staff": "Staff"}


async def summary_of(session: AsyncSession, conversation_id: str, until: datetime) -> str:
    """The last things said, a line each."""
    said = (
        select(Message)
        .filter_by(conversation_id=conversation_id)
        .where(Message.status.not_in(["note", "draft", "cancelled", "failed"]))
        .where(Message.kind.not_in(["revoked", "reaction"]), Message.sent_at <= until)
        .order_by(Message.sent_at.desc(), Message.id.desc())
        .limit(_LAST_MESSAGES)
    )
    return "\n".join(map(_line, (await session.scalars(said)).all()[::-1]))


async def complete(session: AsyncSession, event: dict[str, Any]) -> dict[str, Any]:
    """A stored event, with the customer and their words filled in."""
    if event["type"] not in ("handoff", "message.received"):
        return event
    whose = select(Conversation.channel, Customer).join(Customer)
    found = await session.execute(whose.where(Conversation.id == event["conversation_id"]))
    if (row := found.first()) is None:  # erased this moment, or merged with another
        return event
    data = event["data"] | {"channel": row.channel, "customer": row.Customer}
    if event["type"] == "handoff":
        at = datetime.fromisoformat(event["created_at"])
        data["summary"] = await summary_of(session, event["conversation_id"], at)
        return event | {"data": wire.Handoff.model_validate(data).model_dump(mode="json")}
    if (message := await session.get(Message, data["id"])) is None:
        return event
    data = vars(message) | data | {"attachment": await session.get(Attachment, message.id)}
    return event | {"data": wire.MessageReceived.model_validate(data).model_dump(mode="json")}


def _line(message: Message) -> str:
    text = " ".join(message.text.split()) or f"({message.kind})"
    cut = text if len(text) <= _CHARACTERS else text[: _CHARACTERS - 1] + "…"
    return f"{_SPEAKERS[message.author]}: {cut}"
