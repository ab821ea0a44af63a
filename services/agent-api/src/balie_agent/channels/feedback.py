"""A customer's answer to "did this help?". Code deals with it, so it costs no run."""

from dataclasses import dataclass

from sqlalchemy import select

from balie_agent.agent.endings import question_in
from balie_agent.channels.ports import Channels
from balie_agent.channels.serving import is_live
from balie_agent.config.accounts import Config
from balie_agent.conversations.contacts import Chat
from balie_agent.conversations.repository import add_message
from balie_agent.handoffs.reasons import UNHELPFUL
from balie_agent.handoffs.service import Handoffs
from balie_agent.outbox.service import Outbox
from balie_agent.schema.conversations import Message
from balie_agent.schema.reports import Feedback
from balie_agent.schema.runs import Run
from balie_kit import clock

KIND = "feedback"  # of the customer's message


@dataclass(frozen=True)
class Feedbacks:
    config: Config
    channels: Channels
    outbox: Outbox
    handoffs: Handoffs

    async def record(self, chat: Chat, run: Run, helped: bool) -> str | None:
        """Returns what the customer is told. A "yes" gets no reply, since a channel may bill it."""
        session, conversation = chat.session, chat.conversation
        before = await session.get(Feedback, run.id)
        if before and before.helped == helped:
            return None
        await session.merge(Feedback(run_id=run.id, helped=helped, at=clock.now()))
        if helped:
            run.unanswered = None if before else run.unanswered
            return None
        if run.sources:  # the help pages fell short, so the question joins the gaps
            asked = select(Message.text).filter_by(run_id=run.id, author="customer")
            run.unanswered = question_in((await session.scalars(asked.order_by(Message.id))).all())
        self.handoffs.request(
            session, conversation, UNHELPFUL, cause="unhelpful", headline=UNHELPFUL
        )
        return await self._promise_a_person(chat)

    async def _promise_a_person(self, chat: Chat) -> str | None:
        session, conversation = chat.session, chat.conversation
        if not await is_live(chat, self.config, self.channels):
            return None
        if (notice := self.handoffs.take_notice(conversation)) is None:
            return None
        sorry = self.config.account(conversation.account).text(
            "helped_sorry", conversation.language
        )
        text = f"{sorry} {notice}"
        if self.channels.traits(conversation).caller_waits:  # it gets the text, so needs no event
            add_message(session, conversation, "system", "sent", text)
        else:
            await self.outbox.say(session, conversation, "system", text)
        return text
