"""Documents, slides and workbooks: each format gives what its program shows."""

import io
import zipfile
from datetime import date

import docx
import pptx
import pytest
import xlwt
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from balie_kit.errors import Unsupported
from tests.rag.readers.making import read, read_text, saved, workbook

LINE = "Hoje R$ 64,50 ✓"
TABLE = """| Região | PAC | Sedex |
| --- | --- | --- |
| Sul | R$ 9 | R$ 20 |
| Leste | R$ 9 | R$ 25 |
| Norte | R$ 40 | R$ 40 |"""
CELLS = ["Região", "PAC", "Sedex", "Sul", "R$ 9", "R$ 20", "Leste", "", "R$ 25", "Norte", "R$ 40"]
SHEET = """| Código | Item | Preço | Desde | Novo |
| --- | --- | --- | --- | --- |
| 00123 | Jarra | R$ 1.299,90 | 01/02/2025 | ✓ |
| 00124 | Jarra | R$ 64,50 |  |  |
| 00126 | Copo | Grátis | Grátis |  |"""
MONEY = '"R$" #,##0.00'
STYLES = {
    "up": 'style:text-position="super 58%"',
    "out": 'style:text-line-through-style="solid"',
    "unseen": 'text:display="none"',
    "symbols": 'style:font-name="Wingdings"',
}


def fill_and_merge(table):
    for index, text in enumerate(CELLS):
        table.cell(*divmod(index, 3)).text = text
    table.cell(1, 1).merge(table.cell(2, 1))
    table.cell(3, 1).merge(table.cell(3, 2))


def open_document(kind, body, manifest=""):
    styles = "".join(
        f'<style:style style:name="{name}" style:family="text"><style:text-properties {looks}/>'
        "</style:style>"
        for name, looks in STYLES.items()
    )
    styles += '<style:style style:name="off"><style:table-properties table:display="false"/>'
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "style", "text", "table")
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as package:
        package.writestr("mimetype", f"application/vnd.oasis.opendocument.{kind}")
        package.writestr("META-INF/manifest.xml", f"<manifest>{manifest}</manifest>")
        package.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:automatic-styles>{styles}</style:style>"
            f"</office:automatic-styles><office:body><office:{kind}>{body}</office:{kind}>"
            "</office:body></office:document-content>",
        )
    return file.getvalue()


def span(style, text):
    return f'<text:span text:style-name="{style}">{text}</text:span>'


def row(*cells, options=""):
    """A cell is its text, its text and options, or None where a merged cell covers it."""
    pairs = [(cell, "") if isinstance(cell, str) else cell for cell in cells]
    written = "".join(
        f"<table:table-cell {pair[1]}><text:p>{pair[0]}</text:p></table:table-cell>"
        if pair
        else "<table:covered-table-cell/>"
        for pair in pairs
    )
    return f"<table:table-row {options}>{written}</table:table-row>"


DOWN, ACROSS = 'table:number-rows-spanned="2"', 'table:number-columns-spanned="2"'
NOTE = "<office:annotation><text:p>margem</text:p></office:annotation>"
ODF_PRICE = f"{span('out', 'R$ 89')} R$ 64{span('up', '50')}{NOTE}"


@pytest.mark.parametrize("strike", ["strike", "double_strike"])
async def test_word(strike):
    word = docx.Document()
    word.styles.add_style("Cents", WD_STYLE_TYPE.CHARACTER).font.superscript = True
    line = word.add_paragraph("Hoje ")
    setattr(line.add_run("R$ 89 ").font, strike, True)
    line.add_run("R$ 64")
    line.add_run("50", "Cents").bold = True
    symbol = f'<w:sym {nsdecls("w")} w:font="Wingdings" w:char="F0FC"/>'
    line.add_run(" ")._r.append(parse_xml(symbol))
    line._p.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>9</w:delText></w:r></w:del>"))
    word.add_comment(line.runs[0], "margem")
    fill_and_merge(word.add_table(4, 3))
    assert await read_text("a.docx", saved(word)) == f"{LINE}\n\n{TABLE}"


async def test_open_document_text():
    rows = row(*CELLS[:3]) + row("Sul", ("R$ 9", DOWN), "R$ 20") + row("Leste", None, "R$ 25")
    data = open_document(
        "text",
        '<text:h text:outline-level="1">Jarra</text:h>'
        f"<text:p>Hoje {ODF_PRICE}{span('unseen', 'custo')} {span('symbols', 'ü')}</text:p>"
        '<text:section text:display="none"><text:p>custo</text:p></text:section>'
        f"<table:table>{rows}{row('Norte', ('R$ 40', ACROSS), None)}</table:table>",
    )
    document = await read("a.odt", data)
    assert (document.title, document.parts[0].text) == ("Jarra", f"# Jarra\n\n{LINE}\n\n{TABLE}")


async def test_slides_are_pages_without_their_notes():
    deck = pptx.Presentation()
    first, hidden, last = (deck.slides.add_slide(deck.slide_layouts[n]) for n in (1, 1, 6))
    first.shapes.title.text, hidden.shapes.title.text = "Jarra", "Custos"
    first.notes_slide.notes_text_frame.text = "margem"
    hidden._element.set("show", "0")
    line = first.placeholders[1].text_frame.paragraphs[0]
    runs = [line.add_run() for _ in range(5)]
    for run, text in zip(runs, ["Hoje ", "R$ 89", " R$ 64", "50", " ü"], strict=True):
        run.text = text
    runs[1].font._element.set("strike", "sngStrike")
    runs[3].font._element.set("baseline", "30000")
    runs[4].font.name = "Wingdings"
    fill_and_merge(last.shapes.add_table(4, 3, 0, 0, 9000, 9000).table)
    document = await read("a.pptx", saved(deck))
    assert document.title == "Jarra"
    assert [(part.page, part.text) for part in document.parts] == [
        (1, f"## Jarra\n\n- {LINE}"),
        (3, TABLE),
    ]


HEADER = ["Código", "Item", "Preço", "Desde", "Novo", "Custo"]
ROWS = [
    [123, "Jarra", 1299.9, date(2025, 2, 1), "ü", 700],
    [124, None, None, None, None, 30],
    [125, "Oculto", 1, None, None, 1],
    [126, "Copo", "Grátis", None, None, 1],
    [127, "Filtro", 12, None, None, 1],
]


def xlsx():
    book = workbook([HEADER, *ROWS[:3], [126, "Copo", "Grátis"], ROWS[4]])
    sheet = book.active
    for number in range(2, 7):
        sheet[f"A{number}"].number_format, sheet[f"C{number}"].number_format = "00000", MONEY
    sheet["D2"].number_format, sheet["E2"].font = "dd/mm/yyyy", Font(name="Wingdings")
    out, up = InlineFont(strike=True), InlineFont(vertAlign="superscript")
    sheet["C3"] = CellRichText(TextBlock(out, "R$ 89"), " R$ 64", TextBlock(up, "50"))
    sheet["D4"] = "x"
    for cell in sheet[6]:
        cell.font = Font(strike=True)
    sheet.merge_cells("B2:B3")
    sheet.merge_cells("C5:D5")
    sheet.row_dimensions[4].hidden = sheet.column_dimensions["F"].hidden = True
    book.create_sheet("Margens").append(["segredo"])
    book["Margens"].sheet_state = "hidden"
    return saved(book)


def xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Loja", cell_overwrite_ok=True)
    for number, cells in enumerate([HEADER, *ROWS]):
        for column, code in enumerate(["00000", "@", MONEY, "dd/mm/yyyy", "@", "0"]):
            font = "struck_out on" if number == 5 else "name Wingdings" if column == 4 else ""
            style = xlwt.easyxf(f"font: {font}" if font and number else "", code)
            sheet.write(number, column, cells[column], style)
    out, up = xlwt.easyfont("struck_out on"), xlwt.easyfont("escapement superscript")
    sheet.write_rich_text(2, 2, [("R$ 89", out), (" R$ 64", xlwt.Font()), ("50", up)])
    sheet.merge(1, 2, 1, 1)
    sheet.merge(4, 4, 2, 3)
    sheet.row(3).hidden = sheet.col(5).hidden = True
    hidden = book.add_sheet("Margens")
    hidden.write(0, 0, "segredo")
    hidden.visibility = 1
    return saved(book)


def ods():
    out, symbols = 'table:style-name="out"', 'table:style-name="symbols"'
    return open_document(
        "spreadsheet",
        '<table:table><table:table-column table:number-columns-repeated="5"/>'
        '<table:table-column table:visibility="collapse"/>'
        + row(*HEADER)
        + row("00123", ("Jarra", DOWN), "R$<text:s/>1.299,90", "01/02/2025", ("ü", symbols), "700")
        + row("00124", None, ODF_PRICE, ("", 'table:number-columns-repeated="2"'), "30")
        + row("00125", "Oculto", "1", options='table:visibility="collapse"')
        + row("00126", "Copo", ("Grátis", ACROSS), None)
        + row(("00127", out), ("Filtro", out), ("R$ 12,00", out))
        + row(
            ("", 'table:number-columns-repeated="16384"'),
            options='table:number-rows-repeated="1048570"',
        )
        + f'</table:table><table:table table:style-name="off">{row("segredo")}</table:table>',
    )


@pytest.mark.parametrize("make", [xlsx, xls, ods])
async def test_a_workbook_reads_the_same_in_every_format(make):
    assert await read_text(f"a.{make.__name__}", make()) == SHEET


@pytest.mark.parametrize(
    "export",
    [
        "Item\tPreço\r\nJarra\t9\r\n".encode("utf-16"),
        "<table><tr><td>Item<td>Preço<tr><td>Jarra<td>9</table>",
        saved(workbook([["Item", "Preço"], ["Jarra", 9]])),
    ],
    ids=["text", "html", "xlsx"],
)
async def test_an_export_that_only_calls_itself_xls(export):
    assert await read_text("a.xls", export) == "| Item | Preço |\n| --- | --- |\n| Jarra | 9 |"


async def test_a_password_on_an_open_document_is_named():
    with pytest.raises(Unsupported, match="password"):
        await read("a.ods", open_document("spreadsheet", "", "<encryption-data/>"))
