"""What came of an account's conversations: the counts, and the list behind each of them."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from sqlalchemy import Case, ColumnElement, and_, case, exists, func, or_, select
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import aliased

from balie_agent.reports.periods import nearest_rank, period_of
from balie_agent.schema.conversations import Conversation, Customer, Message
from balie_agent.schema.reports import Episode
from balie_contracts import overview as wire
from balie_contracts.base import Page
from balie_kit import clock
from balie_kit.errors import Invalid

_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_later = aliased(Episode)
# On any of their chats: a calling service may start a new one at each visit.
_CAME_BACK = exists().where(
    _later.customer_id == Episode.customer_id,
    _later.started_at > Episode.over_at,
    _later.started_at <= Episode.back_by,
    _later.ending.not_in(["no_question", "unprompted"]),
)
_QUESTION = (
    select(func.substr(Message.text, 1, 200))
    .where(Message.run_id == Episode.first_run_id, Message.author == "customer")
    .order_by(func.length(Message.text).desc())  # of a burst, "hello" says the least
    .limit(1)
    .scalar_subquery()
)


def begun(account: str, agent: str | None, since: datetime) -> ColumnElement[bool]:
    counted = and_(
        Episode.account == account, Episode.started_at >= since, Episode.ending != "unprompted"
    )
    return counted & (Episode.agent == agent) if agent else counted


def result_now() -> Case[str]:
    """The one count that an episode is in, as a `wire.ConversationResult`."""
    return case(
        (Episode.ending.in_(["handed_off", "confirmed"]), Episode.ending),
        (Episode.over_at > clock.now(), "under_way"),
        (Episode.ending == "answered", case((_CAME_BACK, "came_back"), else_="assumed")),
        else_=Episode.ending,
    )


async def sum_up(
    session: AsyncSession, episodes: ColumnElement[bool], starts: list[datetime]
) -> wire.Conversations:
    keys = period_of(Episode.started_at, starts).label("period"), result_now().label("result")
    query = select(*keys, Episode.cause, func.count(), func.sum(Episode.cost_usd)).where(episodes)
    periods, causes, cost = [Counter[str]() for _ in starts], Counter[str](), Decimal(0)
    for index, result, cause, count, spent in await session.execute(
        query.group_by("period", "result", Episode.cause)
    ):
        periods[index][result] += count
        if cause:
            causes[cause] += count
        if result != "under_way":
            cost += spent
    totals = sum(periods, Counter())
    resolved = totals["confirmed"] + totals["assumed"]
    return wire.Conversations(
        totals=wire.ConversationCounts.model_validate(totals),
        periods=[
            wire.ConversationPeriod.model_validate({**counts, "starts_at": start})
            for start, counts in zip(starts, periods, strict=True)
        ],
        handoffs=[
            wire.HandoffCount.model_validate({"cause": cause, "conversations": count})
            for cause, count in sorted(causes.items(), key=lambda pair: (-pair[1], pair[0]))
        ],
        first_reply=await _first_replies(session, episodes),
        cost_usd=cost,
        cost_per_resolved_usd=round(cost / resolved, 8) if resolved else None,
    )


async def _first_replies(session: AsyncSession, episodes: ColumnElement[bool]) -> wire.FirstReply:
    asked = or_(Episode.first_reply_seconds.is_not(None), Episode.is_waiting)
    found = (
        await session.scalars(select(Episode.first_reply_seconds).where(episodes, asked))
    ).all()
    times = sorted(seconds for seconds in found if seconds is not None)
    return wire.FirstReply(
        replied=len(times),
        waiting=len(found) - len(times),
        median_seconds=times[nearest_rank(len(times), 50)] if times else None,
        p90_seconds=times[nearest_rank(len(times), 90)] if times else None,
    )


async def newest_first(
    session: AsyncSession, episodes: ColumnElement[bool], cursor: str | None, limit: int
) -> Page[wire.CountedConversation]:
    query = (
        select(Episode, result_now(), _QUESTION, Customer)
        .join_from(Episode, Conversation)
        .join(Customer, Customer.id == Conversation.customer_id)
        .where(episodes, *([_before(cursor)] if cursor else []))
        .order_by(Episode.started_at.desc(), Episode.conversation_id.desc())
    )
    items = [
        wire.CountedConversation.model_validate(
            vars(episode) | {"result": result, "question": question, "customer": customer}
        )
        for episode, result, question, customer in await session.execute(query.limit(limit + 1))
    ]
    if len(items) <= limit:
        return Page(items=items)
    last = items[limit - 1]
    next_cursor = f"{(last.started_at - _EPOCH) // _MICROSECOND}.{last.conversation_id}"
    return Page(items=items[:limit], next_cursor=next_cursor)


def _before(cursor: str) -> ColumnElement[bool]:
    try:
        microseconds, id = cursor.split(".")
        at = _EPOCH + int(microseconds) * _MICROSECOND
    except (ValueError, OverflowError):
        raise Invalid("cursor: pass `next_cursor` as the previous page gave it.") from None
    return (Episode.started_at <= at) & ((Episode.started_at < at) | (Episode.conversation_id < id))
