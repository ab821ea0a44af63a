"""Makes the small files that the tests read."""

import io

import openpyxl
from pdf_oxide import PdfDocument
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate

from balie_rag.ingestion.readers import Limits, read_file


async def read_all(name, content, url=None, media_type=None, **limits):
    data = content.encode() if isinstance(content, str) else content
    return await read_file(name, data, limits=Limits(**limits), url=url, media_type=media_type)


async def read(name, content, **options):
    (document,) = await read_all(name, content, **options)
    return document


async def read_text(name, content, **options):
    return "\n\n".join(part.text for part in (await read(name, content, **options)).parts)


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def paragraph(text, style="BodyText"):
    return Paragraph(text, getSampleStyleSheet()[style])


def pdf(*flowables, on_page=lambda canvas, document: None, **options):
    file = io.BytesIO()
    SimpleDocTemplate(file, **options).build(list(flowables), on_page, on_page)
    return file.getvalue()


def drawn_pdf(*pages):
    """Each page is a function that draws on a canvas."""
    canvas = Canvas(None, pagesize=(400, 300))
    for draw in pages:
        draw(canvas)
        canvas.showPage()
    return canvas.getpdfdata()


def typed(text):
    return lambda canvas: canvas.drawString(30, 200, text)


def scanned(text, stamp=None):
    def print_it(canvas):
        # In a font that goes into the file. Helvetica is drawn with whatever the machine has, at
        # Helvetica's widths, and in a wider stand-in "rn" runs together into "m".
        registerFont(TTFont("Vera", "Vera.ttf"))
        canvas.setFont("Vera", 12)
        typed(text)(canvas)

    picture = PdfDocument.from_bytes(drawn_pdf(print_it)).render_page(0, dpi=200)

    def draw(canvas):
        canvas.drawImage(ImageReader(io.BytesIO(picture)), 0, 0, 400, 300)
        if stamp:
            canvas.drawString(200, 10, stamp)

    return draw
