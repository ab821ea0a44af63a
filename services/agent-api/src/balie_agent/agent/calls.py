"""A tool call and what came of it, as the loop sees it and a step stores it."""

import json
from typing import Any, Literal

from pydantic import BaseModel

from balie_contracts.rag import SearchResponse
from balie_kit.checking.citations import passage_block
from balie_kit.llm.port import Block


class Search(SearchResponse):
    query: str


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


class ToolCall(Output):
    id: str
    name: str
    input: Any
    result: str  # ok, repeated, skipped, unknown_tool, forbidden, bad_arguments, refused or error
    first_page: dict[str, Any] | None = None  # what the model gets in place of large `data`

    @property
    def shown(self) -> Any:
        return self.first_page or self.data

    def block(self) -> Block:
        content: Any = as_json(self.shown)
        if self.search and self.search.answerable:
            content = [passage_block(passage) for passage in self.search.passages]
        block = {"type": "tool_result", "tool_use_id": self.id, "content": content}
        return block | {"is_error": True} if self.is_error else block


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
