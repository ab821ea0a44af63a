"""What can still name a person once their records are gone."""

from datetime import timedelta

from sqlalchemy import delete, update

from balie_agent.schema.effects import Effect
from balie_agent.schema.inbox import RECEIPT, InboxItem
from balie_kit import clock
from balie_kit.database import Database


async def sweep_traces(database: Database) -> None:
    # A digest of a phone can be guessed, so it goes once the daily limit has no use for it.
    spent = update(Effect).where(
        Effect.conversation_id.is_(None),
        Effect.beneficiary.is_not(None),
        Effect.created_at < clock.now() - timedelta(days=1),
    )
    # A receipt for an erased message brings its recipient's phone back.
    strays = delete(InboxItem).where(
        InboxItem.body.is_not(None), InboxItem.kind == RECEIPT, InboxItem.status == "ignored"
    )
    async with database.write() as session:
        effects = (await session.scalars(spent.values(beneficiary=None).returning(Effect.id))).all()
        items = (await session.scalars(strays.returning(InboxItem.id))).all()
    if effects or items:
        await database.drop_deleted_pages()
