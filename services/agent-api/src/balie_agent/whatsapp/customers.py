"""Who wrote. The user ID is the customer; a phone is an alias that can pass to someone else."""

from dataclasses import dataclass

from sqlalchemy import Select, and_, bindparam, delete, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.config.accounts import Config
from balie_agent.conversations.phones import digits, forms
from balie_agent.conversations.repository import add_message
from balie_agent.schema import metadata
from balie_agent.schema.conversations import Conversation, Customer
from balie_agent.schema.effects import Effect
from balie_agent.schema.runs import Run
from balie_agent.schema.whatsapp import FormerUserId, InboxItem
from balie_agent.whatsapp.envelope import Person
from balie_agent.whatsapp.lines import Line
from balie_kit import clock
from balie_kit.columns import SafeText, new_id
from balie_kit.database import Database
from balie_kit.errors import Conflict

_HANDOFF_STATE = ("state", "assignee", "handoff_reason", "waiting_since", "noticed_at")

_ACCOUNT, _USER_ID = bindparam("of_account", type_=SafeText), bindparam("user_id", type_=SafeText)
_FORMERLY = select(FormerUserId.customer_id).filter_by(account=_ACCOUNT, user_id=_USER_ID)
_BY_USER_ID = select(Customer).where(
    and_(Customer.account == _ACCOUNT, Customer.user_id == _USER_ID)
    | (Customer.id == _FORMERLY.scalar_subquery())
)
_HAS_PHONE = and_(Customer.account == _ACCOUNT, Customer.phone.in_(bindparam("phones")))
# Someone whom a calling service vouched for is another customer, whatever their phone.
_BY_PHONE = (
    select(Customer).where(_HAS_PHONE, Customer.vouched_as.is_(None)).order_by(Customer.id.desc())
)
_TAKE_PHONE = (
    update(Customer)
    .where(_HAS_PHONE, Customer.id != bindparam("keeper"), Customer.user_id.is_not(None))
    .values(phone=None)
)


@dataclass(frozen=True)
class Chat:
    """A locked conversation, in the transaction that locked it."""

    session: AsyncSession
    line: Line
    customer: Customer
    conversation: Conversation


class Customers:
    def __init__(self, database: Database, config: Config) -> None:
        self._database = database
        self._config = config

    async def open_chat(self, session: AsyncSession, line: Line, person: Person) -> Chat:
        await self._take_turns(session, line.account, person)
        customer = await _find(session, line.account, person)
        if customer is None:
            customer = Customer(id=new_id("cus"), account=line.account, created_at=clock.now())
            session.add(customer)
            conversation = None
        else:
            conversation = await session.scalar(
                _locking(customer).where(Conversation.number_id == line.number_id)
            )
        customer.user_id = customer.user_id or person.user_id
        customer.name = person.name or customer.name
        # A late message from a former user ID carries the former phone.
        if person.phone and person.user_id in (None, customer.user_id):
            await give_phone(session, customer, person.phone)
        if conversation is None:
            await session.flush()
            conversation = self._new_conversation(line, customer)
            session.add(conversation)
            await session.flush()
        elif conversation.agent != line.agent:
            conversation.agent = line.agent
        return Chat(session, line, customer, conversation)

    async def change_number(
        self, session: AsyncSession, account: str, old: Person, new: Person
    ) -> Customer | None:
        """Returns None for someone who never wrote to us."""
        await self._take_turns(session, account, old, new)
        customer = await _find(session, account, old)
        if customer is None:
            return None
        conversations = list(await session.scalars(_locking(customer)))
        former_id = customer.user_id
        if old.user_id and former_id and old.user_id != former_id:
            return customer  # this change, or a later one, is known already
        successor = await _find(session, account, new)
        if successor and successor is not customer:
            await _merge(session, customer, conversations, successor)
            customer = successor
        # A user ID does not survive a change of number, so the old one must not be written to.
        customer.user_id = new.user_id or (successor.user_id if successor else None)
        if new.phone:
            await give_phone(session, customer, new.phone)
        elif successor is None:
            customer.phone = None
        if former_id and former_id != customer.user_id:
            await session.merge(
                FormerUserId(account=account, user_id=former_id, customer_id=customer.id)
            )
        for conversation in await session.scalars(_locking(customer)):
            add_message(session, conversation, "system", "note", "The customer changed number.")
        return customer

    async def _take_turns(self, session: AsyncSession, account: str, *people: Person) -> None:
        names = {person.user_id for person in people if person.user_id}
        names |= {forms(digits(person.phone))[0] for person in people if person.phone}
        for name in sorted(names):
            await self._database.take_turns(session, f"whatsapp:{account}:{name}")

    def _new_conversation(self, line: Line, customer: Customer) -> Conversation:
        return Conversation(
            id=new_id("conv"),
            account=line.account,
            agent=line.agent,
            channel="whatsapp",
            customer_id=customer.id,
            number_id=line.number_id,
            language=self._config.account(line.account).business.language,
            state="bot",
            active_at=clock.now(),
            created_at=clock.now(),
        )


async def give_phone(session: AsyncSession, customer: Customer, phone: str) -> None:
    """Whoever had this phone before loses it, and with it the orders placed under it."""
    number = digits(phone)
    if not number or customer.phone == number:
        return
    whose = {"of_account": customer.account, "phones": forms(number), "keeper": customer.id}
    await (await session.connection()).execute(_TAKE_PHONE, whose)
    customer.phone = number


async def _find(session: AsyncSession, account: str, person: Person) -> Customer | None:
    if person.user_id:
        key = {"of_account": account, "user_id": person.user_id}
        if found := await session.scalar(_BY_USER_ID, key):
            return found
    if not (number := digits(person.phone or "")):
        return None
    owners = await session.scalars(_BY_PHONE, {"of_account": account, "phones": forms(number)})
    # A phone never merges two user IDs.
    return next((each for each in owners if not (each.user_id and person.user_id)), None)


def _locking(customer: Customer) -> Select[Conversation]:
    theirs = select(Conversation).where(Conversation.customer_id == customer.id)
    return theirs.order_by(Conversation.id).with_for_update(key_share=True)


async def _merge(
    session: AsyncSession, old: Customer, conversations: list[Conversation], new: Customer
) -> None:
    """The customer wrote from their new number before the notice of the change came."""
    current = {each.number_id: each for each in await session.scalars(_locking(new))}
    for conversation in conversations:
        if target := current.get(conversation.number_id):
            await _move_history(session, conversation, target)
        else:
            conversation.customer_id = new.id
    for table in (Effect, InboxItem, FormerUserId):
        await session.execute(
            update(table).filter_by(customer_id=old.id).values(customer_id=new.id)
        )
    new.opted_out_at = new.opted_out_at or old.opted_out_at
    await session.execute(delete(Customer).where(Customer.id == old.id))


async def _move_history(session: AsyncSession, source: Conversation, target: Conversation) -> None:
    busy = select(Run.id).where(
        Run.conversation_id == source.id, Run.status.in_(["pending", "running"])
    )
    if await session.scalar(busy.limit(1)):
        raise Conflict("A reply to the customer's former number is still being written.")
    for table in metadata.tables.values():
        for key in table.foreign_keys:
            if key.column.table is Conversation.__table__:
                moved = update(table).where(key.parent == source.id)
                await session.execute(moved.values({key.parent: target.id}))
    if target.state == "bot":
        for name in _HANDOFF_STATE:
            setattr(target, name, getattr(source, name))
    await session.execute(delete(Conversation).where(Conversation.id == source.id))
