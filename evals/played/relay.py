"""Shows a player each request that reaches the stand-in for Claude, and passes its response on."""

import asyncio
import json
import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from balie_kit.llm.port import Block, blocks_of
from played.folder import Tray, name_of
from tests.fakes import brains

_CITATION = re.compile(r"\s*\[\[(\d+)\]\]")
# The clock moves between two measurements, and a request is the same for all that.
_CLOCK = re.compile(r'"now": "[^"]*"|<now>.*?</now>')


async def ask(tray: Tray, instructions: str, request: str) -> Any:
    id = name_of(instructions + _CLOCK.sub("", request))
    tray.post(id, instructions, request)
    while (response := tray.response(id)) is None:  # noqa: ASYNC110
        await asyncio.sleep(1)
    return response


class Relay:
    """A brain. A response is `{"id", "text", "calls"}`, and `[[3]]` in its text cites a passage."""

    def __init__(self, tray: Tray) -> None:
        self._tray = tray

    async def __call__(self, request: Any) -> Any:
        tools = [
            json.dumps({key: tool[key] for key in ("name", "description", "input_schema")})
            for tool in request.body.get("tools", ())
        ]
        instructions = "\n".join([request.system, *(["\nTOOLS", *tools] if tools else [])])
        response = await ask(self._tray, instructions, "\n".join(_lines(request)))
        return _reply(response, request)


def _lines(request: Any) -> Iterator[str]:
    numbers = count()
    for message in request.messages:
        yield f"=== {message['role']}"
        for block in blocks_of(message["content"]):
            yield from _block(block, numbers)
    if request.tools and not request.may_call_tools:
        yield "=== tool_choice: none"


def _block(block: Block, numbers: Iterator[int]) -> Iterator[str]:
    match block["type"]:
        case "text":
            yield block["text"]
        case "search_result":
            yield f"--- search_result {next(numbers)}: {block['title']} ({block['source']})"
            yield brains.text_of(block["content"])
            yield "---"
        case "tool_use":
            yield f"--- tool_use {block['name']} {json.dumps(block['input'], ensure_ascii=False)}"
        case "tool_result":
            yield "--- tool_result" + (" (is_error)" if block.get("is_error") else "")
            for inner in blocks_of(block["content"]):
                yield from _block(inner, numbers)


def _reply(response: dict[str, Any], request: Any) -> Any:
    reply = brains.Reply()
    *cited, rest = _CITATION.split(response.get("text") or "")
    for text, number in zip(cited[::2], map(int, cited[1::2]), strict=True):
        is_supplied = number < len(request.passages)
        reply += (
            brains.cite(request.passages[number], text or " ") if is_supplied else brains.say(text)
        )
    if rest:
        reply += brains.say(rest)
    for use in response.get("calls") or ():
        reply += brains.call(use["name"], **use["input"])
    return reply
