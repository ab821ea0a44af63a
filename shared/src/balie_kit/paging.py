"""Newest-first pages over ids that sort by time."""

from typing import TypeVar

from sqlalchemy import Select
from sqlalchemy.orm import InstrumentedAttribute

from balie_kit.database import Database

Row = TypeVar("Row")


async def newest_first(
    database: Database,
    query: Select[Row],
    id: InstrumentedAttribute[str],
    cursor: str | None,
    limit: int,
) -> tuple[list[Row], str | None]:
    """A page of rows, and the cursor of the next page if there is one."""
    if cursor:
        query = query.where(id < cursor)
    async with database.read() as session:
        rows = list(await session.scalars(query.order_by(id.desc()).limit(limit + 1)))
    return rows[:limit], getattr(rows[limit - 1], id.key) if len(rows) > limit else None
