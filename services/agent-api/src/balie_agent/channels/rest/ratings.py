"""Takes a customer's "it helped" or "it did not" from the service that speaks for them."""

from dataclasses import dataclass

from sqlalchemy import select

from balie_agent.channels.feedback import KIND, Feedbacks
from balie_agent.channels.rest.vouched import CHANNEL
from balie_agent.config.accounts import Config
from balie_agent.conversations.contacts import Chat
from balie_agent.conversations.repository import add_message, lock_conversation
from balie_agent.schema.conversations import Customer
from balie_agent.schema.reports import Feedback
from balie_agent.schema.runs import Run
from balie_contracts.runs import FeedbackResult
from balie_kit.database import Database
from balie_kit.errors import Conflict, NotFound


@dataclass(frozen=True)
class Ratings:
    database: Database
    config: Config
    feedbacks: Feedbacks

    async def take(self, account: str, run_id: str, helped: bool) -> FeedbackResult:
        async with self.database.write() as session:
            run = await session.scalar(select(Run).filter_by(account=account, id=run_id))
            if run is None:
                raise NotFound("There is no run with this id.")
            conversation = await lock_conversation(session, account, run.conversation_id)
            if conversation.channel != CHANNEL:
                raise Conflict("On this channel, only the customer can say whether a reply helped.")
            if run.outcome not in ("answered", "quoted") or not run.final_answer:
                raise Conflict("This run gave no answer that could have helped.")
            before, reply = await session.get(Feedback, run.id), None
            if before is None or before.helped != helped:
                key = "helped_yes" if helped else "helped_no"
                said = self.config.account(account).text(key, conversation.language)
                add_message(session, conversation, "customer", "received", said, kind=KIND)
                customer = await session.get_one(Customer, conversation.customer_id)
                chat = Chat(session, customer, conversation)
                reply = await self.feedbacks.record(chat, run, helped)
            return FeedbackResult(helped=helped, handoff=conversation.state != "bot", reply=reply)
