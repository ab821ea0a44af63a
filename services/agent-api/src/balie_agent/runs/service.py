"""Stopping a run for a calling service."""

from sqlalchemy import select, update

from balie_agent.conversations.repository import lock_conversation
from balie_agent.runs.reading import RunReader
from balie_agent.runs.runner import Runner
from balie_agent.schema.effects import HOLDS_KEY, Effect
from balie_agent.schema.runs import Run
from balie_kit.database import Database
from balie_kit.errors import Conflict
from balie_kit.work.leases import Lease


class Runs(RunReader):
    def __init__(self, database: Database, runner: Runner) -> None:
        super().__init__(database)
        self._runner = runner

    async def cancel(self, account: str, id: str, *, unless_acted: bool = False) -> Run:
        conversation_id = (await self.get(account, id)).conversation_id
        async with self._database.write() as session:
            # The ledger takes this lock too, so no effect can begin between the check and the mark.
            await lock_conversation(session, account, conversation_id)
            mark = update(Run).filter_by(id=id, ended_at=None, stop_reason=None)
            marked = await session.scalar(mark.values(stop_reason="cancelled").returning(Run.id))
            acted = select(Effect.id).filter_by(conversation_id=conversation_id, run_id=id)
            acted = acted.where(Effect.status.in_(HOLDS_KEY)).limit(1)
            if marked and unless_acted and await session.scalar(acted):
                raise Conflict("The run has asked for an action, which cancelling would not stop.")
        run = await self.get(account, id)
        if run.status in ("completed", "failed"):
            raise Conflict(f"The run has already {run.status}.")
        if run.status == "pending":
            # Ended here, since it may have no turn for a while. If a worker has just claimed it,
            # the fence makes this do nothing, and the worker sees the mark.
            await self._runner.execute(Lease(id, run))
        return await self.wait(run, 2)
