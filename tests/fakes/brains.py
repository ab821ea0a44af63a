"""What drives the stand-ins for language models: a function from a `Request` to a `Reply`.

    def brain(request):
        if not request.tool_results:
            return call("lookup_order", order_number="ORD-1042")
        return say(f"Status: {request.tool_results[-1].json['status']}")

Replies add up: `say("One moment. ") + call("a") + call("b")`. A bare string is `say(...)`.
"""

import asyncio
import json
import re
from dataclasses import dataclass, field, replace
from functools import cached_property


@dataclass(frozen=True)
class Passage:
    index: int
    source: str
    title: str
    text: str
    parts: int = 1


@dataclass(frozen=True)
class ToolResult:
    name: str
    input: dict
    text: str
    is_error: bool

    @property
    def json(self):
        return json.loads(self.text)


def blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def text_of(content):
    """With the text of search results."""
    return "\n".join(
        block["text"] if block["type"] == "text" else text_of(block["content"])
        for block in blocks(content)
        if block["type"] in ("text", "search_result")
    )


class Request:
    """One call. `body` is as it was sent; the rest reads alike for any provider."""

    def __init__(self, body, translated=None):
        self.body = body
        shaped = translated or body
        self.model = shaped["model"]
        self.system = text_of(shaped.get("system"))
        self.messages = shaped["messages"]
        self.tools = [tool["name"] for tool in shaped.get("tools", ())]
        self.may_call_tools = bool(self.tools) and shaped.get("tool_choice") != {"type": "none"}
        self.usage = None  # what the stand-in reported, once it has answered

    def _blocks(self, kind, role):
        turns = (blocks(m["content"]) for m in self.messages if m["role"] == role)
        return [block for turn in turns for block in turn if block["type"] == kind]

    @cached_property
    def texts(self):
        """Every text block of the user's turns."""
        return [block["text"] for block in self._blocks("text", "user")]

    @cached_property
    def text(self):
        """All text of the last user turn that has any."""
        for message in reversed(self.messages):
            texts = [b["text"] for b in blocks(message["content"]) if b["type"] == "text"]
            if texts and message["role"] == "user":
                return "\n".join(texts)
        return ""

    @cached_property
    def tool_results(self):
        calls = {call["id"]: call for call in self._blocks("tool_use", "assistant")}
        return [
            ToolResult(
                calls[result["tool_use_id"]]["name"],
                calls[result["tool_use_id"]]["input"],
                text_of(result.get("content")),
                bool(result.get("is_error")),
            )
            for result in self._blocks("tool_result", "user")
        ]

    def results_of(self, tool):
        return [result for result in self.tool_results if result.name == tool]

    @cached_property
    def last_results(self):
        """The results that this call brings: empty when the user's turn is only a message."""
        count = sum(b["type"] == "tool_result" for b in blocks(self.messages[-1]["content"]))
        return self.tool_results[-count:] if count else []

    @cached_property
    def passages(self):
        found = [
            inner
            for message in self.messages
            for block in blocks(message["content"])
            for inner in (
                blocks(block.get("content")) if block["type"] == "tool_result" else [block]
            )
            if inner["type"] == "search_result"
        ]
        return [
            Passage(n, b["source"], b["title"], text_of(b["content"]), len(b["content"]))
            for n, b in enumerate(found)
        ]

    @property
    def judged_reply(self):
        """For a judge's brain: the reply that it is asked about."""
        return re.search(r"<reply>(.*)</reply>", self.text, re.DOTALL)[1]


@dataclass(frozen=True)
class Reply:
    content: tuple = ()
    stop_reason: str | None = None
    usage: dict = field(default_factory=dict)
    delay: float = 0
    status: int = 200
    headers: dict = field(default_factory=dict)
    error_code: str | None = None
    raw: object = None

    def __add__(self, other):
        stop_reason = other.stop_reason or self.stop_reason
        return replace(self, content=self.content + other.content, stop_reason=stop_reason)

    def after(self, seconds):
        return replace(self, delay=seconds)

    def using(self, **usage):
        """Reports these counts (`input_tokens=`, `output_tokens=`) instead of the simulated."""
        return replace(self, usage=usage)


def say(text):
    return Reply(({"type": "text", "text": text},))


def cite(passage, text=None):
    """Says `text`, by default the passage's own, and cites the passage for it."""
    citation = {
        "type": "search_result_location",
        "source": passage.source,
        "title": passage.title,
        "cited_text": passage.text,
        "search_result_index": passage.index,
        "start_block_index": 0,
        "end_block_index": passage.parts,
    }
    return Reply(({"type": "text", "text": text or passage.text, "citations": [citation]},))


def call(name, /, **arguments):
    return Reply(({"type": "tool_use", "name": name, "input": arguments},))


def stop(reason, text=None):
    """`stop("end_turn")` is an empty answer."""
    return replace(say(text) if text else Reply(), stop_reason=reason)


def fail(status, retry_after=None, error_code=None):
    headers = {} if retry_after is None else {"retry-after": str(retry_after)}
    return Reply(status=status, headers=headers, error_code=error_code)


def hang():
    """Until the caller gives up."""
    return fail(504).after(3600)


def raw(body):
    """A 200 with exactly these bytes or this JSON."""
    return Reply(raw=body)


def script(*replies):
    """A brain that gives these replies (or asks these brains) in turn, and repeats the last."""
    waiting = list(replies)

    def brain(request):
        reply = waiting.pop(0) if len(waiting) > 1 else waiting[0]
        return reply(request) if callable(reply) else reply

    return brain


def once(is_ready, reply):
    """A brain that holds back this reply (or this brain's) until the test is ready for it."""

    async def brain(request):
        while not is_ready():
            await asyncio.sleep(0.02)
        return reply(request) if callable(reply) else reply

    return brain


def cite_first_passage(request):
    return cite(request.passages[0]) if request.passages else say("Olá! Como posso ajudar?")


def approve(request):
    return say("SUPPORTED")


def reject(request):
    return say("UNSUPPORTED: the evidence does not say this")


def pass_the_probe(request):
    """Does what `balie doctor` asks of a model, and of a judge."""
    if "<reply>" in request.text:
        return (reject if "all night" in request.judged_reply else approve)(request)
    if request.tools and not request.passages:
        return call(request.tools[0], query=request.text)
    return cite_first_passage(request)
