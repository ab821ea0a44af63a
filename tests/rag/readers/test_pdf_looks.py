"""Struck-out prices, raised cents, filled forms and columns in a PDF."""

import textwrap

import pytest
from reportlab.pdfbase.pdfdoc import PDFArray, PDFDictionary, PDFName, PDFString
from reportlab.platypus import Table

from tests.rag.readers.making import drawn_pdf, paragraph, pdf, read_text

GRID = [("GRID", (0, 0), (-1, -1), 0.5, "black")]
PRICE = "Hoje <strike>R$ 89,00</strike> R$ 64<super>50</super>"
PROSE = [
    "Quem compra um moedor pode trazer o aparelho uma vez por ano para que a oficina afie as "
    "lâminas e troque o que estiver gasto, sem pagar nada por isso.",
    "Os pedidos feitos depois do meio-dia saem no dia útil seguinte, e o código de rastreio chega "
    "por mensagem assim que a caixa deixa o depósito da loja.",
    "O clube manda todo mês um café diferente, torrado na mesma semana, e você pode pular um mês "
    "ou cancelar a assinatura quando quiser pelo site.",
]


def annotate(canvas, kind, box, **entries):
    fields = {"Type": PDFName("Annot"), "Subtype": PDFName(kind), "Rect": PDFArray(box)}
    canvas._addAnnotation(PDFDictionary(fields | entries))


async def test_prices_in_a_line_and_in_a_table():
    rows = [["Item", "P", "G"], ["Jarra", paragraph(PRICE), "9"], ["Copo", "R$ 5", ""]]
    table = Table(rows, 150, style=[*GRID, ("SPAN", (1, 2), (2, 2))])
    data = pdf(paragraph(f"{PRICE} <u>à vista</u>, ou R$ 70<super>1</super>."), table)
    assert (await read_text("a.pdf", data)).splitlines() == [
        "Hoje R$ 64,50 à vista, ou R$ 70 (¹).",
        "",
        "| Item | P | G |",
        "| --- | --- | --- |",
        "| Jarra | Hoje R$ 64,50 | 9 |",
        "| Copo | R$ 5 | R$ 5 |",
    ]


async def test_a_price_tag_whose_cents_are_drawn_first():
    def draw(canvas):
        canvas.drawString(30 + canvas.stringWidth("R$ 64", "Helvetica", 40), 220, "50")
        canvas.drawString(30, 150, "Cada jarra, na loja.")
        canvas.setFontSize(40)
        canvas.drawString(30, 200, "R$ 64")

    assert await read_text("a.pdf", drawn_pdf(draw)) == "R$ 64,50\n\nCada jarra, na loja."


async def test_a_long_rule_behind_a_title_strikes_nothing_out():
    def draw(canvas):
        canvas.line(10, 204, 390, 204)
        canvas.drawString(170, 200, "R$ 64,50")

    assert await read_text("a.pdf", drawn_pdf(draw)) == "R$ 64,50"


async def test_a_price_corrected_in_a_viewer():
    def draw(canvas):
        canvas.drawString(30, 200, "Jarra: R$ 89,00")
        annotate(canvas, "StrikeOut", [63, 197, 114, 211])
        annotate(canvas, "FreeText", [120, 195, 200, 212], Contents=PDFString("R$ 64,50"))
        annotate(canvas, "Text", [220, 195, 240, 212], Contents=PDFString("margem"))

    assert await read_text("a.pdf", drawn_pdf(draw)) == "Jarra: R$ 64,50"


async def test_a_filled_form():
    def draw(canvas):
        form = canvas.acroForm
        for y, label, value in [(270, "Região:", "São João"), (250, "Frete:", "R$ 9")]:
            canvas.drawString(30, y, label)
            form.textfield(value=value, x=150, y=y - 5, height=18)
        canvas.drawString(30, 230, "Envio:")
        form.choice(value="s", options=[("Sedex", "s"), ("PAC", "p")], x=150, y=225, height=18)
        canvas.drawString(30, 190, "Vale por ________ meses")
        form.textfield(value="24", x=78, y=185, width=50, height=18)
        for x, label, is_on in [(30, "Motor", True), (130, "Jarra", False)]:
            canvas.drawString(x + 20, 150, label)
            form.checkbox(checked=is_on, x=x, y=148, size=12)
        for x, label, is_on in [(30, "a", False), (130, "b", True)]:
            canvas.drawString(x + 20, 110, f"Plano {x}")
            form.radio(name="plano", value=label, selected=is_on, x=x, y=108, size=12)
        form.textfield(value="margem", x=30, y=60, annotationFlags="hidden")
        form.textfield(value="senha", x=200, y=60, fieldFlags="password")

    assert [line for line in (await read_text("a.pdf", drawn_pdf(draw))).split("\n") if line] == [
        "Região: São João",
        "Frete: R$ 9",
        "Envio: Sedex",
        "Vale por 24 meses",
        "✓ Motor ✗ Jarra",
        "✗ Plano 30 ✓ Plano 130",
    ]


@pytest.mark.parametrize("count", [2, 3])
async def test_columns_drawn_line_by_line_across_the_page(count):
    def draw(canvas):
        canvas.setFontSize(7)
        canvas.drawString(20, 250, "Estas condições valem para todas as compras feitas no site.")
        columns = [textwrap.wrap(text, 33) for text in PROSE[:count]]
        for line in range(6):
            for column, lines in enumerate(columns):
                canvas.drawString(
                    20 + 125 * column, 230 - 9 * line, "".join(lines[line : line + 1])
                )

    text = " ".join((await read_text("a.pdf", drawn_pdf(draw))).split())
    assert text.endswith(f"no site. {' '.join(PROSE[:count])}")


async def test_a_table_of_long_cells_is_not_taken_for_columns():
    rows = [[f"Envio para a região {n}", f"chega em até {n} dias úteis"] for n in range(2, 7)]
    text = await read_text("a.pdf", pdf(Table([["Destino", "Prazo"], *rows], 200)))
    assert text.splitlines()[2:] == [f"| {' | '.join(row)} |" for row in rows]
