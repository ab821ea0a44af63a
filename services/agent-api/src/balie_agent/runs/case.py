"""What a worker reads about a run before it starts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from sqlalchemy import and_, bindparam, exists, func, select
from sqlalchemy.orm import aliased

from balie_agent.agent.situation import Said, Situation
from balie_agent.channels.ports import Channels, Traits
from balie_agent.config.accounts import Account
from balie_agent.config.agents import Agent
from balie_agent.conversations import phones
from balie_agent.runs.holding import stop_reason
from balie_agent.schema.conversations import Conversation, Customer, Message
from balie_agent.schema.effects import Effect
from balie_agent.schema.runs import Pause, Run
from balie_agent.versions.store import Versions
from balie_contracts.runs import StopReason
from balie_kit import clock
from balie_kit.columns import among
from balie_kit.database import Database
from balie_kit.work.batching import Batcher
from balie_kit.work.leases import LeaseLost

_other = aliased(Message)
_HAS_PAST = select(_other.id).where(
    _other.conversation_id == Run.conversation_id, _other.run_id.is_distinct_from(Run.id)
)
_ACTED = exists().where(Effect.conversation_id == Run.conversation_id)
_theirs, _earlier = aliased(Conversation), aliased(Run)
_SPENT = (
    select(func.sum(_earlier.cost_usd))
    .join(_theirs, _theirs.id == _earlier.conversation_id)
    .where(_theirs.customer_id == Customer.id, _earlier.id != Run.id)
    # As an expression, or a database with no statistics yet would read all of the agent's runs.
    .where(_earlier.agent + "" == Run.agent)
    .where(_earlier.created_at > bindparam("since"))
    .scalar_subquery()
)
_LOAD = (
    select(Run, Conversation, Customer, Pause.agent, _HAS_PAST.exists(), _ACTED, _SPENT, Message)
    .join(Conversation, Conversation.id == Run.conversation_id)
    .join(Customer, Customer.id == Conversation.customer_id)
    .outerjoin(Pause, and_(Pause.account == Run.account, Pause.agent == Run.agent))
    .outerjoin(Message, and_(Message.run_id == Run.id, Message.author == "customer"))
    .where(among(Run.id, "runs"))
    .order_by(Message.sent_at, Message.id)
)


@dataclass(frozen=True)
class Case:
    run: Run
    conversation: Conversation
    customer: Customer
    messages: Sequence[Message]  # the customer's, that this run must answer
    has_past: bool
    spent_on_customer: Decimal  # by their other runs of the last 24 hours
    account: Account  # with the settings that the run began with
    agent: Agent
    traits: Traits
    stop_reason: StopReason | None
    has_effects: bool = True  # false if the ledger is known to have nothing of this conversation

    @property
    def language(self) -> str:
        return self.conversation.language

    @property
    def is_listed(self) -> bool:
        """Whether the agent's `only_numbers` lets it write to this customer."""
        numbers = self.agent.only_numbers if self.traits.is_public else None
        return phones.is_listed(self.customer.phone, numbers, self.account.business.country)

    def text(self, key: str, **values: str) -> str:
        return self.account.text(key, self.language, **values)

    def situation(self, viewable: set[int]) -> Situation:
        """`viewable` names the messages whose files the model may be shown."""
        return Situation(
            business=self.account.business,
            agent=self.agent,
            language=self.language,
            text=self.text,
            messages=[
                Said(each.id, each.text, each.kind, each.details.get("quoted"), each.id in viewable)
                for each in self.messages
            ],
            customer_name=self.customer.name,
            has_past=self.has_past,
            is_waiting=self.conversation.state == "waiting",
            caller_waits=self.traits.caller_waits,
            can_ask_for_contact=self.traits.can_ask_for_contact and not self.customer.phone,
            stop_reason=self.stop_reason,
        )


class Cases:
    def __init__(self, database: Database, versions: Versions, channels: Channels) -> None:
        self._channels = channels
        self._database = database
        self._versions = versions
        self._batcher = Batcher(self._read)

    async def load(self, run_id: str) -> Case:
        if rows := await self._batcher.add(run_id):
            run = rows[0][0]
            account = await self._versions.at(run.account, run.settings_version)
            return _case(account, self._channels, rows)
        raise LeaseLost  # the customer was erased

    async def _read(self, ids: list[str]) -> list[list[Any]]:
        by_run = defaultdict(list)
        async with self._database.read() as session:
            for row in await session.execute(_LOAD, {"runs": ids, "since": clock.after(-86400)}):
                by_run[row[0].id].append(row)
        return [by_run[id] for id in ids]


def _case(account: Account, channels: Channels, rows: list[Any]) -> Case:
    run, conversation, customer, paused, has_past, acted, spent, _ = rows[0]
    messages = [message for *_, message in rows if message and message.kind != "revoked"]
    agent = account.agents.get(run.agent)
    # An agent that was taken out of the configuration is as good as paused.
    reason = stop_reason(run.stop_reason, conversation, paused=bool(paused) or agent is None)
    if not reason and not messages:
        reason = "withdrawn"
    traits = channels.traits(conversation)
    agent, spent = agent or Agent(), spent or Decimal(0)
    case = Case(
        run,
        conversation,
        customer,
        messages,
        has_past,
        spent,
        account,
        agent,
        traits,
        reason,
        acted,
    )
    return case if reason or case.is_listed else replace(case, stop_reason="not_listed")
