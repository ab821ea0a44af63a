"""A document as a reader hands it over, whatever file it came from."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple


@dataclass(frozen=True)
class Part:
    """Markdown. No chunk spans two parts: a part is a page, a FAQ row, or the whole text."""

    text: str
    page: int | None = None
    section: str | None = None  # the heading it falls under until it has one of its own
    url: str | None = None  # where it differs from the document's
    metadata: dict[str, Any] = field(default_factory=dict)  # added to the document's


@dataclass(frozen=True)
class Document:
    title: str
    parts: list[Part]
    id: str | None = None  # set where the file names its documents, as JSON Lines does
    lang: str | None = None
    url: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)


class Fetched(NamedTuple):
    """A file downloaded from a URL, ready for a reader."""

    name: str
    media_type: str | None  # the Content-Type header, with its charset
    data: bytes
    url: str  # after redirects
