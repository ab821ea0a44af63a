"""Who wrote. The user ID is the customer; a phone is an alias that can pass to someone else.

A customer's address is their user ID or, until Meta has named one, their phone with a plus.
"""

from typing import NamedTuple

from sqlalchemy import and_, bindparam, delete, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.channels.whatsapp.envelope import CHANNEL, Person
from balie_agent.channels.whatsapp.lines import Line
from balie_agent.conversations.contacts import Chat, Contacts, add_customer, conversations_of
from balie_agent.conversations.merging import merge_customers
from balie_agent.conversations.phones import digits, forms
from balie_agent.conversations.repository import add_message
from balie_agent.schema.conversations import Contact, Customer
from balie_kit.columns import SafeText
from balie_kit.database import upsert

_ACCOUNT = bindparam("of_account", type_=SafeText)
_IS_OURS = and_(Contact.account == _ACCOUNT, Contact.channel == CHANNEL)
_IS_PHONE = Contact.address.startswith("+")
_HAS_PHONE = and_(Customer.account == _ACCOUNT, Customer.phone.in_(bindparam("phones")))
# Someone who is known on another channel is another customer, whatever their phone.
_KNOWN = select(Customer, Contact).join(Contact).where(_IS_OURS)
_BY_USER_ID = _KNOWN.where(Contact.address == bindparam("user_id"))
_BY_PHONE = _KNOWN.where(_HAS_PHONE, Contact.is_current).order_by(Customer.id.desc())
_BY_PHONE_ALONE = _BY_PHONE.where(_IS_PHONE)
_HAS_USER_ID = select(Contact.address).where(
    _IS_OURS, Contact.customer_id == Customer.id, Contact.is_current, ~_IS_PHONE
)
_TAKE_PHONE = (
    update(Customer)
    .where(_HAS_PHONE, Customer.id != bindparam("keeper"), _HAS_USER_ID.exists())
    .values(phone=None)
)


class _Known(NamedTuple):
    customer: Customer
    contact: Contact  # the one by which they were found


class Customers:
    def __init__(self, contacts: Contacts) -> None:
        self._contacts = contacts

    async def open_chat(self, session: AsyncSession, line: Line, person: Person) -> Chat:
        await self._take_turns(session, line.account, person)
        if known := await _find(session, line.account, person):
            customer, is_current = known.customer, known.contact.is_current
            if customer.phone != person.phone or known.contact.address != person.user_id:
                await self.recognise(session, line.account, person)
        else:
            customer = add_customer(session, line.account, CHANNEL, person.user_id)
            is_current = True
            if not person.user_id:
                await _move_to(session, customer, f"+{digits(person.phone or '')}")
        chat = await self._contacts.open_chat(
            session, customer, CHANNEL, line.number_id, line.agent
        )
        customer.name = person.name or customer.name
        # A late message from a former user ID carries the former phone.
        if person.phone and is_current:
            await give_phone(session, customer, person.phone)
        return chat

    async def recognise(self, session: AsyncSession, account: str, person: Person) -> None:
        """Meta names the user ID of a phone. We may have written to it, knowing nothing more."""
        if not (person.user_id and person.phone):
            return
        phones = {"of_account": account, "phones": forms(digits(person.phone))}
        if await session.scalar(_BY_PHONE_ALONE, phones) is None:
            return
        await self._take_turns(session, account, person)
        if (stranger := await session.scalar(_BY_PHONE_ALONE, phones)) is None:
            return
        known = await _find(session, account, Person(person.user_id, None))
        if known is None:
            await _move_to(session, stranger, person.user_id)
        elif known.contact.is_current:
            await merge_customers(session, stranger, known.customer)
            await give_phone(session, known.customer, person.phone)

    async def change_number(
        self, session: AsyncSession, account: str, old: Person, new: Person
    ) -> Customer | None:
        """Returns None for someone who never wrote to us."""
        await self._take_turns(session, account, old, new)
        if (known := await _find(session, account, old)) is None:
            return None
        customer = known.customer
        await session.execute(conversations_of(customer))
        former_id = await _user_id_of(session, customer)
        if old.user_id and former_id and old.user_id != former_id:
            return customer  # this change, or a later one, is known already
        successor = await _find(session, account, new)
        # A user ID does not survive a change of number, so the old one must not be written to.
        user_id = new.user_id or (successor and await _user_id_of(session, successor.customer))
        if successor and successor.customer is not customer:
            # They wrote from their new number before the notice of the change came.
            await _move_to(session, customer, None)
            await merge_customers(session, customer, successor.customer)
            customer = successor.customer
        if new.phone:
            await give_phone(session, customer, new.phone)
        elif successor is None:
            customer.phone = None
        await _move_to(session, customer, user_id or (customer.phone and f"+{customer.phone}"))
        for conversation in await session.scalars(conversations_of(customer)):
            add_message(session, conversation, "system", "note", "The customer changed number.")
        return customer

    async def _take_turns(self, session: AsyncSession, account: str, *people: Person) -> None:
        names = [name for person in people for name in names_of(person)]
        await self._contacts.take_turns(session, account, CHANNEL, *names)


def names_of(person: Person) -> list[str]:
    """Under which writes about them take turns."""
    phone = person.phone and forms(digits(person.phone))[0]
    return [name for name in (person.user_id, phone) if name]


def user_id_in(address: str | None) -> str | None:
    return None if address is None or address.startswith("+") else address


async def give_phone(session: AsyncSession, customer: Customer, phone: str) -> None:
    """Whoever had this phone before loses it, and with it the orders placed under it."""
    number = digits(phone)
    if not number or customer.phone == number:
        return
    whose = {"of_account": customer.account, "phones": forms(number), "keeper": customer.id}
    await (await session.connection()).execute(_TAKE_PHONE, whose)
    customer.phone = number


async def _find(session: AsyncSession, account: str, person: Person) -> _Known | None:
    if person.user_id:
        key = {"of_account": account, "user_id": person.user_id}
        if found := (await session.execute(_BY_USER_ID, key)).first():
            return _Known(*found)
    if not (number := digits(person.phone or "")):
        return None
    # A phone never merges two user IDs.
    owners = _BY_PHONE_ALONE if person.user_id else _BY_PHONE
    found = (
        await session.execute(owners, {"of_account": account, "phones": forms(number)})
    ).first()
    return _Known(*found) if found else None


async def _user_id_of(session: AsyncSession, customer: Customer) -> str | None:
    current = select(Contact.address).filter_by(customer_id=customer.id, is_current=True)
    return user_id_in(await session.scalar(current))


async def _move_to(session: AsyncSession, customer: Customer, address: str | None) -> None:
    """A former user ID is kept, so that a late webhook finds them. A former phone is not."""
    theirs = Contact.customer_id == customer.id
    await session.execute(delete(Contact).where(theirs, _IS_PHONE))
    await session.execute(update(Contact).where(theirs).values(is_current=False))
    if address:
        key = {"account": customer.account, "channel": CHANNEL, "address": address}
        owner = {"customer_id": customer.id, "is_current": True}
        row = upsert(session, Contact).values(key | owner)
        await session.execute(row.on_conflict_do_update(index_elements=list(key), set_=owner))
