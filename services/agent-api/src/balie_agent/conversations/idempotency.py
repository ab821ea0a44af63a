"""Makes a request that carries an `Idempotency-Key` harmless to repeat."""

from typing import TypeVar

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.schema.outreach import Outreach
from balie_agent.schema.runs import Run
from balie_kit.database import Database
from balie_kit.errors import Invalid

Made = TypeVar("Made", Run, Outreach)


async def first_with_key(
    database: Database,
    session: AsyncSession,
    table: type[Made],
    account: str,
    key: str | None,
    request_digest: str,
) -> Made | None:
    """What this request made before. In a write, others with the same key wait for its end."""
    if not key:
        return None
    await database.take_turns(session, f"idempotency {account} {key}")
    first = await session.scalar(select(table).filter_by(account=account, idempotency_key=key))
    if first and first.request_digest != request_digest:
        raise Invalid("This Idempotency-Key was already used with another body.")
    return first
