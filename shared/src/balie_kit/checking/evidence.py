"""What a reply may rest on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from balie_contracts.rag import Passage


@dataclass(frozen=True)
class Action:
    """One entry in the ledger: something that a tool changed, or was asked to change."""

    tool: str
    # As in the ledger. Only "done" has happened. An attempt that a rule stopped is "refused".
    status: str
    label: str = ""
    amount: str | None = None
    currency: str | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Evidence:
    passages: Sequence[Passage] = ()
    policy: str = ""
    # In the business's time zone, as the model was told it.
    now: datetime | None = None
    # JSON values, oldest first.
    tool_results: Sequence[Any] = ()
    # Anyone can type an amount, so these prove only what the customer said.
    customer_texts: Sequence[str] = ()
    # What staff or code told the customer.
    confirmed_texts: Sequence[str] = ()
    # The model's earlier replies that rested on a page. What they echoed of the customer's words
    # is still unconfirmed.
    cited_replies: Sequence[str] = ()
    # What the model itself sent. Only amounts that it worked out, rightly, count again.
    earlier_replies: Sequence[str] = ()
    # A whole collection. Almost any number occurs somewhere in it, so only what is cited counts.
    collection: Sequence[Passage] = ()
    # What the reply must not recite.
    instructions: str = ""
    # The conversation's part of the ledger, oldest first.
    actions: Sequence[Action] = ()
    # The description of each tool that changes something, by name.
    effect_tools: Mapping[str, str] = field(default_factory=dict)
    # Whether a person has been asked to join, or will be when this reply is sent.
    with_staff: bool = False
