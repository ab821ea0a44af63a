"""What the services ask of a language model.

Messages and blocks have the shape of Anthropic's Messages API, as plain JSON, so that a stored
transcript can be sent again unchanged. Other providers translate.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

Block = dict[str, Any]
Message = dict[str, Any]


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    input_schema: dict[str, Any]


@dataclass(frozen=True)
class ModelRequest:
    system: str
    messages: Sequence[Message]
    max_tokens: int
    tools: Sequence[ToolSpec] = ()
    tool_choice: Literal["auto", "none"] = "auto"
    # Cache-augmented mode: blocks that open the first user turn and join the cached prefix.
    cached_blocks: Sequence[Block] = ()
    # The next request is likely to begin with all of this one, which is then worth caching.
    will_grow: bool = False


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cache_write_tokens: int = 0
    cache_read_tokens: int = 0

    @property
    def total(self) -> int:
        cached = self.cache_write_tokens + self.cache_read_tokens
        return self.input_tokens + cached + self.output_tokens


@dataclass(frozen=True)
class ModelResponse:
    content: list[Block]
    stop_reason: str
    usage: Usage


class ModelError(Exception):
    """One failed attempt. The message is safe to log: it quotes no prompt."""

    def __init__(
        self, message: str, *, retryable: bool, maybe_billed: bool, retry_after: float | None = None
    ) -> None:
        super().__init__(message)
        self.retryable = retryable
        self.maybe_billed = maybe_billed
        self.retry_after = retry_after
        self.status: int | None = None
        self.provider_message = ""  # it can quote the prompt, so it is never logged or stored

    @property
    def refuses_content(self) -> bool:
        """It is about what the request holds, such as a file, so another request may work."""
        return self.status in (400, 413, 415, 422)

    def answered(self, status: int, provider_message: str) -> "ModelError":
        self.status, self.provider_message = status, provider_message[:500]
        return self


class LanguageModel(Protocol):
    @property
    def name(self) -> str: ...

    async def complete(self, request: ModelRequest, timeout: float) -> ModelResponse:
        """One attempt, never retried here: the caller budgets for each. Raises `ModelError`."""

    async def close(self) -> None: ...


def blocks_of(content: str | Sequence[Block]) -> Sequence[Block]:
    """The content of a message or tool result, where a string is short for one text block."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content
