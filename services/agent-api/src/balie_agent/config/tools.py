"""A business's own tools: an HTTP call, a Python function, or a request filed for staff."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from balie_agent.config.agents import Amount, Wording
from balie_agent.config.environment import Expanded, ExpandedTree, Secret
from balie_kit.config_file import Section

PLACEHOLDER = re.compile(r"\{([A-Za-z_][\w.]*)\}")
CUSTOMER_VALUES = {"customer.phone", "customer.email", "customer.id", "customer.name"}


def placeholders(template: Any) -> set[str]:
    if isinstance(template, dict):
        template = list(template.values())
    if isinstance(template, list):
        return {name for item in template for name in placeholders(item)}
    return set(PLACEHOLDER.findall(template)) if isinstance(template, str) else set()


def _fixed_host(url: str) -> str:
    if not re.match(r"https?://[^/?#{}\s]+(/|$)", url):
        raise ValueError("start with http:// or https:// and a host that holds no {placeholder}")
    return url


UrlTemplate = Annotated[Expanded, AfterValidator(_fixed_host)]


class Parameter(Section):
    type: Literal["string", "integer", "decimal", "boolean", "date"] = "string"
    description: str | None = None
    required: bool = True
    choices: list[str] | None = Field(None, min_length=1)
    pattern: re.Pattern[str] | None = None
    minimum: Decimal | None = None
    maximum: Decimal | None = None

    @model_validator(mode="after")
    def _rules_fit_the_type(self) -> Self:
        if (self.choices or self.pattern) and self.type != "string":
            raise ValueError("`choices` and `pattern` are for the type `string`")
        if (self.minimum, self.maximum) != (None, None) and self.type not in ("integer", "decimal"):
            raise ValueError("`minimum` and `maximum` are for the types `integer` and `decimal`")
        return self


class HttpCall(Section):
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] = "GET"
    url: UrlTemplate
    headers: dict[str, Secret] = Field(default_factory=dict)
    query: Annotated[dict[str, Any], ExpandedTree] = Field(default_factory=dict)
    body: Annotated[Any, ExpandedTree] = None
    read_only: bool = False  # a POST that only searches

    def uses(self) -> set[str]:
        return placeholders([self.url, self.query, self.body])


class Owner(Section):
    """The fields of a record that say whose it is, or `bound` if the API itself checks."""

    phone: str | None = None
    email: str | None = None
    id: str | None = None
    lookup: UrlTemplate | None = None  # fetch the record first; otherwise it is the result
    bound: bool = False

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if self.bound == bool(self.phone or self.email or self.id) or (self.bound and self.lookup):
            raise ValueError("name the `phone`, `email` or `id` field, or set `bound: true` alone")
        return self


class EffectRules(Section):
    key: str = Field(min_length=1)
    label: Wording
    requires: dict[str, list[str]] = Field(default_factory=dict)  # record field: allowed values
    automatic: bool | dict[str, Amount] = False  # or argument: the most that needs no approval
    approvers: list[Literal["admin", "support"]] = Field(["admin", "support"], min_length=1)
    honours_idempotency_keys: bool = False


class CustomTool(Section):
    description: str = Field(min_length=1)
    parameters: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")], Parameter] = Field(
        default_factory=dict
    )
    http: HttpCall | None = None
    python: str | None = Field(None, pattern=r"^[\w.]+:\w+$")
    request: str | None = None  # the title that staff see
    public: bool = False
    owner: Owner | None = None
    keep: list[str] | None = None
    effect: EffectRules | None = None
    timeout_seconds: PositiveFloat = 10

    @model_validator(mode="after")
    def _is_safe_to_run(self) -> Self:
        if sum(kind is not None for kind in (self.http, self.python, self.request)) != 1:
            raise ValueError("give exactly one of `http`, `python` and `request`")
        if self.request is not None:
            if self.effect or self.owner:
                raise ValueError("a `request` tool takes only `description` and `parameters`")
            return self
        if self.public == (self.owner is not None):
            raise ValueError("say whose data it reaches: an `owner` rule, or `public: true`")
        lookup = self.owner.lookup if self.owner else None
        if self.effect and self.owner and not (lookup or self.owner.bound):
            raise ValueError("ownership must be known before a change: add `owner.lookup`")
        if self.effect and self.effect.requires and not lookup:
            raise ValueError("`effect.requires` needs the record from `owner.lookup`")
        if self.python and self.parameters:
            raise ValueError("a Python tool's parameters come from its Pydantic model")
        if self.http:
            self._check_http(self.http)
            self.check_placeholders(self.parameters)
        return self

    def _check_http(self, http: HttpCall) -> None:
        if http.method != "GET" and not http.read_only and not self.effect:
            raise ValueError(f"a {http.method} needs `effect`, or `http.read_only: true`")
        if not self.keep and not self.effect:
            raise ValueError("list the fields that the model may see under `keep`")
        if (
            self.owner
            and self.owner.bound
            and not http.uses() & (CUSTOMER_VALUES - {"customer.name"})
        ):
            raise ValueError("`bound` needs {customer.phone}, .email or .id in the request")

    def check_placeholders(self, arguments: Iterable[str]) -> None:
        known = CUSTOMER_VALUES | set(arguments)
        lookup = self.owner.lookup if self.owner else None
        used = self.http.uses() if self.http else set()
        if effect := self.effect:
            used |= placeholders([effect.key, effect.label])
            used |= set(effect.automatic) if isinstance(effect.automatic, dict) else set()
        if lookup:
            used = {name for name in used if not name.startswith("record.")} | placeholders(lookup)
        if unknown := sorted(used - known):
            raise ValueError(f"nothing fills {{{unknown[0]}}}; use {', '.join(sorted(known))}")
