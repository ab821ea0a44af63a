"""A message as it comes in, in the same words for every channel."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from balie_agent.channels.ports import Media


@dataclass(frozen=True)
class File:
    """Either the file itself, or the `reference` by which its channel can fetch it."""

    reference: str = ""
    media: Media | None = None
    name: str | None = None


@dataclass(frozen=True)
class Content:
    # `text`; `image`, `audio`, `video` or `document` with a file; `unsupported`; or its own word.
    kind: str
    text: str = ""
    file: File | None = None
    is_prose: bool = True  # an address or a name says nothing about the customer's language
    needs_answer: bool = True


@dataclass(frozen=True)
class Arrival:
    content: Content
    at: datetime  # by the channel's clock
    external_id: str | None = None  # for an edit or a deletion, of the message that it changes
    staff_name: str | None = None  # if a colleague wrote it in the channel, which is a takeover
    details: dict[str, Any] = field(default_factory=dict)  # `quoted`, `forwarded`, `choice`


def kind_of(media_type: str) -> str:
    family = media_type.partition("/")[0]
    return family if family in ("image", "audio", "video") else "document"
