"""Stores the new steps of many runs in one commit, each under its own fence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from sqlalchemy import Table, bindparam, insert, select, text, update

from balie_agent.agent.host import Stopped
from balie_agent.schema.runs import Run, Step
from balie_kit.columns import Json, among
from balie_kit.database import Database
from balie_kit.flushing import as_record
from balie_kit.work.leases import Lease, LeaseLost

_RUNS, _STEPS = cast(Table, Run.__table__), cast(Table, Step.__table__)
_OPEN = select(Run.id, Run.fence, Run.stop_reason).where(
    among(Run.id, "ids"), Run.ended_at.is_(None)
)
_SET_TOTALS = update(_RUNS).where(_RUNS.c.id == bindparam("run"))
_APPEND = insert(_STEPS)
# The three above as one round trip, since a run waits for it before each outside call.
_AT_ONCE = text("""
    WITH held AS (
        SELECT run.stop_reason, run.id, run.fence, new.turns_used, new.tokens_used, new.cost_usd
        FROM agent_runs run
        JOIN json_populate_recordset(NULL::agent_runs, :runs) new USING (id, fence)
        WHERE run.id = ANY(:ids) AND run.ended_at IS NULL
        ORDER BY run.id FOR NO KEY UPDATE OF run
    ), totals AS (
        UPDATE agent_runs run
        SET turns_used = held.turns_used, tokens_used = held.tokens_used, cost_usd = held.cost_usd
        FROM held
        WHERE run.id = held.id AND run.id = ANY(:ids) AND run.tokens_used <> held.tokens_used
    ), steps AS (
        INSERT INTO agent_steps
        SELECT * FROM json_populate_recordset(NULL::agent_steps, :steps)
        WHERE run_id IN (SELECT id FROM held)
    )
    SELECT id, fence, stop_reason FROM held
""").bindparams(bindparam("runs", type_=Json), bindparam("steps", type_=Json))


@dataclass(frozen=True)
class Appendix:
    lease: Lease[Run]
    totals: dict[str, Any]
    steps: list[dict[str, Any]]

    @property
    def hold(self) -> tuple[str, int]:
        return self.lease.id, self.lease.row.fence


async def append(database: Database, appendices: list[Appendix]) -> list[Exception | None]:
    """For each, why its run may not go on. One that was told to stop still has its steps stored."""
    rows = await (_append_in_turn if database.is_sqlite else _append_at_once)(database, appendices)
    halts = {(id, fence): Stopped(reason) if reason else None for id, fence, reason in rows}
    return [halts.get(each.hold, LeaseLost()) for each in appendices]


async def _append_at_once(database: Database, appendices: list[Appendix]) -> Sequence[Any]:
    runs = ({"id": it.lease.id, "fence": it.lease.row.fence, **it.totals} for it in appendices)
    values = {
        "ids": [each.lease.id for each in appendices],
        "runs": [as_record(_RUNS, run) for run in runs],
        "steps": [as_record(_STEPS, step) for each in appendices for step in each.steps],
    }
    return await database.write_one(_AT_ONCE, values)


async def _append_in_turn(database: Database, appendices: list[Appendix]) -> Sequence[Any]:
    async with database.write() as session:
        connection = await session.connection()
        rows = (await connection.execute(_OPEN, {"ids": [it.lease.id for it in appendices]})).all()
        held = {(id, fence) for id, fence, _ in rows}
        if ours := [each for each in appendices if each.steps and each.hold in held]:
            await connection.execute(
                _SET_TOTALS, [{"run": it.lease.id, **it.totals} for it in ours]
            )
            await connection.execute(_APPEND, [step for each in ours for step in each.steps])
    return rows
