"""Keeps a lease alive for as long as a slow call takes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import datetime

import structlog
from sqlalchemy import Update
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import InstrumentedAttribute

from balie_agent.schema.outbox import Delivery
from balie_kit import clock
from balie_kit.database import DATABASE_ERRORS, Database

log = structlog.get_logger()


@dataclass(frozen=True)
class Lease:
    delivery_id: int
    attempt: int
    destination: str
    account: str
    conversation_id: str | None

    def holds(self, delivery: Delivery) -> bool:
        return delivery.status == "sending" and delivery.attempts == self.attempt

    async def lock(self, session: AsyncSession) -> Delivery | None:
        """None if it was erased, or has passed to another worker."""
        delivery = await session.get(Delivery, self.delivery_id, with_for_update=True)
        return delivery if delivery and self.holds(delivery) else None


@asynccontextmanager
async def kept_alive(
    database: Database, held: Update, ends_at: InstrumentedAttribute[datetime], seconds: float
) -> AsyncIterator[None]:
    """`held` is an UPDATE that matches the row only while the caller still holds it."""
    done = asyncio.Event()

    async def renew() -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(done.wait(), seconds / 3)
                return
            try:
                later = held.values({ends_at: clock.after(seconds)})
                await database.write_one(later.returning(ends_at), {})
            except DATABASE_ERRORS:
                log.warning("lease_not_renewed")

    heartbeat = asyncio.create_task(renew())
    try:
        yield
    finally:
        done.set()
        await heartbeat
