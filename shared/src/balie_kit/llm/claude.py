"""Claude, through the Anthropic SDK."""

import asyncio
import json
import re
from functools import cache
from typing import Any

import aiohttp
import anthropic
import httpx2

from balie_kit.llm.failures import no_answer, status_error, unreadable
from balie_kit.llm.port import ModelError, ModelRequest, ModelResponse, Usage, blocks_of

_CACHE_MARK = {"cache_control": {"type": "ephemeral"}}
_WORKSPACE = "anthropic-workspace-id"
# By aiohttp's own names: the SDK calls a connection that broke in mid-request a `ConnectError` too.
_NEVER_SENT = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.ClientHttpProxyError,
)
_VERSION = re.compile(r"claude-[a-z]+-(\d+)(?:-(\d{1,2}))?\b")
_FIELD_PATH = re.compile(r"[a-z_]+(\.\w+)*(?=:)")
# One for all clients, since loading the trusted certificates is slow.
_tls = cache(httpx2.create_ssl_context)


class Claude:
    def __init__(
        self, name: str, api_key: str, base_url: str | None = None, workspace: str | None = None
    ) -> None:
        self.name = name
        self._takes_effort = _takes_effort(name)
        self._client = anthropic.AsyncAnthropic(
            api_key=api_key,
            base_url=base_url,
            max_retries=0,
            # The default transport takes twice the CPU for a call.
            http_client=anthropic.DefaultAioHttpClient(verify=_tls()),
            default_headers={_WORKSPACE: workspace} if workspace else None,
        )

    async def complete(self, request: ModelRequest, timeout: float) -> ModelResponse:
        try:
            # The SDK's time-out is per read, so a trickling response would outlast it.
            async with asyncio.timeout(timeout):
                # `messages.create` would turn the JSON into typed objects, and we back into JSON.
                answer = await self._client.post(
                    "/v1/messages",
                    content=json.dumps(self._body(request), separators=(",", ":")).encode(),
                    cast_to=bytes,
                    options={"timeout": httpx2.Timeout(timeout, connect=min(timeout / 2, 5))},
                )
        except anthropic.APIStatusError as error:
            raise self._refusal(error) from None
        except (anthropic.APIConnectionError, TimeoutError) as error:
            sent = not isinstance(error.__cause__ and error.__cause__.__cause__, _NEVER_SENT)
            raise no_answer(self.name, error, sent=sent) from None
        try:
            return _read(json.loads(answer))
        except (ValueError, KeyError, TypeError):
            raise unreadable(self.name) from None

    async def close(self) -> None:
        await self._client.close()

    def _body(self, request: ModelRequest) -> dict[str, Any]:
        """Cache marks close the parts that all customers share, and a transcript that grows."""
        body: dict[str, Any] = {"model": self.name, "max_tokens": request.max_tokens}
        if request.tools:
            tools: list[dict[str, Any]] = [
                {"name": t.name, "description": t.description, "input_schema": t.input_schema}
                for t in request.tools
            ]
            tools[-1] |= _CACHE_MARK
            body |= {"tools": tools, "tool_choice": {"type": request.tool_choice}}
        if request.system.strip():
            body["system"] = [{"type": "text", "text": request.system, **_CACHE_MARK}]
        messages = body["messages"] = list(request.messages)
        if request.cached_blocks:
            opening = [*request.cached_blocks[:-1], request.cached_blocks[-1] | _CACHE_MARK]
            if messages and messages[0]["role"] == "user":
                opening += blocks_of(messages.pop(0)["content"])
            messages.insert(0, {"role": "user", "content": opening})
        if request.will_grow:
            *blocks, last = blocks_of(messages[-1]["content"])
            messages[-1] = messages[-1] | {"content": [*blocks, last | _CACHE_MARK]}
        if self._takes_effort:
            body["output_config"] = {"effort": "low"}
        return body

    def _refusal(self, error: anthropic.APIStatusError) -> ModelError:
        # The API's own message can quote the prompt, so only the field that it names is kept.
        problem = error.body.get("error") if isinstance(error.body, dict) else None
        said = str(problem.get("message", "")) if isinstance(problem, dict) else error.response.text
        field = _FIELD_PATH.match(said)
        fix = "set ANTHROPIC_WORKSPACE_ID" if _WORKSPACE in said else None
        detail = (error.error_code or error.type, field and field[0], error.request_id, fix)
        return status_error(
            self.name,
            error.status_code,
            error.response.headers,
            ", ".join(str(part) for part in detail if part),
            lasting=error.error_code == "enforced_spend_limit_reached",
        ).answered(error.status_code, said)


def _takes_effort(name: str) -> bool:
    version = _VERSION.search(name)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= (4, 6)


def _read(message: dict[str, Any]) -> ModelResponse:
    usage = message["usage"]
    return ModelResponse(
        # The API can write an empty text block, but refuses to be sent one.
        content=[block for block in message["content"] if block["type"] != "text" or block["text"]],
        stop_reason=message["stop_reason"] or "unknown",
        usage=Usage(
            input_tokens=int(usage["input_tokens"]),
            output_tokens=int(usage["output_tokens"]),
            cache_write_tokens=int(usage.get("cache_creation_input_tokens") or 0),
            cache_read_tokens=int(usage.get("cache_read_input_tokens") or 0),
        ),
    )
