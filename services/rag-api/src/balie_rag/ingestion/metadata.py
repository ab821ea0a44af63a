"""Metadata and filters that arrive over the API, read by the same rules as those in files."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from balie_contracts.documents import DocumentRequest
from balie_kit.errors import Invalid
from balie_rag.index.filters import bare_language
from balie_rag.ingestion.document import Document, Part
from balie_rag.ingestion.readers import Limits, read_file
from balie_rag.ingestion.readers.fields import field_name, language, metadata_from
from balie_rag.ingestion.readers.markup import without_opening_comments

_MOST_FILTER_VALUES = 1000


def normalised(metadata: Mapping[str, Any]) -> dict[str, Any]:
    try:
        return metadata_from(metadata.items())
    except Invalid as error:
        raise Invalid(f"metadata: {error}") from None


def normalised_filter(fields: Mapping[str, Any] | None) -> list[tuple[str, Any]]:
    """Pairs, not a mapping: `produto` must not take the place of a fixed `product`."""
    pairs = [(field_name(name) or name, value) for name, value in (fields or {}).items()]
    if sum(len(value) for _, value in pairs if isinstance(value, list)) > _MOST_FILTER_VALUES:
        raise Invalid(f"A filter may list {_MOST_FILTER_VALUES:,} values in all.")
    return pairs


def with_upload_fields(document: Document, fields: Mapping[str, Any]) -> Document:
    """What came beside a file outranks what is in it, except that either can mark it for staff."""
    metadata = document.metadata | dict(fields)
    if document.metadata.get("audience") == "staff":
        metadata["audience"] = "staff"
    title = metadata.pop("title", None) or document.title
    lang = metadata.pop("lang", None) or document.lang
    url = metadata.pop("url", None) or document.url
    return replace(document, title=title, lang=lang, url=url, metadata=metadata)


async def document_from(document_id: str, request: DocumentRequest, limits: Limits) -> Document:
    text = request.text.removeprefix("\ufeff").strip()
    if not any(character.isalnum() for character in text):
        raise Invalid(f"Document `{document_id}` has no text.")
    fields = normalised(request.metadata or {})
    lang = language(request.lang) or bare_language(request.lang or "")
    own = {"title": request.title.strip(), "lang": lang, "url": request.url}
    fields |= {name: value for name, value in own.items() if value}
    document = Document(document_id, [Part(text)])
    if without_opening_comments(text).startswith(("---", "+++")):  # front matter
        try:
            [document] = await read_file("text.md", text.encode(), limits=limits)
        except Invalid as error:
            raise Invalid(str(error).replace("text.md", f"Document `{document_id}`", 1)) from None
    return with_upload_fields(document, fields)
