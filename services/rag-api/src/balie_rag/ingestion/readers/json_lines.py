"""JSON Lines: a document on each line."""

import hashlib
import json
from dataclasses import replace
from typing import Any

from balie_kit.errors import Invalid
from balie_kit.language import bare_words
from balie_rag.ingestion.document import Document, Part
from balie_rag.ingestion.readers.faq import ANSWER, QUESTION
from balie_rag.ingestion.readers.fields import metadata_from, number_as_typed
from balie_rag.ingestion.readers.markup import as_rendered
from balie_rag.ingestion.readers.source import Source
from balie_rag.ingestion.readers.text import clean, decode, one_line, opening_heading

_TEXT = {"text", "content", "body", "texto", "tekst"}


def read_json_lines(source: Source) -> list[Document]:
    documents: dict[str, tuple[int, Document]] = {}
    # Not splitlines(): JSON allows U+2028 inside a string.
    lines = decode(source.data).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for number, line in enumerate(lines, start=1):
        if not clean(line):
            continue
        try:
            document = _document(_record(line))
        except Invalid as error:
            raise Invalid(f"line {number}: {error}") from None
        name = document.id or f"{source.path.name}#{_fingerprint(document)}"
        first, earlier = documents.setdefault(name, (number, document))
        if earlier != document:
            raise Invalid(f"line {number}: the id `{name}` is already used on line {first}.")
    return [replace(document, id=name) for name, (_, document) in documents.items()]


def _record(line: str) -> dict[str, Any]:
    try:
        record = json.loads(
            line.strip("\ufeff\x1a\0 \t"),
            parse_float=number_as_typed,
            parse_int=number_as_typed,
            parse_constant=lambda _: None,  # pandas writes NaN for an empty cell
            object_pairs_hook=_without_repeats,
            strict=False,
        )
    except json.JSONDecodeError as error:
        raise Invalid(
            f"not valid JSON ({error.msg}, column {error.colno}). Write one object on each line."
        ) from None
    if not isinstance(record, dict):
        raise Invalid('expected one object, such as {"id": "a", "title": "…", "text": "…"}.')
    return record


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, value in pairs:
        if record.setdefault(key, value) != value:
            raise Invalid(f"`{one_line(key)}` is given twice.")
    return record


def _document(record: dict[str, Any]) -> Document:
    name = one_line(_take_text(record, {"id"}))
    question = one_line(_take_text(record, QUESTION))
    text = _take_text(record, _TEXT) or _take_text(record, ANSWER)
    if not any(map(str.isalnum, text)):
        raise Invalid("it has no `text`, nor a `question` with an `answer`.")
    nested = _take(record, {"metadata"}) or {}
    if not isinstance(nested, dict):
        raise Invalid("`metadata` must be an object.")
    metadata = metadata_from([*record.items(), *nested.items()])
    title = metadata.pop("title", None) or question or opening_heading(as_rendered(text)) or name
    lang, url = metadata.pop("lang", None), metadata.pop("url", None)
    parts = [Part(text, section=question or None)]
    return Document(title, parts, name or None, lang, url, metadata)


def _take(record: dict[str, Any], names: set[str]) -> Any:
    key = next((key for key in record if bare_words(key) in names), None)
    return None if key is None else record.pop(key)


def _take_text(record: dict[str, Any], names: set[str]) -> str:
    value = _take(record, names)
    if isinstance(value, dict | list | bool):
        raise Invalid("`id`, `text`, `question` and `answer` must be strings.")
    return "" if value is None else clean(str(value))


def _fingerprint(document: Document) -> str:
    """Of the content, so that adding a line above does not rename it."""
    content = json.dumps(vars(document), default=vars, sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()[:16]
