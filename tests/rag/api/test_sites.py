"""Whole websites, served by this test on loopback."""

import gzip

import pytest
from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse

from balie_rag.jobs.intake import Intake
from balie_rag.jobs.queue import JobQueue
from tests.rag.api.test_jobs import move_clock, text_of
from tests.rag.readers.making import paragraph, pdf
from tests.support.databases import on_database
from tests.support.serving import serve


def page(text, *links, head=""):
    menu = "".join(f'<a href="{link}">link</a>' for link in links)
    body = f"<nav>{menu}</nav><main><p>{text}</p></main>"
    return Response(f"<html><head>{head}</head><body>{body}</body></html>", media_type="text/html")


class Website:
    def __init__(self):
        self.app, self.pages, self.asked = FastAPI(openapi_url=None), {}, []
        self.app.get("/{path:path}")(self._answer)

    async def _answer(self, request: Request):
        path = str(request.url).removeprefix(self.url)
        self.asked.append(path)
        return self.pages.get(path) or self.pages.get("*") or Response(status_code=404)

    def sitemap(self, *paths, of="url"):
        entries = "".join(f"<{of}><loc>\n {self.url}{path} </loc></{of}>" for path in paths)
        root = "urlset" if of == "url" else "sitemapindex"
        xml = f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'
        return Response(xml, media_type="application/xml")

    def sync(self, path="/", status=200, **options):
        body = {"url": self.url + path} | options
        return self.shelf.request("POST", "/sites?wait=true", status, json=body)

    def stored(self):
        return [id.removeprefix(self.url) for id in self.shelf.ids()]

    def skipped(self, job):
        listed = job["progress"]["skipped"]
        return {each["url"].removeprefix(self.url): each["reason"] for each in listed}

    def text(self, path):
        return text_of(self.shelf, self.url + path)


@pytest.fixture(scope="module")
def server():
    website = Website()
    with serve(website.app) as website.url:
        yield website


@pytest.fixture
def site(server, shelf):
    server.shelf, server.asked = shelf, []
    server.pages = {
        "/": page("Bem-vindo.", "frete", "/trocas"),
        "/frete": page("O frete custa R$ 10.", "/"),
        "/trocas": page("Troque em 30 dias.", "/garantia"),
        "/garantia": page("Um ano de garantia."),
    }
    return server


def test_links_are_followed_under_the_path_and_what_is_skipped_is_reported(site):
    elsewhere = site.url.replace("127.0.0.1", "localhost")  # this server, as another site
    links = ["frete#prazo", "frete?utm_source=x", "copia", "index.html", "app", "velha", "sumiu"]
    links += ["privado/a", "busca", "blog/1", "sair", "logo.png", "tabela.csv", "/arquivos/m.pdf"]
    links += ["/loja", "/ajudante", "%2E%2E/loja", f"{elsewhere}/ajuda/outro", "mailto:a@b.c"]
    site.pages = {
        "/robots.txt": Response("User-agent: *\nDisallow: /ajuda/privado"),
        "/ajuda": RedirectResponse("/ajuda/"),
        "/ajuda/": page("Central de ajuda.", "copia", *links),
        "/ajuda/index.html": page("Central de ajuda."),
        "/ajuda/frete": page("O frete custa R$ 10."),
        "/ajuda/copia": page("Imprimir: R$ 10.", head='<link rel="canonical" href="frete">'),
        "/ajuda/app": page("", head="<script>render()</script>"),
        "/ajuda/velha": RedirectResponse("/ajuda/frete"),
        "/ajuda/sair": RedirectResponse("/ajuda/privado/b"),
        "/ajuda/busca": page("Resultados.", head='<meta name="ROBOTS" content="noindex">'),
        "/ajuda/tabela.csv": Response("a,b\n1,2", media_type="text/csv"),
        "/arquivos/m.pdf": Response(pdf(paragraph("Descalcifique a cafeteira todo mês."))),
    }
    job = site.sync("/ajuda", exclude=["/blog/"])

    assert site.stored() == ["/ajuda/", "/ajuda/frete", "/arquivos/m.pdf"]
    assert site.skipped(job) == {
        **dict.fromkeys(["/ajuda/copia", "/ajuda/index.html", "/ajuda/velha"], "duplicate"),
        "/ajuda/app": "empty",
        "/ajuda/sumiu": "missing",
        "/ajuda/privado/a": "robots",
        "/ajuda/sair": "redirected",
        "/ajuda/busca": "noindex",
        "/ajuda/blog/1": "excluded",
        "/ajuda/tabela.csv": "unsupported",
    }
    never = ("privado", "loja", "ajudante", "outro", "blog", "png", "utm")
    assert not [path for path in site.asked if any(word in path for word in never)]
    [best, *_] = site.shelf.search("Como descalcificar?")["passages"]
    assert best["url"] == f"{site.url}/arquivos/m.pdf"
    assert site.sync("/ajuda")["progress"]["documents_changed"] == 0
    assert len(site.stored()) == 3


def test_a_sitemap_decides_the_pages(site):
    def list_only(*paths):
        site.pages["/a.xml.gz"] = Response(gzip.compress(site.sitemap(*paths).body))

    site.pages["/robots.txt"] = Response(f"Sitemap: {site.url}/index.xml")
    site.pages["/index.xml"] = site.sitemap("/a.xml.gz", "/index.xml", of="sitemap")
    list_only("/frete", "/garantia")
    site.sync()
    assert site.stored() == ["/", "/frete", "/garantia"]

    site.pages["/"] = page("Bem-vindo.", "frete")
    for damaged in (site.sitemap("/frete", "/garantia").body[:-30], b""):
        site.pages["/a.xml.gz"] = Response(damaged)
        site.sync()
        assert site.stored() == ["/", "/frete", "/garantia"]

    list_only("/frete")
    assert site.sync()["progress"]["documents_removed"] == 1
    assert site.stored() == ["/", "/frete"]


def test_the_address_of_a_sitemap_can_be_given(site):
    site.pages["/mapas/a.xml"] = site.sitemap("/frete", "/troca")
    site.pages["/troca"] = RedirectResponse("/trocas")
    site.pages["/frete"] = page("O frete custa R$ 10.", "/frete.pdf")
    site.pages["/frete.pdf"] = Response(pdf(paragraph("Tabela de fretes.")))
    site.sync("/mapas/a.xml")
    assert site.stored() == ["/frete", "/frete.pdf", "/trocas"]

    # Neither the PDF nor the page behind the redirect is come across now, yet both are there.
    site.pages["/frete"] = site.pages["/troca"] = Response(status_code=403)
    site.sync("/mapas/a.xml")
    assert site.stored() == ["/frete", "/frete.pdf", "/trocas"]


def test_the_schedule_replaces_changed_pages_and_removes_dropped_ones(site, shelf, monkeypatch):
    shelf.put("horario", "Abrimos às 9h.")
    site.sync(refresh_hours=24, metadata={"category": "site"})
    site.pages["/frete"] = page("O frete custa R$ 15.")
    del site.pages["/trocas"]

    move_clock(monkeypatch, hours=25)
    on_database(
        shelf.client.database_url, lambda db: Intake(db, JobQueue(db, 30)).refresh_due_urls()
    )
    shelf.settle()

    assert site.stored() == ["horario", "/", "/frete"]
    assert "R$ 15" in shelf.search("frete", filter={"category": "site"})["passages"][0]["text"]
    [listed] = shelf.request("GET", "/sites")["items"]
    progress = listed["last_job"]["progress"]
    assert (listed["pages"], progress["documents_changed"], progress["documents_removed"]) == (
        2,
        1,
        2,
    )

    shelf.request("DELETE", "/sites", params={"url": site.url})
    assert (shelf.ids(), shelf.request("GET", "/sites")["items"]) == (["horario"], [])


def test_another_spelling_of_the_address_syncs_the_same_site(site, shelf):
    site.pages = {
        "/ajuda/": page("Central de ajuda.", "frete", "trocas", "blog"),
        "/ajuda/frete": page("O frete custa R$ 10."),
        "/ajuda/trocas": page("Troque em 30 dias."),
        "/ajuda/blog": page("Novidades."),
    }
    site.sync("/ajuda", status=422, exclude=["blog"])
    site.sync("/ajuda/")
    site.pages["/ajuda"] = RedirectResponse("/ajuda/")
    del site.pages["/ajuda/trocas"]
    site.sync("/ajuda")

    assert site.stored() == ["/ajuda/", "/ajuda/frete"]
    [listed] = shelf.request("GET", "/sites")["items"]
    assert (listed["url"], listed["pages"]) == (f"{site.url}/ajuda", 2)
    shelf.request("DELETE", "/sites", 204, params={"url": f"{site.url}/ajuda/"})
    assert site.stored() == []


def test_a_site_that_is_down_removes_nothing(site, monkeypatch):
    monkeypatch.setattr("balie_rag.jobs.worker.RETRY_SECONDS", (0, 0, 0))
    site.sync()
    working, before = site.pages, site.stored()
    for pages, cause in (
        ({"*": Response(status_code=503)}, "503"),
        ({}, "404"),
        ({"*": page("Voltamos logo.")}, "is down"),
        ({"/": page("Voltamos logo."), "*": RedirectResponse("/")}, "is down"),
        ({"/": working["/"], "*": page("Voltamos logo.")}, "is down"),
        ({"/": page("Welcome to nginx!")}, "is down"),
        ({path: page(f"{path} volta logo ({len(path)}).") for path in working}, "is down"),
        ({"*": page("")}, "JavaScript"),
        (working | {"/robots.txt": Response("User-agent: balie\nDisallow: /")}, "robots.txt"),
    ):
        site.pages = pages
        assert cause in site.sync(status=422)["detail"]
        assert (site.stored(), site.text("/")) == (before, "Bem-vindo.")
        assert site.text("/frete") == "O frete custa R$ 10."

    # The only way to /garantia leads through the page that fails.
    site.pages = working | {"/trocas": Response(status_code=500)}
    assert site.skipped(site.sync()) == {"/trocas": "failed"}
    assert site.stored() == before


def test_files_that_are_still_served_do_not_hide_that_a_site_is_down(site, monkeypatch):
    monkeypatch.setattr("balie_rag.jobs.worker.RETRY_SECONDS", (0, 0, 0))
    files = {f"/{name}.pdf": Response(pdf(paragraph(f"Manual do {name}."))) for name in "ab"}
    site.pages |= files | {"/garantia": page("Um ano de garantia.", *files)}
    site.sync()
    site.pages = files | {"*": page("Voltamos logo.", *files)}
    assert "is down" in site.sync(status=422)["detail"]
    assert len(site.stored()) == 6


def test_pages_that_differ_only_in_a_title_or_a_price_are_kept_up_to_date(site):
    for price in (50, 60):
        site.pages = {"/": page("Camisetas.", "azul", "verde", "rosa")} | {
            f"/{colour}": page(f"Custa R$ {price}.", head=f"<title>Camiseta {colour}</title>")
            for colour in ("azul", "verde", "rosa")
        }
        site.sync()
        assert site.text("/rosa") == f"Custa R$ {price}."


def test_include_and_max_pages(site):
    assert site.skipped(site.sync(max_pages=2)) == {"/trocas": "limit"}
    assert site.stored() == ["/", "/frete"]

    site.sync(include=["/gar*ia"])
    assert site.stored() == ["/garantia"]


def test_pages_that_all_call_themselves_the_home_page_are_kept(site):
    site.pages["/frete"] = page("O frete custa R$ 10.", head='<link rel="canonical" href="/">')
    site.sync()
    assert "/frete" in site.stored()


def test_what_staff_did_to_a_page_outlasts_a_sync(site, shelf):
    for_staff = {"url": f"{site.url}/garantia", "metadata": {"audience": "staff"}}
    shelf.request("POST", "/urls?wait=true", json=for_staff)
    site.pages["/garantia"] = page("Um ano de garantia.", "/trocas?imprimir")
    site.pages["/trocas?imprimir"] = site.pages["/trocas"]
    site.sync()
    shelf.request("DELETE", f"/documents/{site.url}/trocas")
    shelf.put(f"{site.url}/frete", "O frete é grátis.")

    assert site.skipped(site.sync()) == {"/trocas": "deleted", "/trocas?imprimir": "duplicate"}
    assert (site.stored(), site.text("/frete")) == (
        ["/", "/frete", "/garantia"],
        "O frete é grátis.",
    )
    assert f"{site.url}/garantia" not in shelf.found("garantia")
