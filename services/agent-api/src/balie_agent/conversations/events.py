"""What happened to a conversation, as lines in its history that only staff see."""

from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.conversations.repository import add_message
from balie_agent.schema.conversations import Conversation
from balie_contracts.conversations import StaffEvent

_TEXTS: dict[StaffEvent, str] = {
    "taken_over": "{by} took over.",
    "assigned": "{by} assigned it to {assignee}.",
    "handed_back": "{by} handed it back to the bot.",
    "resolved": "{by} resolved it.",
    "returned_idle": "It was idle with {by}, and went back to the bot.",
    "queued_again": "{by} had not answered, so it waits for a person again.",
    "holder_revoked": "{by} no longer has access, so it waits for a person again.",
    "undelivered": "A message did not reach the customer.",
}


def record_event(
    session: AsyncSession,
    conversation: Conversation,
    event: StaffEvent,
    by: str | None = None,
    **details: str | int,
) -> None:
    text = _TEXTS[event].format(by=by, **details)
    columns = {"kind": "event", "author_name": by, "details": {"event": event, **details}}
    add_message(session, conversation, "system", "note", text, **columns)
