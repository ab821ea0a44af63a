"""What a run stores, in order. A resumed run rebuilds its state from these alone.

prompt   the frozen model, system prompt, tools and history
input    what the customer wrote, and the search made for it; again for messages that came late
attempt  tokens and money reserved for a paid call, stored before it is made
model    the model's response          judge   the judge's verdict
error    a failed attempt, charged in full if its outcome is unknown
tool     one call and its result       repair  why a draft was sent back
probe    a cheap call during an outage  end     how the run ended
"""

from datetime import date, datetime
from decimal import Decimal
from typing import Any, Literal

from pydantic import BaseModel

from balie_agent.agent.calls import Search, ToolCall
from balie_contracts.rag import Passage
from balie_kit.checking import Action
from balie_kit.llm.port import Block, Message, ToolSpec, Usage

# Raise it when a stored step would be read differently, and teach `read_step` the older form.
VERSION = 3  # 2, with references to what `runs.shared_texts` keeps

Purpose = Literal["model", "judge"]


class Earlier(BaseModel):
    """What the conversation had established before this run."""

    customer_texts: list[str] = []
    confirmed_texts: list[str] = []
    tool_results: list[Any] = []
    actions: list[Action] = []
    questions_asked: int = 0  # in a row
    cited_replies: list[str] = []
    replies: list[str] = []


class Prompt(BaseModel):
    model: str
    system: str
    tools: list[ToolSpec]
    history: list[Message]
    cached_passages: list[Passage]
    earlier: Earlier
    now: datetime


class Input(BaseModel):
    message_ids: list[int]
    texts: list[str]
    search: Search | None = None
    is_search_down: bool = False
    recalled: list[Passage] = []  # what the last reply cited
    likely_topics: list[str] = []  # of those that always go to a person
    blocks: list[Block] = []  # for the model: what code knows, then what the customer sent

    @property
    def passages(self) -> list[Passage]:
        return [*(self.search.shown_passages if self.search else []), *self.recalled]


class Attempt(BaseModel):
    purpose: Purpose
    model: str
    tokens: int
    cost_usd: Decimal
    day: date
    held_usd: Decimal  # taken from the daily cap for this and later attempts


class Response(BaseModel):
    content: list[Block]
    stop_reason: str
    usage: Usage

    @property
    def tool_uses(self) -> list[Block]:
        return [block for block in self.content if block["type"] == "tool_use"]

    @property
    def replayed(self) -> list[Block]:
        """The API refuses to be sent blank text, or a turn of nothing but thinking."""
        kept = [block for block in self.content if block.get("text", "x").strip()]
        return kept if any(block["type"] in ("text", "tool_use") for block in kept) else []

    @property
    def is_broken(self) -> bool:
        """Cut off or malformed: its tools are not run, and it is not sent to the model again."""
        if self.stop_reason in ("max_tokens", "schema_enforcement_failed"):
            return True
        ids = [use["id"] for use in self.tool_uses]
        return bool(ids) and (self.stop_reason != "tool_use" or len(set(ids)) < len(ids))


class Judgement(BaseModel):
    supported: bool
    reason: str
    usage: Usage


class Failure(BaseModel):
    purpose: Purpose
    message: str
    refuses_content: bool = False


class Probe(BaseModel):
    """A model that had been hanging answered a tiny request."""


class Repair(BaseModel):
    problems: list[str]


class End(BaseModel):
    outcome: str
    reason: str | None


Data = Prompt | Input | Attempt | Response | Judgement | Failure | Probe | ToolCall | Repair | End
KINDS: dict[str, type[Data]] = {
    "prompt": Prompt,
    "input": Input,
    "attempt": Attempt,
    "model": Response,
    "judge": Judgement,
    "error": Failure,
    "probe": Probe,
    "tool": ToolCall,
    "repair": Repair,
    "end": End,
}
KIND_OF = {kind: name for name, kind in KINDS.items()}


def read_step(kind: str, version: int, data: dict[str, Any]) -> Data:
    """Whatever its version, the model is sent the same turn again: its thinking is bound to it."""
    if version > VERSION:
        raise ValueError(f"A newer Balie wrote this step, in version {version}.")
    return KINDS[kind].model_validate(_from_version_1(data) if version == 1 else data)


def _from_version_1(data: dict[str, Any]) -> dict[str, Any]:
    """The model read all of a search or none, and an input held its passages a second time."""
    data = dict(data)
    if search := data.get("search"):
        count = len(search["passages"]) if search["answerable"] else 0
        data["search"] = search | {"shown": list(range(count))}
    if "blocks" in data:
        data["blocks"] = [block for block in data["blocks"] if block["type"] != "search_result"]
    return data
