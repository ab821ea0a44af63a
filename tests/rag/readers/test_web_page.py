import pytest

from balie_kit.errors import Invalid
from tests.rag.readers.making import read, read_text

URL = "https://loja.example/ajuda/trocas"


async def test_only_the_content_stays():
    page = """<!doctype html><html lang="pt-BR"><head><title>Trocas | Loja</title>
    <meta name="category" content="Ajuda"><style>.secret { display: none }</style></head>
    <body class="cookie-consent"><header><h1><a href="/">Loja</a></h1>Frete grátis</header>
    <nav><a href="/">Início</a></nav><div class="sidebar"><a href="/a">Ofertas</a></div>
    <div id="cookie-banner">Usamos cookies <button>Aceitar</button></div>
    <form><article><header><h1>Trocas</h1></header>
    <p>Use o <a href="../form (1)">formulário</a>
       em <a href="javascript:go()">7 dias</a>.<script>track()</script><!-- note -->
    <p hidden>x1<p style="DISPLAY : none">x2<p class="secret">x3<p style="font-size:0px">x4
    <p><span class="sr-only">x5</span><span style="font-size:0.9em">AB_12 * 2</span></p>
    <aside>Guarde a nota.</aside><div class="menu">Café: R$ 5</div>
    <section id="cookies">Guardamos cookies por 30 dias.</section>
    </article></form><footer>© Loja</footer>"""
    document = await read("trocas", page, url=URL, media_type="text/html")
    assert (document.title, document.lang, document.url) == ("Trocas", "pt", URL)
    assert document.metadata == {"category": "Ajuda"}
    assert document.parts[0].text.split("\n\n") == [
        "# Trocas",
        "Use o [formulário](https://loja.example/form%20%281%29) em 7 dias.",
        "AB_12 * 2",
        "Guarde a nota.",
        "Café: R$ 5",
        "Guardamos cookies por 30 dias.",
    ]


@pytest.mark.parametrize(
    "page",
    [
        "<!doctype html><title>Loja</title><section><p>Um.</section><p>Dois.",
        "<!doctype html><title>Loja</title><main><p>Um.<p>Dois.</main>",
        "<title>Loja</title><my-card>Um.</my-card><p>Dois.",
        "<title>Loja</title><body><p>Um.</p></body><p>Dois.</p>",
        "<html><title>Loja</title><body><p>Um.</p></body></html><p>Dois.</p>",
        "<head><title>Loja</title><xml><o:Author>x</o:Author></xml></head><body hidden>Um.<p>Dois.",
    ],
)
async def test_text_outside_the_body_tags_is_read_as_a_browser_shows_it(page):
    document = await read("a.html", page)
    assert (document.title, document.parts[0].text) == ("Loja", "Um.\n\nDois.")


@pytest.mark.parametrize(
    "accordion",
    [
        "<details><summary>Posso trocar?</summary><p>Sim.</p></details>",
        '<h2><button aria-controls="p">Posso trocar?</button></h2><div id="p" hidden>Sim.</div>',
        '<button aria-expanded="false">Posso trocar?</button><div aria-hidden="true">Sim.</div>',
        '<div class="faq-question">Posso trocar?</div><div style="display:none">Sim.</div>',
        '<div class="accordion-item"><h2 class="accordion-header"><button>Posso trocar?</button>'
        '</h2><div class="accordion-collapse hidden"><p>Sim.</p><p hidden>x</p></div></div>',
        '<dl><dt>Posso trocar?</dt><dd style="display:none">Sim.</dd></dl>',
        '<div class="faq"><header><h2>Posso trocar?</h2></header><div hidden>Sim.</div></div>',
    ],
)
async def test_accordions_become_sections(accordion):
    text = await read_text("a.html", f"<h1>FAQ</h1>{accordion}")
    assert text == "# FAQ\n\n## Posso trocar?\n\nSim."


async def test_table_cells_keep_their_headers():
    page = """<table><tr><td><table><caption>Frete</caption><thead>
    <tr><th rowspan=2>Região<th colspan=2>Dias<tr><th>PAC<th>Sedex</thead>
    <tr><td rowspan=2>Sul<td>5<br>úteis<td><img alt="sim" src="v.png">
    <tr><td colspan=2>a|b</table></table>"""
    assert (await read_text("a.html", page)).splitlines() == [
        "Frete",
        "",
        "| Região | Dias PAC | Dias Sedex |",
        "| --- | --- | --- |",
        "| Sul | 5 úteis | sim |",
        r"| Sul | a\|b | a\|b |",
    ]


async def test_a_saved_page_knows_its_address_and_encoding():
    page = f'<meta charset="iso-8859-1"><link rel=canonical href="{URL}"><a href="b">Só € 5</a>'
    for encoding in ("cp1252", "utf-8"):
        text = await read_text("a.htm", page.encode(encoding))
        assert text == "[Só € 5](https://loja.example/ajuda/b)"


async def test_neighbouring_elements_do_not_fuse_into_another_number():
    page = "<p>R$ 19<sup>90</sup></p><div><span>12</span></div><div>34</div>"
    assert await read_text("a.html", page) == "R$ 19,90\n\n12\n\n34"


async def test_a_page_made_by_scripts_is_refused():
    with pytest.raises(Invalid, match="JavaScript"):
        await read("a.html", '<nav>Menu</nav><div id="root"></div><script>render()</script>')
