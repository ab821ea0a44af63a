"""Where a page or a sitemap says that other pages are."""

import io
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass, field

from bs4 import BeautifulSoup
from bs4.filter import SoupStrainer
from lxml import etree

from balie_kit.errors import Invalid
from balie_rag.ingestion.document import Fetched
from balie_rag.ingestion.readers.page_marks import attribute
from balie_rag.sources.site.addresses import tidy

# These are parsed outside the readers' sandbox, so they are held to a size.
_PAGE_BYTES = 3_000_000
_SITEMAP_BYTES = 50 * 2**20  # the limit of the sitemap protocol
_SITEMAP_ENTRIES = 50_000
_TAGS = SoupStrainer(["a", "area", "frame", "link", "base", "meta"])


@dataclass(frozen=True)
class PageLinks:
    links: list[str] = field(default_factory=list)
    canonical: str | None = None
    noindex: bool = False


@dataclass(frozen=True)
class Sitemap:
    pages: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)


def links_of(page: Fetched) -> PageLinks:
    charset = re.search(r"charset=\W?([\w-]+)", page.media_type or "", re.I)
    soup = BeautifulSoup(
        page.data[:_PAGE_BYTES], "lxml", parse_only=_TAGS, from_encoding=charset and charset[1]
    )
    base = tidy(attribute(soup.select_one("base[href]"), "href"), page.url) or page.url
    rules = {
        rule
        for tag in soup.select("meta[name=robots i], meta[name=balie i]")
        for rule in re.findall(r"[\w-]+(?::\s*[\w-]+)?", attribute(tag, "content").lower())
    }
    references = [
        attribute(tag, "href") or attribute(tag, "src")
        for tag in soup.select("a, area, frame")
        if "nofollow" not in attribute(tag, "rel").lower()
    ]
    refresh = attribute(soup.select_one("meta[http-equiv=refresh i]"), "content")
    references.append(refresh.partition("=")[2].strip("'\""))
    links = dict.fromkeys(tidy(each, base) for each in references if each)
    canonical = attribute(soup.select_one("link[rel~=canonical i]"), "href")
    return PageLinks(
        links=[] if rules & {"nofollow", "none"} else list(filter(None, links)),
        canonical=tidy(canonical, base) if canonical else None,
        noindex=bool(rules & {"noindex", "none"}),
    )


def sitemap_of(file: Fetched) -> Sitemap | None:
    """None if it is no sitemap, as when a site answers every address with its home page."""
    data = file.data
    if data.startswith(b"\x1f\x8b"):
        with suppress(zlib.error):
            data = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(data, _SITEMAP_BYTES)
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    if re.match(rb"https?://", data):
        lines = data.decode(errors="replace").split(maxsplit=_SITEMAP_ENTRIES)
        return Sitemap(pages=list(filter(None, map(tidy, lines))))
    if not re.search(rb"<(\w+:)?(urlset|sitemapindex)\b", data[:4000]):
        return None
    found = Sitemap()
    lists = {"url": found.pages, "sitemap": found.sitemaps}
    entries = etree.iterparse(io.BytesIO(data), resolve_entities=False, no_network=True)
    try:
        for _, entry in entries:
            kind = str(entry.tag).rpartition("}")[2]
            if kind in lists:
                location = (entry.findtext("{*}loc") or "").strip()
                if location and (address := tidy(location, file.url)):
                    lists[kind].append(address)
                entry.clear()
    except etree.XMLSyntaxError as error:
        # Half a list would pass for a site that has dropped its other pages.
        raise Invalid(f"{file.url}: the sitemap is damaged on line {error.lineno}.") from None
    return found
