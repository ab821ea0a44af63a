"""Locks runs that this worker still holds, and reads what bears on their going on."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import exists, select
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import aliased

from balie_agent.runs.intake import is_waiting_burst
from balie_agent.schema.conversations import Conversation
from balie_agent.schema.runs import Pause, Run
from balie_contracts.runs import StopReason
from balie_kit.columns import among
from balie_kit.work.leases import Lease

_CONVERSATIONS = {
    wait: select(Conversation)
    .where(Conversation.id.in_(select(Run.conversation_id).where(among(Run.id, "runs"))))
    .with_for_update(key_share=True, skip_locked=not wait)
    for wait in (True, False)
}
_next = aliased(Run)
# A statement of its own, so that it sees all that was written before the conversations were locked.
_RUNS = (
    select(
        Run,
        exists().where(Pause.account == Run.account, Pause.agent == Run.agent),
        exists().where(_next.conversation_id == Run.conversation_id, is_waiting_burst(_next)),
    )
    .where(among(Run.id, "runs"), among(Run.conversation_id, "locked"), Run.ended_at.is_(None))
    .order_by(Run.id)
    .with_for_update(of=Run, key_share=True)
)


@dataclass(frozen=True)
class Held:
    session: AsyncSession
    conversation: Conversation
    run: Run
    stop_reason: StopReason | None  # why it must stop, if it must
    has_unread: bool  # the customer wrote again


async def lock_with_conversations(
    session: AsyncSession, leases: Sequence[Lease[Run]], /, *, wait: bool
) -> dict[Lease[Run], Held]:
    locked = await session.scalars(_CONVERSATIONS[wait], {"runs": [each.id for each in leases]})
    return await lock_runs(session, leases, locked.all())


async def lock_runs(
    session: AsyncSession, leases: Sequence[Lease[Run]], locked: Sequence[Conversation]
) -> dict[Lease[Run], Held]:
    """One that has ended, passed to another worker or is in none of `locked` is left out."""
    by_fence = {(lease.id, lease.row.fence): lease for lease in leases}
    conversations, held = {each.id: each for each in locked}, {}
    which = {"runs": [lease.id for lease in leases], "locked": list(conversations)}
    for run, is_paused, has_unread in await session.execute(_RUNS, which):
        if lease := by_fence.get((run.id, run.fence)):
            conversation = conversations[run.conversation_id]
            reason = stop_reason(run.stop_reason, conversation, is_paused)
            held[lease] = Held(session, conversation, run, reason, has_unread)
    return held


def stop_reason(
    stored: StopReason | None, conversation: Conversation, paused: bool
) -> StopReason | None:
    if conversation.state == "human":
        return "taken_over"
    return stored or ("paused" if paused else None)
