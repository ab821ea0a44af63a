"""Starting, watching and stopping runs for a calling service."""

import asyncio
from collections.abc import AsyncIterator

from sqlalchemy import select, update
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.config.accounts import Config
from balie_agent.conversations import vouched
from balie_agent.conversations.identity import Identity
from balie_agent.conversations.repository import add_message
from balie_agent.runs.intake import Intake
from balie_agent.runs.journal import Claim
from balie_agent.runs.runner import Runner
from balie_agent.schema.runs import Run, Step
from balie_contracts.runs import RunRequest
from balie_kit.database import Database
from balie_kit.errors import Conflict, Invalid, NotFound
from balie_kit.keys import Caller, digest


class Runs:
    def __init__(self, database: Database, config: Config, intake: Intake, runner: Runner) -> None:
        self._database = database
        self._config = config
        self._intake = intake
        self._runner = runner

    async def start(self, caller: Caller, request: RunRequest, idempotency_key: str | None) -> Run:
        account = self._config.account(caller.account)
        request_digest = digest(request.model_dump_json())
        async with self._database.write() as session:
            if idempotency_key and (first := await self._first(session, caller, idempotency_key)):
                if first.request_digest != request_digest:
                    raise Invalid("This Idempotency-Key was already used with another body.")
                return first
            conversation, customer = await vouched.open_conversation(
                session, caller.account, account, request
            )
            message = add_message(session, conversation, "customer", "received", request.input)
            conversation.customer_wrote_at = message.sent_at
            whose = Identity.of(customer).key
            return self._intake.start_run(
                session,
                conversation,
                customer,
                message,
                principal=caller.role,
                owner=digest(f"{caller.account} {whose or caller.id}")[:24],
                idempotency_key=idempotency_key or None,
                request_digest=request_digest,
            )

    async def _first(self, session: AsyncSession, caller: Caller, key: str) -> Run | None:
        await self._database.take_turns(session, f"idempotency {caller.account} {key}")
        query = select(Run).filter_by(account=caller.account, idempotency_key=key)
        return await session.scalar(query)

    async def get(self, account: str, id: str) -> Run:
        async with self._database.read() as session:
            if run := await session.scalar(select(Run).filter_by(account=account, id=id)):
                return run
        raise NotFound("There is no run with this id.")

    async def steps(self, run: Run, after: int = -1) -> list[Step]:
        query = select(Step).where(Step.run_id == run.id, Step.position > after)
        async with self._database.read() as session:
            return list(await session.scalars(query.order_by(Step.position)))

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

    async def cancel(self, account: str, id: str) -> Run:
        mark = update(Run).filter_by(account=account, id=id, ended_at=None, stop_reason=None)
        await self._database.write_one(mark.values(stop_reason="cancelled").returning(Run.id), {})
        run = await self.get(account, id)
        if run.status in ("completed", "failed"):
            raise Conflict(f"The run has already {run.status}.")
        if run.status == "pending":
            # Ended here, since it may have no turn for a while. If a worker has just claimed it,
            # the fence makes this do nothing, and the worker sees the mark.
            await self._runner.execute(Claim(id, run.fence))
        return await self.wait(run, 2)
