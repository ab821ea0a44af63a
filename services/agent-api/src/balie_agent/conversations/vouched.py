"""Customers and conversations of the REST channel, where a calling service says who is asking."""

import json
import re

from sqlalchemy import func
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.config.accounts import Account
from balie_agent.conversations import phones
from balie_agent.conversations.identity import Identity
from balie_agent.conversations.repository import lock_conversation
from balie_agent.schema.conversations import Conversation, Customer
from balie_contracts.runs import RunRequest, VouchedCustomer
from balie_kit import clock
from balie_kit.columns import new_id
from balie_kit.database import upsert
from balie_kit.errors import Conflict, Invalid, NotFound
from balie_kit.keys import digest


async def open_conversation(
    session: AsyncSession, name: str, account: Account, request: RunRequest
) -> tuple[Conversation, Customer]:
    """The request's conversation, locked; a new one unless it names one."""
    who = _identity(request.customer or VouchedCustomer(), account.business.country)
    if request.agent and request.agent not in account.agents:
        raise NotFound(f"There is no agent `{request.agent}`; use {', '.join(account.agents)}.")
    if request.conversation_id:
        conversation = await lock_conversation(session, name, request.conversation_id)
        customer = await session.get_one(Customer, conversation.customer_id)
        _require_same(conversation, Identity.of(customer), request.agent, who)
        return conversation, customer
    customer = await _customer(session, name, who)
    conversation = Conversation(
        id=new_id("conv"),
        account=name,
        agent=request.agent or account.first_agent,
        channel="rest",
        customer_id=customer.id,
        language=account.business.language,
        active_at=clock.now(),
        created_at=clock.now(),
    )
    session.add(conversation)
    await session.flush()
    return conversation, customer


def _identity(given: VouchedCustomer, country: str | None) -> Identity:
    id, phone, email = ((value or "").strip() for value in (given.id, given.phone, given.email))
    number = phones.canonical(phone, country)
    if phone and not (re.fullmatch(r"[\d\s()+.-]+", phone) and 7 <= len(number) <= 15):
        raise Invalid("customer.phone must be a phone number, such as +5511955550101.")
    if email and not re.fullmatch(r"[^@\s]+@[^@\s]+", email):
        raise Invalid("customer.email must be an e-mail address.")
    return Identity(number or None, email.lower() or None, id or None, given.name)


def _require_same(
    conversation: Conversation, known: Identity, agent: str | None, given: Identity
) -> None:
    if conversation.channel != "rest":
        raise Conflict("Only the customer can write in a WhatsApp conversation.")
    if agent and agent != conversation.agent:
        raise Conflict(f"This conversation is with the agent `{conversation.agent}`.")
    for field in ("id", "phone", "email"):
        if getattr(given, field) not in (None, getattr(known, field)):
            raise Conflict(f"This conversation has another customer.{field}. Start a new one.")


async def _customer(session: AsyncSession, account: str, who: Identity) -> Customer:
    """One for each set of identifiers, so that one request never lends its phone to another."""
    vouched_as = digest(json.dumps([who.id, who.phone, who.email])) if who.key else None
    id = new_id("cust")
    row = upsert(session, Customer).values(
        id=id,
        account=account,
        vouched_as=vouched_as,
        phone=who.phone,
        email=who.email,
        external_id=who.id,
        name=who.name,
        created_at=clock.now(),
    )
    row = row.on_conflict_do_update(
        index_elements=["account", "vouched_as"],
        set_={"name": func.coalesce(row.excluded.name, Customer.name)},
    )
    return (await session.scalars(row.returning(Customer))).one()
