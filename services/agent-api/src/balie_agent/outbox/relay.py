"""Hands each delivery that is due, and first in its lane, to the courier for its destination."""

from collections import Counter
from collections.abc import Mapping
from datetime import timedelta
from typing import Protocol

import prometheus_client
from sqlalchemy import bindparam, delete, func, select, update
from sqlalchemy.orm import aliased

from balie_agent.outbox.lease import Lease, kept_alive
from balie_agent.outbox.service import QUEUE
from balie_agent.schema.outbox import Delivery
from balie_agent.work.ports import Claimed
from balie_kit import clock
from balie_kit.database import Database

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
_SHARE_OF_A_CHANNEL = 24
_LOOK_AHEAD_SECONDS = 1

_before = aliased(Delivery)
# An `uncertain` delivery holds nothing up.
_WAITS_ITS_TURN = select(_before.id).where(
    _before.lane == Delivery.lane,
    _before.id < Delivery.id,
    _before.status.in_(["queued", "sending"]),
)
_NEXT = (
    select(Delivery.id, Delivery.destination, Delivery.due_at)
    .where(Delivery.status.in_(OPEN), Delivery.due_at <= bindparam("soon"))
    .where(Delivery.destination.in_(bindparam("destinations")), ~_WAITS_ITS_TURN.exists())
    .order_by(Delivery.due_at)
    .limit(bindparam("most"))
)
# While a delivery is `sending`, `due_at` is the end of its lease and `attempts` is its fence.
_LEASE = (
    update(Delivery)
    .where(Delivery.id.in_(bindparam("ids")), Delivery.status.in_(OPEN))
    .where(Delivery.due_at <= bindparam("now"))
    .values(status="sending", attempts=Delivery.attempts + 1, due_at=bindparam("until"))
    .returning(
        Delivery.id,
        Delivery.attempts,
        Delivery.destination,
        Delivery.account,
        Delivery.conversation_id,
    )
)


class Courier(Protocol):
    async def deliver(self, lease: Lease) -> None:
        """Makes the attempt and records how it went, which ends the lease."""


class Relay:
    name = QUEUE

    def __init__(
        self, database: Database, couriers: Mapping[str, Courier], lease_seconds: float
    ) -> None:
        self._database = database
        self._couriers = couriers
        self._lease_seconds = lease_seconds
        self._shares = Counter({name: _SHARES.get(name, _SHARE_OF_A_CHANNEL) for name in couriers})
        self.capacity = self._shares.total()
        self._under_way: Counter[str] = Counter()

    async def claim(self, room: int) -> Claimed[Lease]:
        free = self._shares - self._under_way
        wanted = {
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
        values = {"ids": ids, "now": now, "until": clock.after(self._lease_seconds)}
        leases = [Lease(*row) for row in await self._database.write_one(_LEASE, values)]
        self._under_way.update(lease.destination for lease in leases)
        return Claimed(leases, next_due)

    async def work(self, job: Lease) -> None:
        held = update(Delivery).filter_by(
            id=job.delivery_id, attempts=job.attempt, status="sending"
        )
        try:
            async with kept_alive(self._database, held, Delivery.due_at, self._lease_seconds):
                await self._couriers[job.destination].deliver(job)
        finally:
            self._under_way[job.destination] -= 1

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
