import asyncio

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from balie_kit.errors import Invalid, Unavailable
from balie_rag.adapters.url_fetcher import UrlFetcher
from balie_rag.ingestion.document import Fetched
from balie_rag.ingestion.readers import Limits
from balie_rag.sources.site.addresses import Scope, is_same_site, tidy
from balie_rag.sources.site.crawl import Crawl
from balie_rag.sources.site.listings import links_of, sitemap_of
from balie_rag.sources.site.visitor import SiteDown, Visitor

HOME = "https://loja.example/ajuda/"


def file(text, encoding="utf-8", media_type=None):
    return Fetched("a", media_type, text.encode(encoding), HOME)


@pytest.mark.parametrize(
    ("link", "address"),
    [
        ("HTTPS://Loja.Example:443", "https://loja.example/"),
        (" ./a/../trocas#prazo ", f"{HOME}trocas"),
        ("devolução já", f"{HOME}devolu%C3%A7%C3%A3o%20j%C3%A1"),
        ("devolu%c3%a7%C3%A3o%2Dx", f"{HOME}devolu%C3%A7%C3%A3o-x"),
        ("p?utm_source=a&id=2&gclid=3", f"{HOME}p?id=2"),
        ("%2e%2e/conta", "https://loja.example/conta"),
        *((link, None) for link in ("tel:1", "//a:b@loja.example", "http://[", "//x:y", "a" * 600)),
    ],
)
def test_an_address_has_one_spelling(link, address):
    assert tidy(link, HOME) == address


@given(st.text("/.%2eE?&=#:; aç", max_size=12))
def test_tidying_twice_changes_nothing(link):
    address = tidy(link, HOME)
    assert address is None or tidy(address) == address


def test_a_site_is_its_host_and_what_lies_under_its_path():
    for start in (HOME, HOME[:-1], f"{HOME}index.html", f"{HOME}sitemap.xml.gz"):
        holds = Scope(start).holds
        assert all(map(holds, (HOME[:-1], "http://www.loja.example/ajuda/a", tidy("/a.PDF", HOME))))
        others = ("/ajudante", "/", "//blog.loja.example/ajuda/", "//loja.example:81/ajuda/")
        assert not any(holds(tidy(other, HOME)) for other in others)


def test_in_a_pattern_only_the_star_is_special():
    scope = Scope(HOME, exclude=["?p=", "/Promoções/", f"{HOME}v*/old", "[x]"])
    for link in ("a?p=2", "promoções/a", "v1/old", "[x]"):
        assert scope.excludes(tidy(link, HOME))
    for link in ("ap=2", "v1/new", "x"):
        assert not scope.excludes(tidy(link, HOME))


def test_links_are_read_as_a_browser_reads_them():
    html = """<base href="/pt/"><meta name=robots content="max-image-preview: none">
        <a href="ação">a</a><a rel="NoFollow" href="carrinho">b</a><area href="mapa">
        <meta http-equiv="Refresh" content="0; URL='nova'">"""
    said = links_of(file(html, "cp1252", "text/html; charset=windows-1252"))
    assert said.links == [tidy(f"/pt/{name}", HOME) for name in ("ação", "mapa", "nova")]
    assert not said.noindex
    closed = links_of(file('<meta name=robots content=none><a href="a">a</a>'))
    assert (closed.links, closed.noindex) == ([], True)


def test_sitemaps_as_sites_really_write_them():
    xml = f"""\ufeff\r\n<?xml version="1.0"?><urlset xmlns="x" xmlns:image="y"><!-- by a plugin -->
        <url><image:image><image:loc>{HOME}a.png</image:loc></image:image>
        <loc><![CDATA[{HOME}a?b=1&c=2]]></loc></url><url/></urlset>"""
    assert sitemap_of(file(xml)).pages == [f"{HOME}a?b=1&c=2"]
    assert sitemap_of(file(f"{HOME}a\r\n{HOME}b\r\n")).pages == [f"{HOME}a", f"{HOME}b"]
    assert sitemap_of(file("<html>Not found</html>")) is None


def test_a_sitemap_cannot_read_a_local_file(tmp_path):
    (secret := tmp_path / "secret").write_text("segredo")
    xml = f"""<!DOCTYPE urlset [<!ENTITY x SYSTEM "{secret.as_uri()}">]>
        <urlset><url><loc>{HOME}&x;</loc></url></urlset>"""
    assert sitemap_of(file(xml)).pages == [HOME]


async def test_a_site_at_a_private_address_is_never_connected_to():
    async def resolve(_host):
        return ["127.0.0.1"]

    class NoNetwork(httpx.AsyncBaseTransport):
        async def handle_async_request(self, request):
            pytest.fail(f"it asked for {request.url}")

    fetcher = UrlFetcher(False, Limits(), resolve=resolve, new_transport=NoNetwork)
    with pytest.raises(Invalid, match="private address"):
        await Crawl(Visitor(fetcher.fetch, 0), Scope(HOME)).begin()


async def test_the_visitor_keeps_the_crawl_delay_and_backs_off(monkeypatch):
    pauses = []

    async def sleep(seconds):
        pauses.append(round(seconds))

    async def fetch(url, _may_follow):
        if url.endswith("robots.txt"):
            return file("\ufeffUser-agent: *\nCrawl-delay: 5")
        raise Unavailable("the server answered with status 429.")

    monkeypatch.setattr(asyncio, "sleep", sleep)
    monkeypatch.setattr(asyncio.get_running_loop(), "time", lambda: 0)
    visitor = Visitor(fetch, 1)
    await visitor.read_rules(HOME)
    for _ in range(8):
        with pytest.raises(Unavailable) as caught:
            await visitor.get(HOME)
    assert caught.type is SiteDown
    assert pauses == [5, 10, 20, 40, 60, 60, 60, 60]


@pytest.mark.parametrize(
    ("other", "is_same"),
    [
        ("https://example.com/help/", True),
        ("http://www.example.com/help", True),
        ("https://example.com/help/index.html", True),
        ("https://example.com/", False),
        ("https://example.com/help/sitemap.xml", False),
        ("https://example.com/help?lang=nl", False),
        ("https://nl.example.com/help", False),
        ("https://example.com:8443/help", False),
    ],
)
def test_a_site_is_the_same_however_its_address_is_typed(other, is_same):
    assert is_same_site("https://example.com/help", other) == is_same
