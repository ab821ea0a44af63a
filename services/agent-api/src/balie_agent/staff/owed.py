"""What a customer is still owed. It is read from the history, so no action has to note it."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, and_, case, exists, false, func, or_, select
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import aliased

from balie_agent.schema.conversations import Conversation, Customer, Message
from balie_agent.schema.effects import Effect
from balie_agent.schema.reports import StateChange
from balie_agent.schema.runs import Run
from balie_contracts.conversations import StaffEvent

SAID = ("queued", "sent", "delivered", "read")
_NEEDS_NO_ANSWER = ("reaction", "sticker", "revoked", "system", "opt_out", "opt_in", "feedback")

IS_QUESTION = and_(Message.author == "customer", Message.kind.not_in(_NEEDS_NO_ANSWER))
IS_STAFF_REPLY = and_(Message.author == "staff", Message.status.in_(SAID))


@dataclass(frozen=True)
class Question:
    """A message of the customer's with no answer, and with no run or draft on the way to one."""

    message: Message
    run: Run | None  # that last had it
    is_discarded: bool  # the bot drafted an answer, and staff would not have it


@dataclass(frozen=True)
class Owed:
    questions: list[Question]
    has_drafts: bool = False
    lost: Sequence[Message] = ()  # the news of each message that failed since anyone last acted

    @property
    def can_the_bot_make_up(self) -> bool:
        """For what was lost. It can if that was an answer to a question that is open again."""
        asked = [each.message.id for each in self.questions]
        return all(asked and min(asked) < news.details["message"] for news in self.lost)


def is_event(*events: StaffEvent) -> ColumnElement[bool]:
    return and_(Message.kind == "event", Message.details["event"].as_string().in_(events))


def needs_reply() -> ColumnElement[bool]:
    """For the conversation of the enclosing query: whoever has it is the one to write next."""
    asks = or_(IS_QUESTION, is_event("assigned", "undelivered"))
    answers = and_(Message.author.in_(["staff", "bot"]), Message.status.in_(SAID))
    latest = (
        select(asks)
        .where(Message.conversation_id == Conversation.id, or_(asks, answers))
        .order_by(Message.sent_at.desc(), Message.id.desc())
        .limit(1)
        .correlate(Conversation)
        .scalar_subquery()
    )
    return case((Conversation.state == "human", func.coalesce(latest, false())), else_=false())


async def owed_in(session: AsyncSession, conversation: Conversation) -> Owed:
    if (await session.get_one(Customer, conversation.customer_id)).opted_out_at:
        return Owed([])
    here = Message.conversation_id == conversation.id
    # What a person writes answers all before it. A draft answers only what its run had read.
    reach = func.coalesce(Message.details["answers_up_to"].as_integer(), Message.id)
    dealt_with = select(func.max(reach)).where(here, or_(IS_STAFF_REPLY, is_event("resolved")))
    is_open = Message.id > (await session.scalar(dealt_with) or 0)
    drafts = exists().where(here, is_open, Message.status == "draft")
    acts = or_(IS_STAFF_REPLY, is_event("resolved", "handed_back"))
    acted = await session.scalar(select(func.max(Message.id)).where(here, acts))
    lost = select(Message).where(here, Message.id > (acted or 0), is_event("undelivered"))
    return Owed(
        await _questions(session, conversation, and_(here, is_open)),
        has_drafts=bool(await session.scalar(select(drafts))),
        lost=(await session.scalars(lost.order_by(Message.id))).all(),
    )


async def _questions(
    session: AsyncSession, conversation: Conversation, among: ColumnElement[bool]
) -> list[Question]:
    reply = aliased(Message)
    replies = exists().where(reply.run_id == Message.run_id, reply.author != "customer")
    answers = replies.where(reply.status.in_([*SAID, "draft"]))
    if taken_over_at := conversation.taken_over_at:  # the egress will stop these
        answers = answers.where(
            or_(reply.author != "bot", reply.status != "queued", reply.sent_at > taken_over_at)
        )
    is_unanswered = or_(
        Run.id.is_(None),
        # All that these said is that a person would help.
        Run.stop_reason == "paused",
        _found_no_answer(conversation),
        and_(
            or_(Run.ended_at.is_not(None), Run.stop_reason.is_not(None)),
            Run.stop_reason.is_distinct_from("withdrawn"),
            # A service that cancels its own run wants no answer.
            or_(Run.stop_reason.is_distinct_from("cancelled"), Run.principal == "customer"),
            ~answers,
        ),
    )
    is_discarded = replies.where(reply.details["discarded"].as_boolean())
    query = (
        select(Message, Run, is_discarded)
        .outerjoin(Run, Run.id == Message.run_id)
        .where(among, IS_QUESTION, is_unanswered)
        .order_by(Message.sent_at, Message.id)
    )
    return [Question(*row) for row in await session.execute(query)]


def _found_no_answer(conversation: Conversation) -> ColumnElement[bool]:
    """A run that another try may improve on, once a page is written or an outage is over."""
    met_an_outage = exists().where(
        StateChange.conversation_id == conversation.id,
        StateChange.cause == "outage",
        StateChange.at.between(Run.created_at, Run.ended_at),
    )
    return and_(
        Run.outcome == "handed_off",
        Run.ended_at > (conversation.returned_at or conversation.created_at),
        # One that killed its workers would do so again, and one that acted needs a person's eye.
        or_(
            Run.unanswered.is_not(None), Run.failure_reason != "too_many_recoveries", met_an_outage
        ),
        ~exists().where(Effect.conversation_id == conversation.id, Effect.run_id == Run.id),
    )


async def was_never_helped(session: AsyncSession, conversation: Conversation) -> bool:
    """Whether the customer was promised a person, who took over and then said nothing."""
    if conversation.waiting_since is None:
        return False
    replied = exists().where(
        Message.conversation_id == conversation.id,
        IS_STAFF_REPLY,
        # A channel may date a reply that was typed there to the second.
        Message.sent_at >= conversation.waiting_since.replace(microsecond=0),
    )
    return not await session.scalar(select(replied))
