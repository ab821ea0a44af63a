"""Finding, making and locking a collection's row."""

from sqlalchemy import bindparam, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_kit import clock
from balie_kit.columns import new_id
from balie_kit.database import Database, upsert
from balie_kit.errors import NotFound, Unavailable
from balie_rag.schema import Collection

_BY_NAME = select(Collection).where(
    Collection.account == bindparam("account"), Collection.name == bindparam("name")
)


async def find(database: Database, account: str, name: str) -> Collection:
    async with database.read() as session:
        collection = await session.scalar(_BY_NAME, {"account": account, "name": name})
    if collection is None:
        raise NotFound(f"There is no collection `{name}`. Add a document to make it.")
    return collection


async def find_or_make(database: Database, account: str, name: str, embedder: str) -> Collection:
    try:
        return await find(database, account, name)
    except NotFound:
        async with database.write() as session:
            new = upsert(session, Collection).values(
                id=new_id("col"),
                account=account,
                name=name,
                embedder=embedder,
                updated_at=clock.now(),
            )
            await session.execute(new.on_conflict_do_nothing())
        return await find(database, account, name)


async def by_id(session: AsyncSession, collection_id: str, *, lock: bool = False) -> Collection:
    """With `lock`, other writers to this collection wait until the transaction ends."""
    query = select(Collection).where(Collection.id == collection_id, Collection.name.is_not(None))
    collection = await session.scalar(query.with_for_update(key_share=True) if lock else query)
    if collection is None:
        raise NotFound("The collection was deleted.")
    return collection


def require_embedder(collection: Collection, embedder: str) -> None:
    """Vectors of two embedders must never meet, as they could half-way through an upgrade."""
    if collection.embedder != embedder:
        raise Unavailable(
            f"Collection `{collection.name}` belongs to another embedder than this process has."
            " Give every RAG API process the same `knowledge.embedder`, then run `balie reindex`."
        )
