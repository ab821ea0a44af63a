"""Handles many everyday items with the few reads that one would take.

Everyday is a message from someone whom we know just as Meta names them, or do not know at all,
and a receipt for such a customer. Whatever needs a closer look at who they are is left out.
"""

from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import select, union
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import aliased

from balie_agent.channels.consent import is_opt_out
from balie_agent.channels.inbox import QUEUE
from balie_agent.channels.looking_ahead import look_ahead
from balie_agent.channels.ports import Handled
from balie_agent.channels.whatsapp.content import read_content
from balie_agent.channels.whatsapp.customers import names_of
from balie_agent.channels.whatsapp.envelope import CHANNEL, Person, id_at, text_at
from balie_agent.channels.whatsapp.incoming import Incoming, read_item
from balie_agent.channels.whatsapp.lines import Line, Lines
from balie_agent.channels.whatsapp.outcomes import Outcomes, callback_in
from balie_agent.channels.whatsapp.shipment import Shipment
from balie_agent.channels.whatsapp.tables import MessagePart
from balie_agent.conversations.contacts import Chat, Contacts, add_customer, turn_of
from balie_agent.conversations.phones import digits, forms
from balie_agent.schema.conversations import Contact, Conversation, Customer
from balie_agent.schema.inbox import RECEIPT, InboxItem
from balie_kit import tracing
from balie_kit.columns import among

_TYPES = ("text", "interactive", "button", "reaction", "image", "audio", "video", "document")

_NAMED = union(
    select(Contact.customer_id).where(
        among(Contact.account, "accounts"),
        Contact.channel == CHANNEL,
        among(Contact.address, "user_ids"),
    ),
    select(Customer.id).where(among(Customer.account, "accounts"), among(Customer.phone, "phones")),
).cte("named")
_FREE = aliased(
    Conversation,
    select(Conversation)
    .where(Conversation.customer_id.in_(select(_NAMED)), Conversation.channel == CHANNEL)
    .with_for_update(key_share=True, skip_locked=True)
    .subquery(),
)
_KNOWN = (
    select(Customer, Contact, _FREE)
    .join_from(Customer, Contact)
    .outerjoin(_FREE, _FREE.customer_id == Customer.id)
    .where(Customer.id.in_(select(_NAMED)), Contact.channel == CHANNEL)
)
_DELIVERIES = select(MessagePart.id, MessagePart.delivery_id).where(among(MessagePart.id, "parts"))


class _Read(NamedTuple):
    item: InboxItem
    data: Any
    person: Person

    @property
    def phone(self) -> str:
        return digits(self.person.phone or "")

    @property
    def phones(self) -> Sequence[str]:
        return forms(self.phone) if self.phone else ()

    @property
    def turns(self) -> set[str]:
        return {turn_of(self.item.account, CHANNEL, name) for name in names_of(self.person)}

    def has_phone_of(self, customer: Customer) -> bool:
        return self.phone in ("", customer.phone)


@dataclass(frozen=True)
class Everyday:
    lines: Lines
    contacts: Contacts
    incoming: Incoming
    outcomes: Outcomes

    async def handle(
        self, session: AsyncSession, items: Sequence[InboxItem]
    ) -> dict[InboxItem, Handled]:
        read, handled = [_Read(item, *read_item(item)) for item in items], {}
        receipts = [each for each in read if each.item.kind == RECEIPT]
        async for each, shipment, part in _shipments(session, receipts):
            with tracing.job(QUEUE, each.item.traceparent):
                await self.outcomes.follow_status(shipment, part, each.data)
            handled[each.item] = Handled(shipment.customer.id)
        for each, chat in await self._chats(session, list(filter(_is_plain_message, read))):
            with tracing.job(QUEUE, each.item.traceparent):
                await self.incoming.add_message(chat, each.item, each.data)
            handled[each.item] = Handled(chat.customer.id)
        return handled

    async def _chats(self, session: AsyncSession, read: list[_Read]) -> list[tuple[_Read, Chat]]:
        if not read:
            return []
        turns = await self.contacts.take_free_turns(session, {t for it in read for t in it.turns})
        wanted = {
            "accounts": list({each.item.account for each in read}),
            "user_ids": [each.person.user_id for each in read],
            "phones": [phone for each in read for phone in each.phones],
        }
        known = defaultdict(list)
        for row in await session.execute(_KNOWN, wanted):
            for name in (row.Contact.address, row.Customer.phone):
                known[row.Customer.account, name].append(row)
        opened: list[tuple[_Read, Chat]] = []
        for each in read:
            line = self.lines.find(each.item.account, each.item.line)
            if line and each.turns <= turns:
                turns -= each.turns  # a second item under one of these names would not see this one
                names = (each.person.user_id, *each.phones)
                rows = [row for name in names for row in known[line.account, name]]
                if chat := self._chat(session, each, line, rows):
                    chat.conversation.agent = line.agent
                    chat.customer.name = each.person.name or chat.customer.name
                    opened.append((each, chat))
        chats = await look_ahead(session, [(chat, id_at(it.data, "id")) for it, chat in opened])
        return [(each, chat) for (each, _), chat in zip(opened, chats, strict=True)]

    def _chat(self, session: AsyncSession, read: _Read, line: Line, rows: list[Any]) -> Chat | None:
        """`rows` are of all who have its user ID or its phone."""
        if not rows:
            user_id, phone = read.person.user_id, read.phone or None
            customer = add_customer(session, line.account, CHANNEL, user_id, phone=phone)
            return self.contacts.new_chat(session, customer, CHANNEL, line.number_id, line.agent)
        for customer, contact, conversation in rows:
            is_theirs = contact.address == read.person.user_id and contact.is_current
            is_here = conversation and conversation.thread == line.number_id
            if is_theirs and is_here and read.has_phone_of(customer):
                return Chat(session, customer, conversation)
        return None


def _is_plain_message(read: _Read) -> bool:
    """Not an opt-out, which locks a run under way: two of those could deadlock with their steps."""
    if read.item.kind != "message" or not read.person.user_id:
        return False
    is_plain = text_at(read.data, "type") in _TYPES and not text_at(read.data, "group_id")
    return is_plain and not is_opt_out(read_content(read.data).text)


async def _shipments(
    session: AsyncSession, receipts: list[_Read]
) -> AsyncIterator[tuple[_Read, Shipment, MessagePart]]:
    """For good news only, since a refusal can wait for a lock on the whole number."""
    good = (each for each in receipts if text_at(each.data, "status") != "failed")
    by_part = {callback[0]: each for each in good if (callback := callback_in(each.data))}
    if not by_part:
        return
    parts = (await session.execute(_DELIVERIES, {"parts": list(by_part)})).all()
    shipments = await Shipment.lock(session, [part.delivery_id for part in parts], wait=False)
    for id, delivery_id in parts:
        receipt, shipment = by_part[id], shipments.get(delivery_id)
        if shipment and shipment.delivery.account == receipt.item.account:
            is_theirs = receipt.person.user_id in (None, shipment.user_id)
            if is_theirs and receipt.has_phone_of(shipment.customer):
                yield receipt, shipment, shipment.part(id)
