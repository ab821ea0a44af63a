"""Finds the customer behind a channel's address, and their conversation there."""

from dataclasses import KW_ONLY, dataclass

from sqlalchemy import Select, bindparam, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.config.accounts import Config
from balie_agent.conversations.repository import is_paused
from balie_agent.schema.conversations import Contact, Conversation, Customer
from balie_kit import clock
from balie_kit.columns import new_id
from balie_kit.database import Database

_BY_ADDRESS = (
    select(Customer)
    .join(Contact)
    .where(Contact.account == bindparam("account"), Contact.channel == bindparam("channel"))
    .where(Contact.address == bindparam("address"))
)


@dataclass(frozen=True)
class Chat:
    """A locked conversation, in the transaction that locked it."""

    session: AsyncSession
    customer: Customer
    conversation: Conversation
    # What was read for many chats at once, and need not be asked again for this one.
    _: KW_ONLY
    is_paused: bool | None = None
    is_at_rest: bool = False  # it has no run waiting, and not yet the message that is arriving

    async def agent_is_paused(self) -> bool:
        if self.is_paused is not None:
            return self.is_paused
        return await is_paused(self.session, self.conversation.account, self.conversation.agent)


class Contacts:
    def __init__(self, database: Database, config: Config) -> None:
        self._database = database
        self._config = config

    async def take_turns(
        self, session: AsyncSession, account: str, channel: str, *addresses: str
    ) -> None:
        """Keeps two writes from each making a customer for one address. Call it before locking."""
        for address in sorted(set(addresses)):
            await self._database.take_turns(session, turn_of(account, channel, address))

    async def take_free_turns(self, session: AsyncSession, turns: set[str]) -> set[str]:
        return await self._database.take_free_turns(session, turns)

    async def customer(
        self, session: AsyncSession, account: str, channel: str, address: str, **known: str | None
    ) -> Customer:
        """The one at this address or, if there is none, a new one with these columns."""
        await self.take_turns(session, account, channel, address)
        found = await find_customer(session, account, channel, address)
        return found or add_customer(session, account, channel, address, **known)

    async def open_chat(
        self, session: AsyncSession, customer: Customer, channel: str, thread: str, agent: str
    ) -> Chat:
        """Their conversation in this thread; a new one if there is none."""
        with session.no_autoflush:  # the conversation is locked before its customer is changed
            conversation = await session.scalar(
                conversations_of(customer).filter_by(channel=channel, thread=thread)
            )
        if conversation is None:
            return self.new_chat(session, customer, channel, thread, agent)
        if conversation.agent != agent:
            conversation.agent = agent
        return Chat(session, customer, conversation)

    def new_chat(
        self,
        session: AsyncSession,
        customer: Customer,
        channel: str,
        thread: str | None,
        agent: str,
    ) -> Chat:
        conversation = Conversation(
            id=new_id("conv"),
            account=customer.account,
            agent=agent,
            channel=channel,
            customer_id=customer.id,
            thread=thread,
            language=self._config.account(customer.account).business.language,
            state="bot",
            introduced=False,
            active_at=clock.now(),
            created_at=clock.now(),
        )
        session.add(conversation)
        return Chat(session, customer, conversation)


def turn_of(account: str, channel: str, address: str) -> str:
    return f"{channel}:{account}:{address}"


async def find_customer(
    session: AsyncSession, account: str, channel: str, address: str
) -> Customer | None:
    """By their current address, or a former one."""
    where = {"account": account, "channel": channel, "address": address}
    return await session.scalar(_BY_ADDRESS, where)


def add_customer(
    session: AsyncSession, account: str, channel: str, address: str | None, **known: str | None
) -> Customer:
    """With no address they are a visitor, who cannot be recognised again."""
    customer = Customer(id=new_id("cust"), account=account, created_at=clock.now(), **known)
    session.add(customer)
    if address:
        session.add(
            Contact(account=account, channel=channel, address=address, customer_id=customer.id)
        )
    return customer


def conversations_of(customer: Customer) -> Select[Conversation]:
    """Locks them."""
    theirs = select(Conversation).where(Conversation.customer_id == customer.id)
    return theirs.order_by(Conversation.id).with_for_update(key_share=True)
