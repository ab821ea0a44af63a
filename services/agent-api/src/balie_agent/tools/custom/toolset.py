"""The port behind a business's own tools. A toolset only describes and carries out calls:
ownership, `keep` and the ledger are applied around it, in `declared`."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from pydantic import BaseModel

from balie_agent.config.tools import CustomTool
from balie_agent.conversations.identity import Identity
from balie_agent.tools.spec import parsed, schema_of
from balie_kit.errors import Unavailable


@dataclass(frozen=True)
class Call:
    """What code knows about a call. It is also the second parameter of a Python tool."""

    customer: Identity
    record: Any = None  # from `owner.lookup`
    idempotency_key: str | None = None  # for an effect; the same on every retry


@dataclass(frozen=True)
class Signature:
    description: str
    schema: dict[str, Any]  # JSON Schema, of just what the model may fill in
    parse: Callable[[Any], dict[str, Any]]  # raises `BadArguments`

    @classmethod
    def of(cls, description: str, model: type[BaseModel]) -> "Signature":
        return cls(
            description,
            schema_of(model),
            lambda given: parsed(model, given).model_dump(mode="json", by_alias=True),
        )


@dataclass(frozen=True)
class Request:
    """A call that is ready to be made. A read gives None if there is no such thing.

    For an effect, `Refused` means that nothing happened, and any other exception that it may have.
    """

    shown: dict[str, Any]  # for the operator, without credentials
    send: Callable[[], Awaitable[Any]]


class ErrorAnswer(Unavailable):
    """The other system reported an error in its own words, which may be about anyone."""


class Backend(Protocol):
    """One tool of a toolset. Both methods raise `Unavailable` while it cannot be used."""

    async def describe(self) -> Signature: ...

    async def prepare(self, arguments: dict[str, Any], call: Call) -> Request:
        """Raises now what would stop the call later, before anything is reserved or approved."""


class Toolset(Protocol):
    def backend(self, tool: CustomTool) -> Backend:
        """Called at start-up. Raises `ValueError` with what is wrong with the tool."""


@dataclass(frozen=True)
class Toolsets:
    """An account's toolsets."""

    http: Toolset
    python: Toolset
    mcp: Mapping[str, Toolset]

    def backend(self, tool: CustomTool) -> Backend:
        toolset = self.mcp[tool.mcp.server] if tool.mcp else self.http if tool.http else self.python
        return toolset.backend(tool)
