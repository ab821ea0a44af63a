"""Picks the reader, and holds what it returns to the rules that all formats share."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from balie_kit.errors import Invalid, TooLarge
from balie_rag.ingestion.document import Document, Part
from balie_rag.ingestion.readers.delimited import read_csv
from balie_rag.ingestion.readers.json_lines import read_json_lines
from balie_rag.ingestion.readers.limits import MB
from balie_rag.ingestion.readers.markdown import read_markdown
from balie_rag.ingestion.readers.markup import as_rendered, rendered_parts
from balie_rag.ingestion.readers.office import read_docx, read_odt, read_pptx
from balie_rag.ingestion.readers.pdf import read_pdf
from balie_rag.ingestion.readers.source import Source
from balie_rag.ingestion.readers.text import clean, one_line
from balie_rag.ingestion.readers.web_page import read_html
from balie_rag.ingestion.readers.workbook import read_xlsx
from balie_rag.ingestion.readers.workbook_ods import read_ods
from balie_rag.ingestion.readers.workbook_xls import read_xls

_READERS: dict[str, Callable[[Source], Document]] = {
    "pdf": read_pdf,
    "docx": read_docx,
    "odt": read_odt,
    "pptx": read_pptx,
    "xlsx": read_xlsx,
    "xls": read_xls,
    "ods": read_ods,
    "csv": read_csv,
    "html": read_html,
    "markdown": read_markdown,
}
_MAX_TITLE = 300
_SECTION_BYTES, _LETTER_BYTES = 5000, 16  # what the service holds until a document is stored


def read(source: Source) -> list[Document]:
    if source.format == "jsonl":
        documents = read_json_lines(source)
    else:
        documents = [_READERS[source.format](source)]
    documents = [_finish(document, source) for document in documents]
    if not documents or not all(document.parts for document in documents):
        raise Invalid("the file has no text.")
    if max(map(_bytes_to_store, documents)) > source.limits.parse_memory_mb * MB:
        raise TooLarge(
            f"storing it takes more than {source.limits.parse_memory_mb} MB of "
            "memory (parse_memory_mb). Split it into several files."
        )
    return documents


def _bytes_to_store(document: Document) -> int:
    """The service cannot be stopped at a limit as this process can, so its share is reckoned."""
    sections = sum(1 + part.text.count("\n#") for part in document.parts)
    return (
        sections * _SECTION_BYTES + sum(len(part.text) for part in document.parts) * _LETTER_BYTES
    )


def _finish(document: Document, source: Source) -> Document:
    parts = [Part(**_cleaned(vars(part))) for part in rendered_parts(document.parts)]
    return replace(
        document,
        title=(one_line(as_rendered(document.title)) or one_line(source.path.stem))[:_MAX_TITLE],
        parts=[part for part in parts if any(map(str.isalnum, part.text))],
        url=_cleaned(document.url or source.url),
        metadata=_cleaned(document.metadata),
    )


def _cleaned(value: Any) -> Any:
    if isinstance(value, dict):
        return {clean(key): _cleaned(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_cleaned(item) for item in value]
    return clean(value) if isinstance(value, str) else value
