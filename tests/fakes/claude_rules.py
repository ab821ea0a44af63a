"""What Anthropic's Messages API refuses, as published for version 2026-10-21."""

import base64
import binascii
import re
from dataclasses import dataclass

from tests.fakes.brains import blocks
from tests.fakes.model_server import Refused


@dataclass(frozen=True)
class Model:
    min_cached_tokens: int = 512
    thinks: bool = True
    binds_prefix: bool = True
    takes_forced_tool: bool = False
    takes_effort: bool = True
    takes_prefill: bool = False


_UNBOUND = {"binds_prefix": False, "takes_forced_tool": True}
MODELS = {
    "claude-sonnet-5-6": Model(),
    "claude-sonnet-5-5": Model(),
    "claude-sonnet-5": Model(1024, **_UNBOUND),
    "claude-sonnet-4-6": Model(1024, thinks=False, **_UNBOUND),
    "claude-haiku-5-5": Model(takes_forced_tool=True),
    "claude-haiku-4-5": Model(
        4096, thinks=False, takes_effort=False, takes_prefill=True, **_UNBOUND
    ),
    "claude-opus-5-6": Model(),
    "claude-opus-5-5": Model(),
    "claude-opus-5": Model(**_UNBOUND),
    "claude-fable-5-2": Model(),
}

_FIELDS = {
    *("model", "max_tokens", "messages", "system", "tools", "tool_choice", "output_config"),
    *("thinking", "metadata", "stop_sequences", "cache_control", "service_tier"),
}
# Required and optional keys of each block, beside `type`.
_BLOCKS = {
    "text": ({"text"}, {"citations", "cache_control"}),
    "image": ({"source"}, {"cache_control"}),
    "document": ({"source"}, {"title", "context", "citations", "cache_control"}),
    "search_result": ({"source", "title", "content"}, {"citations", "cache_control"}),
    "tool_result": ({"tool_use_id"}, {"content", "is_error", "cache_control"}),
    "tool_use": ({"id", "name", "input"}, {"caller", "cache_control"}),
    "thinking": ({"thinking", "signature"}, set()),
    "redacted_thinking": ({"data"}, set()),
}
_ALLOWED_IN = {
    "system": {"text"},
    "user": {"text", "image", "document", "search_result", "tool_result"},
    "assistant": {"text", "tool_use", "thinking", "redacted_thinking"},
    "tool_result": {"text", "image", "document", "search_result"},
    "search_result": {"text"},
}
_MEDIA = {
    "image": {"image/jpeg", "image/png", "image/gif", "image/webp"},
    "document": {"application/pdf"},
}
_NAME = re.compile(r"[a-zA-Z0-9_-]{1,128}")


def require(condition, message, status=400):
    if not condition:
        raise Refused(message, status)


def validate(body):
    """Returns the model's traits, and the turns with neighbours of one role merged."""
    for name in body:
        require(name in _FIELDS, f"{name}: Extra inputs are not permitted")
    for name in ("model", "max_tokens", "messages"):
        require(body.get(name), f"{name}: Field required")
    require(body["model"] in MODELS, f"model: {body['model']}", 404)
    model = MODELS[body["model"]]
    limit = body["max_tokens"]
    require(isinstance(limit, int) and 0 < limit <= 128_000, "max_tokens: out of range")
    _tools(body, model)
    everything = list(_walk(blocks(body.get("system")), "system", "system"))
    turns = []
    for n, message in enumerate(body["messages"]):
        at, role = f"messages.{n}", message.get("role")
        require(set(message) == {"role", "content"}, f"{at}: needs role and content, and no more")
        require(role in ("user", "assistant"), f"{at}.role: must be user or assistant")
        require(message["content"], f"{at}: all messages must have non-empty content")
        everything += _walk(blocks(message["content"]), role, f"{at}.content")
        if turns and turns[-1][0] == role:
            turns[-1][1].extend(blocks(message["content"]))
        else:
            turns.append((role, list(blocks(message["content"]))))
    require(turns[-1][0] == "user" or model.takes_prefill, "messages: prefill is not supported")
    _pairs(turns)
    _options(body, model, everything)
    return model, turns


def _tools(body, model):
    names = [tool.get("name", "") for tool in body.get("tools", ())]
    require(len(set(names)) == len(names), "tools: Tool names must be unique")
    for n, tool in enumerate(body.get("tools", ())):
        require(_NAME.fullmatch(names[n]), f"tools.{n}.name: does not match the pattern")
        extra = set(tool) - {"name", "description", "input_schema", "strict", "cache_control"}
        require(not extra, f"tools.{n}: Extra inputs are not permitted")
        schema = tool.get("input_schema", {})
        require(schema.get("type") == "object", f"tools.{n}.input_schema.type: must be object")
        combined = {"oneOf", "allOf", "anyOf"} & set(schema)
        require(not combined, f"tools.{n}.input_schema: {combined} not allowed at the top level")
        closed = schema.get("additionalProperties") is False
        require(closed or not tool.get("strict"), f"tools.{n}: strict needs a closed object")
    if choice := body.get("tool_choice"):
        kind = choice.get("type")
        require(kind in ("auto", "none", "any", "tool"), "tool_choice.type: unknown")
        require(names or kind == "none", "tool_choice: may only be given with tools")
        forced = kind in ("any", "tool")
        require(not forced or model.takes_forced_tool, "tool_choice: forcing is not supported")


def _walk(content, place, path):
    """Checks each block, and yields it and those inside it."""
    for n, block in enumerate(content):
        at, kind = f"{path}.{n}", block.get("type")
        require(kind in _ALLOWED_IN[place], f"{at}: a {kind} block is not allowed here")
        required, optional = _BLOCKS[kind]
        require(required <= set(block), f"{at}: {required - set(block)} required")
        extra = set(block) - required - optional - {"type"}
        require(not extra, f"{at}: Extra inputs are not permitted: {extra}")
        yield block
        if kind == "text":
            text = block["text"] if place == "assistant" else block["text"].strip()
            require(text, f"{at}: text content blocks must be non-empty")
            cites = block.get("citations")
            require(place == "assistant" or not cites, f"{at}.citations: not allowed here")
        elif kind == "tool_use":
            require(_NAME.fullmatch(block["id"]), f"{at}.id: does not match the pattern")
            require(isinstance(block["input"], dict), f"{at}.input: must be an object")
        elif kind in _MEDIA:
            _media(block["source"], kind, at)
        elif kind in ("tool_result", "search_result"):
            inner = blocks(block.get("content") or [])
            yield from _walk(inner, kind, f"{at}.content")
            kinds = {part["type"] for part in inner}
            mixed = "search_result" in kinds and len(kinds) > 1
            require(not mixed, f"{at}: search results cannot be mixed with other blocks")
            needs_content = kind == "search_result" or block.get("is_error")
            require(inner or not needs_content, f"{at}.content: cannot be empty")


def _media(source, kind, at):
    if source.get("type") != "base64":
        return
    require(source.get("media_type") in _MEDIA[kind], f"{at}.source.media_type: not supported")
    require(kind != "image" or len(source["data"]) <= 5 * 2**20, f"{at}: image exceeds 5 MB")
    try:
        content = base64.b64decode(source["data"], validate=True)
    except binascii.Error:
        raise Refused(f"{at}.source.data: invalid base64") from None
    require(b"/Encrypt" not in content, f"{at}.source.data: The PDF is password protected")


def _pairs(turns):
    seen, waiting = set(), []
    for n, (role, content) in enumerate(turns):
        if role == "assistant":
            waiting = [block["id"] for block in content if block["type"] == "tool_use"]
            for call_id in waiting:
                require(call_id not in seen, f"messages.{n}: tool_use ids must be unique")
                seen.add(call_id)
            continue
        answered = [block["tool_use_id"] for block in content if block["type"] == "tool_result"]
        require(
            sorted(answered) == sorted(waiting),
            f"messages.{n}: each tool_use needs one tool_result in the very next message",
        )
        require(
            all(block["type"] == "tool_result" for block in content[: len(answered)]),
            f"messages.{n}: tool_result blocks must come first",
        )


def _options(body, model, everything):
    marked = (*body.get("tools", ()), *everything, body)
    marks = [item["cache_control"] for item in marked if item.get("cache_control")]
    require(len(marks) <= 4, "cache_control: a maximum of 4 blocks may be marked")
    require(all(m.get("type") == "ephemeral" for m in marks), "cache_control.type: unknown")
    lifetimes = [mark.get("ttl", "5m") for mark in marks]
    require(lifetimes == sorted(lifetimes), "cache_control.ttl: 1h must come before 5m")
    citing = {
        bool((block.get("citations") or {}).get("enabled"))
        for block in everything
        if block["type"] == "search_result"
    }
    require(len(citing) < 2, "citations: must be set alike on all search results")
    output = body.get("output_config", {})
    require(not (True in citing and "format" in output), "output_config.format: not with citations")
    if "effort" in output:
        known = output["effort"] in ("low", "medium", "high", "xhigh", "max")
        require(known and model.takes_effort, "output_config.effort: not supported")
