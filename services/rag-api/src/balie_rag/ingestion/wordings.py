"""From the wordings that come with a document to their rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import select, update
from sqlalchemy.ext.asyncio import AsyncSession

from balie_contracts.documents import MAX_WORDING_CHARACTERS, MAX_WORDINGS, WordingText
from balie_kit.database import Database
from balie_kit.errors import Invalid
from balie_rag.inference.models import Models
from balie_rag.ingestion.document import Document
from balie_rag.retrieval.chat import as_question
from balie_rag.retrieval.ports import key_of
from balie_rag.schema import Collection, Wording
from balie_rag.store import wordings
from balie_rag.store.packing import pack_floats
from balie_rag.store.versions import batches

_FROM_FILE = ":file"  # a reference that no caller can give
_TEXTS: TypeAdapter[list[str]] = TypeAdapter(list[WordingText])


def split_off_wordings(document_id: str, document: Document) -> tuple[Document, list[str]]:
    """A file gives them as the field `wordings`, which must not stay among its metadata."""
    metadata = dict(document.metadata)
    given = metadata.pop("wordings", [])
    listed = given if isinstance(given, list) else str(given).splitlines()
    try:
        texts = _TEXTS.validate_python([str(w) for w in listed if w and str(w).strip()])
    except ValidationError:
        raise Invalid(
            f"Document `{document_id}` has a wording of over {MAX_WORDING_CHARACTERS} characters."
        ) from None
    if len(texts) > MAX_WORDINGS:
        raise Invalid(f"Document `{document_id}` has more than {MAX_WORDINGS:,} wordings.")
    return replace(document, metadata=metadata), texts


@dataclass(frozen=True)
class WordingChange:
    document_id: str
    new: list[dict[str, Any]]
    dropped: list[tuple[str, str]]  # the key and reference of each

    def __bool__(self) -> bool:
        return bool(self.new or self.dropped)

    async def apply(self, session: AsyncSession, collection: Collection) -> None:
        for reference in {reference for _, reference in self.dropped}:
            await wordings.remove(
                session,
                collection,
                Wording.document_id == self.document_id,
                Wording.reference == reference,
                Wording.key.in_([key for key, whose in self.dropped if whose == reference]),
            )
        await wordings.add(session, collection, self.document_id, self.new)


class WordingPreparer:
    def __init__(self, database: Database, models: Models, embedder: str) -> None:
        self._database = database
        self._models = models
        self._embedder = embedder

    async def change(
        self, collection_id: str, document_id: str, in_file: list[str], given: list[str] | None
    ) -> WordingChange:
        """A file replaces only those that it brought, and a `given` list replaces all the rest."""
        query = select(Wording.key, Wording.reference).filter_by(
            collection_id=collection_id, document_id=document_id
        )
        async with self._database.read() as session:
            stored = {(row.key, row.reference) for row in await session.execute(query)}
        wanted = {(key_of(text), _FROM_FILE): text for text in in_file}
        listed = {key_of(text): text for text in given or ()}
        # One that is listed again keeps its reference, or it could no longer be erased by that.
        kept = {
            (key, reference)
            for key, reference in stored
            if reference != _FROM_FILE and (given is None or key in listed)
        }
        for key in listed.keys() - {key for key, _ in kept}:
            wanted[key, ""] = listed[key]
        new = [(text, name[1]) for name, text in wanted.items() if name not in stored]
        dropped = sorted(stored - kept - wanted.keys())
        return WordingChange(document_id, await self.rows(new), dropped)

    async def rows(
        self, texts: Sequence[tuple[str, str]], section: str | None = None
    ) -> list[dict[str, Any]]:
        """For each text and its reference."""
        tidy = {(key_of(text), whose): " ".join(text.split()) for text, whose in texts}
        vectors = await self._vectors(list(tidy.values()))
        shared = {"section": section, "embedder": self._embedder}
        return [
            {"key": key, "reference": reference, "text": text, "vector": vectors[text], **shared}
            for (key, reference), text in tidy.items()
        ]

    async def embed_again(self, collection_id: str) -> None:
        """Those that another embedder made. Searches pass them by until then."""
        outdated = (Wording.collection_id == collection_id, Wording.embedder != self._embedder)
        async with self._database.read() as session:
            texts = (await session.scalars(select(Wording.text).where(*outdated))).all()
        for batch in batches(texts, 100):
            vectors = await self._vectors(batch)
            async with self._database.write() as session:
                for text, vector in vectors.items():
                    alike = update(Wording).where(*outdated, Wording.text == text)
                    await session.execute(alike.values(vector=vector, embedder=self._embedder))

    async def _vectors(self, texts: Sequence[str]) -> dict[str, bytes]:
        vectors: dict[str, bytes] = {}
        for batch in batches(list(dict.fromkeys(texts)), 8):  # searches get their turn in between
            embedded = await self._models.embed([as_question(text) for text in batch])
            vectors.update(zip(batch, map(pack_floats, embedded), strict=True))
        return vectors
