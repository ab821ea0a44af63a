"""What the rest of Balie knows of a channel. It asks for traits, and never for a name."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from typing import Any, Literal, Protocol

from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.conversations.contacts import Chat
from balie_agent.schema.conversations import Conversation, Message
from balie_agent.schema.inbox import InboxItem
from balie_agent.schema.outbox import Delivery
from balie_contracts.templates import MessageTemplate, Template
from balie_kit import clock
from balie_kit.errors import Invalid, Unavailable
from balie_kit.work.leases import Lease


@dataclass(frozen=True)
class FileRule:
    """Files that staff may send, as messages of this `kind`."""

    kind: str
    media_types: tuple[str, ...]  # `*` stands for any
    most_mb: int

    @property
    def most_bytes(self) -> int:
        return self.most_mb * 2**20

    def takes(self, media_type: str) -> bool:
        return any(fnmatchcase(media_type, each) for each in self.media_types)


def any_file(most_mb: int) -> tuple[FileRule, ...]:
    media = (FileRule(kind, (f"{kind}/*",), most_mb) for kind in ("image", "audio", "video"))
    return (*media, FileRule("document", ("*/*",), most_mb))


@dataclass(frozen=True)
class Traits:
    """The defaults describe a plain chat that anyone can write to."""

    title: str  # as staff know it
    # A program reads the reply from its run. Otherwise the reply is pushed to the customer.
    caller_waits: bool = False
    # No key is needed to write, so the agent's `only_numbers` applies.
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
    files: tuple[FileRule, ...] = ()  # the first rule that takes a file applies
    # Staff work in the channel itself, so it is told of handoffs, takeovers and approvals.
    has_own_staff: bool = False

    def window_closes_at(self, wrote_at: datetime | None) -> datetime | None:
        """None if there is no window, or the customer never opened it."""
        return wrote_at + self.reply_window if wrote_at and self.reply_window else None

    def window_is_open(self, wrote_at: datetime | None) -> bool:
        closes_at = self.window_closes_at(wrote_at)
        return self.reply_window is None or (closes_at is not None and clock.now() < closes_at)


class NotReached(Unavailable):
    """The request was certainly not carried out."""


class Unconfirmed(Unavailable):
    """The request may or may not have been carried out."""


class Unusable(Unavailable):
    """Asking again would give the same answer."""


@dataclass(frozen=True)
class Media:
    content: bytes
    media_type: str


@dataclass(frozen=True)
class Transcription:
    text: str
    seconds: float | None  # if the service says what it bills


class Transcriber(Protocol):
    async def transcribe(self, audio: Media) -> Transcription:
        """Raises `NotReached`, `Unconfirmed` or `Unusable`."""


@dataclass(frozen=True)
class Handled:
    """What became of an inbox item."""

    customer_id: str | None = None  # whose it is, so that export and erasure reach it
    ignored_because: str | None = None
    may_be_early: bool = False  # it is tried twice more before it is ignored


@dataclass(frozen=True)
class Filled:
    """A template with its values: what the customer reads, and the message's `details`."""

    text: str
    details: dict[str, Any]


@dataclass(frozen=True)
class Obstacle:
    """The provider refuses all that is sent in a thread, so its messages wait."""

    thread: str
    agent: str
    reason: str
    since: datetime
    needs_new_token: bool


class Channel(ABC):
    """A channel overrides what it can do. No method that gets a session uses the network."""

    name: str  # stored with its conversations, contacts, inbox items and deliveries

    @abstractmethod
    def traits(self, account: str) -> Traits: ...

    async def handle(self, session: AsyncSession, item: InboxItem) -> Handled:
        """Reads an item that it put in the inbox, and gives any message in it to the ingress."""
        raise Invalid("This channel takes no webhooks.")

    async def handle_together(
        self, session: AsyncSession, items: Sequence[InboxItem]
    ) -> dict[InboxItem, Handled]:
        """Those that it can handle without waiting for a lock. Each of the rest comes alone."""
        return {}

    def people_in(self, item: InboxItem) -> set[str]:
        """The addresses, phones and e-mail addresses of whom an item is from or to."""
        return set()

    async def fetch(self, conversation: Conversation, reference: str) -> Media:
        """Raises `Unavailable`, or `Unusable` if there is no use in asking again."""
        raise Unusable("The file could not be fetched.")

    def as_typed(self, markdown: str) -> str:
        """What a person would type in this channel for it to look the same."""
        return markdown

    def show_typing(self, conversation: Conversation, message: Message) -> None:
        """The bot is going to answer this. A courtesy, which must not block or raise."""
        return

    async def deliver(self, lease: Lease[Delivery]) -> None:
        """Makes an attempt, and ends the lease in the write that records how it went."""
        raise Invalid("This channel pushes nothing.")

    async def obstacles(self, session: AsyncSession, account: str) -> list[Obstacle]:
        return []

    async def templates(self, account: str, thread: str | None) -> list[MessageTemplate]:
        """Those that can be sent."""
        return []

    async def fill(self, account: str, thread: str | None, template: Template) -> Filled:
        raise Invalid("This channel has no templates. Send `text` instead.")

    def threads_to_start(self, account: str) -> dict[str, str]:
        """Each thread from which the business can write first, with the agent that answers."""
        return {}

    def thread_to_start(self, account: str, wanted: str | None) -> str:
        """Where a conversation that the business starts takes place."""
        raise Invalid("The business cannot write first on this channel.")

    async def start(self, session: AsyncSession, account: str, thread: str, phone: str) -> Chat:
        """The conversation with whoever has this phone; a new one if there is none."""
        raise Invalid("The business cannot write first on this channel.")


class Channels:
    """The channels of this process. Wiring adds each one before any work starts."""

    def __init__(self) -> None:
        self._by_name: dict[str, Channel] = {}

    def add(self, channel: Channel) -> None:
        self._by_name[channel.name] = channel

    def __iter__(self) -> Iterator[Channel]:
        return iter(self._by_name.values())

    def named(self, name: str) -> Channel:
        if channel := self._by_name.get(name):
            return channel
        raise Invalid(f"channel: use one of {', '.join(self._by_name)}.")

    def traits(self, conversation: Conversation) -> Traits:
        return self.named(conversation.channel).traits(conversation.account)

    def window_is_open(self, conversation: Conversation) -> bool:
        return self.traits(conversation).window_is_open(conversation.customer_wrote_at)
