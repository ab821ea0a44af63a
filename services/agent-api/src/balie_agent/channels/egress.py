"""The rules that every channel applies at the moment it sends."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import select

from balie_agent.config.accounts import Config
from balie_agent.conversations import opt_outs
from balie_agent.conversations.contacts import Chat
from balie_agent.conversations.events import record_event
from balie_agent.conversations.repository import lock_conversation
from balie_agent.handoffs.reasons import PAUSED_BEFORE_SENDING
from balie_agent.handoffs.service import Handoffs
from balie_agent.outbox.service import Outbox
from balie_agent.schema.conversations import Customer, Message
from balie_agent.schema.outbox import Delivery
from balie_kit import clock
from balie_kit.database import Database
from balie_kit.work.leases import Lease


@dataclass(frozen=True)
class Stop:
    status: Literal["cancelled", "failed"]  # for the message and its delivery
    reason: str


@dataclass(frozen=True)
class Egress:
    database: Database
    config: Config
    outbox: Outbox
    handoffs: Handoffs

    async def stop_for(self, chat: Chat, message: Message) -> Stop | None:
        """Why a message may no longer leave. Ask before each attempt, and record the answer."""
        session, conversation = chat.session, chat.conversation
        has_opted_out = chat.customer.opted_out_at or (
            message.kind == "template" and await opt_outs.on_any_channel(session, chat.customer)
        )
        if has_opted_out and not message.details.get("confirms_consent"):
            reason = "The customer has opted out of messages."
            return Stop("failed" if message.author == "staff" else "cancelled", reason)
        if (by := message.details.get("send_by")) and datetime.fromisoformat(by) < clock.now():
            reason = "It could not leave in time, and may no longer be true."
            self.report_undelivered(chat, message, reason)
            return Stop("failed", reason)
        if message.author != "bot":
            return None
        taken_at, notice = conversation.taken_over_at, None
        if conversation.state == "human" or (taken_at and taken_at >= message.sent_at):
            reason = "A person took over."
        elif await chat.agent_is_paused():
            reason = PAUSED_BEFORE_SENDING
            self.handoffs.request(session, conversation, reason, cause="paused", headline=reason)
            notice = self.handoffs.take_notice(conversation)
        else:
            return None
        await self.outbox.confirm_anyway(session, conversation, message)
        if notice:
            await self.outbox.say(session, conversation, "system", notice)
        return Stop("cancelled", reason)

    def report_undelivered(self, chat: Chat, message: Message, reason: str) -> None:
        """Call it once for a message that is given up on. `reason` must not quote anyone."""
        session, conversation = chat.session, chat.conversation
        if (account := self.config.all_accounts().get(conversation.account)) is None:
            return
        text = f"A message did not reach a customer. {reason}"
        self.outbox.alert(session, conversation.account, "undelivered", text, conversation.id)
        # Whoever has it, or is about to resolve it, must not miss that it is owed again.
        record_event(session, conversation, "undelivered", message=message.id)
        self.handoffs.request(session, conversation, text, cause="undelivered", headline=text)
        if account.text("introduction", conversation.language) in message.text:
            conversation.introduced = False  # the next reply is then their first

    async def abandon(self, lease: Lease[Delivery]) -> None:
        """Ends a delivery that crashed, or killed its worker, each time that it was tried."""
        account, reason = lease.row.account, "Sending it broke off several times."
        async with self.database.write() as session:
            # As it is now: a merge can have moved it.
            id = await session.scalar(select(Delivery.conversation_id).filter_by(id=lease.id))
            conversation = await lock_conversation(session, account, id) if id else None
            delivery = await session.get(Delivery, lease.id, with_for_update=True)
            if delivery is None or not lease.holds(delivery):
                return
            delivery.status, delivery.error, delivery.lease_until = "failed", reason, None
            if conversation and delivery.message_id:
                message = await session.get_one(Message, delivery.message_id)
                message.status, message.details = "failed", message.details | {"error": reason}
                customer = await session.get_one(Customer, conversation.customer_id)
                self.report_undelivered(Chat(session, customer, conversation), message, reason)
            elif delivery.payload.get("event", delivery.payload).get("type") != "alert":
                text = f"Something for `{delivery.destination}` was not delivered. {reason}"
                self.outbox.alert(session, account, "event_undelivered", text)
