"""Makes a restored database safe to start: what was open in it may have been finished since."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import delete, or_, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.config.accounts import Config
from balie_agent.outbox.relay import OPEN as UNSENT
from balie_agent.outbox.service import new_delivery
from balie_agent.runs.abandoning import end_unread
from balie_agent.schema.conversations import Conversation, Message
from balie_agent.schema.effects import OPEN, Effect
from balie_agent.schema.outbox import Delivery
from balie_agent.schema.outreach import Outreach
from balie_agent.schema.reports import StateChange
from balie_agent.schema.runs import Pause, Run
from balie_agent.schema.staff import Member, StaffSession
from balie_kit import clock
from balie_kit.database import upsert

FAILURE_REASON = "restored_from_backup"
_WHY = "Balie was restored from a backup in which this was open. It may have been done since."


@dataclass(frozen=True)
class Held:
    effects: int
    runs: int
    deliveries: int
    agents: int


async def hold_open_work(session: AsyncSession, config: Config, staffed: Collection[str]) -> Held:
    """Nothing is resumed. Staff get the conversations, and the effects to settle.

    `staffed` names the channels in which staff work themselves, and which must be told.
    """
    news = await _queue_for_staff(session, staffed)
    # Whoever has signed out or been revoked since must not find their session alive again.
    await session.execute(delete(StaffSession))
    await session.execute(update(Member).values(link_digest=None, link_expires_at=None))
    held = Held(
        effects=await _doubt_effects(session),
        runs=await _end_runs(session),
        deliveries=await _stop_deliveries(session),
        agents=await _pause_agents(session, config),
    )
    session.add_all(news)  # last, or it would be stopped with the rest
    return held


async def _queue_for_staff(session: AsyncSession, staffed: Collection[str]) -> list[Delivery]:
    """Returns what the staffed channels are to be told."""
    untold = select(Delivery.conversation_id).where(
        Delivery.status.in_(UNSENT), Delivery.destination.in_(staffed)
    )
    affected = or_(
        Conversation.id.in_(select(Effect.conversation_id).where(Effect.status.in_(OPEN))),
        Conversation.id.in_(select(Run.conversation_id).filter_by(ended_at=None)),
        Conversation.id.in_(select(Message.conversation_id).filter_by(status="queued")),
        Conversation.id.in_(untold),
    )
    queued = await session.scalars(
        update(Conversation)
        .where(Conversation.state == "bot", affected)
        .values(state="waiting", handoff_reason=_WHY, waiting_since=clock.now())
        .returning(Conversation.id)
    )
    session.add_all(
        StateChange(conversation_id=id, state="waiting", cause="other", at=clock.now())
        for id in queued.all()
    )
    theirs = select(Conversation).where(affected, Conversation.channel.in_(staffed))
    return [
        new_delivery(each.account, each.id, each.channel, _news_of(each))
        for each in await session.scalars(theirs)
    ]


def _news_of(conversation: Conversation) -> dict[str, str | None]:
    if conversation.state == "human":  # a handoff would take it from them, for a team
        return {"type": "taken_over", "by": None}
    reasons = dict.fromkeys(filter(None, [conversation.handoff_reason, _WHY]))
    return {"type": "handoff", "reason": " ".join(reasons)}


async def _doubt_effects(session: AsyncSession) -> int:
    """With no time due, only a person can settle them; until then each holds its key."""
    effects = (await session.scalars(select(Effect).where(Effect.status.in_(OPEN)))).all()
    for effect in effects:
        effect.status, effect.error, effect.due_at = "unknown", _WHY, None
        effect.announced = effect.announced or "unknown"  # no run is left to tell the customer
        if effect.approval == "pending":
            effect.approval = "expired"
    return len(effects)


async def _end_runs(session: AsyncSession) -> int:
    runs = (await session.scalars(select(Run).filter_by(ended_at=None))).all()
    for run in runs:
        await end_unread(session, run, FAILURE_REASON)
    return len(runs)


async def _stop_deliveries(session: AsyncSession) -> int:
    for message in await session.scalars(select(Message).filter_by(status="queued")):
        message.status, message.details = "failed", message.details | {"error": _WHY}
    planned = update(Outreach).where(Outreach.due_at.is_not(None)).returning(Outreach.id)
    cancelled = await session.scalars(planned.values(due_at=None, cancelled_because=_WHY))
    unsent = update(Delivery).where(Delivery.status.in_(UNSENT))
    stopped = await session.scalars(
        unsent.values(status="failed", error=_WHY).returning(Delivery.id)
    )
    return len(stopped.all()) + len(cancelled.all())


async def _pause_agents(session: AsyncSession, config: Config) -> int:
    """The ledger lacks what was done after the backup, so a person says when they act again."""
    used = await session.execute(select(Conversation.account, Conversation.agent).distinct())
    agents = {(account, agent) for account, agent in used}
    agents |= {
        (name, agent) for name, each in config.all_accounts().items() for agent in each.agents
    }
    for account, agent in agents:
        pause = upsert(session, Pause).values(
            account=account, agent=agent, paused_by="balie restore", paused_at=clock.now()
        )
        await session.execute(pause.on_conflict_do_nothing())
    return len(agents)
