"""What a customer is told while they wait for a person."""

from datetime import timedelta

from babel.dates import format_skeleton, format_time

from balie_agent.config.accounts import Account
from balie_agent.schema.conversations import Conversation
from balie_kit import clock

# A customer who writes again after this long, with still nobody there, hears from us again.
_REMIND_AFTER = timedelta(minutes=30)


def take_notice(account: Account, conversation: Conversation) -> str | None:
    """For the caller to send: the notice, later a reminder, or None just after one."""
    noticed_at = conversation.noticed_at
    if conversation.state == "human" or (noticed_at and clock.now() < noticed_at + _REMIND_AFTER):
        return None
    conversation.noticed_at = clock.now()
    return notice(account, conversation.language, "still_waiting" if noticed_at else "handoff")


def notice(account: Account, language: str, key: str = "handoff") -> str:
    text = account.text(key, language)
    if opening := account.business.next_opening(clock.now()):
        day = format_skeleton("MMMEd", opening.replace(tzinfo=None), locale=language)
        time = format_time(opening.time(), "HH:mm", locale=language)
        text += " " + account.text("closed", language, day=day, time=time)
    return text
