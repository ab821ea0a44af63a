"""What a worker reads about a run before it starts."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import and_, bindparam, select

from balie_agent.config.accounts import Account, Config
from balie_agent.config.agents import Agent
from balie_agent.conversations import phones
from balie_agent.runs.journal import LeaseLost, stop_reason
from balie_agent.schema.conversations import Conversation, Customer, Message
from balie_agent.schema.runs import Pause, Run, StopReason
from balie_kit.database import Database

_LOAD = (
    select(Run, Conversation, Customer, Pause.agent, Message)
    .join(Conversation, Conversation.id == Run.conversation_id)
    .join(Customer, Customer.id == Conversation.customer_id)
    .outerjoin(Pause, and_(Pause.account == Run.account, Pause.agent == Run.agent))
    .outerjoin(Message, and_(Message.run_id == Run.id, Message.author == "customer"))
    .where(Run.id == bindparam("run"))
    .order_by(Message.sent_at, Message.id)
)


@dataclass(frozen=True)
class Case:
    run: Run
    conversation: Conversation
    customer: Customer
    messages: Sequence[Message]  # the customer's, that this run must answer
    account: Account
    agent: Agent
    stop_reason: StopReason | None

    @property
    def language(self) -> str:
        return self.conversation.language

    def text(self, key: str, **values: str) -> str:
        return self.account.text(key, self.language, **values)


async def load_case(database: Database, config: Config, run_id: str) -> Case:
    async with database.read() as session:
        rows = (await session.execute(_LOAD, {"run": run_id})).all()
    if not rows:  # the customer was erased
        raise LeaseLost
    run, conversation, customer, paused, _ = rows[0]
    messages = [row[4] for row in rows if row[4] and row[4].kind != "revoked"]
    account = config.account(run.account)
    agent = account.agents.get(run.agent)
    # An agent that was taken out of the configuration is as good as paused.
    reason = stop_reason(run.stop_reason, conversation, paused=bool(paused) or agent is None)
    if not reason and not messages:
        reason = "withdrawn"
    listed = agent.only_numbers if agent and conversation.channel == "whatsapp" else None
    country = account.business.country
    if listed is not None and not any(phones.is_same(customer.phone, n, country) for n in listed):
        reason = reason or "not_listed"
    return Case(run, conversation, customer, messages, account, agent or Agent(), reason)
