"""What the rest of Balie knows of a channel. It asks for traits, and never for a name."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from balie_agent.schema.conversations import Conversation


@dataclass(frozen=True)
class Traits:
    """The defaults describe a plain chat that anyone can write to."""

    title: str  # as staff know it
    # A program reads the reply from its run. Otherwise the reply is pushed to the customer.
    caller_waits: bool = False
    # No key is needed to write, so `only_numbers` and the words that opt out apply.
    is_public: bool = True
    # A run starts after this much silence, or at the latest this long after its first message.
    quiet_seconds: float = 0
    max_wait_seconds: float = 0
    reply_window: timedelta | None = None  # free text is taken for this long after they wrote
    most_choices: int = 0  # how many options it can offer to tap
    formatting: Literal["markdown", "light"] = "markdown"  # `light` has no tables or headings
    vouches_for_phone: bool = False
    can_ask_for_contact: bool = False  # with a button that shares the customer's own number
    has_templates: bool = False


class Channel:
    name: str  # stored with each of its conversations

    def traits(self, account: str) -> Traits:
        raise NotImplementedError


class Channels:
    """The channels of this process. Wiring adds each one before any work starts."""

    def __init__(self) -> None:
        self._by_name: dict[str, Channel] = {}

    def add(self, channel: Channel) -> None:
        self._by_name[channel.name] = channel

    def traits(self, conversation: Conversation) -> Traits:
        return self._by_name[conversation.channel].traits(conversation.account)
