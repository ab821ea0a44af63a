"""Cuts a document into chunks of one idea each: a section, or a stretch of a long one."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from balie_kit.errors import Invalid
from balie_rag.ingestion.document import Document
from balie_rag.ingestion.sections import Outline
from balie_rag.retrieval.spans import CountTokens, Tables, Words

CHUNKER_VERSION = 1  # raise it when the same document would give other chunks

DEFAULT_SIZE = 480
DEFAULT_OVERLAP = 64
SMALLEST_SIZE = 32
_STRETCH = 500_000  # characters


@dataclass(frozen=True)
class Chunk:
    text: str
    section: str | None  # the headings above it, as "Returns > Deadline"
    page: int | None = None
    url: str | None = None  # its part's, or else the document's
    metadata: dict[str, Any] = field(default_factory=dict)  # its part's alone


def chunk_document(
    document: Document, size: int, overlap: int, count_tokens: CountTokens
) -> list[Chunk]:
    """Chunks of at most `size` tokens. Neighbours in a section share about `overlap` tokens."""
    if size < SMALLEST_SIZE or not 0 <= overlap <= size // 2:
        raise Invalid(
            f"A chunk's size must be at least {SMALLEST_SIZE} tokens, and its overlap at most half "
            f"of that size; got {size} and {overlap}."
        )
    chunks = []
    pages = Outline()
    for part in document.parts:
        # Headings carry over from page to page, but not from one FAQ row to the next.
        outline = pages if part.page is not None and not part.section else Outline()
        for section in outline.sections(part.text):
            path = _path(document.title, part.section, section.path)
            chunks += [
                Chunk(text, path, part.page, part.url or document.url, part.metadata)
                for text in _texts(section.text, size, overlap, count_tokens)
            ]
    return chunks


def _path(title: str, part_section: str | None, headings: tuple[str, ...]) -> str | None:
    if headings and headings[0].casefold() == title.strip().casefold():
        headings = headings[1:]
    return " > ".join(dict.fromkeys(filter(None, (part_section, *headings)))) or None


def _texts(text: str, size: int, overlap: int, count_tokens: CountTokens) -> Iterator[str]:
    for stretch in _stretches(text):
        words = Words(stretch, count_tokens)
        for start, end in words.split(size, overlap):
            yield words.header_above(start, size) + stretch[start:end]


def _stretches(text: str) -> Iterator[str]:
    """Weighing every word takes forty times their size in memory, so a long text goes in turns."""
    tables, start = Tables(text), 0
    while start < len(text):
        end = start + _STRETCH
        if end < len(text):
            cuts = (text.rfind(gap, start + _STRETCH // 2, end) for gap in ("\n\n", "\n", " "))
            end = next((cut + 1 for cut in cuts if cut > 0), end)
        yield tables.header_above(start) + text[start:end]
        start = end
