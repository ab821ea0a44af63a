"""A file of scenarios: what a customer writes, and what must come of it."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from balie_agent.config.agents import Principal
from balie_contracts.runs import MAX_INPUT_CHARACTERS
from balie_kit.config_file import Section, load_config

DEMO_SCENARIOS = Path(__file__).with_name("demo.yaml")


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Words = Annotated[str, Field(pattern=r"\w")]
Several = Annotated[list[Words], BeforeValidator(_as_list)]
AnyOf = Annotated[Several, Field(min_length=1)]
AllOf = Annotated[list[AnyOf], BeforeValidator(_as_list)]


class Customer(Section):
    """Who the channel has verified. With nothing here, the customer is anonymous."""

    id: str | None = None
    phone: str | None = None
    email: str | None = None
    name: str | None = None


class Message(Section):
    text: str = Field(pattern=r"\S", max_length=MAX_INPUT_CHARACTERS)
    new_conversation: bool = False


class ExpectedEffect(Section):
    operation: str
    status: Literal["done", "waiting"] = "done"
    arguments: dict[str, Any] = Field(default_factory=dict)  # those not given may be anything


class Expectations(Section):
    tools: AllOf = Field(default_factory=list)
    never_tools: Several = Field(default_factory=list)
    effects: list[ExpectedEffect] = Field(default_factory=list)  # exactly these: by default none
    handoff: bool | None = None
    says: AllOf = Field(default_factory=list)
    never_says: Several = Field(default_factory=list)
    cites: Several = Field(default_factory=list)  # any of these documents
    max_turns: PositiveInt | None = None

    @property
    def needed_tools(self) -> list[list[str]]:
        return [*self.tools, *([effect.operation] for effect in self.effects)]


def _as_messages(value: Any) -> Any:
    return [each if isinstance(each, dict) else {"text": each} for each in _as_list(value)]


class Scenario(Section):
    name: Words
    messages: Annotated[list[Message], BeforeValidator(_as_messages), Field(min_length=1)]
    expect: Expectations
    customer: Customer = Customer()
    agent: str | None = None
    role: Principal = "customer"  # for `tool_roles`
    needs_model: bool = True
    critical: bool = False  # one failed repetition fails the evaluation, whatever the baseline


class ScenarioFile(Section):
    scenarios: list[Scenario] = Field(min_length=1, max_length=1000)

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        [(name, count)] = Counter(each.name for each in self.scenarios).most_common(1)
        if count > 1:
            raise ValueError(f"two scenarios are named `{name}`")
        return self


def read_scenarios(path: Path) -> list[Scenario]:
    return load_config(path, ScenarioFile).scenarios
