import subprocess

import pytest
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.platypus import PageBreak, Table

from balie_kit.errors import Invalid, TooLarge, Unsupported
from balie_rag.ingestion.readers.sandbox import stop_idle_parsers
from tests.rag.readers.making import drawn_pdf, paragraph, pdf, read, read_text, scanned, typed
from tests.support.programs import chromium_program, require_program

PROSE = "Você pode devolver um produto em até 7 dias após a entrega, sem custo algum. " * 4
GRID = [("GRID", (0, 0), (-1, -1), 0.5, "black")]
UNDERLINED = [("LINEBELOW", (0, 0), (-1, -1), 0.5, "black")]
BOLD_HEADER = [("FONTNAME", (0, 0), (-1, 0), "Helvetica-Bold")]


@pytest.fixture
def no_tesseract(monkeypatch, tmp_path):
    stop_idle_parsers()
    monkeypatch.setenv("PATH", str(tmp_path))
    yield
    stop_idle_parsers()


async def test_pages_headings_lists_and_links():
    data = pdf(
        paragraph("Política de trocas", "Title"),
        paragraph("Prazo", "Heading2"),
        paragraph(PROSE),
        paragraph("<b>R$ 1.299,90</b>"),
        PageBreak(),
        PageBreak(),
        paragraph('Use o <a href="https://loja.example/trocas">formulário</a>.'),
        paragraph("<bullet>•</bullet>Guarde a nota"),
    )
    document = await read("a.pdf", data)
    assert document.title == "Política de trocas"
    assert [(part.page, part.text) for part in document.parts] == [
        (1, f"# Política de trocas\n\n## Prazo\n\n{PROSE.strip()}\n\nR$ 1.299,90"),
        (3, "Use o formulário. <https://loja.example/trocas>\n\n- Guarde a nota"),
    ]


@pytest.mark.parametrize("style", [GRID, GRID + BOLD_HEADER, UNDERLINED, BOLD_HEADER, []])
@pytest.mark.parametrize(("count", "repeat"), [(39, 0), (40, 0), (90, 0), (90, 1)])
async def test_every_table_row_stands_under_its_header(style, count, repeat):
    rows = [[f"{n:05}", f"Cafeteira modelo {n}", f"R$ 1.{n:03},90"] for n in range(count)]
    table = Table([["Código", "Produto", "Preço"], *rows], 130, style=style, repeatRows=repeat)
    document = await read("a.pdf", pdf(table))
    assert len(document.parts) > 1
    found = []
    for part in document.parts:
        header, _, *lines = part.text.splitlines()
        assert header == "| Código | Produto | Preço |"
        found += lines
    assert found == [f"| {' | '.join(row)} |" for row in rows]


@pytest.mark.parametrize("style", [GRID, UNDERLINED])
async def test_wrapped_and_empty_cells_keep_their_columns(style):
    rows = [["Região", "Prazo", "Nota"], ["Sul", "", paragraph(PROSE[:76])], ["Norte", "9", ""]]
    text = await read_text("a.pdf", pdf(Table(rows, 120, style=style)))
    assert text.splitlines()[2:] == [f"| Sul |  | {PROSE[:76]} |", "| Norte | 9 |  |"]


@pytest.mark.parametrize(
    "rules",
    [
        [("BOX", (0, 0), (-1, -1)), ("LINEAFTER", (0, 0), (0, -1)), ("LINEBELOW", (0, 0), (-1, 0))],
        [("LINEABOVE", (0, 0), (-1, 1)), ("LINEBELOW", (0, -1), (-1, -1))],
    ],
)
async def test_rows_with_no_rule_between_them(rules):
    rows = [["Item", "Preço"], ["Filtro", "R$ 12,00"], ["Jarra", "R$ 80,00"]]
    data = pdf(Table(rows, 120, style=[(*rule, 0.5, "black") for rule in rules]))
    lines = (await read_text("a.pdf", data)).splitlines()
    assert lines[2:] == ["| Filtro | R$ 12,00 |", "| Jarra | R$ 80,00 |"]


async def test_a_merged_cell_applies_to_each_of_its_rows():
    rows = [["Região", "Envio", "Dias"], ["Sul", "PAC", "5"], ["", "Sedex", "2"]]
    text = await read_text("a.pdf", pdf(Table(rows, 120, style=[*GRID, ("SPAN", (0, 1), (0, 2))])))
    assert text.splitlines()[2:] == ["| Sul | PAC | 5 |", "| Sul | Sedex | 2 |"]


async def test_a_new_table_on_the_next_page_keeps_its_own_header():
    first = Table([["Região", "Dias"], ["Sul", "3"], ["Norte", "9"]], 130, style=GRID)
    second = Table([["Produto", "Preço"], ["Filtro", "12"], ["Jarra", "80"]], 130, style=GRID)
    document = await read("a.pdf", pdf(first, PageBreak(), second))
    assert document.parts[1].text.startswith("| Produto | Preço |")


async def test_running_headers_stay_once_and_page_numbers_go():
    def margins(canvas, document):
        canvas.setFontSize(9)
        canvas.drawString(72, 810, "Loja Aurora, 0800 123 456")
        canvas.drawString(280, 30, f"Página {document.page} de 3")

    pages = [x for n in range(3) for x in (paragraph(f"O plano {n} custa {n}0."), PageBreak())]
    document = await read("a.pdf", pdf(*pages, on_page=margins))
    assert [part.text for part in document.parts] == [
        "Loja Aurora, 0800 123 456\n\nO plano 0 custa 00.",
        "O plano 1 custa 10.",
        "O plano 2 custa 20.",
    ]


async def test_columns_are_read_one_after_the_other():
    def draw(canvas):
        for x, word in ((30, "left"), (220, "right")):
            for n in range(4):
                canvas.drawString(x, 200 - 14 * n, f"{word} line {n}")

    text = await read_text("a.pdf", drawn_pdf(draw))
    assert text == " ".join(f"{word} line {n}" for word in ("left", "right") for n in range(4))


async def test_a_title_drawn_last_is_read_first():
    def draw(canvas):
        canvas.drawString(30, 150, "Delivery takes three working days.")
        canvas.setFontSize(20)
        canvas.drawString(180, 220, "Shipping")

    assert (await read("a.pdf", drawn_pdf(draw))).title == "Shipping"


@pytest.mark.parametrize("page", [0, 90, 180, 270])
@pytest.mark.parametrize("content", [0, 90, 180, 270])
async def test_a_turned_page(page, content):
    def draw(canvas):
        canvas.setPageRotation(page)
        canvas.translate(150, 150)
        canvas.rotate(content)
        for n, line in enumerate(["Delivery takes three", "working days from the", "day you pay."]):
            canvas.drawString(-100, 80 - 14 * n, line)
        for n, (item, price) in enumerate([("Item", "Price"), ("Jar", "12")]):
            canvas.drawString(-95, -15 - 20 * n, item)
            canvas.drawString(5, -15 - 20 * n, price)
        canvas.grid([-100, 0, 100], [0, -20, -40])

    assert (await read_text("a.pdf", drawn_pdf(draw))).split("\n\n") == [
        "Delivery takes three working days from the day you pay.",
        "| Item | Price |\n| --- | --- |\n| Jar | 12 |",
    ]


async def test_a_watermark_is_no_heading():
    def draw(canvas):
        canvas.drawString(30, 100, "Delivery takes three working days.")
        canvas.setFontSize(40)
        canvas.rotate(30)
        canvas.drawString(150, 100, "Sample")

    assert "#" not in await read_text("a.pdf", drawn_pdf(draw))


@pytest.mark.parametrize("borders", ["border: 1px solid", "border-bottom: 1px solid", ""])
async def test_a_table_printed_by_a_browser(borders, tmp_path):
    note = PROSE[:153]
    rows = [["Sul", "R$ 1.299,90", note], ["Norte", "", "Nada"], ["Leste", "R$ 5,00", note]]
    page = tmp_path / "page.html"
    page.write_text(
        "<meta charset=utf-8><style>table { border-collapse: collapse; font-family: sans-serif }"
        f"td, th {{ padding: 6px 12px; {borders} }}</style><table><tr><th>Região<th>Preço<th>Nota"
        + "".join(f"<tr><td>{'<td>'.join(row)}" for row in rows),
        encoding="utf-8",
    )
    options = ["--headless", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND"]
    options += ["--no-pdf-header-footer", "--print-to-pdf=page.pdf", "--user-data-dir=profile"]
    command = [chromium_program(), *options, page]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=120)
    text = await read_text("a.pdf", (tmp_path / "page.pdf").read_bytes())
    assert text.splitlines()[2:] == [f"| {' | '.join(row)} |" for row in rows]


async def test_only_a_password_for_opening_stops_reading():
    restricted = pdf(paragraph(PROSE), encrypt=StandardEncryption("", "owner", canCopy=0))
    assert await read_text("a.pdf", restricted) == PROSE.strip()
    with pytest.raises(Invalid, match="password"):
        await read("a.pdf", pdf(paragraph(PROSE), encrypt="secret"))


async def test_broken_files_name_their_fault():
    whole = drawn_pdf(typed("One"), typed("Two"))
    for data, cause in [
        (whole[: len(whole) * 3 // 4], "cut short"),
        (b"<html>Sign in</html>", "not a PDF"),
        (b"%PDF-1.4\nnonsense\n%%EOF", "damaged"),
        (drawn_pdf(lambda canvas: None), "no text"),
    ]:
        with pytest.raises(Invalid, match=cause):
            await read("a.pdf", data)
    with pytest.raises(TooLarge, match="2 pages; the limit is 1"):
        await read("a.pdf", whole, max_pages=1)


async def test_scanned_pages_are_read_among_typed_ones():
    require_program("tesseract")
    data = drawn_pdf(typed("Typed page."), scanned("Returns are free for 30 days.", "ScanApp"))
    document = await read("a.pdf", data, ocr_languages="eng+absent")
    assert document.parts[0].text == "Typed page."
    assert document.parts[1].page == 2
    assert "Returns are free for 30 days." in document.parts[1].text


async def test_scans_that_cannot_be_read():
    require_program("tesseract")
    blank = scanned("")
    with pytest.raises(Invalid, match="OCR found no text on page 1"):
        await read("a.pdf", drawn_pdf(blank), ocr_languages="eng")
    with pytest.raises(TooLarge, match="2 scanned pages"):
        await read("a.pdf", drawn_pdf(blank, blank), max_ocr_pages=1)
    with pytest.raises(TooLarge, match="OCR of page 1"):
        await read("a.pdf", drawn_pdf(blank), ocr_seconds_per_page=0.001)


async def test_without_tesseract_the_scanned_pages_are_named(no_tesseract):
    scan = scanned("Returns are free.")
    data = drawn_pdf(typed("One"), scan, scan, typed("Four"), scanned("Five", "ScanApp"))
    with pytest.raises(Unsupported, match=r"pages 2-3, 5: .* Tesseract is not installed"):
        await read("a.pdf", data)
