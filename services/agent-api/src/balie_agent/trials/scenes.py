"""Sets up what a trial must answer: a made-up message, or a real question once more.

The rows made here never enter a session.
"""

from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal

from pydantic import ValidationError

from balie_agent.agent.memory import Past
from balie_agent.channels.ports import Traits
from balie_agent.config.accounts import Account
from balie_agent.conversations.identity import Identity
from balie_agent.runs.case import Case
from balie_agent.runs.history import load_past
from balie_agent.runs.intake import follow_language
from balie_agent.schema.conversations import Conversation, Customer, Message
from balie_agent.schema.runs import Run
from balie_agent.trials.memory import Memory, moved_on
from balie_contracts import trials as wire
from balie_contracts.runs import VouchedCustomer
from balie_kit import clock
from balie_kit.columns import new_id
from balie_kit.database import Database
from balie_kit.errors import Conflict, Invalid

_CHAT = Traits("Trial")
_CONVERSATION, _CUSTOMER = "conv_trial", "cust_trial"


@dataclass(frozen=True)
class Scene:
    case: Case
    past: Past
    memory: Memory | None = None  # of a made-up conversation
    asked_at: datetime | None = None  # of a real question


def made_up(name: str, account: Account, agent: str, request: wire.TrialRequest) -> Scene:
    who = Identity.vouched(request.customer or VouchedCustomer(), account.business.country)
    try:
        memory = Memory.model_validate(request.memory or {"language": account.business.language})
    except ValidationError:
        raise Invalid("memory: send it as the last trial gave it, or start anew") from None
    conversation = Conversation(
        id=_CONVERSATION,
        language=memory.language,
        state="waiting" if memory.is_waiting else "bot",
        noticed_at=memory.noticed_at,
        introduced=memory.introduced,
    )
    follow_language(conversation, request.input)
    case = Case(
        run=_run(name, agent, _CONVERSATION, "customer"),
        conversation=conversation,
        customer=Customer(
            id=_CUSTOMER, phone=who.phone, email=who.email, external_id=who.id, name=who.name
        ),
        messages=[Message(id=0, text=request.input, kind="text", details={})],
        has_past=bool(memory.turns),
        spent_on_customer=Decimal(0),
        account=account,
        agent=account.agents[agent],
        traits=_CHAT,
        stop_reason=None,
    )
    return Scene(case, memory.past(name, case.agent.limits), memory)


async def asked_again(database: Database, real: Case, account: Account) -> Scene:
    """With the conversation as it was then. Documents and orders are as they are now."""
    if not real.messages:
        raise Conflict("The customer's message has been deleted.")
    run, agent = real.run, account.agents[real.run.agent]
    asked_at = run.started_at or run.created_at
    past = await load_past(database, replace(real, agent=agent), before=asked_at)
    conversation = Conversation(
        id=run.conversation_id,
        language=real.language,
        state="bot",
        introduced=any(each.author != "customer" for each in past.messages),
    )
    for message in real.messages:
        follow_language(conversation, message.text)
    case = replace(
        real,
        run=_run(run.account, run.agent, run.conversation_id, run.principal),
        conversation=conversation,
        has_past=bool(past.messages),
        spent_on_customer=Decimal(0),
        account=account,
        agent=agent,
        stop_reason=None,
    )
    return Scene(case, moved_on(past, clock.now() - asked_at), asked_at=asked_at)


def _run(account: str, agent: str, conversation_id: str, principal: str) -> Run:
    return Run(
        id=new_id("trial"),
        account=account,
        agent=agent,
        conversation_id=conversation_id,
        principal=principal,
        created_at=clock.now(),
    )
