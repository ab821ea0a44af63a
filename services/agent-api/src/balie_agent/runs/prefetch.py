"""Searches for a chat message while its run waits for the customer to finish typing."""

import asyncio
from contextlib import suppress

import structlog
from sqlalchemy import bindparam, select, update

from balie_agent.agent.endings import question_in
from balie_agent.runs.case import Cases
from balie_agent.runs.history import load_past
from balie_agent.runs.intake import PREFETCH_QUEUE, WORTH_A_PREFETCH_SECONDS
from balie_agent.runs.lookup import Lookup
from balie_agent.schema.runs import Run
from balie_kit import clock, tracing
from balie_kit.database import Database
from balie_kit.work.leases import LeaseLost
from balie_kit.work.ports import Claimed

_WANTED = (
    select(Run.id)
    .filter_by(status="pending", wants_prefetch=True)
    .where(Run.not_before.between(bindparam("after"), bindparam("before")))
    .limit(bindparam("room"))
    .with_for_update(skip_locked=True)
)
_TAKE = update(Run).where(Run.id.in_(_WANTED)).values(wants_prefetch=False).returning(Run.id)


class PrefetchQueue:
    """It holds no lease: if a result is lost or comes too late, the run searches for itself."""

    name = PREFETCH_QUEUE
    capacity = 2

    def __init__(self, database: Database, cases: Cases, lookup: Lookup) -> None:
        self._database = database
        self._cases = cases
        self._lookup = lookup

    async def claim(self, room: int) -> Claimed[str]:
        # Not for a throttled run, whose result would be stale by the time it is used.
        due = {"after": clock.after(WORTH_A_PREFETCH_SECONDS), "before": clock.after(15)}
        rows = await self._database.write_one(_TAKE, due | {"room": room})
        return Claimed([row.id for row in rows], has_more=len(rows) == room)

    async def work(self, run_id: str) -> None:
        structlog.contextvars.bind_contextvars(run_id=run_id)
        with suppress(LeaseLost):
            case = await self._cases.load(run_id)
            structlog.contextvars.bind_contextvars(conversation_id=case.conversation.id)
            question = question_in([message.text for message in case.messages])
            if case.stop_reason or not question:
                return
            history = (await load_past(self._database, case)).questions
            deadline = asyncio.get_running_loop().time() + case.agent.limits.seconds
            with tracing.job(self.name, case.run.traceparent):
                found = await self._lookup.search(case, question, history, deadline)
            if found:
                store = update(Run).filter_by(id=run_id, status="pending")
                store = store.values(prefetched=found.model_dump(mode="json"))
                await self._database.write_one(store.returning(Run.id), {})
