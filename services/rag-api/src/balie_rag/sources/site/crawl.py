"""Finds a site's pages: those in its sitemaps, or else those that its links lead to."""

import asyncio
import heapq
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, replace
from urllib.parse import urljoin, urlsplit

from balie_contracts.sites import SkipReason
from balie_kit.errors import BalieError, Invalid, NotFound, Unavailable
from balie_rag.ingestion.document import Fetched
from balie_rag.sources.ports import RedirectRefused
from balie_rag.sources.site.addresses import Scope, is_media, is_pdf, tidy
from balie_rag.sources.site.listings import PageLinks, Sitemap, links_of, sitemap_of
from balie_rag.sources.site.visitor import SiteDown, Visitor

_MOST_SITEMAPS = 100
_MOST_ADDRESSES = 200_000  # remembered at once; a calendar or a filter can make endless ones


@dataclass(frozen=True)
class Page:
    address: str
    file: Fetched
    is_pdf: bool
    canonical: str | None = None  # another address of this site, which it says it is a copy of


@dataclass(frozen=True)
class Skip:
    address: str
    reason: SkipReason
    detail: str | None = None


class Crawl:
    def __init__(self, visitor: Visitor, scope: Scope) -> None:
        self.is_complete = True  # else some of the site's pages may not have been found
        self._visitor = visitor
        self.scope = scope
        self._home = scope.start  # where the start leads, in the spelling that the site prefers
        self._follows_links = True
        self._waiting: list[tuple[int, int, str]] = []
        self._found: set[str] = set()
        self._visited: set[str] = set()
        self._sitemaps_read: set[str] = set()
        self._first: Fetched | None = None

    async def begin(self) -> None:
        """Raises if the site cannot be read at all."""
        start = self.scope.start
        named = await self._visitor.read_rules(start)
        if not self._visitor.may_fetch(start):
            raise Invalid(f"{start}: the site's robots.txt does not allow Balie to read it.")
        try:
            first = await self._visitor.get(start, self._is_open)
        except RedirectRefused as error:
            raise Invalid(f"{error} If that is the site, add it by that address.") from None
        self._home = tidy(first.url) or start
        if given := await asyncio.to_thread(sitemap_of, first):
            listed = given.pages + await self._listed_in(given.sitemaps)
            if not any(map(self.scope.holds, listed)):  # as for one in a folder of sitemaps
                self.scope = replace(self.scope, start=urljoin(start, "/"))
        else:
            self._first = first
            self._found.add(self._home)
            self._waiting.append((-1, 0, self._home))
            usual = (urljoin(self._home, f"{at}sitemap.xml") for at in (self.scope.folder, "/"))
            listed = await self._listed_in(named)
            if not any(map(self.scope.holds, listed)):
                listed = await self._listed_in(usual, guessed=True)
        self.add(listed)
        self._follows_links = not given and len(self._waiting) == 1

    def add(self, addresses: Iterable[str]) -> None:
        for address in filter(self.scope.holds, addresses):
            address = self.spelt(address)
            if len(self._found) >= _MOST_ADDRESSES:
                self.is_complete = False
            elif address not in self._found and not is_media(address):
                self._found.add(address)
                # If a limit cuts the crawl short, it should cut what is least likely wanted.
                rank = 2 * (not self.scope.includes(address)) + ("?" in address)
                heapq.heappush(self._waiting, (rank, len(self._found), address))

    def spelt(self, address: str) -> str:
        home = urlsplit(self._home)
        return urlsplit(address)._replace(scheme=home.scheme, netloc=home.netloc).geturl()

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    async def pages(self) -> AsyncIterator[Page | Skip]:
        while self._waiting:
            if found := await self.visit(heapq.heappop(self._waiting)[2]):
                yield found

    def stop(self) -> list[str]:
        """Returns what was still waiting."""
        left = [address for *_, address in sorted(self._waiting) if address not in self._visited]
        self._waiting.clear()
        self.is_complete &= not left
        return left

    async def visit(self, address: str) -> Page | Skip | None:
        """None for an address that has been visited."""
        if address in self._visited:
            return None
        self._visited.add(address)
        file = self._first if address == self._home and self._first else await self._get(address)
        if isinstance(file, Skip):
            return file
        final = self.spelt(tidy(file.url) or address)
        if final != address and final in self._visited:
            return Skip(address, "duplicate", final)
        self._visited.add(final)
        kind = (file.media_type or "text/html").partition(";")[0].strip().lower()
        pdf = file.data.startswith(b"%PDF-")
        if not pdf and "html" not in kind:
            return Skip(final, "unsupported", kind)
        said = PageLinks() if pdf else await asyncio.to_thread(links_of, file)
        self.add(said.links if self._follows_links else filter(is_pdf, said.links))
        if said.noindex:
            return Skip(final, "noindex")
        if not self.scope.includes(final):
            return Skip(final, "excluded")
        return Page(final, file, pdf, self._original(final, said.canonical))

    def _original(self, address: str, canonical: str | None) -> str | None:
        if not canonical or not self.scope.holds(canonical):
            return None
        canonical = self.spelt(canonical)
        # A common mistake in a template makes every page call itself a copy of the home page.
        path = urlsplit(canonical).path
        is_home = f"{path.rstrip('/')}/" in ("/", self.scope.folder) or canonical == self._home
        is_mistake = is_home and path != urlsplit(address).path
        return None if canonical == address or is_mistake else canonical

    async def _get(self, address: str) -> Fetched | Skip:
        # A page that is not included is still read for its links, if links are followed.
        only_a_step = self._follows_links and not is_pdf(address)
        if self.scope.excludes(address) or not (self.scope.includes(address) or only_a_step):
            return Skip(address, "excluded")
        if not self._visitor.may_fetch(address):
            return Skip(address, "robots")
        try:
            return await self._twice(address)
        except SiteDown:
            raise
        except NotFound:
            return Skip(address, "missing")
        except RedirectRefused as error:
            return Skip(address, "redirected", _cause(error))
        except BalieError as error:
            self.is_complete = False  # its links are unknown, and so is where it leads
            return Skip(address, "failed", _cause(error))

    async def _twice(self, address: str) -> Fetched:
        try:
            return await self._visitor.get(address, self._is_open)
        except SiteDown:
            raise
        except Unavailable:
            return await self._visitor.get(address, self._is_open)

    def _is_open(self, target: str) -> bool:
        address = tidy(target)
        return bool(address and self.scope.holds(address) and self._visitor.may_fetch(address))

    async def _listed_in(self, sitemaps: Iterable[str], *, guessed: bool = False) -> list[str]:
        waiting = [address for each in sitemaps if (address := tidy(each, self._home))]
        may_be_absent = set(waiting) if guessed else set()
        read = self._sitemaps_read
        pages: list[str] = []
        while waiting and len(read) < _MOST_SITEMAPS and len(pages) < _MOST_ADDRESSES:
            address = waiting.pop(0)
            if address not in read and self._is_readable_sitemap(address):
                read.add(address)
                if sitemap := await self._sitemap(address):
                    pages += sitemap.pages
                    waiting += sitemap.sitemaps
                elif address not in may_be_absent:
                    self.is_complete = False
        self.is_complete &= not waiting
        return pages

    def _is_readable_sitemap(self, address: str) -> bool:
        return self.scope.is_on_site(address) and self._visitor.may_fetch(address)

    async def _sitemap(self, address: str) -> Sitemap | None:
        try:
            file = await self._visitor.get(address, self._is_readable_sitemap)
            return await asyncio.to_thread(sitemap_of, file)
        except SiteDown:
            raise
        except BalieError as error:
            self.is_complete &= isinstance(error, NotFound | RedirectRefused)
            return None


def _cause(error: BalieError) -> str:
    """Without the address that the fetcher puts first."""
    return str(error).split(": ", 1)[-1]
