"""A chat completion as a `ModelResponse`, whatever a small model made of the protocol."""

import json
import re
import secrets
import string
from collections.abc import Iterator, Sequence
from typing import Any

from balie_kit.llm.chat_request import Chat, signature_of
from balie_kit.llm.port import Block, ModelRequest, ModelResponse, Usage
from balie_kit.llm.tokens import estimate_input_tokens, estimate_text_tokens

# The only key of a tool's input when the arguments were no JSON object. No tool accepts it.
MALFORMED_ARGUMENTS = "arguments_were_not_a_json_object"
UNNAMED_TOOL = "unnamed_tool"

_STOP_REASONS = {"length": "max_tokens", "content_filter": "refusal"}
# Some templates put the opening tag in the prompt, and a cut-off answer lacks the closing one.
_THINKING = re.compile(r"\A.*</think>|<think>.*", re.DOTALL)
_WRITTEN_CALL = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)
_BARE_CALL = re.compile(
    r"(```(json)?\s*|\[TOOL_CALLS]\s*|<\|tool_call\|>\s*)?"
    r'(?P<json>(\[\s*)?\{\s*"(name|type|function|arguments|parameters)")'
)
_MARKS = re.compile(r"((?: ?\[\d{1,3}(?: ?[,;] ?\d{1,3})*\](?!\())+)")
_IDENTIFIER = re.compile(r"[A-Za-z0-9_-]{1,64}")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def read_completion(completion: dict[str, Any], request: ModelRequest, chat: Chat) -> ModelResponse:
    choice = completion["choices"][0]
    message = choice["message"]
    text = message.get("content") or ""
    if isinstance(text, list):
        text = "".join(part.get("text", "") for part in text)
    text, written = _split_written_calls(
        _THINKING.sub("", _UNSTORABLE.sub("", text)), [tool.name for tool in request.tools]
    )
    calls = (message.get("tool_calls") or written) if "tools" in chat.body else []
    content = [*_cited_text(text.strip(), chat.passages), *_tool_uses(calls, set(chat.call_ids))]
    stop_reason = _STOP_REASONS.get(
        choice.get("finish_reason"), "tool_use" if calls else "end_turn"
    )
    return ModelResponse(
        content,
        "refusal" if message.get("refusal") else stop_reason,
        _usage(completion.get("usage") or {}, request, message),
    )


def _split_written_calls(text: str, tools: Sequence[str]) -> tuple[str, list[Any]]:
    """A server with no parser for the model leaves calls in the text, which no customer may see."""
    written = _WRITTEN_CALL.findall(text)
    text = _WRITTEN_CALL.sub("", text)
    if (bare := _BARE_CALL.search(text)) and (
        not text[: bare.start()].strip()
        or any(f'"{name}"' in text[bare.start() :] for name in tools)
    ):
        try:  # what follows a call is the model's guess at its result
            end = json.JSONDecoder().raw_decode(text, bare.start("json"))[1]
        except ValueError:
            end = len(text)
        written, text = [*written, text[bare.start("json") : end]], text[: bare.start()]
    calls = []
    for parsed in map(_parse, written):
        calls += parsed if isinstance(parsed, list) else [parsed]
    return text, calls


def _tool_uses(calls: Sequence[Any], taken: set[str]) -> Iterator[Block]:
    for call in calls:
        call = call if isinstance(call, dict) else {}
        function = call["function"] if isinstance(call.get("function"), dict) else call
        call_id = _identifier(call.get("id"))
        if call_id is None or call_id in taken:
            # Nine letters, since Mistral's template accepts no other form.
            call_id = "".join(secrets.choice(string.ascii_letters) for _ in range(9))
        taken.add(call_id)
        yield {
            "type": "tool_use",
            "id": call_id,
            "name": _identifier(function.get("name")) or UNNAMED_TOOL,
            "input": _input(function.get("arguments", function.get("parameters"))),
            **(_parse(json.dumps(signature_of(call))) or {}),
        }


def _input(arguments: Any) -> dict[str, Any]:
    if arguments in (None, "", "null"):
        return {}
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    parsed = _parse(written)
    if isinstance(parsed, str):  # encoded twice
        parsed = _parse(parsed)
    return parsed if isinstance(parsed, dict) else {MALFORMED_ARGUMENTS: ascii(written)[1:-1][:200]}


def _parse(text: str) -> Any:
    """None for what is not JSON, or is JSON that a database would refuse (NaN, half an emoji)."""
    try:
        parsed = json.loads(text)
        stored = json.dumps(parsed, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return None
    return None if b"\\u0000" in stored else parsed


def _identifier(value: Any) -> str | None:
    return value if isinstance(value, str) and _IDENTIFIER.fullmatch(value) else None


def _cited_text(text: str, passages: Sequence[Block]) -> list[Block]:
    pieces = _MARKS.split(text)
    blocks: list[Block] = []
    citations: list[Block] = []
    for words, marks in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        citations += [_citation(int(n) - 1, passages) for n in re.findall(r"\d+", marks)]
        if words.strip():  # else the marks came first, and go with the text that follows
            blocks.append({"type": "text", "text": words})
            if citations:
                blocks[-1]["citations"], citations = citations, []
    if citations and blocks:
        blocks[-1].setdefault("citations", []).extend(citations)
    return blocks


def _citation(index: int, passages: Sequence[Block]) -> Block:
    """An invented number is passed on, for the check of citations to refuse."""
    invented: Block = {"source": "", "title": "", "content": []}
    passage = passages[index] if 0 <= index < len(passages) else invented
    return {
        "type": "search_result_location",
        "source": passage["source"],
        "title": passage["title"],
        "cited_text": "".join(part["text"] for part in passage["content"]),
        "search_result_index": index,
        "start_block_index": 0,
        "end_block_index": len(passage["content"]),
    }


def _usage(reported: dict[str, Any], request: ModelRequest, message: dict[str, Any]) -> Usage:
    """A count that is missing, zero or nonsense is estimated, so that limits still apply."""
    prompt = _count(reported.get("prompt_tokens")) or estimate_input_tokens(request)
    output = _count(reported.get("completion_tokens")) or min(
        request.max_tokens, estimate_text_tokens(json.dumps(message, ensure_ascii=False))
    )
    if _count(reported.get("prompt_tokens")):  # Gemini counts its thinking only in the total
        output = max(output, _count(reported.get("total_tokens")) - prompt)
    cached = min(prompt, _count((reported.get("prompt_tokens_details") or {}).get("cached_tokens")))
    return Usage(input_tokens=prompt - cached, output_tokens=output, cache_read_tokens=cached)


def _count(value: Any) -> int:
    return value if isinstance(value, int) and 0 < value < 10**8 else 0
