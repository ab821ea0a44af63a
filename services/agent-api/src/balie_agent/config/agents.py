"""An agent: its policy, knowledge, tools and limits."""

import re
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PlainSerializer, PositiveInt

from balie_agent.config.business import Language
from balie_contracts.base import Name
from balie_contracts.rag import Filter
from balie_kit.config_file import Section


def _unambiguous(value: Any) -> Any:
    if isinstance(value, str) and re.search(r",|^[1-9]\d{0,2}\.\d{3}$", value.strip()):
        raise ValueError("write it as 1000 or 1000.50, with no thousands separator")
    return value


def _spelt(amount: Decimal) -> str:
    """One spelling for each amount, and never one with the three decimals that are refused."""
    return re.sub(r"\.\d{3}$", r"\g<0>0", f"{amount.normalize():f}")


_Exact = Annotated[Decimal, Field(decimal_places=20), PlainSerializer(_spelt, when_used="json")]
Amount = Annotated[_Exact, Field(ge=0, le=1_000_000), BeforeValidator(_unambiguous)]
# Bounded, so that a date this far off can be worked out, and a database can count this far.
Duration = Annotated[float, Field(gt=0, le=10**7)]
Count = Annotated[int, Field(ge=0, le=10**8)]
Principal = Literal["customer", "service", "support", "admin"]
TopicName = Annotated[str, Field(pattern=r"\S")]
Wording = str | dict[Language, str]


def in_language(wording: Wording, language: str) -> str:
    if isinstance(wording, str):
        return wording
    by_language: dict[str, str] = {str(key): text for key, text in wording.items()}
    return by_language.get(language) or by_language.get("en") or next(iter(wording.values()), "")


class Limits(Section):
    turns: PositiveInt = 12
    tokens: PositiveInt = 100_000
    output_tokens: PositiveInt = 4096
    seconds: Duration = 180
    call_seconds: Duration = 60
    daily_spend_usd: Amount = Decimal(50)
    customer_share: _Exact = Field(Decimal("0.25"), gt=0, le=1)  # of that, in 24 hours
    clarifying_questions: Count = 8
    history_messages: Count = 20


class AutomaticRefunds(Section):
    """Refunds within all of these need no approval. A day is the last 24 hours."""

    per_order: Amount
    per_customer_per_day: Amount
    per_day: Amount | None = None
    currency: str | None = None  # if set, an order in another currency needs approval


class Refunds(Section):
    statuses: list[str] = Field(default_factory=lambda: ["delivered"])
    max_age_days: Annotated[Count, Field(gt=0)] | None = None
    undated_orders: Literal["need_approval", "qualify"] = "need_approval"
    automatic: AutomaticRefunds | None = None
    approvers: list[Literal["admin", "support"]] = Field(["admin", "support"], min_length=1)


class EscalationTopic(Section):
    examples: list[Annotated[str, Field(pattern=r"\w")]] = Field(min_length=1, max_length=100)
    text: Wording | None = None
    threshold: float = Field(0.5, gt=0, le=1)  # lower catches more


class Agent(Section):
    policy: str = ""
    tone: str = ""  # how to write; unlike the policy, no reply may rest on it
    collection: Name | None = "default"  # none: an agent with tools only
    filter: Filter = Field(default_factory=dict)
    tools: list[str] | None = None  # none: the built-in ones that the account can serve
    tool_roles: dict[str, list[Principal]] = Field(default_factory=dict)  # others: anyone
    limits: Limits = Limits()
    refunds: Refunds = Refunds()
    always_escalate: dict[TopicName, EscalationTopic] = Field(default_factory=dict)
    draft_only: bool = False
    only_numbers: list[str] | None = None
    show_attachments_to_model: bool = False
    ask_if_helped: bool = False  # with two buttons under an answer, on the channels that have them
    source_line: bool = True  # under a reply, on the channels that add one
