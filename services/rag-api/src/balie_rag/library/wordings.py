"""Adding and removing a document's wordings, without touching its text."""

from sqlalchemy import exists, or_, select

from balie_contracts.documents import WordingsRemoval, WordingsRequest
from balie_kit.errors import NotFound
from balie_rag.ingestion.service import Ingestor
from balie_rag.retrieval.ports import key_of
from balie_rag.schema import Chunk, Collection, Wording
from balie_rag.store import collections, wordings


async def add_wordings(ingestor: Ingestor, collection: Collection, new: WordingsRequest) -> None:
    texts = [(wording.text, wording.reference or "") for wording in new.wordings]
    rows = await ingestor.wordings.rows(texts, new.section)
    place = [Chunk.collection_id == collection.id, Chunk.document_id == new.document_id]
    if new.section:
        place.append(Chunk.section == new.section)
    async with ingestor.changing(collection.id) as (session, locked):
        collections.require_embedder(locked, ingestor.embedder)
        if not await session.scalar(select(exists().where(*place))):
            where = f" with a section `{new.section}`" if new.section else ""
            raise NotFound(f"There is no document `{new.document_id}`{where}.")
        await wordings.add(session, locked, new.document_id, rows)


async def remove_wordings(ingestor: Ingestor, collection: Collection, old: WordingsRemoval) -> None:
    keys = [key_of(text) for text in old.texts]
    which = [or_(Wording.reference.in_(old.references), Wording.key.in_(keys))]
    if old.document_id:
        which.append(Wording.document_id == old.document_id)
    async with ingestor.changing(collection.id) as (session, locked):
        await wordings.remove(session, locked, *which)
