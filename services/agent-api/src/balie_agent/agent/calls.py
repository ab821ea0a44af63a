"""A tool call and what came of it, as the loop sees it and a step stores it."""

import json
from typing import Any, Literal

from pydantic import BaseModel

from balie_contracts.rag import Passage, SearchResponse
from balie_kit.answering.passages import readable
from balie_kit.answering.pipeline import caution
from balie_kit.checking.citations import passage_block
from balie_kit.llm.port import Block

HANDOFF = "handoff_to_human"
CALCULATE = "calculate"
SEARCH = "search_knowledge"
NOTHING_CLOSE = "The search found no help page close to these words. Other words may find one."


class Search(SearchResponse):
    query: str
    shown: tuple[int, ...] = ()  # the places of the passages that the model was given

    def show(self, *, has_judge: bool) -> None:
        wanted = readable(self, has_judge=has_judge)
        self.shown = tuple(place for place, each in enumerate(self.passages) if each in wanted)

    @property
    def shown_passages(self) -> list[Passage]:
        return [self.passages[place] for place in self.shown]

    @property
    def note(self) -> str | None:
        """What the model should know of how the search went."""
        return caution(self, self.shown_passages) if self.shown else NOTHING_CLOSE


class Output(BaseModel):
    """`data` or the passages go to the model. The rest is carried out when the run ends."""

    data: Any = None
    is_error: bool = False
    is_evidence: bool = True  # whether a reply may rest on `data`
    search: Search | None = None
    effect_id: str | None = None
    refused: str | None = None  # what was asked for and broke a rule, as the customer is told
    draft: str | None = None
    request: str | None = None  # a note to file for staff
    ending: Literal["handoff", "no_answer", "needs_identity"] | None = None
    reason: str | None = None
    topic: str | None = None  # one that always goes to a person, with the business's own wording


class ToolCall(Output):
    id: str
    name: str
    input: Any
    result: str  # ok, repeated, skipped, unknown_tool, forbidden, bad_arguments, refused or error
    first_page: dict[str, Any] | None = None  # what the model gets in place of large `data`

    @property
    def shown(self) -> Any:
        return self.first_page or self.data

    def blocks(self) -> list[Block]:
        result = {"type": "tool_result", "tool_use_id": self.id, "content": as_json(self.shown)}
        if self.search and self.search.shown:
            # A result that holds passages may hold nothing else, so the note follows it.
            passages = [passage_block(passage) for passage in self.search.shown_passages]
            notes = [{"type": "text", "text": note} for note in [self.search.note] if note]
            return [{**result, "content": passages}, *notes]
        return [{**result, "is_error": True} if self.is_error else result]


def as_json(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def signature(name: str, input: Any) -> str:
    return json.dumps([name, input], sort_keys=True)


def recorded(use: Block, result: str, output: Output) -> ToolCall:
    return ToolCall(
        id=use["id"], name=use["name"], input=use["input"], result=result, **dict(output)
    )


def failure(message: str) -> Output:
    return Output(data={"error": message}, is_error=True, is_evidence=False)
