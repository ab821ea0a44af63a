"""Reading a run, and watching it until it ends."""

import asyncio
from collections.abc import AsyncIterator

from sqlalchemy import select

from balie_agent.runs.shared_texts import unpack
from balie_agent.schema.runs import Run, Step
from balie_kit.database import Database
from balie_kit.errors import NotFound


class RunReader:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def get(self, account: str, id: str) -> Run:
        async with self._database.read() as session:
            if run := await session.scalar(select(Run).filter_by(account=account, id=id)):
                return run
        raise NotFound("There is no run with this id.")

    async def steps(self, run: Run, after: int = -1) -> list[Step]:
        query = select(Step).where(Step.run_id == run.id, Step.position > after)
        async with self._database.read() as session:
            steps = list(await session.scalars(query.order_by(Step.position)))
            wholes = await unpack(session, [step.data for step in steps])
        for step, whole in zip(steps, wholes, strict=True):
            step.data = whole
        return steps

    async def watch(self, account: str, id: str) -> AsyncIterator[Run]:
        """The run as it is now, again and again, until it has ended."""
        pause = 0.02
        while True:
            yield (run := await self.get(account, id))
            if run.ended_at:
                return
            await asyncio.sleep(pause)
            pause = min(pause * 1.15, 0.25)

    async def wait(self, run: Run, seconds: float) -> Run:
        give_up_at = asyncio.get_running_loop().time() + seconds
        async for latest in self.watch(run.account, run.id):
            if latest.ended_at or asyncio.get_running_loop().time() >= give_up_at:
                return latest
        return run
