"""All that follows from a run's steps: what the model is sent next, and what the run has used."""

from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal

from balie_agent.agent.calls import CALCULATE, SEARCH, ToolCall, failure, recorded, signature
from balie_agent.agent.steps import (
    Attempt,
    Data,
    Failure,
    Input,
    Judgement,
    Prompt,
    Repair,
    Response,
)
from balie_contracts.rag import Passage
from balie_kit import clock
from balie_kit.answering.pipeline import repair_note
from balie_kit.checking.citations import passage_block
from balie_kit.llm.port import Block, Message

MAX_REWRITES = 2


@dataclass(frozen=True)
class Entry:
    position: int
    data: Data
    tokens: int = 0
    cost_usd: Decimal = Decimal(0)
    at: datetime = field(default_factory=clock.now)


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
    has_had_last_word: bool = False  # the model has responded since it handed off
    refused_files: set[int] = field(default_factory=set)  # by message id
    open_attempt: Attempt | None = None
    length: int = 0
    turns_used: int = 0
    repairs: int = 0
    tokens_used: int = 0
    cost_usd: Decimal = Decimal(0)
    held_usd: Decimal = Decimal(0)
    spend_day: date | None = None
    unsaved: list[Entry] = field(default_factory=list)

    def add(self, data: Data, tokens: int = 0, cost_usd: Decimal = Decimal(0)) -> None:
        """A new step. It is stored before the next outside call."""
        self.unsaved.append(Entry(self.length, data, tokens, cost_usd))
        self.replay(data, tokens, cost_usd)

    def replay(self, data: Data | None, tokens: int, cost_usd: Decimal) -> None:
        """A stored step. One that cannot be read still takes its place, and still cost money."""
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
                self.repairs, self.aside, self.has_had_last_word = 0, None, False
                self.passages += data.passages
                self._tell([*map(passage_block, data.passages), *data.blocks])
            case Attempt():
                self.open_attempt = data
                self.held_usd += data.held_usd
                self.spend_day = data.day
            case Failure(purpose="model", refuses_content=True):
                # Earlier files were accepted, and the model's thinking is bound to them.
                latest = (block for turn in self.turns[-1:] for block in turn["content"])
                self.refused_files |= {b["message_id"] for b in latest if b["type"] == "attachment"}
            case Response():
                self._hear(data)
            case Judgement():
                self.judgement = data
            case ToolCall():
                self._answer(data)
            case Repair():
                self.repairs, self.aside = self.repairs + 1, None
                self._tell([{"type": "text", "text": repair_note(data.problems)}])

    def write_off_attempt(self, message: str) -> None:
        """A call whose outcome we never saw may have been billed, so it is charged in full."""
        if attempt := self.open_attempt:
            unknown = Failure(purpose=attempt.purpose, message=message)
            self.add(unknown, attempt.tokens, attempt.cost_usd)

    def skip_unanswered(self, why: str) -> None:
        for use in self.unanswered:
            self.add(recorded(use, "skipped", failure(f"Not run. {why}")))

    def _hear(self, response: Response) -> None:
        self.turns_used += 1
        self.response, self.judgement = response, None
        self.has_had_last_word = self.handoff is not None
        if response.replayed and not response.is_broken:
            self.turns.append({"role": "assistant", "content": response.replayed})
            if response.tool_uses and any(block.get("citations") for block in response.content):
                self.aside = response
        self.unanswered = response.tool_uses
        # Only server-side tools need a pause resent as it is, and Balie offers none.
        if response.stop_reason == "pause_turn" and not response.is_broken:
            self._tell([{"type": "text", "text": "Go on, with your whole reply."}])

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
            self.passages += call.search.shown_passages if call.search else []
            self._tell(call.blocks())
            self.response = response if self.unanswered else None

    def _tell(self, blocks: list[Block]) -> None:
        self.response = None
        if self.turns and self.turns[-1]["role"] == "user":
            blocks = self.turns.pop()["content"] + blocks
        # The API wants a turn's tool results before anything else.
        ordered = sorted(blocks, key=lambda block: block["type"] != "tool_result")
        self.turns.append({"role": "user", "content": ordered})

    @property
    def may_read_on(self) -> bool:
        return len(self.inputs) <= MAX_REWRITES

    @property
    def texts(self) -> list[str]:
        return [text for each in self.inputs for text in each.texts]

    @property
    def likely_topics(self) -> list[str]:
        return [topic for each in self.inputs for topic in each.likely_topics]

    @property
    def is_search_down(self) -> bool:
        failed = (call.name == SEARCH and call.result == "error" for call in self.calls)
        return any(each.is_search_down for each in self.inputs) or any(failed)

    @property
    def handoff(self) -> ToolCall | None:
        return next((call for call in self.calls if call.ending in ("handoff", "no_answer")), None)

    @property
    def has_tool_results(self) -> bool:
        return any(b["type"] == "tool_result" for turn in self.turns for b in turn["content"])

    @property
    def has_acted(self) -> bool:
        return any(call.effect_id or call.request for call in self.calls)

    @property
    def has_looked_things_up(self) -> bool:
        return any(call.is_evidence and call.name != CALCULATE for call in self.calls)

    def first_call_like(self, use: Block) -> ToolCall | None:
        """Since the last other effect: after one, the same call can have another result."""
        wanted, first = signature(use["name"], use["input"]), None
        for call in self.calls:
            if signature(call.name, call.input) != wanted:
                first = None if call.effect_id else first
            elif call.result != "skipped":
                first = first or call
        return first
