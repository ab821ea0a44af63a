"""What a source of documents is, and what it needs from the outside."""

from collections.abc import Awaitable, Callable
from typing import Protocol

from balie_kit.errors import Invalid
from balie_rag.ingestion.document import Fetched
from balie_rag.sources.sync import Sync

# Brings a collection in step with a file, a URL or a site, and returns the ids of its documents.
# It may be started again from the top at any point.
Source = Callable[[Sync], Awaitable[list[str]]]
# Gets the address that a redirect leads to.
MayFollow = Callable[[str], bool]


class RedirectRefused(Invalid):
    """The address leads to one that `may_follow` does not allow."""


class Fetch(Protocol):
    async def __call__(self, url: str, may_follow: MayFollow | None = None) -> Fetched:
        """Raises `NotFound` for what is gone, and `Unavailable` where a later attempt may work."""
