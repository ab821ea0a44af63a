"""Appends a run's steps, for as long as this worker holds the run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from sqlalchemy import Table, bindparam, delete, insert, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.agent.host import Stopped, Unread
from balie_agent.agent.steps import KIND_OF, VERSION, Data, read_step
from balie_agent.agent.transcript import Transcript
from balie_agent.conversations.repository import lock_conversation
from balie_agent.runs.intake import waiting_burst
from balie_agent.schema.conversations import Conversation, Message
from balie_agent.schema.runs import Pause, Run, Step
from balie_contracts.runs import StopReason
from balie_kit.database import Database
from balie_kit.work.batching import Batcher
from balie_kit.work.leases import Lease, LeaseLost

# Plain tables and statements built once: these run several times in every run.
_RUNS, _STEPS = cast(Table, Run.__table__), cast(Table, Step.__table__)
_PAUSED = select(Pause.agent).where(Pause.account == Run.account, Pause.agent == Run.agent).exists()
_UPDATE = update(_RUNS).where(_RUNS.c.id == bindparam("run"))
_HOLD = (
    select(Run.stop_reason, _PAUSED)
    .where(Run.id == bindparam("run"), Run.fence == bindparam("held_fence"), Run.ended_at.is_(None))
    .with_for_update(of=Run, key_share=True)
)
_APPEND = insert(_STEPS)
_LOCK_MANY = (
    select(_RUNS.c.id, _RUNS.c.fence, _RUNS.c.stop_reason)
    .where(_RUNS.c.id.in_(bindparam("runs")), _RUNS.c.ended_at.is_(None))
    .order_by(_RUNS.c.id)
    .with_for_update(key_share=True)
)


@dataclass(frozen=True)
class _Entry:
    lease: Lease[Run]
    totals: dict[str, Any]
    steps: list[dict[str, Any]]


class Journals:
    """Runs that reach a commit together share one transaction, each under its own fence."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._batcher = Batcher(self._commit)

    def open(self, lease: Lease[Run]) -> "Journal":
        return Journal(self._database, self._batcher, lease)

    async def _commit(self, entries: list[_Entry]) -> Sequence[Exception | None]:
        async with self._database.write() as session:
            connection = await session.connection()
            ids = [entry.lease.id for entry in entries]
            rows = await connection.execute(_LOCK_MANY, {"runs": ids})
            held = {(id, fence): Stopped(reason) if reason else None for id, fence, reason in rows}
            halts = [held.get((e.lease.id, e.lease.row.fence), LeaseLost()) for e in entries]
            pairs = zip(entries, halts, strict=True)
            ours = [entry for entry, halt in pairs if not isinstance(halt, LeaseLost)]
            if totals := [{"run": e.lease.id, **e.totals} for e in ours if e.totals]:
                await connection.execute(_UPDATE, totals)
            if steps := [step for entry in ours for step in entry.steps]:
                await connection.execute(_APPEND, steps)
        return halts


class Journal:
    def __init__(
        self, database: Database, batcher: Batcher[_Entry, Exception | None], lease: Lease[Run]
    ) -> None:
        self._database = database
        self._batcher = batcher
        self._held = {"run": lease.id, "held_fence": lease.row.fence}
        self.lease = lease
        self.transcript = Transcript()

    async def load(self, *, skip_unreadable: bool = False) -> None:
        query = select(Step).filter_by(run_id=self.lease.id).order_by(Step.position)
        async with self._database.read() as session:
            for step in await session.scalars(query):
                data = _read(step, skip_unreadable)
                self.transcript.replay(data, step.tokens, step.cost_usd)
        self.transcript.write_off_attempt("The worker stopped during the call.")

    async def commit(self) -> None:
        """Raises `Stopped`, once the steps are stored, if the run was told to stop."""
        steps = self._take_unsaved()
        totals = self._totals() if any(step["tokens"] for step in steps) else {}
        if halt := await self._batcher.add(_Entry(self.lease, totals, steps)):
            raise halt

    async def save(self, session: AsyncSession, **columns: Any) -> None:
        """Commits with the caller's transaction, in which `hold` came first."""
        connection = await session.connection()
        await connection.execute(_UPDATE, {"run": self.lease.id, **self._totals(), **columns})
        if steps := self._take_unsaved():
            await connection.execute(_APPEND, steps)

    async def take_late_messages(self, of: Conversation) -> None:
        """The run that waited to answer them is no longer needed."""
        async with self._database.write() as session:
            await self.hold(session, await lock_conversation(session, of.account, of.id))
            if late := await session.scalar(waiting_burst(of.id).with_for_update()):
                moved = update(Message).filter_by(run_id=late.id).values(run_id=self.lease.id)
                await session.execute(moved)
                await session.execute(delete(Run).filter_by(id=late.id))
            await self.save(session)

    def _take_unsaved(self) -> list[dict[str, Any]]:
        entries, self.transcript.unsaved = self.transcript.unsaved, []
        return [
            {
                "run_id": self.lease.id,
                "position": entry.position,
                "kind": KIND_OF[type(entry.data)],
                "version": VERSION,
                "data": entry.data.model_dump(mode="json"),
                "tokens": entry.tokens,
                "cost_usd": entry.cost_usd,
                "created_at": entry.at,
            }
            for entry in entries
        ]

    def _totals(self) -> dict[str, Any]:
        names = ("turns_used", "tokens_used", "cost_usd")
        return {name: getattr(self.transcript, name) for name in names}

    async def hold(self, session: AsyncSession, conversation: Conversation) -> StopReason | None:
        """Locks the run for this transaction, and says why it must stop, if it must."""
        connection = await session.connection()
        row = (await connection.execute(_HOLD, self._held)).first()
        if row is None:
            raise LeaseLost
        return stop_reason(row[0], conversation, paused=row[1])

    async def guard(self, session: AsyncSession, conversation: Conversation) -> str | None:
        """Raises unless the run may have an effect. Returns a reason if a person must approve."""
        if reason := await self.hold(session, conversation):
            raise Stopped(reason)
        next_up = select(Run.principal).filter_by(
            conversation_id=conversation.id, status="pending", stop_reason=None
        )
        principal = await session.scalar(next_up.limit(1))
        if principal is None:
            return None
        if principal != "customer":  # a caller waits for that very run, so this one makes way
            raise Stopped("superseded")
        if self.transcript.may_read_on:
            raise Unread
        return "The customer wrote again, and the agent has not read it."


def _read(step: Step, skip_unreadable: bool) -> Data | None:
    try:
        return read_step(step.kind, step.version, step.data)
    except (KeyError, TypeError, ValueError):
        if skip_unreadable:
            return None
        raise


def stop_reason(
    stored: StopReason | None, conversation: Conversation, paused: bool
) -> StopReason | None:
    if conversation.state == "human":
        return "taken_over"
    return stored or ("paused" if paused else None)
