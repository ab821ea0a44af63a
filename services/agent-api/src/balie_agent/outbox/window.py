"""WhatsApp takes free text only for 24 hours after the customer last wrote."""

from datetime import datetime, timedelta

from balie_agent.schema.conversations import Conversation
from balie_kit import clock

WINDOW = timedelta(hours=24)


def window_closes_at(conversation: Conversation) -> datetime | None:
    """None if the channel has no window, or the customer never opened it."""
    if conversation.channel != "whatsapp" or conversation.customer_wrote_at is None:
        return None
    return conversation.customer_wrote_at + WINDOW


def window_is_open(conversation: Conversation) -> bool:
    if conversation.channel != "whatsapp":
        return True
    closes_at = window_closes_at(conversation)
    return closes_at is not None and clock.now() < closes_at
