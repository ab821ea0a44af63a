"""Whether a customer can be sent free text now."""

from datetime import timedelta

from balie_agent.schema.conversations import Conversation
from balie_contracts.conversations import Window
from balie_kit import clock

_OPEN_FOR = timedelta(hours=24)


def window_of(conversation: Conversation) -> Window | None:
    if conversation.channel != "whatsapp":
        return None
    wrote_at = conversation.customer_wrote_at
    closes_at = wrote_at + _OPEN_FOR if wrote_at else None
    return Window(open=closes_at is not None and clock.now() < closes_at, closes_at=closes_at)


def is_closed(conversation: Conversation) -> bool:
    window = window_of(conversation)
    return window is not None and not window.open
