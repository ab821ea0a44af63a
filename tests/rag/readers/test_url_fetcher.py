"""Every connection is led to the test's own server, whichever address the fetcher asks for."""

import asyncio
import gzip
import socket
import ssl

import httpx
import pytest
import trustme

from balie_kit.errors import Invalid, NotFound, TooLarge, Unavailable
from balie_rag.adapters.url_fetcher import UrlFetcher, is_public
from balie_rag.ingestion.readers import Limits

PUBLIC = "93.184.216.34"
PRIVATE = ["127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1"]
PRIVATE += ["0.0.0.0", "224.0.0.1", "::", "::1", "fe80::1", "fd12::1", "fec0::1", "::127.0.0.1"]
PRIVATE += ["::ffff:127.0.0.1", "64:ff9b::10.1.2.3", "2002:7f00:1::"]


def reply(status=200, body=b"Hello", **headers):
    lines = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items())
    return f"HTTP/1.1 {status} X\r\nConnection: close\r\n{lines}\r\n".encode() + body


class Site(httpx.AsyncBaseTransport):
    """The server, the resolver and the only way out."""

    def __init__(self):
        self.pages = {"/": reply()}
        self.dns = {"shop.example": [[PUBLIC]]}  # successive answers; the last one repeats
        self.dialled, self.requests, self.down = [], [], set()
        self.trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    async def start(self, tls=None):
        self.server = await asyncio.start_server(self.answer, "127.0.0.1", 0, ssl=tls)

    async def answer(self, reader, writer):
        request = (await reader.readuntil(b"\r\n\r\n")).decode()
        self.requests.append(request)
        page = self.pages[request.split()[1]]
        writer.write(page or reply())
        if page is None:  # never finishes
            await reader.read()
        writer.close()

    async def resolve(self, host):
        if host not in self.dns:
            raise socket.gaierror
        answers = self.dns[host]
        return answers.pop(0) if answers[1:] else answers[0]

    async def handle_async_request(self, request):
        self.dialled.append(request.url.host)
        if request.url.host in self.down:
            raise httpx.ConnectError("refused")
        port = self.server.sockets[0].getsockname()[1]
        request.url = request.url.copy_with(host="127.0.0.1", port=port)
        return await httpx.AsyncHTTPTransport(verify=self.trust).handle_async_request(request)

    def fetch(self, url="http://shop.example/", allow_private=False, **limits):
        options = {"resolve": self.resolve, "new_transport": lambda: self}
        return UrlFetcher(allow_private, Limits(**limits), **options).fetch(url)


@pytest.fixture
async def site():
    site = Site()
    await site.start()
    yield site
    site.server.close()


async def test_follows_redirects_and_unpacks(site):
    site.pages["/"] = reply(301, location="/a/frete%20gr%C3%A1tis.md")
    site.pages["/a/frete%20gr%C3%A1tis.md"] = reply(
        body=gzip.compress(b"Text"), content_encoding="gzip", content_type="text/markdown"
    )
    url = "http://shop.example/a/frete%20gr%C3%A1tis.md"
    assert await site.fetch() == ("frete grátis.md", "text/markdown", b"Text", url)
    assert "Host: shop.example\r\n" in site.requests[0]


async def test_a_download_has_the_name_that_the_server_gives(site):
    site.pages["/"] = reply(content_disposition='attachment; filename="../faq.csv"')
    assert (await site.fetch()).name == "faq.csv"


@pytest.mark.parametrize("address", PRIVATE)
async def test_private_addresses_are_refused_by_every_route(site, address):
    literal = f"http://[{address}]/" if ":" in address else f"http://{address}/"
    site.dns["inside.example"] = [[PUBLIC, address]]
    site.pages["/literal"] = reply(302, location=literal)
    site.pages["/named"] = reply(307, location="//inside.example/")
    redirects = ["http://shop.example/literal", "http://shop.example/named"]
    for url in [literal, "http://inside.example/", *redirects]:
        with pytest.raises(Invalid, match="private address"):
            await site.fetch(url)
    assert site.dialled == [PUBLIC, PUBLIC]


def test_public_addresses():
    assert all(map(is_public, [PUBLIC, "2606:2800:220:1::1", f"64:ff9b::{PUBLIC}"]))


async def test_private_addresses_can_be_allowed(site):
    port = site.server.sockets[0].getsockname()[1]
    fetcher = UrlFetcher(True, Limits(), resolve=site.resolve)
    assert (await fetcher.fetch(f"http://127.0.0.1:{port}/")).data == b"Hello"


async def test_the_checked_address_is_the_one_dialled(site):
    site.dns["shop.example"] = [[PUBLIC], ["127.0.0.1"]]
    site.pages["/"] = reply(302, location="/again")
    with pytest.raises(Invalid, match="private address"):
        await site.fetch()
    assert site.dialled == [PUBLIC]


async def test_the_next_address_is_tried(site):
    site.dns["shop.example"] = [["2606:2800:220:1::1", PUBLIC]]
    site.down = {"2606:2800:220:1::1"}
    assert (await site.fetch()).data == b"Hello"


async def test_the_certificate_is_checked_against_the_name(site):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("shop.example").configure_cert(tls)
    authority.configure_trust(site.trust)
    site.server.close()
    await site.start(tls)
    assert (await site.fetch("https://shop.example/")).data == b"Hello"
    site.dns["other.example"] = [[PUBLIC]]
    with pytest.raises(Unavailable, match="CERTIFICATE_VERIFY_FAILED"):
        await site.fetch("https://other.example/")


@pytest.mark.parametrize(
    "url",
    [
        "file:///nothing",
        "ftp://shop.example/",
        "shop.example",
        "http://",
        "http://[::1",
        "http://shop.example:99999/",
        "http://user:secret@shop.example/",
        "http://shop.example/a\r\nX: y",
        "http://xn--/",
    ],
)
async def test_other_urls_are_refused(site, url):
    with pytest.raises(Invalid):
        await site.fetch(url)
    assert not site.dialled


@pytest.mark.parametrize(
    ("page", "error", "cause"),
    [
        (reply(404), NotFound, "404"),
        (reply(403), Invalid, "403"),
        (reply(503), Unavailable, "503"),
        (reply(302, location="/?token=secret"), Invalid, "max_redirects"),
        (reply(302, location="file:///nothing"), Invalid, "Only URLs with http"),
        (reply(content_length=10**9), TooLarge, "max_file_mb"),
        (reply(body=b"a" * 20_000), TooLarge, "max_file_mb"),
        (reply(body=gzip.compress(b"a" * 10**6), content_encoding="gzip"), TooLarge, "max_file_mb"),
        (reply(body=gzip.compress(b"abc")[:-6], content_encoding="gzip"), Unavailable, "cut short"),
        (reply(content_length=99), Unavailable, "could not be fetched"),
        (reply(content_encoding="br"), Invalid, "compression"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_failures_name_their_cause(site, page, error, cause):
    site.pages["/?token=secret"] = page
    with pytest.raises(error, match=cause) as raised:
        await site.fetch("http://shop.example/?token=secret", max_file_mb=0.01)
    assert "secret" not in str(raised.value)


async def test_slow_and_unknown_hosts(site):
    site.pages["/"] = None
    with pytest.raises(Unavailable, match="fetch_seconds"):
        await site.fetch(fetch_seconds=0.2)
    with pytest.raises(Unavailable, match="could not be resolved"):
        await site.fetch("http://unknown.example/")
