"""What a tool is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from balie_agent.agent.calls import Output
from balie_agent.config.accounts import Account
from balie_agent.config.agents import Agent, Refunds
from balie_agent.conversations.identity import Identity
from balie_agent.effects.ports import DoneBefore, Operation, Proposal, Refused
from balie_agent.effects.weighing import Origin
from balie_agent.schema.effects import Effect
from balie_kit.config_file import describe
from balie_kit.llm.port import ToolSpec


class ToolError(Exception):
    """Goes back to the model as `is_error`."""


class BadArguments(ToolError):
    def __init__(self, faults: str) -> None:
        super().__init__(f"Bad arguments. {faults}"[:1000])


class NeedsIdentity(ToolError):
    def __init__(self) -> None:
        super().__init__(
            "This customer's identity is not verified, so their records cannot be reached."
            " A phone number or e-mail address that they type does not count."
        )


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


class Requester(Protocol):
    async def request(
        self, origin: Origin, operation: Operation, proposal: Proposal, customer: Identity
    ) -> tuple[Effect, bool]:
        """The flag is False when an earlier effect answers the request."""


@dataclass(frozen=True)
class Context:
    """Everything that code knows about a call. None of it comes from the model."""

    origin: Origin
    account: Account
    agent: Agent
    principal: str
    customer: Identity
    language: str
    effects: Requester  # a tool's only way to change something; in a trial it changes nothing
    refund_rules: Callable[[], Sequence[Refunds]]  # a refund must meet them all


_MEANINGS = {
    "done": "It is done.",
    "waiting": "Waiting for approval by a person. It has NOT been done.",
    "approved": "Approved, but not done yet.",
    "sending": "Not confirmed yet. Do not try again.",
    "unknown": "It is unknown whether it happened, and that is being checked. Do not try again.",
}


async def request_effect(
    context: Context, operation: Operation, proposal: Proposal, if_refused: str
) -> Output:
    try:
        outcome = await context.effects.request(
            context.origin, operation, proposal, context.customer
        )
    except Refused as objection:
        told = None if isinstance(objection, DoneBefore) else if_refused
        return Output(data={"error": str(objection)}, is_error=True, refused=told)
    return effect_output(*outcome)


def effect_output(effect: Effect, is_new: bool) -> Output:
    data: dict[str, Any] = {
        "status": "waiting_for_approval" if effect.status == "waiting" else effect.status,
        "what": effect.label,
        "note": _MEANINGS.get(effect.status) or f"It was not done. {effect.error or ''}".strip(),
    }
    extra = {"amount": effect.amount, "result": effect.result, "asked_before": not is_new}
    data |= {key: value for key, value in extra.items() if value}
    return Output(data=data, effect_id=effect.id, is_error=effect.status not in _MEANINGS)


Args = TypeVar("Args", bound=BaseModel)


class AnyTool(ABC):
    name: str
    writes = False  # a tool that writes never runs beside another

    @abstractmethod
    async def spec(self) -> ToolSpec | None:
        """What a run that starts now is offered, or None to leave the tool out of it.

        It knows no customer, so that all of them share one cached prompt. Every run waits for it.
        """

    @abstractmethod
    async def call(self, input: Any, context: Context) -> Output:
        """`input` is as the model wrote it."""


class Tool(AnyTool, Generic[Args]):
    """One whose arguments are a Pydantic model."""

    description: str
    arguments: type[Args]

    @abstractmethod
    async def run(self, arguments: Args, context: Context) -> Output: ...

    async def spec(self) -> ToolSpec | None:
        return self._fixed_spec

    async def call(self, input: Any, context: Context) -> Output:
        return await self.run(parsed(self.arguments, input), context)

    @cached_property
    def _fixed_spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, schema_of(self.arguments))


def parsed(arguments: type[Args], input: Any) -> Args:
    try:
        return arguments.model_validate(input, extra="forbid")
    except ValidationError as error:
        raise BadArguments(describe(error.errors())) from error


def schema_of(arguments: type[BaseModel]) -> dict[str, Any]:
    schema = arguments.model_json_schema()
    for part in (schema, *schema["properties"].values()):
        part.pop("title", None)  # they repeat the names, and cost tokens on every call
    return schema | {"additionalProperties": False}
