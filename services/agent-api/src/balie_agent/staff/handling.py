"""Who has a conversation: taking it over, assigning it, handing it back and resolving it."""

from sqlalchemy import or_, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.conversations.events import record_event
from balie_agent.conversations.repository import add_message
from balie_agent.handoffs import reasons
from balie_agent.handoffs.service import Handoffs
from balie_agent.outbox.service import Outbox
from balie_agent.schema.conversations import Conversation, Message
from balie_agent.schema.staff import Member
from balie_agent.staff.owed import IS_QUESTION, is_event, owed_in, was_never_helped
from balie_agent.staff.queues import Queues
from balie_contracts.conversations import Assignment
from balie_kit.errors import Conflict, Invalid
from balie_kit.keys import Caller
from balie_kit.language import fold


class HeldByColleague(Conflict):
    pass


class Handling:
    def __init__(self, queues: Queues, outbox: Outbox, handoffs: Handoffs) -> None:
        self._queues = queues
        self._outbox = outbox
        self._handoffs = handoffs

    async def take_over(self, caller: Caller, id: str, force: bool) -> None:
        async with self._queues.changing(caller.account, id) as (session, conversation):
            if not force:
                require_free(conversation, caller)
            await self.assign(session, conversation, caller.name)

    async def assign_to_colleague(self, caller: Caller, id: str, wish: Assignment) -> None:
        named = select(Member.name).filter_by(
            account=caller.account, folded_name=fold(wish.assignee.strip()), revoked_at=None
        )
        async with self._queues.changing(caller.account, id) as (session, conversation):
            if (name := await session.scalar(named)) is None:
                raise Invalid("Nobody with access has this name.")
            if conversation.assignee == name:
                return  # so a retry is harmless
            if not wish.force:
                require_free(conversation, caller)
            await self.assign(session, conversation, name, by=caller.name)
            if wish.note:
                add_message(
                    session, conversation, "staff", "note", wish.note, author_name=caller.name
                )

    async def assign(
        self, session: AsyncSession, conversation: Conversation, to: str, by: str | None = None
    ) -> None:
        if (conversation.state, conversation.assignee) == ("human", to):
            return
        await self._handoffs.take_over(session, conversation, to)
        if by in (None, to):
            record_event(session, conversation, "taken_over", to)
        else:
            record_event(session, conversation, "assigned", by, assignee=to)
        self._outbox.inform(session, conversation, "taken_over", by=to)

    async def hand_back(self, caller: Caller, id: str) -> None:
        async with self._queues.changing(caller.account, id) as (session, conversation):
            require_free(conversation, caller)
            if conversation.state == "bot":
                return
            await _drop_drafts(session, conversation)
            await self._require_that_the_bot_can_go_on(session, conversation)
            # First, so that the channel knows whose turn it is before the bot's reply comes.
            self._outbox.inform(session, conversation, "handed_back", by=caller.name)
            await self.give_back(session, conversation, caller.name)

    async def give_back(self, session: AsyncSession, conversation: Conversation, by: str) -> None:
        """The bot answers what is unanswered. A channel whose own staff did this calls it too."""
        if conversation.state != "bot":
            await _drop_drafts(session, conversation)  # so a draft-only agent writes a new one
            record_event(session, conversation, "handed_back", by)
            await self._queues.release(session, conversation)

    async def resolve(self, caller: Caller, id: str, last_seen: int | None) -> None:
        async with self._queues.changing(caller.account, id) as (session, conversation):
            require_free(conversation, caller)
            if last_seen is not None:
                await _require_nothing_new(session, conversation, last_seen)
            elif await _failed_on_their_watch(session, conversation):
                # Nothing says that they know of it. A moment later it would have waited too.
                await self._queues.release(session, conversation)
                return
            if await self.close(session, conversation, caller.name):
                self._outbox.inform(session, conversation, "resolved", by=caller.name)

    async def close(self, session: AsyncSession, conversation: Conversation, by: str) -> bool:
        """False if there was nothing to resolve. A channel with its own staff calls it too."""
        if not await _drop_drafts(session, conversation) and conversation.state == "bot":
            return False
        record_event(session, conversation, "resolved", by)
        await self._queues.release(session, conversation)
        return True

    async def release_idle(self, session: AsyncSession, conversation: Conversation) -> None:
        """Back to the bot, or into the queue if the customer is owed what the bot cannot give."""
        held_by = conversation.assignee or "Someone"
        reason = self._queues.why_not_the_bot(conversation, await owed_in(session, conversation))
        if await was_never_helped(session, conversation):
            reason = _lasting_reason(conversation) or reason or reasons.UNANSWERED
        record_event(session, conversation, "queued_again" if reason else "returned_idle", held_by)
        if not reason:
            self._outbox.inform(session, conversation, "handed_back", by=None)
        await self._queues.release(session, conversation, reason)

    async def release_revoked(self, session: AsyncSession, conversation: Conversation) -> None:
        """Only whoever had it knew what was left to do, so a colleague has to look."""
        record_event(session, conversation, "holder_revoked", conversation.assignee)
        reason = _lasting_reason(conversation) or reasons.HOLDER_REVOKED
        await self._queues.release(session, conversation, reason)

    async def _require_that_the_bot_can_go_on(
        self, session: AsyncSession, conversation: Conversation
    ) -> None:
        owed = await owed_in(session, conversation)
        if owed.questions and not self._queues.channels.window_is_open(conversation):
            raise Conflict(
                "The customer's last message has no answer, and the bot cannot reply now that"
                " the 24-hour window has closed. Send a template, or resolve the conversation."
            )
        if not owed.can_the_bot_make_up:
            raise Conflict(
                "A message did not reach the customer, and the bot cannot make up for it."
                " Send it again, or resolve the conversation."
            )


def require_free(conversation: Conversation, caller: Caller) -> None:
    if conversation.state == "human" and conversation.assignee != caller.name:
        raise HeldByColleague(f"{conversation.assignee} has this conversation. Take it over first.")


def _lasting_reason(conversation: Conversation) -> str | None:
    return None if conversation.handoff_reason in reasons.PASSING else conversation.handoff_reason


async def _drop_drafts(session: AsyncSession, conversation: Conversation) -> bool:
    drafts = update(Message).filter_by(conversation_id=conversation.id, status="draft")
    dropped = await session.scalars(drafts.values(status="cancelled").returning(Message.id))
    return bool(dropped.all())


async def _require_nothing_new(
    session: AsyncSession, conversation: Conversation, last_seen: int
) -> None:
    news = select(Message.author).filter_by(conversation_id=conversation.id)
    news = news.where(Message.id > last_seen, or_(IS_QUESTION, is_event("undelivered")))
    if (author := await session.scalar(news.order_by(Message.id).limit(1))) == "customer":
        raise Conflict("The customer has just written again. Read that first.")
    if author:
        raise Conflict("A message has just failed to reach the customer. Look at that first.")


async def _failed_on_their_watch(session: AsyncSession, conversation: Conversation) -> bool:
    if conversation.state != "human" or not (lost := (await owed_in(session, conversation)).lost):
        return False
    return conversation.taken_over_at is None or lost[-1].sent_at > conversation.taken_over_at
