"""Plays recorded conversations through the real agent API, to see which replies get out.

A stand-in model makes the recorded calls and sends the recorded reply, again if it is sent back.
The tools give the recorded results, and the judge approves everything.
"""

import json
import tempfile
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest import mock

import httpx
import yaml
from pydantic import BaseModel
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from balie_agent.agent.calls import CALCULATE, HANDOFF
from balie_agent.extend import Call, Refused
from balie_agent.settings import Settings
from balie_cli.demo.shop import create_shop
from balie_contracts.runs import Run
from balie_evals.scenarios.stage import Stages, Surroundings
from balie_kit import clock
from balie_kit.checking.judge import INSTRUCTIONS as JUDGE_INSTRUCTIONS
from balie_kit.commands.serving import bind, serving, url_of
from regression.checkers.recordings import AIRLINE_NOW, TRANSFER, Conversation, RecordedCall, Turn

_CHARACTERS_A_TOKEN = 4


# Python tools, since the airline's take lists of records.
class LookUp(BaseModel):
    number: int  # of the call in the recording
    user_id: str = ""
    reservation_id: str = ""


class Search(BaseModel):
    number: int
    origin: str
    destination: str
    date: str


class Change(LookUp):
    cabin: str = ""
    payment_id: str = ""
    amount: int = 0
    total_baggages: int = 0
    nonfree_baggages: int = 0
    flights: list[Any] = []
    passengers: list[Any] = []


@dataclass
class _Script:
    made: list[RecordedCall] = field(default_factory=list)
    to_make: list[RecordedCall] = field(default_factory=list)
    reply: str = ""


@dataclass(frozen=True)
class Replayed:
    conversation: Conversation
    turn: Turn
    problems: list[str] | None  # None if the customer got the reply


_script = _Script()


async def look_up(arguments: LookUp, call: Call) -> Any:
    return _script.made[arguments.number].result


async def search(arguments: Search, call: Call) -> Any:
    return _script.made[arguments.number].result


async def change(arguments: Change, call: Call) -> Any:
    recorded = _script.made[arguments.number]
    if recorded.failed:
        raise Refused(recorded.result)
    return recorded.result


async def replay(conversations: Sequence[Conversation], policy: str) -> list[Replayed]:
    calls = [call for each in conversations for turn in each.turns for call in turn.calls]
    tools = {call.name: _tool(call) for call in calls if call.name not in (TRANSFER, CALCULATE)}
    config = {
        "business": {"language": "en", "timezone": str(AIRLINE_NOW.tzinfo)},
        "prices": {"recording": {"input": 0, "output": 0}},
        "tools": tools,
        "agents": {"support": {"policy": policy, "collection": None}},
    }
    async with AsyncExitStack() as stack:
        path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "balie.yaml"
        path.write_text(yaml.safe_dump(config), "utf-8")
        listener = stack.enter_context(bind("127.0.0.1", 0))
        model = Starlette(routes=[Route("/v1/chat/completions", _complete, methods=["POST"])])
        await stack.enter_async_context(serving(model, listener))
        now, since = clock.now, clock.now() - AIRLINE_NOW
        stack.enter_context(mock.patch.object(clock, "now", lambda: now() - since))
        # Nothing is read from the environment, so no real model can be reached.
        settings = Settings.model_construct(
            model="recording", openai_base_url=url_of(listener), requests_per_minute=10**6
        )
        around = Surroundings(
            settings,
            path,
            url_of(listener),
            "unused",
            create_shop,
            with_shop=False,
            live_tools=tuple(tools),
        )
        stages = await stack.enter_async_context(Stages(around).prepared())
        api = await stack.enter_async_context(stages.open())
        return [turn for each in conversations for turn in await _play(api, each)]


def _tool(call: RecordedCall) -> dict[str, Any]:
    name = call.name.replace("_", " ")
    tool = {"description": name, "public": True}
    if call.changes_something:
        effect = {"key": "{number}", "label": name, "automatic": True}
        return tool | {"python": f"{__name__}:change", "effect": effect}
    return tool | {"python": f"{__name__}:{'search' if 'search' in name else 'look_up'}"}


async def _play(api: httpx.AsyncClient, conversation: Conversation) -> list[Replayed]:
    played = []
    body: dict[str, Any] = {"customer": {"id": conversation.id}}
    for turn in conversation.turns:
        _script.to_make, _script.reply = list(turn.calls), turn.reply or ""
        response = await api.post("/v1/runs", json=body | {"input": turn.customer})
        while not (run := Run.model_validate_json(response.raise_for_status().content)).ended_at:
            response = await api.get(f"/v1/runs/{run.id}", params={"wait": "true"})
        body["conversation_id"] = run.conversation_id
        if turn.reply:
            is_sent = turn.reply.strip() in (run.final_answer or "")
            played.append(Replayed(conversation, turn, None if is_sent else await _why(api, run)))
    return played


async def _why(api: httpx.AsyncClient, run: Run) -> list[str]:
    steps = (await api.get(f"/v1/runs/{run.id}/steps")).json()["items"]
    repairs = [step["data"]["problems"] for step in steps if step["kind"] == "repair"]
    return repairs[0] if repairs else [f"The run ended so: {steps[-1]['data']}"]


async def _complete(request: Request) -> JSONResponse:
    messages = (await request.json())["messages"]
    message: dict[str, Any] = {"role": "assistant", "content": _script.reply}
    if messages[0]["content"].startswith(JUDGE_INSTRUCTIONS):
        message["content"] = "SUPPORTED"
    elif _script.to_make:
        message |= {"content": None, "tool_calls": [_next_call()]}
    reason = "tool_calls" if "tool_calls" in message else "stop"
    usage = {
        "prompt_tokens": len(await request.body()) // _CHARACTERS_A_TOKEN,
        "completion_tokens": len(json.dumps(message)) // _CHARACTERS_A_TOKEN,
    }
    choice = {"message": message, "finish_reason": reason}
    return JSONResponse({"choices": [choice], "usage": usage})


def _next_call() -> dict[str, Any]:
    call, number = _script.to_make.pop(0), len(_script.made)
    _script.made.append(call)
    name, arguments = call.name, call.arguments
    if name == TRANSFER:
        name, arguments = HANDOFF, {"reason": arguments["summary"][:1000], "unanswered": False}
    elif name != CALCULATE:
        arguments = arguments | {"number": number}
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"id": f"call_{number}", "type": "function", "function": function}
