"""Finds every record of one person. Nothing here commits."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Select, false, func, or_, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.conversations import phones
from balie_agent.schema.conversations import Conversation, Customer, Message
from balie_agent.schema.effects import OPEN, Effect
from balie_agent.schema.whatsapp import FormerUserId, InboxItem
from balie_agent.whatsapp.envelope import person_of
from balie_contracts import privacy as wire
from balie_kit.errors import Invalid, NotFound


@dataclass(frozen=True)
class Person:
    account: str
    customers: Sequence[Customer]
    # Webhook items that no customer has claimed: from or to the person, and merely naming them.
    own_items: list[int]
    mentions: list[int]

    @property
    def ids(self) -> list[str]:
        return [customer.id for customer in self.customers]

    @property
    def conversations(self) -> Select[str]:
        return select(Conversation.id).where(Conversation.customer_id.in_(self.ids))

    @property
    def owns_item(self) -> ColumnElement[bool]:
        return InboxItem.customer_id.in_(self.ids) | InboxItem.id.in_(self.own_items)


async def find_person(
    session: AsyncSession, account: str, country: str | None, query: wire.PersonQuery
) -> Person:
    """Goes by the given identifiers alone: following a shared one could reach someone else."""
    numbers = _numbers(query.phone, country) if query.phone else []
    former = select(FormerUserId.customer_id).filter_by(account=account, user_id=query.user_id)
    matches = (
        (query.phone, Customer.phone.in_(numbers)),
        (query.email, Customer.email == (query.email or "").lower()),
        (query.user_id, (Customer.user_id == query.user_id) | Customer.id.in_(former)),
        (query.external_id, Customer.external_id == query.external_id),
        (query.customer_id, Customer.id == query.customer_id),
    )
    customers = await _customers(session, account, or_(*(m for given, m in matches if given)))
    names = {*numbers, query.user_id, *await _whatsapp_names(session, customers)}
    own_items, mentions = await _unclaimed_items(session, account, set(filter(None, names)))
    if not (customers or own_items or mentions):
        read_as = f" The phone was read as +{numbers[0]}." if numbers else ""
        raise NotFound(f"Nothing is stored about this person.{read_as}")
    return Person(account, customers, own_items, mentions)


async def holdings_of(session: AsyncSession, person: Person) -> wire.Holdings:
    async def count(condition: ColumnElement[bool]) -> int:
        return await session.scalar(select(func.count()).where(condition)) or 0

    effects = Effect.conversation_id.in_(person.conversations)
    open_effects = select(Effect.id).where(effects, Effect.status.in_(OPEN)).order_by(Effect.id)
    items = InboxItem.body.is_not(None) & (person.owns_item | InboxItem.id.in_(person.mentions))
    return wire.Holdings.model_validate(
        {
            "customers": person.customers,
            "related": await _related(session, person),
            "conversations": await count(Conversation.customer_id.in_(person.ids)),
            "messages": await count(Message.conversation_id.in_(person.conversations)),
            "effects": await count(effects),
            "open_effects": (await session.scalars(open_effects)).all(),
            "webhook_items": await count(items),
        }
    )


def _numbers(written: str, country: str | None) -> list[str]:
    if not re.fullmatch(r"[\W\d]+", written) or len(phones.digits(written)) < 7:
        raise Invalid("phone must be a phone number, such as +5511955550101.")
    return phones.forms(phones.canonical(written, country))


async def _customers(
    session: AsyncSession, account: str, condition: ColumnElement[bool]
) -> Sequence[Customer]:
    query = select(Customer).filter_by(account=account).where(condition).order_by(Customer.id)
    return (await session.scalars(query)).all()


async def _related(session: AsyncSession, person: Person) -> Sequence[Customer]:
    theirs = person.customers
    numbers = [form for each in theirs if each.phone for form in phones.forms(each.phone)]
    shares = or_(
        Customer.phone.in_(numbers),
        Customer.email.in_([each.email for each in theirs if each.email]),
        Customer.external_id.in_([each.external_id for each in theirs if each.external_id]),
    )
    return await _customers(session, person.account, shares & Customer.id.not_in(person.ids))


async def _whatsapp_names(session: AsyncSession, customers: Sequence[Customer]) -> list[str | None]:
    """Every user ID and phone by which webhooks have named them."""
    on_whatsapp = [each for each in customers if each.vouched_as is None]
    theirs = FormerUserId.customer_id.in_([each.id for each in on_whatsapp])
    return [
        *await session.scalars(select(FormerUserId.user_id).where(theirs)),
        *(each.user_id for each in on_whatsapp),
        *(form for each in on_whatsapp if each.phone for form in phones.forms(each.phone)),
    ]


async def _unclaimed_items(
    session: AsyncSession, account: str, names: set[str]
) -> tuple[list[int], list[int]]:
    holds_name = (InboxItem.body.contains(json.dumps(name), autoescape=True) for name in names)
    items = await session.execute(
        select(InboxItem.id, InboxItem.kind, InboxItem.body, InboxItem.due_at)
        .filter_by(account=account, customer_id=None)
        .where(InboxItem.body.is_not(None), or_(false(), *holds_name))
    )
    own, mentions = [], []
    for id, kind, content, due_at in items:
        body = json.loads(content or "{}")
        about = person_of(kind, body.get("item"), body.get("contact"))
        if names & {about.user_id, about.phone}:
            own.append(id)
        elif due_at is None:  # otherwise it is someone else's, and still has to be handled
            mentions.append(id)
    return own, mentions
