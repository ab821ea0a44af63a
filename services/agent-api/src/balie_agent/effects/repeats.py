"""Whether an effect can still be confirmed, when it is asked for again or its outcome is late."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import exists, or_, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.effects.ports import Proposal
from balie_agent.schema.conversations import Message
from balie_agent.schema.effects import Effect
from balie_kit import clock

Standing = Literal["stands", "undone", "doubtful"]

# After this long, someone may well have changed it in the other system, where Balie cannot see.
TRUSTED_FOR = timedelta(minutes=15)
DOUBT = "It was done before, and may have been undone since. Check whether it still stands."
OVERTAKEN = "It was asked for before, and another change followed. A person must check both."


def standing(
    undone_by: Sequence[str] | None,
    since: Sequence[Effect],
    others_had_the_chance: bool,
    unsure: Sequence[Effect] = (),
) -> Standing:
    """`since` holds what may have come afterwards for the same customer or subject.

    Those in `unsure` may have come earlier, or have been about another booking.
    """
    threats = [each for each in since if undone_by is None or each.operation in undone_by]
    are_certain = all(each.status == "done" and each not in unsure for each in threats)
    if undone_by and threats and are_certain:
        return "undone"
    return (
        "doubtful" if threats or (_can_be_undone(undone_by) and others_had_the_chance) else "stands"
    )


async def standing_of(
    session: AsyncSession, done: Effect, proposal: Proposal, conversation_id: str, run_id: str
) -> Standing:
    """An effect in any other state than `done` confirms nothing, so it always stands."""
    if done.status != "done" or not _can_be_undone(proposal.undone_by):
        return "stands"
    sent_at = _sent_at(done)
    staff_joined = exists().where(
        Message.conversation_id.in_({conversation_id, done.conversation_id}),
        Message.author == "staff",
        Message.sent_at >= sent_at,
    )
    # A run that is resumed finds its own effect, however long it lay still.
    had_the_chance = done.run_id != run_id and (
        clock.now() - sent_at > TRUSTED_FOR or bool(await session.scalar(select(staff_joined)))
    )
    since = await _changes_since(session, done)
    unsure = [each for each in since if _earliest(each) < (done.send_by or sent_at)]
    if since and (others := await _others(session, done)):
        # A phone or a price is the same in them all. Moves of one booking share its record too.
        apart = (each for each in others if not each.context or each.context != done.context)
        own = _references(done).difference(*map(_references, apart))
        unsure += [each for each in since if own.isdisjoint(_references(each))]
    return standing(proposal.undone_by, since, had_the_chance, unsure)


async def is_overtaken(
    session: AsyncSession, effect: Effect, undone_by: Sequence[str] | None
) -> bool:
    """Whether its call is still unconfirmed, while a change that can undo it has been sent."""
    if effect.status not in ("sending", "unknown") or not _can_be_undone(undone_by):
        return False
    return standing(undone_by, await _changes_since(session, effect), False) != "stands"


async def _others(session: AsyncSession, done: Effect) -> Sequence[Effect]:
    """The customer's other bookings, say, which a cancellation could be about."""
    theirs = or_(
        Effect.customer_id == done.customer_id, Effect.beneficiary == (done.beneficiary or "")
    )
    others = select(Effect).filter_by(account=done.account, operation=done.operation)
    others = others.where(Effect.subject != done.subject, Effect.status == "done", theirs)
    return (await session.scalars(others)).all()


def _references(effect: Effect) -> set[str]:
    """The ids and times that it names. A time counts to the minute, as its spellings differ."""
    values = _values([effect.arguments, effect.context, effect.result])
    return {re.sub(r"(?<=T\d\d:\d\d).*", "", each) for each in values if re.search(r"\d", each)}


def _values(data: object) -> list[str]:
    inner = list(data.values()) if isinstance(data, dict) else data
    return [v for each in inner for v in _values(each)] if isinstance(inner, list) else [str(data)]


def _can_be_undone(undone_by: Sequence[str] | None) -> bool:
    """None means by anything, and an empty list by nothing."""
    return undone_by is None or bool(undone_by)


async def _changes_since(session: AsyncSession, effect: Effect) -> Sequence[Effect]:
    shared = (Effect.subject, Effect.customer_id, Effect.beneficiary)
    same = [column == value for column in shared if (value := getattr(effect, column.key))]
    found = await session.scalars(
        select(Effect).where(
            Effect.account == effect.account,
            Effect.id != effect.id,
            Effect.status.in_(("sending", "unknown", "done")),
            Effect.send_by >= _earliest(effect),
            or_(*same),
        )
    )
    return found.all()


def _earliest(effect: Effect) -> datetime:
    """`send_by` is of its last call. If there were several, any can be the one that acted."""
    return effect.send_by if effect.send_by and effect.attempts <= 1 else _sent_at(effect)


def _sent_at(effect: Effect) -> datetime:
    return effect.decided_at or effect.created_at
