"""PDF: one part per page."""

import json
import re
from typing import Any

from pdf_oxide import PdfDocument

from balie_kit.errors import Invalid, TooLarge
from balie_rag.ingestion.document import Document, Part
from balie_rag.ingestion.readers.ocr import name_pages, read_scans
from balie_rag.ingestion.readers.pdf_forms import Additions
from balie_rag.ingestion.readers.pdf_layout import Item, Line, page_items
from balie_rag.ingestion.readers.pdf_markdown import to_markdown
from balie_rag.ingestion.readers.pdf_marks import with_marks
from balie_rag.ingestion.readers.pdf_page import load_page
from balie_rag.ingestion.readers.source import Source
from balie_rag.ingestion.readers.text import opening_heading

# What programs fill in when the author gave no title.
_NO_TITLE = re.compile(
    r"^(microsoft \w+ - |untitled|sem t[ií]tulo|document\w?\d*$)|\.\w{3,4}$", re.I
)


def read_pdf(source: Source) -> Document:
    pdf = _open(source.data)
    count, limit = int(pdf.page_count()), source.limits.max_pages
    if count > limit:
        raise TooLarge(f"it has {count} pages; the limit is {limit} (max_pages).")
    pages, extents, additions = [], [], Additions(pdf, source.data)
    for index in range(count):
        page = with_marks(additions.added_to(load_page(pdf, index), index))
        pages.append(page_items(page))
        extents.append((page.foot, page.top))
    scans = [index + 1 for index, items in enumerate(pages) if _needs_ocr(pdf, index, items)]
    scanned = read_scans(pdf, scans, source.limits) if scans else {}
    parts = [
        Part(scanned.get(number, "").strip() or text, page=number)
        for number, text in enumerate(to_markdown(pages, extents), start=1)
    ]
    if scans and not any(part.text for part in parts):
        raise Invalid(f"OCR found no text on {name_pages(scans)}.")
    opening = parts[0].text.split("\n\n")[:3] if parts else []  # a page header may come first
    title = next(filter(None, map(opening_heading, opening)), "")
    return Document(title or _stated_title(pdf), parts)


def _open(data: bytes) -> Any:
    if b"%PDF-" not in data[:1024]:
        raise Invalid("it is not a PDF file.")
    # The parser would rescue some pages of a broken download, and say nothing of the others.
    end = data.rfind(b"%%EOF")
    if end < 0 or re.search(rb"\d \d+ obj\b", data[end:]):
        raise Invalid("the PDF is cut short (truncated). Download or export it again.")
    pdf = PdfDocument.from_bytes(data)
    if not pdf.authenticate(""):  # one that only restricts printing or editing opens like this
        raise Invalid("the PDF is encrypted with a password. Save a copy without one.")
    return pdf


def _needs_ocr(pdf: Any, index: int, items: list[Item]) -> bool:
    signals = json.loads(pdf.classify_page(index))["signals"]
    if signals["garbled_ratio"] > 0.3:  # a font that does not say which letters it draws
        return True
    if not items:  # a picture, or letters turned into outlines
        return bool(signals["image_area_ratio"] > 0.1 or signals["vector_path_count"] > 100)
    # Scanner apps stamp a small line of real text on the picture.
    only_stamp = all(isinstance(item, Line) and item.size <= 14 for item in items)
    few_letters = signals["text_glyph_count"] < 100 and not signals["invisible_text_ratio"]
    return bool(only_stamp and few_letters and signals["image_area_ratio"] > 0.7)


def _stated_title(pdf: Any) -> str:
    title = str((pdf.xmp_metadata() or {}).get("dc_title") or "")
    return "" if _NO_TITLE.search(title) else title
