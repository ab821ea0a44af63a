"""A span for each call to a language model, by OpenTelemetry's conventions for generative AI."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from balie_kit import tracing
from balie_kit.llm.port import Block, LanguageModel, ModelRequest, ModelResponse, blocks_of


@dataclass(frozen=True)
class TracedModel:
    model: LanguageModel
    provider: str

    @property
    def name(self) -> str:
        return self.model.name

    async def complete(self, request: ModelRequest, timeout: float) -> ModelResponse:
        asked: tracing.Attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": self.provider,
            "gen_ai.request.model": self.name,
            "gen_ai.request.max_tokens": request.max_tokens,
        }
        with tracing.span(f"chat {self.name}", asked, "client"):
            response = await self.model.complete(request, timeout)
            usage = response.usage
            tracing.annotate(
                {
                    "gen_ai.response.finish_reasons": [response.stop_reason],
                    # By the conventions, this includes what was cached.
                    "gen_ai.usage.input_tokens": usage.total - usage.output_tokens,
                    "gen_ai.usage.output_tokens": usage.output_tokens,
                    "gen_ai.usage.cache_read.input_tokens": usage.cache_read_tokens,
                    "gen_ai.usage.cache_creation.input_tokens": usage.cache_write_tokens,
                }
            )
            if tracing.captures_content():
                tracing.annotate(_content(request, response))
            return response

    async def close(self) -> None:
        await self.model.close()


def _content(request: ModelRequest, response: ModelResponse) -> tracing.Attributes:
    reply = {"role": "assistant", "parts": _parts(response.content)}
    values = {
        "gen_ai.system_instructions": _parts(request.system),
        "gen_ai.input.messages": [
            {"role": each["role"], "parts": _parts(each["content"])} for each in request.messages
        ],
        "gen_ai.output.messages": [reply | {"finish_reason": response.stop_reason}],
    }
    return {name: json.dumps(value, ensure_ascii=False) for name, value in values.items()}


def _parts(content: str | Sequence[Block]) -> list[dict[str, Any]]:
    return [_part(block) for block in blocks_of(content)]


def _part(block: Block) -> dict[str, Any]:
    match block["type"]:
        case "text":
            return {"type": "text", "content": block["text"]}
        case "tool_use":
            call = {"id": block["id"], "name": block["name"], "arguments": block["input"]}
            return {"type": "tool_call", **call}
        case "tool_result":
            result = {"id": block["tool_use_id"], "response": _parts(block.get("content") or [])}
            return {"type": "tool_call_response", **result}
        case "search_result":
            return {"type": "search_result", "content": _parts(block["content"])}
        case other:  # files and thinking are left out
            return {"type": other}
