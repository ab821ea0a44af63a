"""A strict stand-in for Anthropic's Messages API. See `brains` for how to drive it.

    fake = FakeClaude(brain)
    with serve(fake) as url: ...  # ANTHROPIC_BASE_URL=url, and any ANTHROPIC_API_KEY

As a process: `python -m tests.fakes.claude --port 9100 [--brain module:function] [--delay 0.5]`.
"""

import argparse
import asyncio
import hashlib
import json
import pkgutil
import secrets
import time
from dataclasses import dataclass

import uvicorn

from tests.fakes.brains import Request, blocks, text_of
from tests.fakes.claude_rules import require, validate
from tests.fakes.model_server import FakeModel, Refused, count_tokens, parse_json

_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}
_LOOK_BACK = 20
_LIFETIMES = {"5m": 300, "1h": 3600}
_MEDIA_TOKENS = 1500
# Calls made after thinking have ids that say so, so that nothing is kept between requests.
_AFTER_THINKING = "toolu_th"


@dataclass(frozen=True)
class _Prefix:
    """The prompt up to and including one block."""

    digest: str
    tokens: int
    mark: dict | None


class FakeClaude(FakeModel):
    def __init__(self, *args, delay=0, **kwargs):
        super().__init__(*args, **kwargs)
        self.delay = delay  # added to every reply
        self.workspace = None  # set for a key that is not tied to one
        self.clock = time.monotonic
        self._cache = {}

    async def handle(self, path, headers, body, receive):
        require(path == "/v1/messages", f"Not found: {path}", 404)
        key = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
        require(key and self.api_key in (None, key), "invalid API key", 401)
        require("anthropic-version" in headers, "anthropic-version: header is required")
        is_placed = self.workspace in (None, headers.get("anthropic-workspace-id"))
        require(is_placed, "anthropic-workspace-id is required for this API key")
        require(len(body) <= 32 * 2**20, "Request exceeds the maximum size", 413)
        body = parse_json(body)
        try:
            model, turns = validate(body)
        except (AttributeError, KeyError, TypeError) as error:
            raise Refused(f"A field has the wrong type: {error!r}") from None
        prefixes = _prefixes(body, turns, model)
        request = Request(body)
        reply = await self.think(request, receive)
        if unusual := self.unusual(reply):
            return unusual

        content = [dict(block) for block in reply.content]
        if not request.may_call_tools:
            content = [block for block in content if block["type"] != "tool_use"]
        calls = [block for block in content if block["type"] == "tool_use"]
        for call in calls:
            call["id"] = (_AFTER_THINKING if model.thinks else "toolu_") + secrets.token_hex(10)
        output_tokens = min(body["max_tokens"], 10 + sum(map(_tokens, content)))
        if model.thinks and content:
            signature = _sign(prefixes[-1].digest, "")
            content.insert(0, {"type": "thinking", "thinking": "", "signature": signature})
        request.usage = self._input_usage(body, model, prefixes)
        request.usage |= {"output_tokens": output_tokens, **reply.usage}
        message = {
            "id": f"msg_{secrets.token_hex(10)}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
            "stop_reason": reply.stop_reason or ("tool_use" if calls else "end_turn"),
            "stop_sequence": None,
            "usage": request.usage,
        }
        return 200, {"request-id": f"req_{secrets.token_hex(10)}"}, message

    async def think(self, request, receive):
        if self.delay:
            await asyncio.sleep(self.delay)
        return await super().think(request, receive)

    def error_body(self, status, message, error_code=None):
        error = {"type": _ERROR_TYPES.get(status, "api_error"), "message": message}
        if error_code:
            error["details"] = {"error_code": error_code}
        return {"type": "error", "error": error, "request_id": f"req_{secrets.token_hex(10)}"}

    def _input_usage(self, body, model, prefixes):
        now, read, cached = self.clock(), 0, 0
        marks = {n: prefix.mark for n, prefix in enumerate(prefixes) if prefix.mark}
        if "cache_control" in body:
            marks[len(prefixes) - 1] = body["cache_control"]
        marks = {n: m for n, m in marks.items() if prefixes[n].tokens >= model.min_cached_tokens}
        for n in marks:
            for prefix in prefixes[max(0, n + 1 - _LOOK_BACK) : n + 1]:
                if self._cache.get((body["model"], prefix.digest), now) > now:
                    read = max(read, prefix.tokens)
        for n, mark in marks.items():
            self._cache[body["model"], prefixes[n].digest] = now + _LIFETIMES[mark.get("ttl", "5m")]
            cached = prefixes[n].tokens
        return {
            "input_tokens": prefixes[-1].tokens - cached,
            "cache_creation_input_tokens": cached - read,
            "cache_read_input_tokens": read,
        }


def _prefixes(body, turns, model):
    """Hashes the prompt block by block, and checks each thinking block against what precedes it.

    Thinking and cache marks stay out of the hash, since both may be removed. The order of keys
    counts: whether the real check minds it is not published.
    """
    running, tokens, prefixes = hashlib.sha256(), 0, []
    parts = [("tools", body.get("tools", ())), ("system", blocks(body.get("system"))), *turns]
    for role, content in parts:
        before = running.hexdigest()
        for block in content:
            if block.get("type") == "thinking":
                _check_signature(block, before, model)
                continue
            plain = {key: value for key, value in block.items() if key != "cache_control"}
            running.update(f"{role}{json.dumps(plain)}".encode())
            tokens += _tokens(plain)
            prefixes.append(_Prefix(running.hexdigest(), tokens, block.get("cache_control")))
    if len(turns) > 1 and all(block["type"] == "tool_result" for block in turns[-1][1]):
        last = turns[-2][1]
        thought = any(block.get("id", "").startswith(_AFTER_THINKING) for block in last)
        kept = any(block["type"] == "thinking" for block in last)
        require(kept or not thought, "messages: thinking blocks must be returned in a tool loop")
    return prefixes


def _sign(prefix_digest, thinking):
    prefix = prefix_digest[:24]
    return prefix + hashlib.sha256(f"signed {prefix} {thinking}".encode()).hexdigest()[:24]


def _check_signature(block, prefix_digest, model):
    signature = block["signature"]
    require(signature == _sign(signature, block["thinking"]), "Invalid signature in thinking block")
    same_prefix = signature == _sign(prefix_digest, block["thinking"])
    require(
        same_prefix or not model.binds_prefix,
        "Invalid signature in thinking block: it is bound to a different conversation",
    )


def _tokens(block):
    kind = block.get("type")
    if kind in ("image", "document"):
        return _MEDIA_TOKENS
    if kind == "tool_result":
        return 10 + sum(map(_tokens, blocks(block.get("content"))))
    is_text = kind in ("text", "search_result")
    return 3 + count_tokens(text_of([block]) if is_text else json.dumps(block))


def main():
    parser = argparse.ArgumentParser(description="A stand-in for Anthropic's Messages API.")
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--brain", default="tests.fakes.brains:cite_first_passage")
    parser.add_argument("--judge", default="tests.fakes.brains:approve")
    parser.add_argument("--delay", type=float, default=0, help="seconds added to every reply")
    options = parser.parse_args()
    brain, judge = map(pkgutil.resolve_name, (options.brain, options.judge))
    fake = FakeClaude(brain, judge, delay=options.delay, record=False)
    uvicorn.run(fake, port=options.port, log_level="warning", lifespan="off", backlog=4096)


if __name__ == "__main__":
    main()
