"""Reads an inbox item: a message, an echo from the Business app, a status or a change of number."""

import json
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.channels import feedback
from balie_agent.channels.arrivals import Arrival, Content
from balie_agent.channels.ingress import Ingress
from balie_agent.channels.ports import Handled
from balie_agent.channels.whatsapp.content import advertised, is_forwarded, own_phone, read_content
from balie_agent.channels.whatsapp.customers import Customers, give_phone
from balie_agent.channels.whatsapp.envelope import (
    Json,
    Person,
    id_at,
    person_of,
    seconds_of,
    text_at,
    value_at,
)
from balie_agent.channels.whatsapp.lines import Lines
from balie_agent.channels.whatsapp.outcomes import Outcomes
from balie_agent.channels.whatsapp.parts import read_choice, read_helped
from balie_agent.channels.whatsapp.tables import MessagePart
from balie_agent.conversations.contacts import Chat
from balie_agent.schema.conversations import Message
from balie_agent.schema.inbox import InboxItem, erasing_items
from balie_agent.schema.outbox import Delivery
from balie_agent.schema.runs import Run
from balie_contracts.base import storable
from balie_kit.errors import Invalid, Misconfigured

BUSINESS_APP = "WhatsApp Business app"
_LONGEST_QUOTE = 1000
_CLOCK_SKEW = timedelta(minutes=5)


def read_item(item: InboxItem) -> tuple[Any, Person]:
    """What Meta sent, and whom it is from or to."""
    body = storable(json.loads(item.body or "{}"))
    return body.get("item"), person_of(item.kind, body.get("item"), body.get("contact"))


@dataclass(frozen=True)
class Incoming:
    lines: Lines
    customers: Customers
    ingress: Ingress
    outcomes: Outcomes
    feedbacks: feedback.Feedbacks

    async def handle(self, session: AsyncSession, item: InboxItem) -> Handled:
        data, person = read_item(item)
        type = text_at(data, "type")
        if item.kind == "other":
            return Handled(ignored_because="Balie does not use this field.")
        if item.kind == "status":
            return await self._status(session, item.account, data, person)
        if item.kind == "user_id_update" or type == "system":
            return await self._change(session, item, data)
        if text_at(data, "group_id") or type == "request_welcome":
            return Handled(None, "Only what a customer writes in their own chat is answered.")
        if (line := self.lines.find(item.account, item.line)) is None:
            raise Misconfigured("Its number is no longer in the configuration.")
        if not (person.user_id or person.phone):
            raise Invalid("It does not say whom it is from.")
        chat = await self.customers.open_chat(session, line, person)
        if item.kind == "echo" and await _is_our_own(chat, data):
            return Handled(chat.customer.id, "Balie sent this itself.")
        await self.add_message(chat, item, data)
        return Handled(chat.customer.id)

    async def add_message(self, chat: Chat, item: InboxItem, data: Json) -> None:
        type = text_at(data, "type")
        is_change = type in ("edit", "revoke")
        arrival = Arrival(
            read_content(value_at(data, "edit", "message") if type == "edit" else data),
            _time_of(data, item.received_at),
            id_at(data, type, "original_message_id") if is_change else id_at(data, "id"),
            BUSINESS_APP if item.kind == "echo" else None,
            await _details(chat, data),
        )
        if type == "revoke":
            await self.ingress.revoke(chat, arrival)
            await _erase_bodies(chat, arrival.external_id)
        elif type == "edit":
            if not await self.ingress.edit(chat, arrival):
                item.body = None
        elif item.kind != "echo" and (phone := own_phone(data)):
            await give_phone(chat.session, chat.customer, phone)
            asked = await _waiting_question(chat)
            content = Content("contact_shared", asked, is_prose=False, needs_answer=bool(asked))
            await self.ingress.add(chat, replace(arrival, content=content))
        elif item.kind != "echo" and (rated := await _rated(chat, data)):
            content = Content(feedback.KIND, arrival.content.text, needs_answer=False)
            await self.ingress.add(chat, replace(arrival, content=content))
            await self.feedbacks.record(chat, *rated)
        elif not await self.ingress.add(chat, await _as_choice(chat, data, arrival) or arrival):
            item.body = None

    async def _status(
        self, session: AsyncSession, account: str, data: Any, person: Person
    ) -> Handled:
        await self.customers.recognise(session, account, person)
        if customer_id := await self.outcomes.take_status(session, account, data):
            return Handled(customer_id)
        # Without our callback data only Meta's id finds the message, and we may not have it yet.
        may_be_early = not text_at(data, "biz_opaque_callback_data")
        return Handled(None, "Balie did not send this message.", may_be_early)

    async def _change(self, session: AsyncSession, item: InboxItem, data: Any) -> Handled:
        if item.kind == "user_id_update":
            old = Person(id_at(data, "user_id", "previous"), None)
            new = Person(id_at(data, "user_id", "current"), id_at(data, "wa_id"))
        else:
            new = Person(id_at(data, "system", "user_id"), id_at(data, "system", "wa_id"))
            old_id = id_at(data, "system", "previous_user_id") or id_at(data, "from_user_id")
            old = Person(None if old_id == new.user_id else old_id, id_at(data, "from"))
        is_change = text_at(data, "system", "type") != "customer_identity_changed"
        customer = None
        if is_change and (new.user_id or new.phone):
            customer = await self.customers.change_number(session, item.account, old, new)
        return (
            Handled(customer.id) if customer else Handled(None, "It changes no customer's number.")
        )


def _time_of(data: Any, received_at: datetime) -> datetime:
    """Meta counts whole seconds. Within that second, the time of arrival breaks ties."""
    seconds = seconds_of(data)
    stamp = received_at if seconds is None else datetime.fromtimestamp(seconds, UTC)
    if stamp > received_at + _CLOCK_SKEW:
        return received_at
    return max(stamp, min(received_at, stamp + timedelta(microseconds=999_999)))


async def _details(chat: Chat, data: Json) -> Json:
    details: Json = {"forwarded": True} if is_forwarded(data) else {}
    if quoted := advertised(data) or await _quoted_text(chat, id_at(data, "context", "id")):
        details["quoted"] = quoted[:_LONGEST_QUOTE]
    return details


async def _quoted_text(chat: Chat, external_id: str | None) -> str | None:
    if external_id is None:
        return None
    here = chat.conversation.id
    part = select(MessagePart.text).filter_by(external_id=external_id).join(Delivery)
    message = select(Message.text).filter_by(conversation_id=here, external_id=external_id)
    return await chat.session.scalar(
        part.where(Delivery.conversation_id == here)
    ) or await chat.session.scalar(message.order_by(Message.id.desc()).limit(1))


async def _as_choice(chat: Chat, data: Json, arrival: Arrival) -> Arrival | None:
    """A tap on a row that we offered says its whole label, which the row may have cut short."""
    if (choice := read_choice(text_at(data, "interactive", "list_reply", "id"))) is None:
        return None
    message_id, number = choice
    offer = select(Message.details).filter_by(id=message_id, conversation_id=chat.conversation.id)
    labels = value_at(await chat.session.scalar(offer), "choices", "labels") or []
    if not 1 <= number <= len(labels):
        return None
    # A label is in the language of the help pages, which need not be the customer's.
    content = Content("text", labels[number - 1], is_prose=False)
    details = {"choice": {"number": number, "message_id": message_id}}
    return replace(arrival, content=content, details=details)


async def _rated(chat: Chat, data: Json) -> tuple[Run, bool] | None:
    """For a tap on "did this help?": the run that answered, and whether it did."""
    if (tap := read_helped(text_at(data, "interactive", "button_reply", "id"))) is None:
        return None
    answer = select(Message.run_id).filter_by(id=tap[0], conversation_id=chat.conversation.id)
    run = await chat.session.scalar(select(Run).where(Run.id == answer.scalar_subquery()))
    return (run, tap[1]) if run else None


async def _is_our_own(chat: Chat, echo: Json) -> bool:
    """By its id or, while Meta's answer to our request is not stored yet, by its text."""
    same_id = MessagePart.external_id == (id_at(echo, "id") or "")
    under_way = (MessagePart.status == "uncertain") & (MessagePart.text == read_content(echo).text)
    ours = select(MessagePart.id).join(Delivery).filter_by(conversation_id=chat.conversation.id)
    return await chat.session.scalar(ours.where(same_id | under_way).limit(1)) is not None


async def _erase_bodies(chat: Chat, external_id: str | None) -> None:
    """Of a deleted message, and of its edits."""
    if external_id:
        names_it = InboxItem.body.contains(json.dumps(external_id), autoescape=True)
        handled = erasing_items().filter_by(customer_id=chat.customer.id, status="handled")
        await chat.session.execute(handled.where(names_it))


async def _waiting_question(chat: Chat) -> str:
    """What the customer had asked when we asked for their contact, unless that was taken up."""
    here = select(Message).where(Message.conversation_id == chat.conversation.id)
    turns = here.where(Message.kind.in_(["request_contact", "contact_shared"]))
    request = await chat.session.scalar(turns.order_by(Message.id.desc()).limit(1))
    if request is None or request.kind != "request_contact" or request.run_id is None:
        return ""
    asked = here.filter_by(run_id=request.run_id, author="customer").order_by(Message.sent_at)
    return "\n".join(each.text for each in await chat.session.scalars(asked) if each.text)
