"""Scanned pages, read by Tesseract."""

import math
import re
import shutil
import signal
import subprocess
from itertools import groupby
from typing import Any

from balie_kit.errors import Invalid, TooLarge, Unsupported
from balie_rag.ingestion.readers.limits import Limits

_DPI = 300
_MAX_PIXELS = 12_000_000


def read_scans(pdf: Any, pages: list[int], limits: Limits) -> dict[int, str]:
    """The text of these pages, which are numbered from 1."""
    program = shutil.which("tesseract")
    if not program:
        raise Unsupported(
            f"there is no text layer on {name_pages(pages)}: a scan needs OCR, and Tesseract is "
            "not installed. Install it (tesseract-ocr), or send a PDF with selectable text."
        )
    if len(pages) > limits.max_ocr_pages:
        raise TooLarge(
            f"it has {len(pages)} scanned pages; the limit is {limits.max_ocr_pages} "
            "(max_ocr_pages)."
        )
    languages = _installed(program, limits.ocr_languages)
    remaining, _ = signal.getitimer(signal.ITIMER_REAL)
    texts = {}
    for page in pages:
        if remaining:  # a scanned page has its own allowance, for rendering and for Tesseract
            signal.setitimer(signal.ITIMER_REAL, 2 * limits.ocr_seconds_per_page + 5)
        texts[page] = _read_page(pdf, page, [program, "-", "-", "-l", languages], limits)
    signal.setitimer(signal.ITIMER_REAL, remaining)
    return texts


def _installed(program: str, wanted: str) -> str:
    listed = subprocess.run([program, "--list-langs"], capture_output=True, text=True, timeout=30)
    languages = [name for name in wanted.split("+") if name in listed.stdout.split()]
    if not languages:
        raise Unsupported(f"it needs OCR, and Tesseract has none of {wanted} (ocr_languages).")
    return "+".join(languages)


def _read_page(pdf: Any, page: int, command: list[str], limits: Limits) -> str:
    left, bottom, right, top = pdf.page_media_box(page - 1)
    square_inches = max(abs((right - left) * (top - bottom)) / 72**2, 1)
    dpi = max(1, min(_DPI, int(math.sqrt(_MAX_PIXELS / square_inches))))
    try:
        done = subprocess.run(
            [*command, "--psm", "1"],  # also turns a page that was scanned sideways
            input=pdf.render_page(page - 1, dpi=dpi),
            capture_output=True,
            timeout=limits.ocr_seconds_per_page,
        )
    except subprocess.TimeoutExpired:
        raise TooLarge(
            f"OCR of page {page} takes over {limits.ocr_seconds_per_page:g} s "
            "(ocr_seconds_per_page)."
        ) from None
    if done.returncode:
        raise Invalid(f"OCR failed on page {page}: Tesseract's exit status was {done.returncode}.")
    paragraphs = re.split(r"\n\s*\n", done.stdout.decode(errors="replace"))
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)


def name_pages(pages: list[int]) -> str:
    """`pages 2-4, 7`"""
    runs = [
        [page for _, page in run] for _, run in groupby(enumerate(pages), lambda p: p[1] - p[0])
    ]
    listed = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"pages {listed}" if pages[1:] else f"page {listed}"
