"""From a document to the rows of its chunks and tables, embedding only what is new."""

import asyncio
import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import select

from balie_contracts.documents import MAX_TEXT_CHARACTERS
from balie_kit.database import Database
from balie_kit.language import detect_language
from balie_rag import schema
from balie_rag.index.filters import bare_language, tags_of
from balie_rag.inference.models import Models
from balie_rag.ingestion.chunking import CHUNKER_VERSION, chunk_document
from balie_rag.ingestion.document import Document
from balie_rag.ingestion.readers.markup import rendered_parts
from balie_rag.ingestion.tables import split_off_tables
from balie_rag.retrieval.encoding import Encoder
from balie_rag.store.packing import ENCODING_COLUMNS, pack
from balie_rag.store.versions import batches

OnProgress = Callable[[float], None]

_EMBEDDING_BATCH = 16
_LANGUAGE_SAMPLE = 2000  # characters


@dataclass(frozen=True)
class Chunking:
    size: int
    overlap: int

    @property
    def fingerprint(self) -> str:
        return f"{CHUNKER_VERSION}-{self.size}-{self.overlap}"


class Prepared(NamedTuple):
    chunks: list[dict[str, Any]]
    tables: list[dict[str, Any]]
    embedded: int  # how many of the chunks had to be


def digest_of(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


class Preparer:
    def __init__(self, database: Database, models: Models) -> None:
        self._database = database
        self._models = models
        self._encoder = Encoder(models)
        self.embedder = self._encoder.fingerprint

    async def prepare(
        self,
        collection_id: str,
        document_id: str,
        document: Document,
        chunking: Chunking,
        on_progress: OnProgress | None = None,
    ) -> Prepared:
        rows, tables = await asyncio.to_thread(self._chunk, document_id, document, chunking)
        distinct = {row["digest"]: row for row in rows}
        encodings = await self._stored_encodings(collection_id, list(distinct))
        unseen = [row for digest, row in distinct.items() if digest not in encodings]
        for batch in batches(unseen, _EMBEDDING_BATCH):
            encoded = await asyncio.gather(
                *(self._encoder.encode(row["title"], row["section"], row["text"]) for row in batch)
            )
            encodings |= {row["digest"]: pack(e) for row, e in zip(batch, encoded, strict=True)}
            if on_progress:
                on_progress(len(encodings) / len(distinct))
        for row in rows:
            row |= encodings[row["digest"]]
        return Prepared(rows, tables, len(unseen))

    def _chunk(
        self, document_id: str, document: Document, chunking: Chunking
    ) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        # Text from the API has been through no reader, and keeps its comments for its editors.
        if sum(len(part.text) for part in document.parts) <= MAX_TEXT_CHARACTERS:
            document = replace(document, parts=list(rendered_parts(document.parts)))
        label = partial(_label, document_id, document)
        document, tables = split_off_tables(document_id, document, label)
        count_tokens = self._models.count_tokens
        chunks = chunk_document(document, chunking.size, chunking.overlap, count_tokens)
        opening = " ".join(chunk.text for chunk in chunks[:20])[:_LANGUAGE_SAMPLE]
        usual_language = document.lang or detect_language(opening)
        rows = []
        for chunk in chunks:
            lang = chunk.metadata.get("lang") or document.lang
            lang = lang or detect_language(f"{chunk.section or ''} {chunk.text}") or usual_language
            staff_only, tags = label(chunk.metadata, lang)
            rows.append(
                {
                    "digest": digest_of(self.embedder, document.title, chunk.section, chunk.text),
                    "title": document.title,
                    "section": chunk.section,
                    "url": chunk.url,
                    "page": chunk.page,
                    "lang": lang and bare_language(lang),
                    "text": chunk.text,
                    "fields": chunk.metadata,
                    "staff_only": staff_only,
                    "tags": tags,
                }
            )
        return rows, tables

    async def _stored_encodings(
        self, collection_id: str, digests: list[str]
    ) -> dict[str, dict[str, Any]]:
        query = select(schema.Chunk.digest, *ENCODING_COLUMNS).where(
            schema.Chunk.collection_id == collection_id
        )
        found: dict[str, dict[str, Any]] = {}
        async with self._database.read() as session:
            for batch in batches(digests, 200):
                rows = await session.execute(query.where(schema.Chunk.digest.in_(batch)))
                found |= {row["digest"]: dict(row) for row in rows.mappings()}
        return found


def _label(
    document_id: str, document: Document, metadata: dict[str, Any], lang: str | None
) -> tuple[bool, list[str]]:
    """Whether a part with this metadata is for staff only, and its tags."""
    # A row cannot open up a document that is for staff.
    staff_only = not (_for_customers(document.metadata) and _for_customers(metadata))
    own = {
        "document_id": document_id,
        "lang": lang,
        "audience": "staff" if staff_only else "customer",
    }
    return staff_only, tags_of(document.metadata | metadata | own, staff_only=staff_only)


def _for_customers(metadata: dict[str, Any]) -> bool:
    return bool(metadata.get("audience", "customer") == "customer")
