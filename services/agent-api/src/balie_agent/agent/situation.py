"""What is true of a conversation when its run reads it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from balie_agent.config.agents import Agent
from balie_agent.config.business import Business
from balie_contracts.runs import StopReason

FILE_KINDS = ("image", "document", "video")


@dataclass(frozen=True)
class Said:
    """One message of the customer's."""

    id: int
    text: str
    kind: str = "text"
    quoted: str | None = None  # the text that it replies to
    is_viewable: bool = False  # it has a file that the model may be shown


@dataclass(frozen=True)
class Situation:
    business: Business
    agent: Agent
    language: str
    text: Callable[[str], str]  # the fixed wording, by key, in that language
    messages: Sequence[Said]  # those that this run must answer
    customer_name: str | None = None
    has_past: bool = False
    is_waiting: bool = False  # a person was already asked to join
    caller_waits: bool = False  # a program reads the reply from the run
    can_ask_for_contact: bool = False
    stop_reason: StopReason | None = None
