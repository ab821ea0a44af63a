"""Hands each delivery that is due, and first in its lane, to the courier for its destination."""

from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from datetime import timedelta
from typing import Protocol

import prometheus_client
from sqlalchemy import bindparam, delete, func, literal, or_, select
from sqlalchemy.orm import aliased

from balie_agent.outbox.service import QUEUE
from balie_agent.schema.outbox import Delivery
from balie_kit import clock, tracing
from balie_kit.columns import among
from balie_kit.database import Database
from balie_kit.work.leases import NOW, Lease, LeasedQueue, Leases
from balie_kit.work.ports import Claimed

ATTEMPTS = prometheus_client.Counter(
    "balie_outbox_attempts", "Attempts to deliver something", ["destination", "result"]
)
BACKLOG = prometheus_client.Gauge(
    "balie_outbox_backlog", "Deliveries that have not left yet", ["destination"]
)
AGE = prometheus_client.Gauge(
    "balie_outbox_age_seconds", "Age of the oldest delivery that has not left", ["destination"]
)

OPEN = ("queued", "sending", "uncertain")
KEEP_DAYS = 31  # a channel may try to deliver for 30, and report on it for as long
# Each destination has its own share, so a dead webhook never delays a customer's reply.
_SHARES = {"webhook": 8, "notification": 4}
_SHARE_OF_A_CHANNEL = 64  # for 80 a second, if each takes most of a second
_LOOK_AHEAD_SECONDS = 1

_IS_OPEN = Delivery.status.in_([*map(literal, OPEN)])  # a plain list is rewritten at each use
_before = aliased(Delivery)
# An `uncertain` delivery holds nothing up.
_WAITS_ITS_TURN = select(_before.id).where(
    _before.lane == Delivery.lane,
    _before.id < Delivery.id,
    _before.status.in_([literal("queued"), literal("sending")]),
)
_NEXT = (
    select(Delivery.id, Delivery.destination, Delivery.due_at)
    .where(_IS_OPEN, Delivery.due_at <= bindparam("soon"))
    .where(among(Delivery.destination, "destinations"), ~_WAITS_ITS_TURN.exists())
    .where(or_(Delivery.lease_until.is_(None), Delivery.lease_until <= NOW))
    .order_by(Delivery.due_at)
    .limit(bindparam("most"))
)
_CHOSEN = select(Delivery.id).where(among(Delivery.id, "ids"), _IS_OPEN, Delivery.due_at <= NOW)


class Courier(Protocol):
    async def deliver(self, lease: Lease[Delivery]) -> None:
        """Makes an attempt, and ends the lease in the write that records how it went."""


class Relay(LeasedQueue[Delivery]):
    name = QUEUE
    most_recoveries = 10  # trying again costs nothing, and giving up costs a customer their reply

    def __init__(
        self,
        database: Database,
        couriers: Mapping[str, Courier],
        abandon: Callable[[Lease[Delivery]], Awaitable[None]],
        lease_seconds: float,
    ) -> None:
        self._database = database
        self._couriers = couriers
        self._abandon = abandon
        self.leases = Leases(database, Delivery, lease_seconds)
        self._taking = self.leases.taking(_CHOSEN, status="sending", attempts=Delivery.attempts + 1)
        self._shares = Counter({name: _SHARES.get(name, _SHARE_OF_A_CHANNEL) for name in couriers})
        self.capacity = self._shares.total()
        self._under_way: Counter[str] = Counter()

    async def claim(self, room: int) -> Claimed[Lease[Delivery]]:
        free = self._shares - self._under_way
        wanted = {
            "now": clock.now(),
            "soon": clock.after(_LOOK_AHEAD_SECONDS),
            "destinations": list(free),
            "most": self.capacity,
        }
        async with self._database.read() as session:
            candidates = (await session.execute(_NEXT, wanted)).all()
        now, ids, next_due = clock.now(), list[int](), None
        for id, destination, due_at in candidates:
            if due_at <= now and free[destination] and len(ids) < room:
                free[destination] -= 1
                ids.append(id)
            else:
                next_due = next_due or due_at
        if not ids:
            return Claimed([], next_due)
        leases = await self.leases.take(self._taking, ids=ids)
        self._under_way.update(lease.row.destination for lease in leases)
        return Claimed(leases, next_due)

    async def work(self, lease: Lease[Delivery]) -> None:
        try:
            await super().work(lease)
        finally:
            self._under_way[lease.row.destination] -= 1

    async def attempt(self, lease: Lease[Delivery]) -> None:
        tracing.annotate({"balie.destination": lease.row.destination})
        await self._couriers[lease.row.destination].deliver(lease)

    async def give_up(self, lease: Lease[Delivery]) -> None:
        await self._abandon(lease)

    async def measure(self) -> None:
        waiting = (
            select(Delivery.destination, func.count(), func.min(Delivery.created_at))
            .where(Delivery.status.in_(OPEN))
            .group_by(Delivery.destination)
        )
        async with self._database.read() as session:
            found = {name: (count, at) for name, count, at in await session.execute(waiting)}
        now = clock.now()
        for destination in self._couriers:
            count, oldest = found.get(destination, (0, now))
            BACKLOG.labels(destination).set(count)
            AGE.labels(destination).set((now - oldest).total_seconds())

    async def prune(self) -> None:
        old = Delivery.due_at < clock.now() - timedelta(days=KEEP_DAYS)
        ended = Delivery.status.in_(["sent", "failed", "cancelled"])
        async with self._database.write() as session:
            await session.execute(delete(Delivery).where(ended, old))
