"""A run's steps, and all that follows from them. A resumed run rebuilds its state from these alone.

prompt   the frozen model, system prompt, tools and history
input    what the customer wrote, and the search made for it; again for messages that came late
attempt  tokens and money reserved for a paid call, stored before it is made
model    the model's response          judge   the judge's verdict
error    a failed attempt, charged in full if its outcome is unknown
tool     one call and its result       repair  why a draft was sent back
end      how the run ended
"""

from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from typing import Any, Literal

from pydantic import BaseModel

from balie_agent.agent.calls import Search, ToolCall, signature
from balie_contracts.rag import Passage
from balie_kit.llm.port import Block, Message, ToolSpec, Usage

MAX_REWRITES = 2
Purpose = Literal["model", "judge"]


class Earlier(BaseModel):
    """What the conversation had established before this run."""

    customer_texts: list[str] = []
    confirmed_texts: list[str] = []
    tool_results: list[Any] = []
    questions_asked: int = 0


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
    search: Search | None
    blocks: list[Block] = []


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


class Repair(BaseModel):
    problems: list[str]


class End(BaseModel):
    outcome: str
    reason: str | None


Data = Prompt | Input | Attempt | Response | Judgement | Failure | ToolCall | Repair | End
KINDS: dict[str, type[Data]] = {
    "prompt": Prompt,
    "input": Input,
    "attempt": Attempt,
    "model": Response,
    "judge": Judgement,
    "error": Failure,
    "tool": ToolCall,
    "repair": Repair,
    "end": End,
}
KIND_OF = {kind: name for name, kind in KINDS.items()}


@dataclass
class Transcript:
    prompt: Prompt | None = None
    inputs: list[Input] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)
    turns: list[Message] = field(default_factory=list)  # this run's part of the model's messages
    passages: list[Passage] = field(default_factory=list)  # as the model got them, in order
    response: Response | None = None  # the latest, until it has been dealt with
    unanswered: list[Block] = field(default_factory=list)  # its tool calls that have no result
    aside: Response | None = None  # the latest that gave a cited answer beside a tool call
    judgement: Judgement | None = None  # on `response`
    open_attempt: Attempt | None = None
    length: int = 0
    turns_used: int = 0
    repairs: int = 0
    tokens_used: int = 0
    cost_usd: Decimal = Decimal(0)
    held_usd: Decimal = Decimal(0)
    spend_day: date | None = None

    def add(self, data: Data, tokens: int = 0, cost_usd: Decimal = Decimal(0)) -> None:
        self.length += 1
        self.tokens_used += tokens
        self.cost_usd += cost_usd
        self.open_attempt = None
        match data:
            case Prompt():
                self.prompt = data
                self.passages += data.cached_passages
            case Input():
                self.inputs.append(data)
                self.repairs, self.aside = 0, None
                self._supply(data.search)
                self._tell(data.blocks)
            case Attempt():
                self.open_attempt = data
                self.held_usd += data.held_usd
                self.spend_day = data.day
            case Response():
                self.turns_used += 1
                self.response, self.judgement = data, None
                if data.replayed and not data.is_broken:
                    self.turns.append({"role": "assistant", "content": data.replayed})
                    if data.tool_uses and any(block.get("citations") for block in data.content):
                        self.aside = data
                self.unanswered = data.tool_uses
                # Only server-side tools need a pause resent as it is, and Balie offers none.
                if data.stop_reason == "pause_turn" and not data.is_broken:
                    self._tell([{"type": "text", "text": "Go on, with your whole reply."}])
            case Judgement():
                self.judgement = data
            case ToolCall():
                self._answer(data)
            case Repair():
                self.repairs, self.aside = self.repairs + 1, None
                problems = "\n".join(f"- {problem}" for problem in data.problems)
                text = f"That reply was not sent. Write it again, or hand off:\n{problems}"
                self._tell([{"type": "text", "text": text}])

    def _answer(self, call: ToolCall) -> None:
        self.calls.append(call)
        self.unanswered = self.unanswered[1:]
        response = self.response
        if response is None or response.is_broken:
            return
        if call.result == "skipped" and self.turns[-1]["role"] == "assistant":
            # None of its calls was made, so the model starts afresh, as if it had not chosen them.
            self.turns.pop()
            self.response = None
        else:
            self._supply(call.search)
            self._tell([call.block()])
            self.response = response if self.unanswered else None

    def _supply(self, search: Search | None) -> None:
        if search and search.answerable:
            self.passages += search.passages

    def _tell(self, blocks: list[Block]) -> None:
        self.response = None
        if self.turns and self.turns[-1]["role"] == "user":
            blocks = self.turns.pop()["content"] + blocks
        self.turns.append({"role": "user", "content": blocks})

    @property
    def may_read_on(self) -> bool:
        return len(self.inputs) <= MAX_REWRITES

    @property
    def texts(self) -> list[str]:
        return [text for each in self.inputs for text in each.texts]

    def first_call_like(self, use: Block) -> ToolCall | None:
        wanted = signature(use["name"], use["input"])
        made = (call for call in self.calls if call.result != "skipped")
        return next((call for call in made if signature(call.name, call.input) == wanted), None)
