"""Keeps every customer who is owed an answer in some queue: the bot's, Waiting, or a person's.

A conversation gets back to the bot only through this module, which first reads what is still
owed. No action decides by itself that nothing is.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.channels.ports import Channels
from balie_agent.conversations.repository import lock_conversation
from balie_agent.handoffs import reasons
from balie_agent.handoffs.service import Handoffs
from balie_agent.outbox.service import Outbox
from balie_agent.runs.intake import Intake
from balie_agent.schema.conversations import Conversation, Customer
from balie_agent.schema.runs import Run
from balie_agent.staff.owed import Owed, Question, owed_in
from balie_contracts.conversations import HandoffCause
from balie_kit.database import Database

_CAUSES: dict[str, HandoffCause] = {
    reasons.DRAFT_WAITING: "draft",
    reasons.DRAFT_DISCARDED: "draft",
    reasons.UNDELIVERED: "undelivered",
}


@dataclass(frozen=True)
class Queues:
    database: Database
    channels: Channels
    outbox: Outbox
    handoffs: Handoffs
    intake: Intake

    @asynccontextmanager
    async def changing(
        self, account: str, id: str
    ) -> AsyncIterator[tuple[AsyncSession, Conversation]]:
        """A write to a locked conversation, which ends by putting it in the queue that it needs."""
        async with self.database.write() as session:
            conversation = await lock_conversation(session, account, id)
            yield session, conversation
            await self._review(session, conversation)

    def why_not_the_bot(self, conversation: Conversation, owed: Owed) -> str | None:
        """Why what is owed needs a person, if it does."""
        if owed.lost:
            return reasons.UNDELIVERED
        if owed.questions and not self.channels.window_is_open(conversation):
            return reasons.UNANSWERED
        return reasons.DRAFT_WAITING if owed.has_drafts else None

    async def release(
        self, session: AsyncSession, conversation: Conversation, to_wait_because: str | None = None
    ) -> None:
        """Nobody has it any more. The bot answers what it can, and anything else waits."""
        owed, noticed_at = await owed_in(session, conversation), conversation.noticed_at
        reason = to_wait_because or self.why_not_the_bot(conversation, owed)
        self.handoffs.hand_back(conversation)
        await self._give_to_bot(session, conversation, owed.questions)
        if reason:
            self._ask_for_a_person(session, conversation, reason)
            conversation.noticed_at = noticed_at  # they were told before

    async def resume(self, session: AsyncSession, conversation: Conversation) -> None:
        """Its agent is no longer paused, and answers what the pause kept it from answering."""
        conversation.paused_at = None
        if self.channels.traits(conversation).caller_waits:
            return  # that caller was told that a person will help, and waits for no other run
        owed = await owed_in(session, conversation)
        questions = [each for each in owed.questions if not each.is_discarded]
        if conversation.handoff_reason not in reasons.PASSING:  # the rest is that person's
            questions = [it for it in questions if it.run and it.run.outcome != "handed_off"]
        await self._give_to_bot(session, conversation, questions)
        await self._review(session, conversation)

    async def _review(self, session: AsyncSession, conversation: Conversation) -> None:
        is_waiting = conversation.state == "waiting"
        is_passing = conversation.handoff_reason in reasons.PASSING and not conversation.paused_at
        if conversation.state == "human" or (is_waiting and not is_passing):
            return  # it stays in that queue until a person says otherwise
        owed = await owed_in(session, conversation)
        reason = self.why_not_the_bot(conversation, owed)
        if not reason and owed.questions:
            is_discarded = any(each.is_discarded for each in owed.questions)
            reason = reasons.DRAFT_DISCARDED if is_discarded else reasons.UNANSWERED
        if reason:
            self._ask_for_a_person(session, conversation, reason)
        elif is_waiting:
            returned_at = conversation.returned_at
            self.handoffs.hand_back(conversation)
            conversation.returned_at = returned_at  # no colleague has dealt with anything
            self.outbox.inform(session, conversation, "handed_back", by=None)

    def _ask_for_a_person(
        self, session: AsyncSession, conversation: Conversation, reason: str
    ) -> None:
        self.handoffs.request(session, conversation, reason, cause=_CAUSES.get(reason, "other"))

    async def _give_to_bot(
        self, session: AsyncSession, conversation: Conversation, questions: Sequence[Question]
    ) -> None:
        if not self.channels.window_is_open(conversation):
            return
        customer = await session.get_one(Customer, conversation.customer_id)
        successors: dict[str, Run] = {}
        for question in questions:
            message, stopped = question.message, question.run
            if stopped and stopped.id in successors:  # a request's text and files stay together
                message.run_id = successors[stopped.id].id
            elif stopped and stopped.principal != "customer":  # it keeps the rights of its key
                whose = {"principal": stopped.principal, "owner": stopped.owner}
                successors[stopped.id] = self.intake.start_run(
                    session, conversation, customer, message, **whose
                )
            else:
                await self.intake.add_to_burst(session, conversation, customer, message)
