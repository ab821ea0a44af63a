"""What the channel needs from Meta and from a transcription service."""

from dataclasses import dataclass
from typing import Any, Protocol

from balie_agent.whatsapp.lines import Line
from balie_contracts.whatsapp import MessageTemplate
from balie_kit.errors import Unavailable


class Refused(Unavailable):
    """Meta answered with one of its error codes."""

    def __init__(self, code: int) -> None:
        super().__init__(f"WhatsApp answered with error {code}.")
        self.code = code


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
class Transcript:
    text: str
    seconds: float | None  # if the service says what it bills


class CloudApi(Protocol):
    """Every call raises one of the four errors above when it fails."""

    async def send(self, line: Line, body: dict[str, Any]) -> str:
        """Returns Meta's id for the message."""

    async def show_typing(self, line: Line, message_id: str) -> None:
        """Also marks that message, and those before it, as read."""

    async def download(self, line: Line, media_id: str) -> Media: ...

    async def templates(self, line: Line, business_account_id: str) -> list[MessageTemplate]:
        """The approved ones."""


class Transcriber(Protocol):
    async def transcribe(self, audio: Media) -> Transcript:
        """Raises `NotReached`, `Unconfirmed` or `Unusable`."""
