"""Downloads a URL without letting it reach the network that Balie stands in."""

import asyncio
import socket
import zlib
from collections.abc import Awaitable, Callable
from email.message import Message
from functools import cache
from ipaddress import IPv6Address, ip_address, ip_network
from pathlib import PurePosixPath

import httpx

from balie_kit.errors import BalieError, Invalid, NotFound, TooLarge, Unavailable
from balie_rag.ingestion.document import Fetched
from balie_rag.ingestion.readers import Limits
from balie_rag.sources.ports import MayFollow, RedirectRefused

Resolver = Callable[[str], Awaitable[list[str]]]

_HEADERS = {"User-Agent": "Balie (knowledge ingestion)", "Accept-Encoding": "gzip"}
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Protocol assignments, which older Pythons call global, and Azure's address for its own host.
_NOT_PUBLIC = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if ip in _NAT64:  # how a host with only IPv6 reaches IPv4
            return is_public(str(ip_address(ip.packed[-4:])))
        if ip not in _GLOBAL_UNICAST or ip.sixtofour or ip.teredo:
            return False
    return ip.is_global and not ip.is_multicast and not any(ip in net for net in _NOT_PUBLIC)


async def _resolve_with_dns(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


# Loading the certificates takes longer than fetching a page, and a site has many pages.
_certificates = cache(httpx.create_ssl_context)


def _new_transport() -> httpx.AsyncBaseTransport:
    # No reuse: a connection is known by its address, but verified for one host name only.
    return httpx.AsyncHTTPTransport(
        verify=_certificates(), limits=httpx.Limits(max_keepalive_connections=0)
    )


class UrlFetcher:
    def __init__(
        self,
        allow_private: bool,
        limits: Limits,
        *,
        resolve: Resolver = _resolve_with_dns,
        new_transport: Callable[[], httpx.AsyncBaseTransport] = _new_transport,
    ) -> None:
        self._allow_private = allow_private
        self._limits = limits
        self._resolve = resolve
        self._new_transport = new_transport

    async def fetch(self, url: str, may_follow: MayFollow | None = None) -> Fetched:
        """Raises Unavailable where a later attempt may succeed."""
        try:
            target = _checked(httpx.URL(url.strip()))
        except (httpx.InvalidURL, UnicodeError):
            raise Invalid("That is not a valid URL.") from None
        shown = target.copy_with(query=None, fragment=None)  # a query may hold a token
        seconds = self._limits.fetch_seconds
        try:
            transport = await asyncio.to_thread(self._new_transport)  # it loads certificates
            async with asyncio.timeout(seconds), transport:
                return await self._follow(transport, target, may_follow)
        except BalieError as error:
            raise type(error)(f"{shown}: {error}") from None
        except TimeoutError:
            raise Unavailable(f"{shown}: not fetched in {seconds:g} s (fetch_seconds).") from None
        except (httpx.InvalidURL, UnicodeError):
            raise Invalid(f"{shown}: it leads to an address that is not valid.") from None
        except (httpx.HTTPError, OSError, zlib.error) as error:
            cause = str(error) or type(error).__name__
            raise Unavailable(f"{shown}: it could not be fetched ({cause}).") from None

    async def _follow(
        self, transport: httpx.AsyncBaseTransport, url: httpx.URL, may_follow: MayFollow | None
    ) -> Fetched:
        for _ in range(self._limits.max_redirects + 1):
            response = await self._get(transport, url)
            try:
                if not response.has_redirect_location:
                    _refuse_failure(response.status_code)
                    media_type = response.headers.get("content-type")
                    body = await self._body(response)
                    return Fetched(_file_name(url, response), media_type, body, str(url))
                url = _checked(url.join(response.headers["location"]))
                if may_follow and not may_follow(str(url)):
                    raise RedirectRefused(f"it redirects to {url.copy_with(query=None)}.")
            finally:
                await response.aclose()
        raise Invalid(f"it redirects more than {self._limits.max_redirects} times (max_redirects).")

    async def _get(self, transport: httpx.AsyncBaseTransport, url: httpx.URL) -> httpx.Response:
        """Connects to an address that was checked, so a second DNS answer cannot swap it."""
        host = url.raw_host.decode("ascii")
        addresses = await self._addresses(host)
        failure: Exception = Unavailable(f"the name {host} has no address.")
        for address in addresses:
            patience = self._limits.fetch_seconds / min(len(addresses), 4)
            request = httpx.Request(
                "GET",
                url.copy_with(host=address),
                headers={**_HEADERS, "Host": url.netloc.decode("ascii")},
                extensions={"sni_hostname": host, "timeout": {"connect": patience}},
            )
            try:
                return await transport.handle_async_request(request)
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                failure = error
        raise failure

    async def _addresses(self, host: str) -> list[str]:
        try:
            addresses = [str(ip_address(host))]
        except ValueError:
            try:
                addresses = await self._resolve(host)
            except OSError:
                raise Unavailable(f"the name {host} could not be resolved.") from None
        if not self._allow_private and not all(map(is_public, addresses)):
            raise Invalid(
                f"{host} is a private address, and fetching those is not allowed"
                " (knowledge.allow_private_urls)."
            )
        return addresses

    async def _body(self, response: httpx.Response) -> bytes:
        most = self._limits.max_bytes
        if int(response.headers.get("content-length", 0)) > most:
            raise TooLarge(self._limits.too_large)
        encoding = response.headers.get("content-encoding", "").lower() or "identity"
        if encoding not in ("identity", "gzip", "x-gzip", "deflate"):
            raise Invalid(f"the server used the compression `{encoding}`, which was not asked for.")
        # Unpacked here, since httpx would unpack a whole chunk before it could be measured.
        packed = None if encoding == "identity" else zlib.decompressobj(zlib.MAX_WBITS | 32)
        body, received = bytearray(), 0
        async for chunk in response.aiter_raw():
            received += len(chunk)
            body += packed.decompress(chunk, most + 1 - len(body)) if packed else chunk
            if max(received, len(body)) > most:
                raise TooLarge(self._limits.too_large)
        if packed and not packed.eof:
            raise Unavailable("the download was cut short.")
        return bytes(body)


def _checked(url: httpx.URL) -> httpx.URL:
    if url.scheme not in ("http", "https") or not url.host or not 0 < (url.port or 80) < 65536:
        raise Invalid("Only URLs with http:// or https://, a host and a valid port can be fetched.")
    if url.userinfo:  # it would be shown to customers as the source
        raise Invalid("A URL with a user name or password in it cannot be fetched.")
    return url


def _refuse_failure(status: int) -> None:
    message = f"the server answered with status {status}."
    if status in (404, 410):
        raise NotFound(message)
    if status in (408, 429) or status >= 500:
        raise Unavailable(message)
    if status not in (200, 203):
        raise Invalid(message)


def _file_name(url: httpx.URL, response: httpx.Response) -> str:
    headers = Message()
    headers["content-disposition"] = response.headers.get("content-disposition", "")
    return PurePosixPath(headers.get_filename() or url.path).name or url.host
