"""Holds a request against the ledger: is it a repeat, and does it need a person? It only reads."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.effects import repeats, rules
from balie_agent.effects.ports import DoneBefore, Operation, Proposal, Refused
from balie_agent.schema.conversations import Conversation
from balie_agent.schema.effects import HOLDS_KEY, Effect
from balie_kit import clock
from balie_kit.columns import new_id
from balie_kit.keys import digest

DRAFT_ONLY = "The agent is in draft-only mode."


@dataclass(frozen=True)
class Origin:
    """The run that asks. `guard` raises unless it may still act, or gives a reason for approval."""

    account: str
    agent: str
    conversation_id: str
    run_id: str
    guard: Callable[[AsyncSession, Conversation], Awaitable[str | None]]


async def weigh(
    session: AsyncSession,
    origin: Origin,
    customer_id: str,
    operation: Operation,
    proposal: Proposal,
    rehearsed: Sequence[Effect] = (),
    as_of: datetime | None = None,
) -> tuple[Effect, bool]:
    """The earlier effect that answers it and False, or a new one, not yet stored, and True.

    A new one has an `approval_reason` if it needs a person. The rest is for a trial: its own
    `rehearsed` effects count too, and of those asked for after `as_of`, only what was done.
    """
    of_operation = select(Effect).filter_by(account=origin.account, operation=operation.name)
    if as_of:
        of_operation = of_operation.where((Effect.created_at < as_of) | (Effect.status == "done"))
    rehearsed = [each for each in rehearsed if each.operation == operation.name]
    subject, doubt = digest(proposal.subject), None
    earlier = [
        *await session.scalars(of_operation.filter_by(subject=subject)),
        *(each for each in rehearsed if each.subject == subject),
    ]
    weighed = earlier
    if first := rules.first_outcome(proposal, earlier, origin.run_id):
        if await repeats.is_overtaken(session, first, proposal.undone_by):
            raise DoneBefore(repeats.OVERTAKEN)
        standing = await repeats.standing_of(
            session, first, proposal, origin.conversation_id, origin.run_id
        )
        if standing == "stands":
            return first, False
        if proposal.objection:
            raise DoneBefore(f"It was done once before. {proposal.objection}")
        weighed = [each for each in earlier if each.sequence > first.sequence]
        doubt = repeats.DOUBT if standing == "doubtful" else None
    if proposal.objection:
        raise Refused(proposal.objection)
    automatic = of_operation.where(
        Effect.created_at > clock.now() - timedelta(days=1),
        Effect.amount.is_not(None),
        Effect.approval.is_(None),
        Effect.status.in_(HOLDS_KEY),
    )
    last_day = [*await session.scalars(automatic), *(it for it in rehearsed if not it.approval)]
    effect = Effect(
        id=new_id("eff"),
        account=origin.account,
        agent=origin.agent,
        operation=operation.name,
        subject=subject,
        sequence=sum(each.status == "done" for each in earlier),
        variant=digest(proposal.variant),
        beneficiary=digest(proposal.beneficiary) if proposal.beneficiary else None,
        amount=None if proposal.amount is None else str(proposal.amount),
        conversation_id=origin.conversation_id,
        customer_id=customer_id,
        run_id=origin.run_id,
        label=proposal.label,
        arguments=proposal.arguments,
        context=proposal.context,
        approval_reason=doubt or rules.approval_reason(proposal, weighed, last_day, customer_id),
        attempts=0,
        created_at=clock.now(),
    )
    return effect, True
