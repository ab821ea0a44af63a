"""The parameters that a chat-completions server takes. Names say little, since a deployment or
a gateway can call a model anything, so they are learnt from what the server refuses."""

from dataclasses import dataclass, replace
from typing import Any

TEMPERATURE = 0.1


@dataclass(frozen=True)
class Dialect:
    reasoning_effort: str | None = None
    takes_temperature: bool = True
    limit_field: str = "max_tokens"  # some servers silently ignore the newer name

    def parameters(self, max_tokens: int) -> dict[str, Any]:
        given = {
            self.limit_field: max_tokens,
            "temperature": TEMPERATURE if self.takes_temperature else None,
            "reasoning_effort": self.reasoning_effort,
        }
        return {name: value for name, value in given.items() if value is not None}

    def after(self, refusal: str) -> "Dialect | None":
        """What to try next, if the refusal is about a parameter that can still be changed."""
        if self.limit_field == "max_tokens" and "max_completion_tokens" in refusal:
            return replace(self, limit_field="max_completion_tokens")
        if self.takes_temperature and "temperature" in refusal:
            return replace(self, takes_temperature=False)
        if self.reasoning_effort is None and "reasoning_effort" in refusal:
            return replace(self, reasoning_effort="none")
        return None
