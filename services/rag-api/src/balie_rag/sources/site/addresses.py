"""Which addresses are a site's, and the one spelling of each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from urllib.parse import SplitResult, quote, unquote, urljoin, urlsplit

_LONGEST = 512  # an address is its document's id
_TRACKING = re.compile(r"utm_\w+|[a-z]+clid|srsltid|_ga|_gl|mc_[ce]id|phpsessid|jsessionid", re.I)
_PAGE_NAME = re.compile(r"[^/]*\.(x?html?|php|aspx?|jsp|xml(\.gz)?|txt)$", re.I)
_INDEX_PAGE = re.compile(r"/index\.(x?html?|php|aspx?|jsp)$", re.I)
_MEDIA = re.compile(
    r"\.(png|jpe?g|gif|webp|avif|svg|ico|bmp|tiff?|heic|mp[34]|mov|avi|webm|ogg|wav|css|m?js|json"
    r"|map|woff2?|[ot]tf|eot|zip|gz|bz2|xz|tar|rar|7z|exe|dmg|apk|deb|iso|xml|rss|atom|ics)$",
    re.I,
)


def tidy(reference: str, base: str = "") -> str | None:
    """The whole address, without what does not change the page. None if it is no web address."""
    try:
        parts = urlsplit(urljoin(base, reference.strip()))
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not host or "@" in parts.netloc:
        return None
    host = f"[{host}]" if ":" in host else host
    if port not in (None, {"http": 80, "https": 443}[parts.scheme]):
        host = f"{host}:{port}"
    # Dots are resolved after they are unescaped, or `%2E%2E` would climb out of the site's path.
    path = urlsplit(urljoin("http://host", "/." + _escaped(parts.path or "/"))).path
    pairs = [pair for pair in parts.query.split("&") if pair]
    query = "&".join(pair for pair in pairs if not _TRACKING.fullmatch(pair.partition("=")[0]))
    address = SplitResult(parts.scheme, host, path, _escaped(query), "").geturl()
    return address if len(address) <= _LONGEST else None


def _escaped(text: str) -> str:
    def plainest(escape: re.Match[str]) -> str:
        character = unquote(escape[0])
        return character if re.fullmatch(r"[A-Za-z0-9._~-]", character) else escape[0].upper()

    escaped = quote(text, safe="%/:?[]@!$&'()*+,;=", errors="replace")
    return re.sub("%[0-9a-fA-F]{2}", plainest, escaped)


def is_same_site(one: str, other: str) -> bool:
    """Whether two tidied start addresses differ only in how people type them."""

    def plainest(address: str) -> tuple[str, str, str]:
        parts = urlsplit(address)
        path = _INDEX_PAGE.sub("", parts.path).rstrip("/")
        return parts.netloc.removeprefix("www."), path, parts.query

    return plainest(one) == plainest(other)


def is_pdf(address: str) -> bool:
    return urlsplit(address).path.lower().endswith(".pdf")


def is_media(address: str) -> bool:
    return bool(_MEDIA.search(urlsplit(address).path))


@dataclass(frozen=True)
class Scope:
    start: str  # tidied
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()

    @property
    def folder(self) -> str:
        """`/help/` for `/help`, `/help/` and `/help/index.html`."""
        return _PAGE_NAME.sub("", urlsplit(self.start).path).rstrip("/") + "/"

    def is_on_site(self, address: str) -> bool:
        """A site is the same with `www.` and without, and over HTTP and HTTPS."""
        hosts = (urlsplit(each).netloc.removeprefix("www.") for each in (address, self.start))
        return len(set(hosts)) == 1

    def holds(self, address: str) -> bool:
        """A PDF may lie anywhere on the site, as most sites keep all uploads in one folder."""
        is_under = f"{urlsplit(address).path}/".startswith(self.folder)
        return self.is_on_site(address) and (is_under or is_pdf(address))

    def excludes(self, address: str) -> bool:
        return any(_matches(pattern, address) for pattern in self.exclude)

    def includes(self, address: str) -> bool:
        is_listed = not self.include or any(_matches(each, address) for each in self.include)
        return is_listed and not self.excludes(address)


def _matches(pattern: str, address: str) -> bool:
    """A pattern may stand anywhere in the path and query. Only `*` is special."""
    pattern = unquote(re.sub("(?i)^https?://[^/]*", "", pattern)).lower()
    literal = re.sub(r"[\[?]", r"[\g<0>]", pattern)
    parts = urlsplit(address)
    rest = parts.path + (f"?{parts.query}" if parts.query else "")
    return fnmatchcase(unquote(rest).lower(), f"*{literal}*")
