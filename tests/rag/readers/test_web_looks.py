"""What a web page says by its looks, and a customer must be told in words."""

import pytest

from tests.rag.readers.making import read_text


@pytest.mark.parametrize(
    "price",
    [
        "<s>R$ 89,00</s> R$ 64,50",
        "<strike><b>R$ 89,00</b></strike>R$ 64,50",
        '<span style="TEXT-DECORATION-LINE: line-through">R$ <b>89</b>,00</span> R$ 64,50',
        "<style>.box > .a, p::after { color: red; text-decoration: underline line-through }</style>"
        '<p class="box"><i class="a">R$ 89,00</i> R$ 64,50',
        '<span class="text-sm line-through">R$ 89,00</span> R$ 64,50',
        '<p><span class="old-price">R$ 89,00</span> <span class="price">R$ 64,50</span>',
        '<p><span class="x-listPriceValue">R$ 89,00</span> <span>R$ 64,50</span>',
        '<span class="list-price">R$ 64,50</span>',
        '<del aria-hidden="true">R$ 89,00</del><span class="sr-only">Era R$ 89,00</span>'
        '<ins aria-hidden="true">R$ 64,50</ins><span class="sr-only">Agora R$ 64,50</span>',
        '<span aria-hidden="true">R$ </span><span aria-hidden="true">64</span><sup>50</sup>',
        '<div aria-hidden="true">R$ 64,50</div><div aria-hidden="true">R$ 0 <a href=a>Pagar</a>',
        'R$ 64<span class="price__cents">50</span>',
        'R$ 64,<span class="price-fraction">50</span>',
        'R$ 64<span style="vertical-align: super">50</span>',
        "R$ 64<small>50</small>",
        "R$ <big>64</big><small>50</small>",
        "<mark>R$ 64</mark><sub>50</sub>",
        '<span class="text-2xl">R$ 64</span><span class="align-super">50</span>',
        '<span>R$ </span><span>64</span> <div><span class="x__fractional-part">50</span></div>',
        "R$ 6<span lang=pt>4</span><span>,50</span>",
    ],
)
async def test_only_the_price_of_today_is_read(price):
    assert await read_text("a.html", price) == "R$ 64,50"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<b>R$ 19</b><sup><b>90</b></sup>", "**R$ 19,90**"),
        ("R$ 19<small>90 </small>por mês", "R$ 19,90 por mês"),
        (
            '<i class="price">€ 25</i><span class="stock">2 op voorraad</span>',
            "*€ 25* 2 op voorraad",
        ),
        ('€ 25<span class="stock">2 op voorraad</span>', "€ 25 2 op voorraad"),
        ("R$ 1<span>50</span>", "R$ 150"),
        ('<a href="#p">R$ 64<small>50</small></a>', "R$ 64,50"),
        ("R$ 64,50<small>12</small>", "R$ 64,50 12"),
        ('<p class="price">R$ 199</p><p><span class="n">12</span>x</p>', "R$ 199\n\n12x"),
        ('<div>R$ 199</div><span class="n">12</span>x', "R$ 199\n\n12x"),
        ('CEP 013<span class="b">10</span>', "CEP 01310"),
    ],
)
async def test_digits_join_a_price_only_if_they_look_like_it(markup, text):
    assert await read_text("a.html", f"<meta charset=utf-8>{markup}") == text


async def test_a_linked_footnote_is_not_the_cents():
    assert await read_text("a.html", 'R$ 64<sup><a href="#n">12</a></sup>') == "R$ 64 (¹²)"


async def test_a_row_that_is_struck_out_is_gone():
    page = "<table><tr><th>Item<th>Preço<tr class=line-through><td>Jarra<td>9<tr><td>Copo<td>5"
    assert (await read_text("a.html", page)).splitlines()[2:] == ["| Copo | 5 |"]


@pytest.mark.parametrize(
    "tabs",
    [
        '<nav><a role="tab" id="a">Sul</a><a role="tab" id="b">Norte</a></nav>'
        '<div role="tabpanel" aria-labelledby="a">{}</div>'
        '<div role="tabpanel" aria-labelledby="b" hidden>{}</div>',
        '<ul class="nav nav-tabs"><li><a href="#b">Norte</a><li><a href="#a">Sul</a></ul>'
        '<div class="tab-content"><div class="tab-pane" id="a">{}</div>'
        '<div class="tab-pane d-none" id="b">{}</div></div>',
        '<div class="tab"><button>Sul</button><button>Norte</button></div>'
        '<div class="tabcontent">{}</div><div class="tabcontent" style="display:none">{}</div>',
        '<input type="radio"><label>Sul</label><div class="sd-tab-content">{}</div>'
        '<input type="radio"><label>Norte</label><div class="sd-tab-content">{}</div>',
    ],
)
async def test_each_panel_stands_under_its_tab(tabs):
    panels = tabs.format("<h2>Prazo</h2><p>2 dias</p>", "<p>9 dias</p>")
    text = await read_text("a.html", f"<h1>Envio</h1>{panels}<p>Sempre com seguro.</p>")
    expected = "# Envio|## Sul|### Prazo|2 dias|## Norte|9 dias|# Envio|Sempre com seguro."
    assert text.split("\n\n") == expected.split("|")


@pytest.mark.parametrize(
    "folded",
    [
        '<h2>Tem Pix?</h2><div style="display:none">Sim.</div><p>Fim.</p>',
        '<div><h2>Pix</h2><div style="max-height: 0; opacity: 0">Sim.</div></div><p>Fim.</p>',
        '<div><p>Tem Pix? ▾</p><p class="hidden">Sim.</p></div><p>Fim.</p>',
        '<div class="toggle-title">Pix</div><div hidden>Sim.</div><p hidden>x</p><p>Fim.</p>',
    ],
)
async def test_a_folded_answer_is_read(folded):
    assert (await read_text("a.html", folded)).split("\n\n")[1:] == ["Sim.", "Fim."]


async def test_what_is_hidden_under_a_plain_heading_stays_hidden():
    page = "<h2>Ofertas</h2><div hidden>Cupom vencido</div><p>Nenhuma.</p>"
    assert await read_text("a.html", page) == "## Ofertas\n\nNenhuma."


@pytest.mark.parametrize(
    ("yes", "no", "expected"),
    [
        ('<i class="fas fa-check"></i>', '<i class="fas fa-xmark"></i>', "✓ | ✗"),
        ('<i class="bi bi-check2"></i>', '<i class="bi bi-x-circle"></i>', "✓ | ✗"),
        ('<span class="material-icons">done</span>', '<i class="icon">close</i>', "✓ | ✗"),
        ('<svg><use href="#tick"/></svg>', '<svg class="lucide lucide-x"></svg>', "✓ | ✗"),
        ('<img src="/i/check.svg">', '<img src="/i/cross.png" alt="">', "✓ | ✗"),
        ("<input type=checkbox checked>", "<input type=checkbox>", "✓ | ✗"),
        ('<span aria-hidden="true">✓</span>', '<span aria-hidden="true">✗</span>', "✓ | ✗"),
        ("<svg><title>Sim</title></svg>", '<span role="img" aria-label="Não"></span>', "Sim | Não"),
        ('<svg></svg><b class="sr-only">Sim</b>', '<b class="sr-only">Não</b>', "Sim | Não"),
        ('<svg class="translate-x-2"></svg>5', '<img src="a-2x3.png">6', "5 | 6"),
    ],
)
async def test_icons_in_a_table_are_answers(yes, no, expected):
    page = f"<table><tr><th>Item<th>Ouro<th>Prata<tr><td>Seguro<td>{yes}<td>{no}</table>"
    assert (await read_text("a.html", page)).splitlines()[2] == f"| Seguro | {expected} |"


async def test_a_feature_that_is_crossed_off_does_not_read_as_included():
    page = '<ul><li><i class="fa fa-check"></i>Seguro<li><i class="fa fa-times"></i> Frete</ul>'
    assert await read_text("a.html", page) == "- ✓ Seguro\n- ✗ Frete"


@pytest.mark.parametrize(
    "markup",
    [
        '<table><tr><td class="price">R$ 49</td><td class="stock">12</td></tr></table>',
        "<p>R$ 49<br><b>12</b> minutos</p>",
    ],
)
async def test_a_number_in_the_next_cell_or_line_is_not_the_cents(markup):
    assert (await read_text("a.html", markup)).replace("*", "").replace("|", "").split()[:3] == [
        "R$",
        "49",
        "12",
    ]
