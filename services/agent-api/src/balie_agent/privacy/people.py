"""Finds every record of one person. Nothing here commits."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Select, func, or_, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.channels.ports import Channel, Channels
from balie_agent.conversations import opt_outs, phones
from balie_agent.schema.conversations import Contact, Conversation, Customer, Message
from balie_agent.schema.effects import OPEN, Effect
from balie_agent.schema.inbox import UNREAD, InboxItem, key_of
from balie_agent.schema.outreach import KeptOptOut
from balie_contracts import privacy as wire
from balie_kit.errors import Invalid, NotFound

_SHORTEST_NAME = 7


@dataclass(frozen=True)
class Person:
    account: str
    customers: Sequence[Customer]
    # Webhook items that no customer has claimed: from or to the person, and merely naming them.
    own_items: list[int]
    mentions: list[int]
    kept_opt_outs: Sequence[KeptOptOut]  # from an earlier erasure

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
    session: AsyncSession,
    channels: Channels,
    account: str,
    country: str | None,
    query: wire.PersonQuery,
) -> Person:
    """Goes by the given identifiers alone: following a shared one could reach someone else."""
    numbers = _numbers(query.phone, country) if query.phone else []
    email = (query.email or "").lower()
    at_address = select(Contact.customer_id).filter_by(account=account)
    at_address = at_address.where(Contact.channel.in_([each.name for each in channels]))
    matches = (
        (query.phone, Customer.phone.in_(numbers)),
        (email, Customer.email == email),
        (email, Customer.id.in_(at_address.filter_by(address=email))),  # one that they wrote from
        (query.user_id, Customer.id.in_(at_address.filter_by(address=query.user_id))),
        (query.external_id, Customer.external_id == query.external_id),
        (query.customer_id, Customer.id == query.customer_id),
    )
    customers = await _customers(session, account, [m for given, m in matches if given])
    given = [*numbers, query.user_id, email]
    own_items, mentions = list[int](), list[int]()
    for channel in channels:
        names = {*given, *await _names_on(session, channel.name, customers)}
        own, others = await _unclaimed_items(session, channel, account, set(filter(None, names)))
        own_items += own
        mentions += others
    addresses = {*map(opt_outs.phone_address, numbers), *filter(None, [query.user_id, email])}
    for customer in customers:
        addresses |= await opt_outs.addresses_of(session, customer)
    kept = await opt_outs.kept_for(session, account, addresses)
    if not (customers or own_items or mentions or kept):
        read_as = f" The phone was read as +{numbers[0]}." if numbers else ""
        raise NotFound(f"Nothing is stored about this person.{read_as}")
    return Person(account, customers, own_items, mentions, kept)


async def holdings_of(session: AsyncSession, person: Person) -> wire.Holdings:
    async def count(condition: ColumnElement[bool]) -> int:
        return await session.scalar(select(func.count()).where(condition)) or 0

    effects = Effect.conversation_id.in_(person.conversations)
    open_effects = select(Effect.id).where(effects, Effect.status.in_(OPEN)).order_by(Effect.id)
    items = InboxItem.body.is_not(None) & (person.owns_item | InboxItem.id.in_(person.mentions))
    opted_out = [each.opted_out_at for each in person.customers if each.opted_out_at]
    opted_out += [each.opted_out_at for each in person.kept_opt_outs]
    return wire.Holdings.model_validate(
        {
            "customers": person.customers,
            "related": await _related(session, person),
            "conversations": await count(Conversation.customer_id.in_(person.ids)),
            "messages": await count(Message.conversation_id.in_(person.conversations)),
            "effects": await count(effects),
            "open_effects": (await session.scalars(open_effects)).all(),
            "webhook_items": await count(items),
            "opted_out_at": max(opted_out, default=None),
        }
    )


def _numbers(written: str, country: str | None) -> list[str]:
    if not re.fullmatch(r"[\W\d]+", written) or len(phones.digits(written)) < 7:
        raise Invalid("phone must be a phone number, such as +5511955550101.")
    return phones.forms(phones.canonical(written, country))


async def _customers(
    session: AsyncSession, account: str, conditions: Sequence[ColumnElement[bool]]
) -> list[Customer]:
    """Who fits any of them. Asked one by one, each has an index."""
    found = set[Customer]()
    for each in conditions:
        found.update(await session.scalars(select(Customer).filter_by(account=account).where(each)))
    return sorted(found, key=lambda customer: customer.id)


async def _related(session: AsyncSession, person: Person) -> Sequence[Customer]:
    theirs = person.customers
    numbers = [form for each in theirs if each.phone for form in phones.forms(each.phone)]
    shared = (
        (Customer.phone, numbers),
        (Customer.email, [each.email for each in theirs if each.email]),
        (Customer.external_id, [each.external_id for each in theirs if each.external_id]),
    )
    shares = [
        column.in_(values) & Customer.id.not_in(person.ids) for column, values in shared if values
    ]
    return await _customers(session, person.account, shares)


async def _names_on(
    session: AsyncSession, channel: str, customers: Sequence[Customer]
) -> list[str | None]:
    """Every address, phone and e-mail address by which this channel has known them."""
    theirs = Contact.customer_id.in_([each.id for each in customers])
    contacts = (
        await session.scalars(select(Contact).filter_by(channel=channel).where(theirs))
    ).all()
    there = [each for each in customers if any(c.customer_id == each.id for c in contacts)]
    return [
        *(contact.address for contact in contacts),
        *(each.email for each in there),
        *(form for each in there if each.phone for form in phones.forms(each.phone)),
    ]


async def _unclaimed_items(
    session: AsyncSession, channel: Channel, account: str, names: set[str]
) -> tuple[list[int], list[int]]:
    lanes = {key_of(account, name) for name in names}
    # A short address, such as a contact's number, could be anything inside a body.
    spelt = [each for name in names if len(name) >= _SHORTEST_NAME for each in (name, f"+{name}")]
    holds_name = (InboxItem.body.contains(json.dumps(each), autoescape=True) for each in spelt)
    items = await session.scalars(
        select(InboxItem)
        .filter_by(account=account, channel=channel.name, customer_id=None)
        .where(InboxItem.body.is_not(None), or_(InboxItem.lane.in_(lanes), *holds_name))
    )
    own, mentions = [], []
    for item in items:
        if item.lane in lanes or names & channel.people_in(item):
            own.append(item.id)
        elif item.due_at is None or item.kind == UNREAD:  # else someone else's, and still to handle
            mentions.append(item.id)
    return own, mentions
