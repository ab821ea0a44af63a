"""A business's own tools: over HTTP, in Python, on an MCP server, or filed for staff."""

import re
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    PositiveFloat,
    Tag,
    model_validator,
)

from balie_agent.config.agents import Amount, Wording
from balie_agent.config.environment import Expanded, ExpandedTree, Secret
from balie_kit.config_file import Section

PLACEHOLDER = re.compile(r"\{([A-Za-z_][\w.]*)\}")
IDENTIFIERS = {"customer.phone", "customer.email", "customer.id"}
IDEMPOTENCY_KEY = "call.idempotency_key"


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


def _as_texts(values: Any) -> list[str]:
    """One value or several, and any value at all where none is written."""
    return (
        [str(each) for each in values]
        if isinstance(values, list)
        else ["*" if values is None else str(values)]
    )


UrlTemplate = Annotated[Expanded, AfterValidator(_fixed_host)]
# For each field of an answer, the values that it may have. `*` stands for any text.
Shape = dict[str, Annotated[list[str], BeforeValidator(_as_texts), Field(min_length=1)]]


class Parameter(Section):
    type: Literal["string", "integer", "decimal", "boolean", "date"] = "string"
    description: str | None = None
    required: bool = True
    is_list: bool = Field(False, alias="list")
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


class McpServer(Section):
    url: Annotated[Expanded, Field(pattern=r"^https?://[^/\s]+\S*$")] | None = None
    headers: dict[str, Secret] = Field(default_factory=dict)
    command: list[Expanded] = Field(default_factory=list)
    env: dict[str, Secret] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if bool(self.url) == bool(self.command) or (self.env if self.url else self.headers):
            raise ValueError("give either `url` and any `headers`, or `command` and any `env`")
        return self


class McpRead(Section):
    server: str
    tool: str
    arguments: Annotated[dict[str, Any], ExpandedTree] = Field(default_factory=dict)

    def uses(self) -> set[str]:
        return placeholders(self.arguments)


class McpCall(McpRead):
    read_only: bool = False  # the operator's word; what the server says of itself does not count


Lookup = Annotated[
    Annotated[UrlTemplate, Tag("url")] | Annotated[McpRead, Tag("mcp")],
    Discriminator(lambda value: "url" if isinstance(value, str) else "mcp"),
]


class Owner(Section):
    """The fields of a record that say whose it is, or `bound` if the API itself checks."""

    phone: str | None = None
    email: str | None = None
    id: str | None = None
    lookup: Lookup | None = None  # fetch the record first; otherwise it is the result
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
    undone_by: list[str] | None = None  # none: any later change may have undone it
    success: Shape = Field(default_factory=dict)
    refusal: Shape = Field(default_factory=dict)

    def uses(self) -> set[str]:
        return placeholders([self.key, self.label, self.success, self.refusal])


class CustomTool(Section):
    description: str = ""  # an MCP tool may go by its server's
    parameters: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")], Parameter] = Field(
        default_factory=dict
    )
    http: HttpCall | None = None
    python: str | None = Field(None, pattern=r"^[\w.]+:\w+$")
    mcp: McpCall | None = None
    request: str | None = None  # the title that staff see
    public: bool = False
    owner: Owner | None = None
    keep: list[str] | None = None
    effect: EffectRules | None = None
    timeout_seconds: PositiveFloat = 10

    @cached_property
    def lookup(self) -> "CustomTool | None":
        """The read that fetches the record, as a tool of its own."""
        lookup = self.owner.lookup if self.owner else None
        if lookup is None:
            return None
        how: dict[str, Any]
        if isinstance(lookup, str):
            headers = self.http.headers if self.http else {}
            how = {"http": HttpCall.model_construct(url=lookup, headers=headers)}
        else:
            how = {"mcp": McpCall.model_construct(**dict(lookup), read_only=True)}
        return CustomTool.model_construct(timeout_seconds=self.timeout_seconds, **how)

    @property
    def result_is_checked(self) -> bool:
        """Whether it is the result that must name the customer."""
        return bool(self.owner and not self.owner.bound and not self.owner.lookup)

    def mcp_servers(self) -> list[str]:
        return [each.mcp.server for each in (self, self.lookup) if each and each.mcp]

    def sends(self) -> set[str]:
        """The placeholders in its request."""
        call = self.http or self.mcp
        return call.uses() if call else set()

    def needs(self) -> set[str]:
        """The placeholders that only the model's arguments can fill."""
        used, known = self.sends(), {*IDENTIFIERS, "customer.name"}
        if effect := self.effect:
            used = (used - {IDEMPOTENCY_KEY}) | effect.uses()
            used |= set(effect.automatic) if isinstance(effect.automatic, dict) else set()
        if self.lookup:
            used = {name for name in used if not name.startswith("record.")} | self.lookup.sends()
        return used - known

    def check_placeholders(self, arguments: Iterable[str]) -> None:
        if unknown := sorted(self.needs() - set(arguments)):
            known = sorted({*arguments, *IDENTIFIERS, "customer.name"})
            raise ValueError(f"nothing fills {{{unknown[0]}}}; use {', '.join(known)}")

    @model_validator(mode="after")
    def _is_safe_to_run(self) -> Self:
        if sum(kind is not None for kind in (self.http, self.python, self.mcp, self.request)) != 1:
            raise ValueError("give exactly one of `http`, `python`, `mcp` and `request`")
        if not self.description and not self.mcp:
            raise ValueError("give a `description`, which tells the model when to use it")
        if self.request is not None:
            if self.effect or self.owner:
                raise ValueError("a `request` tool takes only `description` and `parameters`")
            return self
        if self.public == (self.owner is not None):
            raise ValueError("say whose data it reaches: an `owner` rule, or `public: true`")
        if self.effect and self.result_is_checked:
            raise ValueError("ownership must be known before a change: add `owner.lookup`")
        if self.effect and self.effect.requires and not self.lookup:
            raise ValueError("`effect.requires` needs the record from `owner.lookup`")
        if self.python:
            if self.parameters:
                raise ValueError("a Python tool's parameters come from its Pydantic model")
            return self
        if self.mcp:
            self._check_mcp(self.mcp)
        elif self.http and self.http.method != "GET" and not (self.http.read_only or self.effect):
            raise ValueError(f"a {self.http.method} needs `effect`, or `http.read_only: true`")
        if not (self.keep or self.effect or (self.mcp and self.public)):
            raise ValueError("list the fields that the model may see under `keep`")
        if self.owner and self.owner.bound and not self.sends() & IDENTIFIERS:
            raise ValueError("`bound` needs {customer.phone}, .email or .id in the request")
        if self.http or self.parameters:
            self.check_placeholders(self.parameters)
        return self

    def _check_mcp(self, mcp: McpCall) -> None:
        if mcp.read_only == (self.effect is not None):
            raise ValueError("give `effect`, or `mcp.read_only: true` if the tool changes nothing")
        if (
            self.effect
            and self.effect.honours_idempotency_keys
            and IDEMPOTENCY_KEY not in mcp.uses()
        ):
            raise ValueError(
                f"MCP has no idempotency key: pass {{{IDEMPOTENCY_KEY}}} in `mcp.arguments`"
            )


def check_references(tools: Mapping[str, CustomTool], servers: Collection[str]) -> None:
    """The servers and the other tools that an account's tools name must exist."""
    effects = ["issue_refund", *(name for name, tool in tools.items() if tool.effect)]
    for name, tool in tools.items():
        for server in tool.mcp_servers():
            if server not in servers:
                raise ValueError(f"tools.{name}: `mcp_servers` has no server `{server}`")
        for other in (tool.effect.undone_by if tool.effect else None) or ():
            if other not in effects:
                raise ValueError(
                    f"tools.{name}: `undone_by` names `{other}`; use {', '.join(effects)}"
                )
