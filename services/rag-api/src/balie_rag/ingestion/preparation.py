"""From a document to the rows of its chunks, embedding only what the collection has not seen."""

import asyncio
import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select

from balie_kit.database import Database
from balie_kit.errors import Invalid
from balie_kit.language import detect_language
from balie_rag import schema
from balie_rag.index.filters import bare_language, tags_of
from balie_rag.inference.models import Models
from balie_rag.ingestion.chunking import CHUNKER_VERSION, chunk_document
from balie_rag.ingestion.document import Document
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
    ) -> tuple[list[dict[str, Any]], int]:
        """The rows, and how many of them had to be embedded."""
        rows = await asyncio.to_thread(self._chunk, document_id, document, chunking)
        if not rows:
            raise Invalid(f"Document `{document_id}` has no text.")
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
        return [row | encodings[row["digest"]] for row in rows], len(unseen)

    def _chunk(
        self, document_id: str, document: Document, chunking: Chunking
    ) -> list[dict[str, Any]]:
        count_tokens = self._models.count_tokens
        chunks = chunk_document(document, chunking.size, chunking.overlap, count_tokens)
        opening = " ".join(chunk.text for chunk in chunks[:20])[:_LANGUAGE_SAMPLE]
        usual_language = document.lang or detect_language(opening)
        rows = []
        for chunk in chunks:
            fields = document.metadata | chunk.metadata
            lang = chunk.metadata.get("lang") or document.lang
            lang = lang or detect_language(f"{chunk.section or ''} {chunk.text}") or usual_language
            # A row cannot open up a document that is for staff.
            staff_only = not (_for_customers(document.metadata) and _for_customers(chunk.metadata))
            fields |= {
                "document_id": document_id,
                "lang": lang,
                "audience": "staff" if staff_only else "customer",
            }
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
                    "tags": tags_of(fields, staff_only=staff_only),
                }
            )
        return rows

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


def _for_customers(metadata: dict[str, Any]) -> bool:
    return bool(metadata.get("audience", "customer") == "customer")
