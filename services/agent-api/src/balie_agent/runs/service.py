"""Stopping a run for a calling service."""

from sqlalchemy import update

from balie_agent.runs.reading import RunReader
from balie_agent.runs.runner import Runner
from balie_agent.schema.runs import Run
from balie_kit.database import Database
from balie_kit.errors import Conflict
from balie_kit.work.leases import Lease


class Runs(RunReader):
    def __init__(self, database: Database, runner: Runner) -> None:
        super().__init__(database)
        self._runner = runner

    async def cancel(self, account: str, id: str) -> Run:
        mark = update(Run).filter_by(account=account, id=id, ended_at=None, stop_reason=None)
        await self._database.write_one(mark.values(stop_reason="cancelled").returning(Run.id), {})
        run = await self.get(account, id)
        if run.status in ("completed", "failed"):
            raise Conflict(f"The run has already {run.status}.")
        if run.status == "pending":
            # Ended here, since it may have no turn for a while. If a worker has just claimed it,
            # the fence makes this do nothing, and the worker sees the mark.
            await self._runner.execute(Lease(id, run))
        return await self.wait(run, 2)
