"""Claims runs within the limits that all workers share, and keeps their leases alive."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from sqlalchemy import bindparam, case, func, or_, select, tuple_, update
from sqlalchemy.ext.asyncio import AsyncConnection

from balie_agent.config.accounts import Config
from balie_agent.runs.intake import QUEUE
from balie_agent.runs.journal import Claim
from balie_agent.runs.runner import Runner
from balie_agent.schema.runs import Run
from balie_agent.work.ports import Chore, Claimed
from balie_kit import clock
from balie_kit.columns import UtcDateTime
from balie_kit.database import DATABASE_ERRORS, Database

_NOW = bindparam("now", type_=UtcDateTime)
# A run of an account that left balie.yaml waits for the account to come back.
_CANDIDATES = select(Run.id, Run.owner, Run.conversation_id, Run.lease_until, Run.not_before).where(
    Run.account.in_(bindparam("accounts"))
)
_RUNNING = _CANDIDATES.where(Run.status == "running")
_PENDING = (
    _CANDIDATES.where(Run.status == "pending")
    .where(Run.conversation_id.not_in(bindparam("busy")), Run.owner.not_in(bindparam("full")))
    .order_by(Run.not_before, Run.id)
    .limit(bindparam("room"))
    .with_for_update(key_share=True, skip_locked=True)
)
# The lease is checked again, since a heartbeat may have renewed it after it was read.
_CHOSEN = select(Run.id).where(
    Run.id.in_(bindparam("ids")),
    Run.ended_at.is_(None),
    or_(Run.lease_until.is_(None), Run.lease_until <= _NOW),
)
_LEASE = (
    update(Run)
    .where(Run.id.in_(_CHOSEN.with_for_update(key_share=True, skip_locked=True)))
    .values(
        status="running",
        fence=Run.fence + 1,
        recoveries=Run.recoveries + case((Run.status == "running", 1), else_=0),
        lease_until=bindparam("until", type_=UtcDateTime),
        started_at=func.coalesce(Run.started_at, _NOW),
        wants_prefetch=False,
    )
    .returning(Run.id, Run.fence, Run.recoveries)
)


class RunQueue:
    name = QUEUE

    def __init__(
        self, database: Database, config: Config, runner: Runner, lease_seconds: float
    ) -> None:
        self._database = database
        self._limits = config.concurrency
        self._served = {"accounts": list(config.all_accounts())}
        self._runner = runner
        self._lease_seconds = lease_seconds
        self._held: dict[tuple[str, int], Claim] = {}
        self.capacity = self._limits.total
        self.heartbeat = Chore("heartbeat", min(1, lease_seconds / 4), self._renew_leases)

    async def claim(self, room: int) -> Claimed[Claim]:
        async with self._database.write() as session:
            await self._database.take_turns(session, "claim runs")
            connection = await session.connection()
            ids, next_due = await self._choose(connection, room)
            if not ids:
                return Claimed([], next_due)
            values = {"ids": ids, "now": clock.now(), "until": clock.after(self._lease_seconds)}
            return Claimed(
                [Claim(*row) for row in await connection.execute(_LEASE, values)], next_due
            )

    async def _choose(
        self, connection: AsyncConnection, room: int
    ) -> tuple[list[str], datetime | None]:
        now, limits = clock.now(), self._limits
        running = (await connection.execute(_RUNNING, self._served)).all()
        # A late heartbeat of our own is no reason to start over what we are still working on.
        ours = {id for id, _fence in self._held}
        expired = (run.id for run in running if run.lease_until and run.lease_until <= now)
        ids = [id for id in expired if id not in ours][:room]
        room = min(room - len(ids), limits.total - len(running))
        if room <= 0:
            return ids, None
        busy = {run.conversation_id for run in running}
        share = Counter(run.owner for run in running)
        full = [owner for owner, count in share.items() if count >= limits.per_customer]
        wanted = self._served | {"busy": list(busy), "full": full, "room": room}
        pending = await connection.execute(_PENDING, wanted)
        next_due = None
        for run in pending:
            if run.not_before > now:
                return ids, next_due or run.not_before
            if run.conversation_id in busy or share[run.owner] >= limits.per_customer:
                next_due = now  # others may wait behind it; the next look leaves it out
                continue
            busy.add(run.conversation_id)
            share[run.owner] += 1
            ids.append(run.id)
        return ids, next_due

    async def work(self, claim: Claim) -> None:
        key = (claim.run_id, claim.fence)
        self._held[key] = claim
        try:
            await self._runner.execute(claim)
        except asyncio.CancelledError:
            # Shutting down is not the run's fault: another worker may go on at once, uncounted.
            with suppress(*DATABASE_ERRORS):
                await self._change([key], lease_until=clock.now(), recoveries=Run.recoveries - 1)
            raise
        finally:
            del self._held[key]

    async def _renew_leases(self) -> None:
        if held := dict(self._held):
            renewed = await self._change(list(held), lease_until=clock.after(self._lease_seconds))
            for id, fence, stop_reason in renewed:
                if stop_reason:
                    held[id, fence].interrupted.set()

    async def _change(
        self, keys: list[tuple[str, int]], **values: object
    ) -> Sequence[tuple[str, int, str | None]]:
        # Waiting for one row while holding others could deadlock; a skipped one is next in line.
        ours = select(Run.id).where(tuple_(Run.id, Run.fence).in_(keys), Run.status == "running")
        statement = (
            update(Run)
            .where(Run.id.in_(ours.with_for_update(key_share=True, skip_locked=True)))
            .values(**values)
            .returning(Run.id, Run.fence, Run.stop_reason)
        )
        return await self._database.write_one(statement, {})
