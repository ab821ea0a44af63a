"""Swapping a document's version. The caller holds the collection's lock, and commits."""

import asyncio
import secrets
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from sqlalchemy import delete, insert, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_kit import clock
from balie_kit.database import upsert
from balie_rag.schema import Change, Chunk, Collection, Document, Term, Wording
from balie_rag.store.packing import unpack_pairs

Item = TypeVar("Item")
ChunkRow = Mapping[Any, Any]

# An index that is further behind than this is rebuilt.
_CHANGES_KEPT = 10_000


async def swap(
    session: AsyncSession,
    collection: Collection,
    document_id: str,
    values: Mapping[str, Any],
    chunks: Sequence[ChunkRow],
) -> Document:
    document = await session.get(Document, (collection.id, document_id))
    if document is None:
        document = Document(collection_id=collection.id, id=document_id, version=0)
        collection.documents += 1
    await _replace_chunks(session, collection, document_id, chunks)
    if document.digest != values["digest"]:  # else it was only chunked or embedded again
        document.version += 1
        document.updated_at = collection.updated_at
    for name, value in {**values, "revision": collection.revision, "chunks": len(chunks)}.items():
        setattr(document, name, value)
    session.add(document)
    await session.flush()
    place = {
        "collection_id": collection.id,
        "document_id": document_id,
        "revision": collection.revision,
    }
    for batch in batches(chunks, 100):
        rows = [{**chunk, **place} for chunk in batch]
        await (await session.connection()).execute(insert(Chunk), rows)
    return document


async def remove(session: AsyncSession, collection: Collection, document_id: str) -> bool:
    """Whether the document existed."""
    document = await session.get(Document, (collection.id, document_id))
    if document is not None:
        await _replace_chunks(session, collection, document_id, [])
        await session.execute(
            delete(Wording).filter_by(collection_id=collection.id, document_id=document_id)
        )
        await session.delete(document)
        collection.documents -= 1
    return document is not None


async def restart_history(session: AsyncSession, collection: Collection) -> None:
    """Leaves no checkpoint valid, so that every process builds its index afresh."""
    await session.execute(delete(Change).where(Change.collection_id == collection.id))
    await record_change(session, collection, [])


def batches(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))


async def _replace_chunks(
    session: AsyncSession, collection: Collection, document_id: str, new: Sequence[ChunkRow]
) -> None:
    """Deletes the old chunks, and moves the statistics and the history on to the new ones."""
    of_document = (Chunk.collection_id == collection.id, Chunk.document_id == document_id)
    columns = select(Chunk.id, Chunk.terms, Chunk.tokens, Chunk.staff_only)
    old = (await session.execute(columns.where(*of_document))).mappings().all()
    if old:
        await (await session.connection()).execute(delete(Chunk).where(*of_document))
    difference = await asyncio.to_thread(_difference, old, new)
    for name, amount in difference.totals.items():
        setattr(collection, name, getattr(collection, name) + amount)
    await record_change(session, collection, [chunk["id"] for chunk in old])
    await _count_terms(session, collection.id, difference)


async def record_change(session: AsyncSession, collection: Collection, removed: list[int]) -> None:
    collection.updated_at = clock.now()
    collection.revision += 1
    collection.stamp = secrets.token_hex(8)
    session.add(
        Change(
            collection_id=collection.id,
            revision=collection.revision,
            stamp=collection.stamp,
            removed_chunks=removed,
        )
    )
    if collection.revision % 1000 == 0:
        is_old = Change.revision < collection.revision - _CHANGES_KEPT
        await session.execute(delete(Change).where(Change.collection_id == collection.id, is_old))


@dataclass
class _Difference:
    totals: Counter[str] = field(default_factory=Counter)  # by the collection's column
    terms: Counter[int] = field(default_factory=Counter)
    customer_terms: Counter[int] = field(default_factory=Counter)


def _difference(old: Sequence[ChunkRow], new: Sequence[ChunkRow]) -> _Difference:
    difference = _Difference()
    for chunks, apply in ((new, Counter.update), (old, Counter.subtract)):
        for chunk in chunks:
            terms, counts = unpack_pairs(chunk["terms"]).T.tolist()
            totals = {"chunks": 1, "terms": sum(counts)}
            apply(difference.terms, terms)
            if not chunk["staff_only"]:
                totals |= {f"customer_{name}": amount for name, amount in totals.items()}
                totals["customer_tokens"] = chunk["tokens"]
                apply(difference.customer_terms, terms)
            apply(difference.totals, totals)
    return difference


async def _count_terms(session: AsyncSession, collection_id: str, difference: _Difference) -> None:
    connection = await session.connection()
    new = upsert(session, Term)
    add = new.on_conflict_do_update(
        index_elements=[Term.collection_id, Term.term],
        set_={
            "chunks": Term.chunks + new.excluded.chunks,
            "customer_chunks": Term.customer_chunks + new.excluded.customer_chunks,
        },
    )
    everyone, customers = difference.terms, difference.customer_terms
    changed = sorted(term for term in everyone if everyone[term] or customers[term])
    for terms in batches(changed, 1000):
        rows = [
            {
                "collection_id": collection_id,
                "term": term,
                "chunks": everyone[term],
                "customer_chunks": customers[term],
            }
            for term in terms
        ]
        await connection.execute(add, rows)
        if fewer := [term for term in terms if everyone[term] < 0]:
            unused = (Term.collection_id == collection_id, Term.term.in_(fewer), Term.chunks == 0)
            await connection.execute(delete(Term).where(*unused))
