"""Turns files into documents."""

from balie_kit.errors import BalieError, Invalid, TooLarge
from balie_rag.ingestion.document import Document
from balie_rag.ingestion.readers.limits import Limits
from balie_rag.ingestion.readers.sandbox import parse
from balie_rag.ingestion.readers.source import SUPPORTED_SUFFIXES, Source

__all__ = ["READERS_VERSION", "SUPPORTED_SUFFIXES", "Limits", "read_file"]

READERS_VERSION = 2  # raise it when the same file would give another document


async def read_file(
    name: str, data: bytes, *, limits: Limits, media_type: str | None = None, url: str | None = None
) -> list[Document]:
    """The file's documents, each with text. `url` is where the file was fetched from.

    Raises Invalid, TooLarge or Unsupported when the file is at fault, and Unavailable when another
    attempt may succeed.
    """
    try:
        if len(data) > limits.max_bytes:
            raise TooLarge(limits.too_large)
        if not data:
            raise Invalid("the file is empty, so it has no text.")
        return await parse(Source(name, data, limits, media_type, url))
    except BalieError as error:
        raise type(error)(f"{name}: {error}") from None
