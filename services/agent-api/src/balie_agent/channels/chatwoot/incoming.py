"""Acts on a stored event: what was said, and whose turn it is in Chatwoot."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from sqlalchemy import or_, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.channels.arrivals import Arrival, Content
from balie_agent.channels.chatwoot.events import CHANNEL, Event
from balie_agent.channels.chatwoot.sending import Courier
from balie_agent.channels.chatwoot.tables import SeenStatus
from balie_agent.channels.ports import Handled
from balie_agent.channels.services import Services
from balie_agent.config.chatwoot import Chatwoot
from balie_agent.conversations.contacts import Chat, find_customer
from balie_agent.schema.conversations import Message
from balie_agent.schema.inbox import InboxItem
from balie_kit import clock
from balie_kit.errors import Misconfigured

_SOMEONE = "Someone in Chatwoot"
# A macro replies and resolves at once. Opening the conversation before that is known would undo it.
MACRO_SECONDS = 3


@dataclass(frozen=True)
class Incoming:
    services: Services
    settings: Mapping[str, Chatwoot]
    courier: Courier

    async def handle(self, session: AsyncSession, item: InboxItem) -> Handled:
        event = Event.model_validate_json(item.body or "")
        if not (
            _may_come_first(event)
            or await find_customer(session, item.account, CHANNEL, event.address)
        ):
            item.body = None  # resolving an erased customer's ticket must not bring them back
            return Handled(None, "Balie has no conversation with this customer.")
        chat = await self._open_chat(session, item.account, event)
        if event.kind == "staff":  # first, so that a hand-back finds the customer answered
            await self._add(chat, event, needs_answer=False)
        elif event.kind in ("echo", "undelivered"):
            await self.courier.take_receipt(chat, event)
        elif event.kind == "deleted":
            await self._revoke(chat, event)
        status = await self._follow_status(chat, event)
        if event.kind == "customer":
            await self._add(chat, event, needs_answer=self._is_for_the_bot(chat, status))
        is_held = chat.conversation.state != "bot"
        if event.kind in ("customer", "staff") and is_held and status == "pending":
            # Staff do not see a pending conversation, and could not hand it back.
            wait = MACRO_SECONDS if event.kind == "staff" else 0
            self.services.outbox.inform(
                session, chat.conversation, "taken_over", after_seconds=wait, by=None
            )
        item.body = None  # all of it is in the conversation now, where a deletion reaches it
        return Handled(chat.customer.id)

    async def _open_chat(self, session: AsyncSession, account: str, event: Event) -> Chat:
        if (settings := self.settings.get(account)) is None:
            raise Misconfigured("Its account has no `chatwoot` section any more.")
        contacts = self.services.contacts
        agent = settings.agent or self.services.config.account(account).first_agent
        customer = await contacts.customer(
            session, account, CHANNEL, event.address, name=event.name, phone=event.phone
        )
        chat = await contacts.open_chat(session, customer, CHANNEL, event.thread, agent)
        customer.name = event.name or customer.name
        return chat

    async def _follow_status(self, chat: Chat, event: Event) -> str:
        """Returns the newest status known. Only a change counts: Balie's own may be on its way."""
        session, conversation = chat.session, chat.conversation
        seen = await session.get(SeenStatus, conversation.id)
        if seen is None:
            seen = SeenStatus(conversation_id=conversation.id, status="pending", as_of=0)
            session.add(seen)
        if event.as_of < seen.as_of:
            return seen.status
        before, seen.status, seen.as_of = seen.status, event.status, event.as_of
        if before == event.status:
            return before
        handling, by = self.services.handling, event.assignee or _SOMEONE
        if event.status == "pending":
            await handling.give_back(session, conversation, by)
        elif event.status == "resolved":
            await handling.close(session, conversation, by)
        elif conversation.state == "bot":  # one that waits was opened by Balie itself
            await self.services.handoffs.take_over(session, conversation, by)
        return event.status

    def _is_for_the_bot(self, chat: Chat, status: str) -> bool:
        conversation = chat.conversation
        agent = self.services.config.account(conversation.account).agents[conversation.agent]
        # With the bot yet open, it was handed back in the console a moment ago.
        return status == "pending" or (
            status != "resolved" and (conversation.state == "bot" or agent.draft_only)
        )

    async def _add(self, chat: Chat, event: Event, *, needs_answer: bool) -> None:
        for number, content in enumerate(event.contents):
            content = replace(content, needs_answer=content.needs_answer and needs_answer)
            id = f"{event.message_id}:{number}" if number else event.message_id
            await self.services.ingress.add(chat, _arrival(event, content, id))

    async def _revoke(self, chat: Chat, event: Event) -> None:
        """A message with several files is several messages here."""
        id = Message.external_id
        parts = select(id).filter_by(conversation_id=chat.conversation.id)
        parts = parts.where(or_(id == event.message_id, id.startswith(f"{event.message_id}:")))
        for each in {event.message_id, *await chat.session.scalars(parts)}:
            await self.services.ingress.revoke(chat, _arrival(event, Content("revoked"), each))


def _may_come_first(event: Event) -> bool:
    """A message, or a takeover or deletion that may have overtaken the first message."""
    is_takeover = event.message_id is None and event.status in ("open", "snoozed")
    return is_takeover or event.kind in ("customer", "staff", "deleted")


def _arrival(event: Event, content: Content, external_id: str | None) -> Arrival:
    now = clock.now()  # if Chatwoot's clock is ahead, a reply must still follow its question
    return Arrival(content, min(event.at or now, now), external_id, event.staff_name)
