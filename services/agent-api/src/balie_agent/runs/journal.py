"""Appends a run's steps, for as long as this worker holds the run."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, cast

from sqlalchemy import Table, bindparam, insert, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.agent.calls import failure, recorded
from balie_agent.agent.transcript import KIND_OF, KINDS, Data, Failure, Transcript
from balie_agent.effects.ports import Halted
from balie_agent.runs.intake import waiting_burst
from balie_agent.schema.conversations import Conversation
from balie_agent.schema.runs import Pause, Run, Step, StopReason
from balie_agent.work.batching import Batcher
from balie_kit import clock
from balie_kit.database import Database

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


class LeaseLost(Halted):
    pass


class Unread(Halted):
    """The customer wrote again, perhaps to correct themselves. That is read before any effect."""


class Stopped(Halted):
    def __init__(self, reason: StopReason) -> None:
        self.reason = reason


@dataclass
class Claim:
    run_id: str
    fence: int
    recoveries: int = 0
    # Set by the heartbeat when the run is told to stop, to end a wait for the model early.
    interrupted: asyncio.Event = field(default_factory=asyncio.Event)


@dataclass(frozen=True)
class _Entry:
    claim: Claim
    totals: dict[str, Any]
    steps: list[dict[str, Any]]


class Journals:
    """Runs that reach a commit together share one transaction, each under its own fence."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._batcher = Batcher(self._commit)

    def open(self, claim: Claim) -> "Journal":
        return Journal(self._database, self._batcher, claim)

    async def _commit(self, entries: list[_Entry]) -> Sequence[Halted | None]:
        async with self._database.write() as session:
            connection = await session.connection()
            ids = [entry.claim.run_id for entry in entries]
            rows = await connection.execute(_LOCK_MANY, {"runs": ids})
            held = {(id, fence): Stopped(reason) if reason else None for id, fence, reason in rows}
            halts = [held.get((e.claim.run_id, e.claim.fence), LeaseLost()) for e in entries]
            pairs = zip(entries, halts, strict=True)
            ours = [entry for entry, halt in pairs if not isinstance(halt, LeaseLost)]
            if totals := [{"run": e.claim.run_id, **e.totals} for e in ours if e.totals]:
                await connection.execute(_UPDATE, totals)
            if steps := [step for entry in ours for step in entry.steps]:
                await connection.execute(_APPEND, steps)
        return halts


class Journal:
    def __init__(
        self, database: Database, batcher: Batcher[_Entry, Halted | None], claim: Claim
    ) -> None:
        self._database = database
        self._batcher = batcher
        self._unsaved: list[dict[str, Any]] = []
        self._held = {"run": claim.run_id, "held_fence": claim.fence}
        self.claim = claim
        self.transcript = Transcript()

    async def load(self) -> None:
        query = select(Step).filter_by(run_id=self.claim.run_id).order_by(Step.position)
        async with self._database.read() as session:
            for step in await session.scalars(query):
                data = KINDS[step.kind].model_validate(step.data)
                self.transcript.add(data, step.tokens, step.cost_usd)
        self.write_off_attempt("The worker stopped during the call.")

    def add(self, data: Data, tokens: int = 0, cost_usd: Decimal = Decimal(0)) -> None:
        """Kept in memory until `commit`, which must come before the next outside call."""
        self._unsaved.append(
            {
                "run_id": self.claim.run_id,
                "position": self.transcript.length,
                "kind": KIND_OF[type(data)],
                "data": data.model_dump(mode="json"),
                "tokens": tokens,
                "cost_usd": cost_usd,
                "created_at": clock.now(),
            }
        )
        self.transcript.add(data, tokens, cost_usd)

    def write_off_attempt(self, message: str) -> None:
        """A call whose outcome we never saw may have been billed, so it is charged in full."""
        if attempt := self.transcript.open_attempt:
            unknown = Failure(purpose=attempt.purpose, message=message)
            self.add(unknown, attempt.tokens, attempt.cost_usd)

    def skip_unanswered(self, why: str) -> None:
        for use in self.transcript.unanswered:
            self.add(recorded(use, "skipped", failure(f"Not run. {why}")))

    async def commit(self) -> None:
        """Raises `Stopped`, once the steps are stored, if the run was told to stop."""
        steps, self._unsaved = self._unsaved, []
        totals = self._totals() if any(step["tokens"] for step in steps) else {}
        if halt := await self._batcher.add(_Entry(self.claim, totals, steps)):
            raise halt

    async def save(self, session: AsyncSession, **columns: Any) -> None:
        """Commits with the caller's transaction, in which `hold` came first."""
        connection = await session.connection()
        await connection.execute(_UPDATE, {"run": self.claim.run_id, **self._totals(), **columns})
        if self._unsaved:
            await connection.execute(_APPEND, self._unsaved)
            self._unsaved = []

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
        if await session.scalar(waiting_burst(conversation.id)) is None:
            return None
        if self.transcript.may_read_on:
            raise Unread
        return "The customer wrote again, and the agent has not read it."


def stop_reason(
    stored: StopReason | None, conversation: Conversation, paused: bool
) -> StopReason | None:
    if conversation.state == "human":
        return "taken_over"
    return stored or ("paused" if paused else None)
