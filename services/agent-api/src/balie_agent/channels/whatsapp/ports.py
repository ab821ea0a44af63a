"""What the channel needs from Meta."""

from typing import Any, Protocol

from balie_agent.channels.ports import Media
from balie_agent.channels.whatsapp.lines import Line
from balie_kit.errors import Unavailable


class MetaError(Unavailable):
    """Meta answered with one of its error codes."""

    def __init__(self, code: int, details: str = "") -> None:
        super().__init__(f"WhatsApp answered with error {code}.")
        self.code = code
        self.details = details


class CloudApi(Protocol):
    """A call that fails raises `MetaError`, `NotReached`, `Unconfirmed` or `Unusable`."""

    async def send(self, line: Line, body: dict[str, Any]) -> str:
        """Returns Meta's id for the message."""

    async def show_typing(self, line: Line, message_id: str) -> None:
        """Also marks that message, and those before it, as read."""

    async def download(self, line: Line, media_id: str) -> Media: ...

    async def upload(self, line: Line, media: Media, filename: str) -> str:
        """Returns the id by which a message can carry it. Nobody receives anything yet."""

    async def templates(self, line: Line, business_account_id: str) -> list[Any]:
        """The approved ones, as Meta describes them."""

    async def describe_number(self, line: Line) -> str: ...
