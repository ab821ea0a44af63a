"""The ways in which customers ask for documents. They lie apart from chunks, so none is shown."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, delete, distinct, func, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_contracts.documents import MAX_WORDINGS
from balie_kit.database import Database, upsert
from balie_kit.errors import Invalid
from balie_rag.retrieval.ports import Wordings
from balie_rag.schema import Collection, Wording
from balie_rag.store import versions
from balie_rag.store.packing import unpack_floats


class WordingCache:
    """Each collection's wordings in memory, read again once the collection has changed."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._read: dict[str, tuple[str, Wordings]] = {}

    async def of(self, collection: Collection) -> Wordings:
        stamp, wordings = self._read.get(collection.id, (None, None))
        if wordings is None or stamp != collection.stamp:
            query = (
                select(Wording.document_id, Wording.key, Wording.section, Wording.text)
                .add_columns(Wording.vector)
                .filter_by(collection_id=collection.id, embedder=collection.embedder)
                .order_by(Wording.document_id, Wording.key, Wording.reference)
            )
            async with self._database.read() as session:
                rows = (await session.execute(query)).all()
            wordings = await asyncio.to_thread(_wordings, rows)
            self._read[collection.id] = collection.stamp, wordings
        return wordings


async def add(
    session: AsyncSession,
    collection: Collection,
    document_id: str,
    rows: Sequence[Mapping[str, Any]],
) -> None:
    """The caller holds the collection's lock, here and in `remove`."""
    if not rows:
        return
    place = {"collection_id": collection.id, "document_id": document_id}
    new = upsert(session, Wording)
    store = new.on_conflict_do_update(
        index_elements=list(Wording.__table__.primary_key),
        set_={name: new.excluded[name] for name in ("section", "text", "embedder", "vector")},
    )
    await (await session.connection()).execute(store, [{**row, **place} for row in rows])
    count = select(func.count(distinct(Wording.key))).filter_by(**place)
    if (await session.execute(count)).scalar_one() > MAX_WORDINGS:
        raise Invalid(f"Document `{document_id}` would have more than {MAX_WORDINGS:,} wordings.")
    await versions.record_change(session, collection, [])


async def remove(
    session: AsyncSession, collection: Collection, *which: ColumnElement[bool]
) -> None:
    doomed = delete(Wording).where(Wording.collection_id == collection.id, *which)
    if (await session.scalars(doomed.returning(Wording.key))).all():
        await versions.record_change(session, collection, [])


def _wordings(rows: Sequence[Any]) -> Wordings:
    rows = list({(row.document_id, row.section, row.key): row for row in rows}.values())
    return Wordings(
        places=[(row.document_id, row.section) for row in rows],
        texts=[row.text for row in rows],
        vectors=np.array([unpack_floats(row.vector) for row in rows], np.float32),
    )
