"""A run's steps as they are stored, for as long as this worker holds the run."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from sqlalchemy import delete, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.agent.host import Stopped, Unread
from balie_agent.agent.steps import KIND_OF, VERSION, Data, read_step
from balie_agent.agent.transcript import Entry, Transcript
from balie_agent.conversations.repository import lock_conversation
from balie_agent.runs.appending import Appendix, append
from balie_agent.runs.holding import Held, lock_runs
from balie_agent.runs.intake import waiting_burst
from balie_agent.runs.shared_texts import SharedTexts, unpack
from balie_agent.schema.conversations import Conversation, Message
from balie_agent.schema.runs import Run, Step
from balie_kit.database import Database
from balie_kit.work.batching import Batcher
from balie_kit.work.leases import Lease, LeaseLost

_TOTALS = ("turns_used", "tokens_used", "cost_usd")


class Journals:
    def __init__(self, database: Database, texts: SharedTexts) -> None:
        self.database = database
        self.texts = texts
        self.appending = Batcher[Appendix, Exception | None](partial(append, database))

    def open(self, lease: Lease[Run]) -> "Journal":
        return Journal(self, lease)


class Journal:
    def __init__(self, journals: Journals, lease: Lease[Run]) -> None:
        self._shared = journals
        self._packed: list[dict[str, Any]] = []  # taken from the transcript, and not stored yet
        self.lease = lease
        self.transcript = Transcript()

    async def load(self, *, skip_unreadable: bool = False) -> None:
        query = select(Step).filter_by(run_id=self.lease.id).order_by(Step.position)
        async with self._shared.database.read() as session:
            for step in await session.scalars(query):
                data = await self._read(session, step, skip_unreadable)
                self.transcript.replay(data, step.tokens, step.cost_usd)
        self.transcript.write_off_attempt("The worker stopped during the call.")

    async def _read(self, session: AsyncSession, step: Step, skip_unreadable: bool) -> Data | None:
        try:
            [data] = await unpack(session, [step.data])
            return read_step(step.kind, step.version, data)
        except (AttributeError, KeyError, TypeError, ValueError):
            if skip_unreadable:
                return None
            raise

    async def commit(self) -> None:
        """Raises `Stopped`, once the steps are stored, if the run was told to stop."""
        await self.pack()
        steps, self._packed = self._packed, []
        if halt := await self._shared.appending.add(Appendix(self.lease, self._totals(), steps)):
            raise halt

    async def pack(self, *others: dict[str, Any]) -> list[dict[str, Any]]:
        """Readies the new steps to be stored, and returns `others` in the same short form."""
        rows = [self._row(entry) for entry in self.transcript.unsaved]
        whole = [*(row["data"] for row in rows), *others]
        packed = await self._shared.texts.pack(self.lease.row.account, whole)
        self._packed += [row | {"data": data} for row, data in zip(rows, packed, strict=False)]
        del self.transcript.unsaved[: len(rows)]
        return packed[len(rows) :]

    def save(self, held: Held, last: Sequence[Entry] = ()) -> None:
        """With the transaction that holds the run. If that is rolled back, call it again."""
        rows = self._packed + [self._row(entry) for entry in (*self.transcript.unsaved, *last)]
        held.session.add_all(Step(**row) for row in rows)
        for name, total in self._totals().items():
            setattr(held.run, name, total)

    async def take_late_messages(self, of: Conversation) -> None:
        """The run that waited to answer them is no longer needed."""
        await self.pack()
        async with self._shared.database.write() as session:
            held = await self.hold(session, await lock_conversation(session, of.account, of.id))
            if late := await session.scalar(waiting_burst(of.id).with_for_update()):
                moved = update(Message).filter_by(run_id=late.id).values(run_id=self.lease.id)
                await session.execute(moved)
                await session.execute(delete(Run).filter_by(id=late.id))
            self.save(held)
        self._packed = []

    def _row(self, entry: Entry) -> dict[str, Any]:
        return {
            "run_id": self.lease.id,
            "position": entry.position,
            "kind": KIND_OF[type(entry.data)],
            "version": VERSION,
            "data": entry.data.model_dump(mode="json"),
            "tokens": entry.tokens,
            "cost_usd": entry.cost_usd,
            "created_at": entry.at,
        }

    def _totals(self) -> dict[str, Any]:
        return {name: getattr(self.transcript, name) for name in _TOTALS}

    async def hold(self, session: AsyncSession, conversation: Conversation) -> Held:
        """Locks the run for this transaction, which has locked its conversation."""
        if held := (await lock_runs(session, [self.lease], [conversation])).get(self.lease):
            return held
        raise LeaseLost

    async def guard(self, session: AsyncSession, conversation: Conversation) -> str | None:
        """Raises unless the run may have an effect. Returns a reason if a person must approve."""
        if reason := (await self.hold(session, conversation)).stop_reason:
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
