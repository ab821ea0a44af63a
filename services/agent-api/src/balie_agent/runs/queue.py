"""Claims runs, fairly and within the limits that all workers share."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, get_args

from sqlalchemy import (
    Select,
    bindparam,
    func,
    literal,
    literal_column,
    or_,
    select,
    tuple_,
    union_all,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import aliased
from sqlalchemy.sql.dml import ReturningInsert

from balie_agent.config.accounts import Config
from balie_agent.config.agents import Principal
from balie_agent.runs.abandoning import Abandoning
from balie_agent.runs.fairness import Ticket, choose
from balie_agent.runs.intake import QUEUE
from balie_agent.runs.runner import MAX_RECOVERIES, Runner
from balie_agent.schema.runs import ClaimCount, Run
from balie_agent.schema.versions import SettingsVersion
from balie_kit import clock, tracing
from balie_kit.columns import among
from balie_kit.database import Database
from balie_kit.work.leases import NOW, Lease, LeasedQueue, Leases
from balie_kit.work.ports import Claimed

_TICKET = (
    Run.id,
    Run.account,
    Run.principal,
    Run.owner,
    Run.not_before,
    Run.lease_until,
    Run.status,
)
_RUNNING = select(*_TICKET).where(Run.status == "running")
_SECONDS_BEHIND_ANOTHER_WORKER = 0.1
_LANES_IN_A_UNION = 400  # SQLite takes 500
_NEWEST_SETTINGS = (
    select(func.max(SettingsVersion.version))
    .where(SettingsVersion.account == Run.account)
    .scalar_subquery()
)

_CLAIMS = select(func.coalesce(func.max(ClaimCount.claims), 0)).scalar_subquery()
_SOME_PENDING = select(Run.id).where(Run.status == "pending").limit(bindparam("more")).subquery()
_PENDING = select(func.count()).select_from(_SOME_PENDING).scalar_subquery()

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


def _count_a_claim(is_sqlite: bool) -> ReturningInsert[int]:
    """It returns nothing if the count is no longer the one that was `seen`."""
    first = (sqlite if is_sqlite else postgresql).insert(ClaimCount)
    counting: ReturningInsert[int] = (
        first.values(id=literal_column("1"), claims=literal_column("1"))
        .on_conflict_do_update(
            index_elements=[ClaimCount.id],
            set_={"claims": ClaimCount.claims + 1},
            where=ClaimCount.claims == bindparam("seen"),
        )
        .returning(ClaimCount.claims)
    )
    return counting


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
        running = _RUNNING.where(Run.account.in_([*map(literal, accounts)]))
        tickets = union_all(running, _first_in_each_lane(accounts)).subquery()
        # One statement, so that the count of claims is of the same moment as the runs.
        self._look = select(tickets, _CLAIMS.label("claims"), _PENDING.label("pending"))
        self._counting = _count_a_claim(database.is_sqlite)
        # The time is checked again, since a new message may have moved it after it was read.
        is_due = or_(Run.status == "running", Run.not_before <= NOW)
        chosen = select(Run.id).where(among(Run.id, "ids"), Run.ended_at.is_(None), is_due)
        if not database.is_sqlite:  # which has no writes within a statement, and no round trips
            chosen = chosen.where(self._counting.cte("counted").select().exists())
        self._taking = self.leases.taking(
            chosen,
            status="running",
            started_at=func.coalesce(Run.started_at, NOW),
            settings_version=func.coalesce(Run.settings_version, _NEWEST_SETTINGS),
            wants_prefetch=False,
        )

    async def claim(self, room: int) -> Claimed[Lease[Run]]:
        wanted = {"per_owner": self._limits.per_customer, "room": room, "more": room + 1}
        async with self._database.read() as session:
            rows = (await (await session.connection()).execute(self._look, wanted)).all()
        if not rows:
            return Claimed([], has_more=False)
        runs = [Ticket._make(row[: len(_TICKET)]) for row in rows]
        elsewhere = {run.id for run in runs if run.status == "running"} - {*self.leases.kept_ids}
        ids, next_due = self._choose(runs, room)
        leases = await self._take(ids, rows[0].claims) if ids else []
        # Another worker came first, or a run was locked just then. It is free again in a moment.
        next_due = clock.after(0.02) if len(leases) < len(ids) else next_due
        has_more = rows[0].pending > sum(lease.row.fence == 1 for lease in leases)
        if has_more and elsewhere:  # the worker whose run is in the way may not have been woken
            soon = clock.after(_SECONDS_BEHIND_ANOTHER_WORKER)
            next_due = min(next_due or soon, soon)
        return Claimed(leases, next_due, has_more)

    def _choose(self, runs: list[Ticket], room: int) -> tuple[list[str], datetime | None]:
        now, limits, ours = clock.now(), self._limits, set(self.leases.kept_ids)
        running = [run for run in runs if run.status == "running"]
        pending = [run for run in runs if run.status == "pending"]
        expired = (run.id for run in running if run.lease_until and run.lease_until <= now)
        ids = [id for id in expired if id not in ours][:room]
        room = min(room - len(ids), limits.total - len(running))
        chosen, next_due = choose(running, pending, room, limits.per_customer, now)
        return ids + chosen, next_due

    async def _take(self, ids: list[str], claims: int) -> list[Lease[Run]]:
        if not self._database.is_sqlite:
            return await self.leases.take(self._taking, ids=ids, seen=claims)
        async with self._database.write() as session:
            is_first = await session.scalar(self._counting, {"seen": claims})
            return await self.leases.take(self._taking, session, ids=ids) if is_first else []

    async def attempt(self, lease: Lease[Run]) -> None:
        run = lease.row
        about = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": run.agent}
        with tracing.span(f"invoke_agent {run.agent}", about | {"balie.account": run.account}):
            await self._runner.execute(lease)

    async def give_up(self, lease: Lease[Run]) -> None:
        await self._abandoning.abandon(self.leases, lease)
