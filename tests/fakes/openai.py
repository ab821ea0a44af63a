"""A strict stand-in for an OpenAI-compatible server, driven by the same brains as `FakeClaude`.

fake = FakeOpenAI(brain)
with serve(fake) as url: ...  # BALIE_OPENAI_BASE_URL=f"{url}/v1"
"""

import email.parser
import email.policy
import json
import re
import secrets
from dataclasses import dataclass

from tests.fakes.brains import Reply, Request
from tests.fakes.claude_rules import require
from tests.fakes.model_server import FakeModel, Refused, count_tokens, parse_json

_FINISH_REASONS = {
    "end_turn": "stop",
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "refusal": "content_filter",
}
_FIELDS = {"model", "messages", "max_tokens", "temperature", "tools", "tool_choice"}
_FIELDS |= {"max_completion_tokens", "reasoning_effort"}
# A passage runs to the next one. Where the last one ends only a reader can tell, so this takes
# its first paragraph and leaves the rest as the user's text.
_PASSAGE = re.compile(
    r"^\[\d+\] ([^\n]*)\n(.*?(?=\n\n\[\d+\] )|.*?(?=\n\n|\Z))", re.DOTALL | re.MULTILINE
)
_AUDIO = (".flac", ".mp3", ".mp4", ".mpeg", ".mpga", ".m4a", ".ogg", ".oga", ".wav", ".webm")


@dataclass(frozen=True)
class Upload:
    filename: str
    audio: bytes
    fields: dict


class FakeOpenAI(FakeModel):
    """`transcript` is a text, a `fail(...)`, or a function from an `Upload` to either.

    `plays` adds the ways of "gpt-6", "gemini-3", "ollama" or "llama.cpp".
    """

    def __init__(self, *args, transcript="Qual o prazo para devolver um produto?", **kwargs):
        super().__init__(*args, **kwargs)
        self.transcript = transcript
        self.uploads = []
        self.plays = None
        self.context = 4096  # of "ollama" and "llama.cpp"

    async def handle(self, path, headers, body, receive):
        authorised = (
            self.api_key is None or headers.get("authorization") == f"Bearer {self.api_key}"
        )
        require(authorised, "Incorrect API key", 401)
        if path == "/v1/audio/transcriptions":
            return self._transcribe(headers, body)
        require(path == "/v1/chat/completions", f"Not found: {path}", 404)
        body = parse_json(body)
        try:
            request = Request(body, _translate(body))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise Refused(f"A field is missing or has the wrong type: {error!r}") from None
        self._refuse_as_played(body)
        reply = await self.think(request, receive)
        return self.unusual(reply) or (200, {}, self._as_played(_completion(request, reply)))

    def _refuse_as_played(self, body):
        if self.plays == "gpt-6":
            require(
                "max_tokens" not in body,
                "Unsupported parameter: 'max_tokens' is not supported with this model."
                " Use 'max_completion_tokens' instead.",
            )
            require("temperature" not in body, "Unsupported value: 'temperature'")
            require(
                "tools" not in body or body.get("reasoning_effort") == "none",
                "Function tools with reasoning_effort are not supported in /v1/chat/completions.",
            )
        elif self.plays == "gemini-3":
            for calls in filter(None, (each.get("tool_calls") for each in body["messages"])):
                is_signed = calls[0].get("extra_content") == _signature(calls[0])
                require(is_signed, "Function call is missing a thought_signature")
        elif self.plays == "llama.cpp":
            fits = count_tokens(json.dumps(body)) <= self.context
            require(fits, "the request exceeds the available context size")

    def _as_played(self, completion):
        usage = completion["usage"]
        if self.plays == "gemini-3":
            for call in (completion["choices"][0]["message"]["tool_calls"] or ())[:1]:
                call["extra_content"] = _signature(call)
        elif self.plays == "ollama":
            usage["prompt_tokens"] = min(usage["prompt_tokens"], self.context)
        return completion

    def error_body(self, status, message, error_code=None):
        return {"error": {"message": message, "type": "invalid_request_error", "code": error_code}}

    def _transcribe(self, headers, body):
        head = f"content-type: {headers.get('content-type')}\r\n\r\n".encode()
        form = email.parser.BytesParser(policy=email.policy.HTTP).parsebytes(head + body)
        parts = {p.get_param("name", header="content-disposition"): p for p in form.iter_parts()}
        require({"file", "model"} <= set(parts), "file and model are required")
        file = parts.pop("file")
        fields = {name: part.get_payload(decode=True).decode() for name, part in parts.items()}
        upload = Upload(file.get_filename() or "", file.get_payload(decode=True), fields)
        require(upload.audio and upload.filename.endswith(_AUDIO), "Unrecognized file format")
        require(len(upload.audio) <= 25 * 2**20, "Maximum content size exceeded", 413)
        self.uploads.append(upload)
        heard = self.transcript(upload) if callable(self.transcript) else self.transcript
        return self.unusual(heard) if isinstance(heard, Reply) else (200, {}, {"text": heard})


def _signature(call):
    return {"google": {"thought_signature": f"signed {call['id']}"}}


def _translate(body):
    """Checks the request as a strict chat template would, and gives it the shape brains read."""
    require(set(body) <= _FIELDS, f"Unrecognized arguments: {set(body) - _FIELDS}")
    require(body.get("tools") != [], "tools: may not be empty")
    require("tools" in body or "tool_choice" not in body, "tool_choice: only allowed with tools")
    system, messages, waiting, previous = "", [], [], None
    for n, message in enumerate(body["messages"]):
        role, text = message["role"], message["content"]
        require(isinstance(text, str), f"messages.{n}.content: must be a string")
        require(role != previous or role == "tool", f"messages.{n}: roles must alternate")
        require(role == "tool" or not waiting, f"messages.{n}: a tool call has no answer")
        if role == "system":
            require(n == 0, "The system message must come first")
            system = text
        elif role == "assistant":
            calls = [_tool_use(call) for call in message.get("tool_calls", ())]
            waiting = [call["id"] for call in calls]
            messages.append({"role": role, "content": [{"type": "text", "text": text}, *calls]})
        else:
            content = _with_passages(text)
            if role == "tool":
                require(message["tool_call_id"] in waiting, f"messages.{n}: answers no tool call")
                waiting.remove(message["tool_call_id"])
                content = [_tool_result(message, content)]
            if previous == "tool":
                messages[-1]["content"] += content
            else:
                messages.append({"role": "user", "content": content})
        previous = role
    require(previous in ("user", "tool") and not waiting, "messages: must end with the user's turn")
    tools = [tool["function"] for tool in body.get("tools", ())]
    return {"model": body["model"], "system": system, "messages": messages, "tools": tools}


def _tool_use(call):
    name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
    return {"type": "tool_use", "id": call["id"], "name": name, "input": arguments}


def _tool_result(message, content):
    failed = message["content"].startswith("Error: ")
    return {
        "type": "tool_result",
        "tool_use_id": message["tool_call_id"],
        "content": message["content"].removeprefix("Error: ") if failed else content,
        "is_error": failed,
    }


def _with_passages(text):
    passages = [
        {"type": "search_result", "source": "", "title": title, "content": words}
        for title, words in _PASSAGE.findall(text)
    ]
    return [*passages, {"type": "text", "text": _PASSAGE.sub("", text).strip()}]


def _completion(request, reply):
    text, calls = "", []
    for block in reply.content:
        if block["type"] == "text":
            cited = (citation["search_result_index"] for citation in block.get("citations", ()))
            text += block["text"] + "".join(f" [{index + 1}]" for index in cited)
        elif request.may_call_tools:
            function = {"name": block["name"], "arguments": json.dumps(block["input"])}
            call_id = f"call_{secrets.token_hex(8)}"
            calls.append({"id": call_id, "type": "function", "function": function})
    message = {"role": "assistant", "content": text or None, "tool_calls": calls or None}
    reason = reply.stop_reason or ("tool_use" if calls else "end_turn")
    request.usage = {
        "prompt_tokens": reply.usage.get("input_tokens", count_tokens(json.dumps(request.body))),
        "completion_tokens": reply.usage.get("output_tokens", count_tokens(json.dumps(message))),
    }
    choice = {"index": 0, "message": message, "finish_reason": _FINISH_REASONS.get(reason, reason)}
    return {"object": "chat.completion", "choices": [choice], "usage": request.usage}
