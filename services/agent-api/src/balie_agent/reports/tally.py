"""Keeps the episodes in step with the conversations, off the path from a message to its reply."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Select, delete, exists, func, insert, or_, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.config.accounts import Config
from balie_agent.reports.episodes import DAY, Event, Moment, Turn, TurnKind, episodes_in
from balie_agent.schema.conversations import Conversation, Message
from balie_agent.schema.effects import Effect
from balie_agent.schema.reports import Episode, Feedback, StateChange
from balie_agent.schema.runs import Run
from balie_contracts.conversations import HandoffCause
from balie_kit import clock
from balie_kit.database import Database

_AT_ONCE = 100  # so that a webhook never waits long for SQLite's one writer
_IS_TALLIED = exists().where(
    Episode.conversation_id == Conversation.id, Episode.as_of == Conversation.active_at
)


class Tally:
    def __init__(self, database: Database, config: Config) -> None:
        self._database = database
        self._config = config

    async def keep_up(self) -> None:
        """So that whoever opens the overview has little to wait for."""
        for account in self._config.all_accounts():
            await self.catch_up(account, clock.now() - DAY)

    async def catch_up(self, account: str, since: datetime) -> None:
        """Afterwards, every episode that began since then is stored as it stands now."""
        is_tallied = _IS_TALLIED.where(Episode.as_of >= since)  # so that older ones are not read
        changed = select(Conversation.id).where(
            Conversation.account == account, Conversation.active_at >= since, ~is_tallied
        )
        async with self._database.read() as session:
            ids = (await session.scalars(changed)).all()
        for start in range(0, len(ids), _AT_ONCE):
            await self._rebuild(account, ids[start : start + _AT_ONCE])

    async def _rebuild(self, account: str, ids: Sequence[str]) -> None:
        these = Conversation.id.in_(ids)
        about = select(
            Conversation.id, Conversation.agent, Conversation.customer_id, Conversation.active_at
        )
        async with self._database.read() as session:
            # The conversations first: whatever happens in between then shows as a change.
            conversations = (await session.execute(about.where(these, ~_IS_TALLIED))).all()
            moments, busy = await _moments(session, [each.id for each in conversations])
        rows = [
            vars(summary)
            | {"conversation_id": id, "account": account, "agent": agent, "customer_id": customer}
            | {"as_of": None if id in busy else active_at}
            for id, agent, customer, active_at in conversations
            # One in which nothing happened gets a row too, or it would be read again and again.
            for summary in episodes_in(moments[id] or [Event(active_at, "bot")])
        ]
        # The weakest lock: it only keeps them from being erased, and never waits.
        still_there = select(Conversation.id).where(Conversation.id.in_(moments))
        still_there = still_there.with_for_update(read=True, key_share=True, skip_locked=True)
        async with self._database.write() as session:
            await self._database.take_turns(session, f"tally:{account}")
            if kept := set(await session.scalars(still_there)):
                connection = await session.connection()
                await connection.execute(delete(Episode).where(Episode.conversation_id.in_(kept)))
                await connection.execute(
                    insert(Episode), [row for row in rows if row["conversation_id"] in kept]
                )


async def _moments(
    session: AsyncSession, ids: list[str]
) -> tuple[defaultdict[str, list[Moment]], set[str]]:
    """What happened in each conversation, and in which ones a reply is still to come."""
    moments: defaultdict[str, list[Moment]] = defaultdict(list)
    busy = set()
    for run in await session.execute(_runs().where(Run.conversation_id.in_(ids))):
        moments[run.conversation_id].append(_turn(run))
        if run.ended_at is None or run.unsent == "queued":
            busy.add(run.conversation_id)

    changes = select(StateChange).where(StateChange.conversation_id.in_(ids))
    for change in await session.scalars(changes.order_by(StateChange.id)):
        moments[change.conversation_id].append(Event(change.at, change.state, change.cause))

    approvals = select(Effect.conversation_id, Effect.created_at).where(
        Effect.conversation_id.in_(ids), Effect.approval.is_not(None)
    )
    for id, at in await session.execute(approvals):
        moments[id or ""].append(Event(at, "approval", "approval"))

    messages = select(Message.conversation_id, Message.sent_at, Message.author).where(
        Message.conversation_id.in_(ids),
        or_(
            (Message.author == "staff") & Message.status.not_in(["note", "cancelled", "failed"]),
            (Message.author == "customer") & Message.run_id.is_(None),
        ),
    )
    for id, at, author in await session.execute(messages):
        moments[id].append(Event(at, "reply" if author == "staff" else "unread"))
    return moments, busy


def _runs() -> Select[*tuple[Any, ...]]:
    unsent = select(func.max(Message.status)).where(
        Message.run_id == Run.id, Message.status.in_(["queued", "failed", "cancelled"])
    )
    return select(
        unsent.where(Message.author == "bot").scalar_subquery().label("unsent"),
        Run.id,
        Run.conversation_id,
        Run.created_at,
        Run.ended_at,
        Run.outcome,
        Run.stop_reason,
        Run.failure_reason,
        Run.handoff,
        Run.cost_usd,
        Run.unanswered.is_not(None).label("is_gap"),
        Feedback.helped,
    ).outerjoin_from(Run, Feedback)


def _turn(run: Any) -> Turn:
    kind: TurnKind = "unanswered"
    if run.outcome in ("small_talk", "declined") or run.stop_reason in ("withdrawn", "superseded"):
        kind = "no_question"
    elif run.outcome == "asked":
        kind = "asked"
    elif run.helped:
        kind = "confirmed"
    elif run.outcome in ("answered", "quoted") and run.helped is None and not run.unsent:
        kind = "answered"
    until = run.ended_at or run.created_at
    return Turn(run.created_at, until, kind, run.id, run.cost_usd, _cause(run))


def _cause(run: Any) -> HandoffCause | None:
    if not run.handoff or run.stop_reason == "taken_over":
        return None
    return "failed" if run.failure_reason else "no_answer" if run.is_gap else "other"
