"""Fetches from one site as a welcome guest would: by its rules, and one page at a time."""

import asyncio
from urllib.parse import urljoin

from protego import Protego

from balie_kit.errors import BalieError, Unavailable
from balie_rag.ingestion.document import Fetched
from balie_rag.sources.ports import Fetch, MayFollow

_NAME = "Balie"  # as in the User-Agent
_ROBOTS_BYTES = 500_000  # what RFC 9309 asks a crawler to read
_LONGEST_PAUSE = 60
_MOST_FAILURES_IN_A_ROW = 8


class SiteDown(Unavailable):
    """Not one page's trouble: the sync stops, and the job tries again later."""


class Visitor:
    def __init__(self, fetch: Fetch, pause_seconds: float) -> None:
        self.requests = 0
        self._fetch = fetch
        self._pause = pause_seconds
        self._robots = Protego.parse("")
        self._failures = 0
        self._answered_at = 0.0

    async def read_rules(self, address: str) -> list[str]:
        """Returns the sitemaps that they name. A site without robots.txt allows everything."""
        try:
            robots = await self.get(urljoin(address, "/robots.txt"))
        except Unavailable:
            raise
        except BalieError:
            return []
        text = robots.data[:_ROBOTS_BYTES].decode("utf-8-sig", errors="replace")
        self._robots = await asyncio.to_thread(Protego.parse, text)
        self._pause = max(self._pause, self._robots.crawl_delay(_NAME) or 0)
        return list(self._robots.sitemaps)

    def may_fetch(self, address: str) -> bool:
        return self._robots.can_fetch(address, _NAME)

    async def get(self, address: str, may_follow: MayFollow | None = None) -> Fetched:
        """Each failure in a row doubles the pause: the site may be asking for less."""
        now = asyncio.get_running_loop().time
        if self.requests:
            pause = min(self._pause * 2**self._failures, _LONGEST_PAUSE)
            await asyncio.sleep(self._answered_at + pause - now())
        self.requests += 1
        failures, self._failures = self._failures, 0
        try:
            return await self._fetch(address, may_follow)
        except Unavailable as error:
            self._failures = failures + 1
            if self._failures >= _MOST_FAILURES_IN_A_ROW:
                raise SiteDown(f"The site has stopped answering. {error}") from None
            raise
        finally:
            self._answered_at = now()
