"""Other people's replies, with the evidence that their writers had."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from balie_contracts.rag import Passage
from balie_kit.checking import Action, Draft, Evidence, Findings, check_reply
from balie_kit.llm.port import Message

AIRLINE, RATED = "recorded-airline", "rated-replies"
AIRLINE_NOW = datetime(2024, 5, 15, 15, tzinfo=ZoneInfo("America/New_York"))
TRANSFER = "transfer_to_human_agents"
FULLY_FAITHFUL = 4


class RecordedCall(BaseModel):
    name: str
    arguments: dict[str, Any]
    result: Any

    @property
    def changes_something(self) -> bool:
        return self.name.startswith(("book_", "cancel_", "update_", "send_"))

    @property
    def failed(self) -> bool:
        return isinstance(self.result, str) and self.result.startswith("Error")


class Turn(BaseModel):
    customer: str
    calls: list[RecordedCall]
    reply: str | None


class Conversation(BaseModel):
    id: str
    turns: list[Turn]


@dataclass(frozen=True)
class Reply:
    text: str
    evidence: Evidence
    faithfulness: float | None = None
    conversation: Sequence[Message] = ()

    def findings(self, text: str | None = None) -> Findings:
        return check_reply(Draft(text or self.text, [], []), "en", self.evidence)


def airline_policy(folder: Path) -> str:
    return (folder / AIRLINE / "policy.md").read_text("utf-8")


def airline_conversations(folder: Path) -> list[Conversation]:
    lines = (folder / AIRLINE / "conversations.jsonl").read_bytes().splitlines()
    return [Conversation.model_validate_json(line) for line in lines]


def airline_replies(folder: Path) -> Iterator[Reply]:
    """Each with all that came before it, which is the most that could vouch for a wrong figure."""
    policy = airline_policy(folder)
    for conversation in airline_conversations(folder):
        for at, turn in enumerate(conversation.turns):
            so_far = conversation.turns[: at + 1]
            calls = [call for each in so_far for call in each.calls]
            effects = [call for call in calls if call.changes_something]
            evidence = Evidence(
                policy=policy,
                now=AIRLINE_NOW,
                tool_results=[_result(call) for call in calls],
                customer_texts=[each.customer for each in so_far],
                earlier_replies=[each.reply for each in so_far[:-1] if each.reply],
                actions=[
                    Action(c.name, "refused" if c.failed else "done", arguments=c.arguments)
                    for c in effects
                ],
                effect_tools={call.name: "" for call in effects},
                with_staff=any(call.name == TRANSFER for call in calls),
            )
            if turn.reply:
                yield Reply(turn.reply, evidence)


def rated_replies(folder: Path) -> Iterator[Reply]:
    for line in (folder / RATED / "replies.jsonl").read_bytes().splitlines():
        row = json.loads(line)
        evidence = Evidence(
            [Passage(document_id="page", title="", text=text, score=0) for text in row["passages"]],
            customer_texts=[turn["text"] for turn in row["history"] if turn["speaker"] == "user"],
        )
        turns = [
            {"role": "user" if turn["speaker"] == "user" else "assistant", "content": turn["text"]}
            for turn in row["history"]
        ]
        yield Reply(row["reply"], evidence, row["faithfulness"], turns)


def _result(call: RecordedCall) -> Any:
    if call.name == "calculate":
        return {"calculation": call.arguments["expression"], "result": call.result}
    return call.result
