"""Claims runs, fairly and within the limits that all workers share."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, get_args

from sqlalchemy import Select, bindparam, func, literal_column, or_, select, tuple_, union_all
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import aliased

from balie_agent.config.accounts import Config
from balie_agent.config.agents import Principal
from balie_agent.runs.abandoning import Abandoning
from balie_agent.runs.fairness import Ticket, choose
from balie_agent.runs.intake import QUEUE
from balie_agent.runs.runner import MAX_RECOVERIES, Runner
from balie_agent.schema.runs import Run
from balie_agent.schema.versions import SettingsVersion
from balie_kit import clock, tracing
from balie_kit.database import Database
from balie_kit.work.leases import NOW, Lease, LeasedQueue, Leases
from balie_kit.work.ports import Claimed

_TICKET = (Run.id, Run.account, Run.principal, Run.owner, Run.not_before, Run.lease_until)
_RUNNING = select(*_TICKET).where(Run.status == "running")
_LANES_IN_A_UNION = 400  # SQLite takes 500
_NEWEST_SETTINGS = (
    select(func.max(SettingsVersion.version))
    .where(SettingsVersion.account == Run.account)
    .scalar_subquery()
)

_other = aliased(Run)
_WAITS_ITS_TURN = select(_other.id).where(
    _other.conversation_id == Run.conversation_id,
    _other.ended_at.is_(None),
    or_(
        _other.status == "running",
        tuple_(_other.not_before, _other.id) < tuple_(Run.not_before, Run.id),
    ),
)
_FULL_OWNERS = (
    select(_other.owner)
    .where(_other.status == "running")
    .group_by(_other.owner)
    .having(func.count() >= bindparam("per_owner"))
    .cte("full_owners")
)


def _first_in_each_lane(accounts: Sequence[str]) -> Select[Any]:
    """Each lane is read from the index by itself, so a long one costs the others nothing."""
    lanes = [
        select(*_TICKET)
        # Written out, as only then does a database know that the partial index will do.
        .where(Run.status == literal_column("'pending'"))
        .filter_by(account=account, principal=principal)
        .where(~_WAITS_ITS_TURN.exists(), Run.owner.not_in(select(_FULL_OWNERS)))
        .order_by(Run.not_before, Run.id)
        .limit(bindparam("room"))
        .subquery()
        .select()
        for account in accounts
        for principal in get_args(Principal)
    ]
    unions = (
        union_all(*lanes[start : start + _LANES_IN_A_UNION]).subquery().select()
        for start in range(0, len(lanes), _LANES_IN_A_UNION)
    )
    return union_all(*unions).subquery().select()


class RunQueue(LeasedQueue[Run]):
    name = QUEUE
    most_recoveries = MAX_RECOVERIES + 1  # in the last one, the runner only tries to close the run

    def __init__(
        self,
        database: Database,
        config: Config,
        runner: Runner,
        abandoning: Abandoning,
        lease_seconds: float,
    ) -> None:
        self._database = database
        self._limits = config.concurrency
        self._runner = runner
        self._abandoning = abandoning
        self.capacity = self._limits.total
        self.leases = Leases(database, Run, lease_seconds, Run.stop_reason)
        # A run of an account that left balie.yaml waits for the account to come back.
        accounts = list(config.all_accounts())
        self._running = _RUNNING.where(Run.account.in_(accounts))
        self._pending = _first_in_each_lane(accounts)
        # The time is checked again, since a new message may have moved it after it was read.
        is_due = or_(Run.status == "running", Run.not_before <= NOW)
        self._taking = self.leases.taking(
            select(Run.id).where(Run.id.in_(bindparam("ids")), Run.ended_at.is_(None), is_due),
            status="running",
            started_at=func.coalesce(Run.started_at, NOW),
            settings_version=func.coalesce(Run.settings_version, _NEWEST_SETTINGS),
            wants_prefetch=False,
        )

    async def claim(self, room: int) -> Claimed[Lease[Run]]:
        async with self._database.write() as session:
            await self._database.take_turns(session, "claim runs")
            ids, next_due = await self._choose(session, room)
            leases = await self.leases.take(self._taking, session, ids=ids) if ids else []
        # One that was locked just then is free again in a moment.
        return Claimed(leases, clock.after(0.05) if len(leases) < len(ids) else next_due)

    async def _choose(self, session: AsyncSession, room: int) -> tuple[list[str], datetime | None]:
        connection, now, limits = await session.connection(), clock.now(), self._limits
        running = [Ticket._make(row) for row in await connection.execute(self._running)]
        ours = set(self.leases.kept_ids)
        expired = (run.id for run in running if run.lease_until and run.lease_until <= now)
        ids = [id for id in expired if id not in ours][:room]
        room = min(room - len(ids), limits.total - len(running))
        if room <= 0:
            return ids, None
        wanted = {"per_owner": limits.per_customer, "room": room}
        pending = [Ticket._make(row) for row in await connection.execute(self._pending, wanted)]
        chosen, next_due = choose(running, pending, room, limits.per_customer, now)
        return ids + chosen, next_due

    async def attempt(self, lease: Lease[Run]) -> None:
        run = lease.row
        about = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": run.agent}
        with tracing.span(f"invoke_agent {run.agent}", about | {"balie.account": run.account}):
            await self._runner.execute(lease)

    async def give_up(self, lease: Lease[Run]) -> None:
        await self._abandoning.abandon(self.leases, lease)
