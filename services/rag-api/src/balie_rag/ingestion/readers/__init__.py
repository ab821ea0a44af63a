"""Turns files into documents."""

from pathlib import PurePath

from balie_kit.errors import Invalid
from balie_rag.ingestion.document import Document, Part
from balie_rag.ingestion.readers.limits import Limits

__all__ = ["SUPPORTED_SUFFIXES", "Limits", "read_file"]

SUPPORTED_SUFFIXES = frozenset({".md", ".txt"})


async def read_file(
    name: str, data: bytes, *, limits: Limits, media_type: str | None = None, url: str | None = None
) -> list[Document]:
    text = data.decode("utf-8-sig", "replace").strip()
    if not text:
        raise Invalid(f"{name}: the file has no text.")
    return [Document(PurePath(name).stem, [Part(text)], url=url)]
