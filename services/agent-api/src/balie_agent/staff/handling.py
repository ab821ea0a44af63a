"""Who has a conversation: taking it over, handing it back and resolving it."""

from sqlalchemy import ColumnElement, and_, exists, func, or_, select, update
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import aliased

from balie_agent.channels.ports import Channels
from balie_agent.conversations.repository import add_message, lock_conversation
from balie_agent.handoffs.service import DRAFT_WAITING, Handoffs
from balie_agent.outbox.service import Outbox
from balie_agent.runs.intake import Intake
from balie_agent.schema.conversations import Conversation, Customer, Message
from balie_agent.schema.runs import Run
from balie_contracts.conversations import StaffEvent
from balie_kit.database import Database
from balie_kit.errors import Conflict
from balie_kit.keys import Caller

_SAID = ("queued", "sent", "delivered", "read")
_NEEDS_NO_ANSWER = ("reaction", "sticker", "revoked", "system", "opt_out", "opt_in")
_EVENT_TEXTS: dict[StaffEvent, str] = {
    "taken_over": "{by} took over.",
    "handed_back": "{by} handed it back to the bot.",
    "resolved": "{by} resolved it.",
    "returned_idle": "It was idle with {by}, and went back to the bot.",
    "queued_again": "{by} had not answered, so it waits for a person again.",
}


class HeldByColleague(Conflict):
    pass


class Handling:
    def __init__(
        self,
        database: Database,
        channels: Channels,
        outbox: Outbox,
        handoffs: Handoffs,
        intake: Intake,
    ) -> None:
        self._channels = channels
        self._outbox = outbox
        self._database = database
        self._handoffs = handoffs
        self._intake = intake

    async def take_over(self, caller: Caller, id: str, force: bool) -> None:
        async with self._database.write() as session:
            conversation = await lock_conversation(session, caller.account, id)
            if not force:
                require_free(conversation, caller)
            await self.assign(session, conversation, caller.name)

    async def assign(self, session: AsyncSession, conversation: Conversation, to: str) -> None:
        if (conversation.state, conversation.assignee) != ("human", to):
            await self._handoffs.take_over(session, conversation, to)
            _record(session, conversation, "taken_over", to)
            self._outbox.inform(session, conversation, "taken_over", by=to)

    async def hand_back(self, caller: Caller, id: str) -> None:
        async with self._database.write() as session:
            conversation = await lock_conversation(session, caller.account, id)
            require_free(conversation, caller)
            if conversation.state != "bot":
                # First, so that the channel knows whose turn it is before the bot's reply comes.
                self._outbox.inform(session, conversation, "handed_back", by=caller.name)
                await self.give_back(session, conversation, caller.name)

    async def give_back(self, session: AsyncSession, conversation: Conversation, by: str) -> None:
        """The bot answers what is unanswered. A channel whose own staff did this calls it too."""
        if conversation.state == "bot":
            return
        await _drop_drafts(session, conversation)  # so a draft-only agent writes a new one
        # The relay drops replies from before a hand-back, so these must count as unanswered.
        await self._outbox.cancel_bot_replies(session, conversation)
        unanswered = await _unanswered(session, conversation)
        if unanswered and not self._channels.window_is_open(conversation):
            raise Conflict(
                "The customer's last message has no answer, and the bot cannot reply now that"
                " the 24-hour window has closed. Send a template, or resolve the conversation."
            )
        _record(session, conversation, "handed_back", by)
        await self._give_to_bot(session, conversation, unanswered)

    async def resolve(self, caller: Caller, id: str, last_seen: int | None) -> None:
        async with self._database.write() as session:
            conversation = await lock_conversation(session, caller.account, id)
            require_free(conversation, caller)
            if last_seen is not None and await session.scalar(
                select(exists().where(_asked_in(conversation), Message.id > last_seen))
            ):
                raise Conflict("The customer has just written again. Read that first.")
            if await self.close(session, conversation, caller.name):
                self._outbox.inform(session, conversation, "resolved", by=caller.name)

    async def close(self, session: AsyncSession, conversation: Conversation, by: str) -> bool:
        """False if there was nothing to resolve. A channel with its own staff calls it too."""
        if not await _drop_drafts(session, conversation) and conversation.state == "bot":
            return False
        _record(session, conversation, "resolved", by)
        self._handoffs.hand_back(conversation)
        return True

    async def leave_queue_if_drafts_are_done(
        self, session: AsyncSession, conversation: Conversation
    ) -> None:
        """A draft-only agent's conversation waits for its drafts alone, unless it handed off."""
        if (conversation.state, conversation.handoff_reason) != ("waiting", DRAFT_WAITING):
            return
        left = exists().where(Message.conversation_id == conversation.id, Message.status == "draft")
        if not await session.scalar(select(left)):
            returned_at = conversation.returned_at
            self._handoffs.hand_back(conversation)
            conversation.returned_at = returned_at  # no colleague has dealt with anything
            self._outbox.inform(session, conversation, "handed_back", by=None)

    async def release_idle(self, session: AsyncSession, conversation: Conversation) -> None:
        """Back to the bot, or into the queue if the customer is owed what the bot cannot give."""
        held_by = conversation.assignee or "Someone"
        unanswered = await _unanswered(session, conversation)
        is_open = self._channels.window_is_open(conversation)
        if (unanswered and not is_open) or await _never_helped(session, conversation):
            reason = conversation.handoff_reason or "Their last message has no answer."
            noticed_at = conversation.noticed_at
            _record(session, conversation, "queued_again", held_by)
            await self._give_to_bot(session, conversation, unanswered if is_open else [])
            self._handoffs.request(session, conversation, reason)
            conversation.noticed_at = noticed_at
        else:
            _record(session, conversation, "returned_idle", held_by)
            self._outbox.inform(session, conversation, "handed_back", by=None)
            await self._give_to_bot(session, conversation, unanswered)

    async def _give_to_bot(
        self, session: AsyncSession, conversation: Conversation, unanswered: list[Message]
    ) -> None:
        self._handoffs.hand_back(conversation)
        customer = await session.get_one(Customer, conversation.customer_id)
        successors: dict[str, Run] = {}
        for message in unanswered:
            stopped = await session.get(Run, message.run_id) if message.run_id else None
            if stopped and stopped.id in successors:  # a request's text and files stay together
                message.run_id = successors[stopped.id].id
            elif stopped and stopped.principal != "customer":  # it keeps the rights of its key
                whose = {"principal": stopped.principal, "owner": stopped.owner}
                successors[stopped.id] = self._intake.start_run(
                    session, conversation, customer, message, **whose
                )
            else:
                await self._intake.add_to_burst(session, conversation, customer, message)


def require_free(conversation: Conversation, caller: Caller) -> None:
    if conversation.state == "human" and conversation.assignee != caller.name:
        raise HeldByColleague(f"{conversation.assignee} has this conversation. Take it over first.")


def _record(session: AsyncSession, conversation: Conversation, event: StaffEvent, by: str) -> None:
    text = _EVENT_TEXTS[event].format(by=by)
    columns = {"kind": "event", "author_name": by, "details": {"event": event}}
    add_message(session, conversation, "system", "note", text, **columns)


async def _drop_drafts(session: AsyncSession, conversation: Conversation) -> bool:
    drafts = update(Message).filter_by(conversation_id=conversation.id, status="draft")
    dropped = await session.scalars(drafts.values(status="cancelled").returning(Message.id))
    return bool(dropped.all())


def _asked_in(conversation: Conversation) -> ColumnElement[bool]:
    return and_(
        Message.conversation_id == conversation.id,
        Message.author == "customer",
        Message.kind.not_in(_NEEDS_NO_ANSWER),
    )


async def _unanswered(session: AsyncSession, conversation: Conversation) -> list[Message]:
    """What the customer wrote since staff last replied, and the bot was kept from answering."""
    if (await session.get_one(Customer, conversation.customer_id)).opted_out_at:
        return []
    dealt_with = select(func.max(Message.id)).where(
        Message.conversation_id == conversation.id,
        or_(
            and_(Message.author == "staff", Message.status.in_(_SAID)),
            Message.details["event"].as_string() == "resolved",
        ),
    )
    reply = aliased(Message)
    replies = exists().where(reply.run_id == Message.run_id, reply.author != "customer")
    query = select(Message).where(
        _asked_in(conversation),
        Message.id > (await session.scalar(dealt_with) or 0),
        or_(
            Message.run_id.is_(None),
            exists().where(Run.id == Message.run_id, Run.stop_reason != "withdrawn"),
            replies.where(reply.status.in_(["cancelled", "failed"])),
        ),
        ~replies.where(reply.status.in_(_SAID)),
    )
    return list(await session.scalars(query.order_by(Message.sent_at, Message.id)))


async def _never_helped(session: AsyncSession, conversation: Conversation) -> bool:
    """Whether the customer was promised a person, who took over and then said nothing."""
    if conversation.waiting_since is None:
        return False
    replied = exists().where(
        Message.conversation_id == conversation.id,
        Message.author == "staff",
        Message.status.in_(_SAID),
        # A channel may date a reply that was typed there to the second.
        Message.sent_at >= conversation.waiting_since.replace(microsecond=0),
    )
    return not await session.scalar(select(replied))
