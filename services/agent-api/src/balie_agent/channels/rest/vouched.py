"""Customers and conversations of the REST channel, where a calling service says who is asking."""

import json

from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.config.accounts import Account
from balie_agent.conversations.contacts import Chat, Contacts, add_customer
from balie_agent.conversations.identity import Identity
from balie_agent.conversations.repository import lock_conversation
from balie_agent.schema.conversations import Conversation, Customer
from balie_contracts.runs import RunRequest, VouchedCustomer
from balie_kit.errors import Conflict, NotFound
from balie_kit.keys import digest

CHANNEL = "rest"


async def open_chat(
    session: AsyncSession, contacts: Contacts, name: str, account: Account, request: RunRequest
) -> Chat:
    """The request's conversation; a new one unless it names one."""
    who = Identity.vouched(request.customer or VouchedCustomer(), account.business.country)
    if request.agent and request.agent not in account.agents:
        raise NotFound(f"There is no agent `{request.agent}`; use {', '.join(account.agents)}.")
    if request.conversation_id:
        conversation = await lock_conversation(session, name, request.conversation_id)
        customer = await session.get_one(Customer, conversation.customer_id)
        _require_same(conversation, Identity.of(customer), request.agent, who)
        return Chat(session, customer, conversation)
    known = {"phone": who.phone, "email": who.email, "external_id": who.id, "name": who.name}
    if who.key:
        # One for each set of identifiers, so that one request never lends its phone to another.
        address = digest(json.dumps([who.id, who.phone, who.email]))
        customer = await contacts.customer(session, name, CHANNEL, address, **known)
        customer.name = who.name or customer.name
    else:
        customer = add_customer(session, name, CHANNEL, None, **known)
    agent = request.agent or account.first_agent
    return contacts.new_chat(session, customer, CHANNEL, None, agent)


def _require_same(
    conversation: Conversation, known: Identity, agent: str | None, given: Identity
) -> None:
    if conversation.channel != CHANNEL:
        raise Conflict(
            "This conversation is on another channel, where only the customer can write."
        )
    if agent and agent != conversation.agent:
        raise Conflict(f"This conversation is with the agent `{conversation.agent}`.")
    for field in ("id", "phone", "email"):
        if getattr(given, field) not in (None, getattr(known, field)):
            raise Conflict(f"This conversation has another customer.{field}. Start a new one.")
