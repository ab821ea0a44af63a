"""Keeps a collection in step with a website.

A page is removed only on good evidence: the site says that it is gone, or a crawl that saw the
whole site did not come across it. Whatever fails to load or to read keeps its stored version.
"""

import hashlib
from collections import Counter
from dataclasses import replace
from pathlib import PurePosixPath
from urllib.parse import unquote

from sqlalchemy import select

from balie_contracts.sites import MOST_SKIPS_LISTED, SkippedPage
from balie_kit.errors import BalieError, Conflict, Invalid
from balie_kit.language import bare_words
from balie_rag import schema
from balie_rag.ingestion.document import Document
from balie_rag.ingestion.preparation import digest_of
from balie_rag.ingestion.readers import Limits, read_file
from balie_rag.ingestion.service import Provenance
from balie_rag.sources.ports import Fetch
from balie_rag.sources.site.addresses import Scope
from balie_rag.sources.site.crawl import Crawl, Page, Skip
from balie_rag.sources.site.visitor import SiteDown, Visitor
from balie_rag.sources.sync import Sync, file_digest

_REQUESTS_PER_PAGE = 4  # so that a site of endless copies ends too
_SPARE_REQUESTS = 100
_MOST_CANONICAL_HOPS = 3
_PAGES_OF_A_SITE = 3  # with different texts: more than a start page and a notice
_GONE = ("missing", "duplicate", "redirected")
_KEEPS_THE_OLD = ("failed", "empty")
_FIRST_LISTED = ("failed", "empty", "missing")  # these need someone's attention


async def sync_site(fetch: Fetch, limits: Limits, pause_seconds: float, sync: Sync) -> list[str]:
    site = await _site_of(sync)
    known = {page.id: page for page in await sync.stored(schema.Document.origin == site.url)}
    return await _SiteSync(sync, site, known, Visitor(fetch, pause_seconds), limits).run()


async def _site_of(sync: Sync) -> schema.Site:
    async with sync.database.read() as session:
        site = await session.get(schema.Site, (sync.collection.id, sync.source))
    if site is None:
        raise Conflict("The site was removed.")
    return site


def _gist(address: str, texts: list[str]) -> str:
    """The same for a notice at any address, even if it names that address or the time."""
    words, named = (set(bare_words(text).split()) for text in (" ".join(texts), unquote(address)))
    return digest_of(sorted(filter(str.isalpha, words - named)))


class _SiteSync:
    def __init__(
        self,
        sync: Sync,
        site: schema.Site,
        known: dict[str, schema.Document],
        visitor: Visitor,
        limits: Limits,
    ) -> None:
        self._sync = sync
        self._site = site
        self._known = known
        # Files are often served on while the pages are down, so they show nothing.
        self._known_pages = {id for id, each in known.items() if not each.file_digest}
        self._visitor = visitor
        self._limits = limits
        self._crawl = Crawl(visitor, Scope(site.url, site.include, site.exclude))
        self._originals: dict[str, str] = {}  # each page's address, by the digest of its text
        self._kept: dict[str, str] = {}  # each page's gist, by its address
        self._skips: dict[str, Skip] = {}
        self._times_shown: Counter[str] = Counter()  # each gist, by copies too
        self._held_back: list[tuple[str, Document, str | None]] = []

    async def run(self) -> list[str]:
        crawl, most = self._crawl, self._site.max_pages
        await crawl.begin()
        most_requests = _REQUESTS_PER_PAGE * most + _SPARE_REQUESTS
        async for found in crawl.pages():
            await self._take(found)
            if len(self._kept) >= most or self._visitor.requests >= most_requests:
                break
        left = crawl.stop()
        went_blank = any(
            skip.reason == "empty" and id in self._known for id, skip in self._skips.items()
        )
        has_lost_its_links = len(self._kept) <= 1 and self._may_be_down()
        if went_blank or not crawl.is_complete or has_lost_its_links:
            for address in filter(crawl.scope.holds, self._known):
                await self._take(await crawl.visit(crawl.spelt(address)))
        for address in filter(crawl.scope.includes, left):
            if address not in self._kept and address not in self._skips:
                self._skip(Skip(address, "limit"))
        await self._require_a_working_site()
        await self._store_held_back()

        unread = {each.address for each in self._skips.values() if each.reason in _KEEPS_THE_OLD}
        stays = {id for id in self._known if crawl.spelt(id) in unread} | self._kept.keys()
        await self._sync.remove(page for id, page in self._known.items() if id not in stays)
        self._sync.progress.documents_total = self._sync.progress.documents_done = len(self._kept)
        return sorted(stays)

    def _may_be_down(self) -> bool:
        return len(self._times_shown) < _PAGES_OF_A_SITE <= len(self._known_pages)

    async def _require_a_working_site(self) -> None:
        """A broken site often still answers 200: with its start page, or one notice everywhere."""
        if self._kept and self._may_be_down() and await self._lost() > len(self._known_pages) / 2:
            raise SiteDown(
                f"{self._site.url}: most of its pages are gone or show the same text, so it is"
                " down. If it has really become that small, remove the site and add it again."
            )
        if not self._kept and not any(skip.reason == "deleted" for skip in self._skips.values()):
            first = self._sync.progress.skipped[:1]
            cause = first[0].describe() if first else "It has no links."
            raise Invalid(f"{self._site.url}: none of its pages could be read. {cause}")

    async def _lost(self) -> int:
        """How many known pages are gone, or have changed into a text that others show too."""
        scope = self._crawl.scope
        absent = (id for id in self._known_pages - self._kept.keys() if scope.includes(id))
        skips = (self._skips.get(self._crawl.spelt(id)) for id in absent)
        gone = sum(skip is None or skip.reason in _GONE for skip in skips)
        query = select(schema.Document.id, schema.Document.parts).filter_by(
            collection_id=self._sync.collection.id, origin=self._site.url
        )
        async with self._sync.database.read() as session:
            stored = await session.execute(query)
        return gone + sum(
            self._times_shown[now] > 1 and now != _gist(id, [part["text"] for part in parts])
            for id, parts in stored
            if (now := self._kept.get(id))
        )

    async def _take(self, found: Page | Skip | None, hops: int = 0) -> None:
        if isinstance(found, Page):
            found = await self._keep(found, hops)
        if found:
            self._skip(found)
        progress, done = self._sync.progress, len(self._kept)
        progress.documents_done = done
        progress.documents_total = max(min(done + self._crawl.waiting, self._site.max_pages), done)
        progress.fraction = round(done / max(progress.documents_total, 1), 4)

    async def _keep(self, page: Page, hops: int) -> Skip | None:
        if page.canonical and hops < _MOST_CANONICAL_HOPS:
            await self._take(await self._crawl.visit(page.canonical), hops + 1)
            if page.canonical in self._originals.values():
                return Skip(page.address, "duplicate", page.canonical)
        file, known = page.file, self._known.get(page.address)
        document = digest = None
        if page.is_pdf:
            digest = await file_digest(file.data, [page.address], self._site.fields)
        if not (known and digest and self._sync.is_current(known, digest)):
            try:
                [document] = await read_file(
                    file.name,
                    file.data,
                    limits=self._limits,
                    media_type=file.media_type,
                    url=file.url,
                )
            except BalieError as error:
                cause = str(error).removeprefix(f"{file.name}: ")
                is_empty = "no text" in cause and not page.is_pdf
                return (
                    Skip(page.address, "empty") if is_empty else Skip(page.address, "failed", cause)
                )
        if document and not page.is_pdf:
            texts = [part.text for part in document.parts]
            # One that has no title is named after its file, which differs for a copy.
            title = document.title != PurePosixPath(file.name).stem and document.title
            text, gist = digest_of(title, texts), _gist(page.address, texts)
            self._times_shown[gist] += 1
        else:
            text, gist = hashlib.sha256(file.data).hexdigest(), ""
        if text in self._originals:
            return Skip(page.address, "duplicate", self._originals[text])
        self._originals[text] = page.address  # also if deleted, or a copy would take its place
        if page.address in (await _site_of(self._sync)).deleted_pages:
            return Skip(page.address, "deleted")
        self._kept[page.address] = gist
        if document:
            self._held_back.append((page.address, document, digest))
        if not self._may_be_down():  # until then, a notice must not replace a page
            await self._store_held_back()
        return None

    async def _store_held_back(self) -> None:
        while self._held_back:
            await self._store(*self._held_back.pop(0))

    async def _store(self, address: str, document: Document, digest: str | None) -> None:
        provenance = Provenance(address, self._site.url, self._site.fields, digest)
        for other in await self._sync.stored(schema.Document.id == address):
            if other.source != address or (other.file_digest and other.origin != self._site.url):
                return  # staff have put their own text or file in its place
            if other.origin != self._site.url:  # added on its own or with another site
                provenance = Provenance(address, other.origin, other.upload_fields)
        try:
            await self._sync.store(address, replace(document, url=address), provenance)
        except Invalid as error:
            self._skip(Skip(address, "failed", str(error)))

    def _skip(self, skip: Skip) -> None:
        self._skips[skip.address] = skip
        progress = self._sync.progress
        progress.pages_skipped[skip.reason] = progress.pages_skipped.get(skip.reason, 0) + 1
        if progress.pages_skipped[skip.reason] <= MOST_SKIPS_LISTED:
            listed = SkippedPage(url=skip.address, reason=skip.reason, detail=skip.detail)
            progress.skipped.append(listed)
            progress.skipped.sort(key=lambda each: each.reason not in _FIRST_LISTED)
