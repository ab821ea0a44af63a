"""What carries out a business's own tool: an HTTP call or a Python function."""

import inspect
import pkgutil
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any, Literal, Protocol, get_type_hints

from pydantic import BaseModel, Field, create_model
from pydantic_core import to_jsonable_python

from balie_agent.config.tools import CustomTool, HttpCall, Parameter
from balie_agent.conversations.identity import Identity
from balie_agent.effects import http as calls
from balie_agent.effects.http import Http, HttpRequest
from balie_agent.tools.custom.templates import Values
from balie_agent.tools.spec import Arguments

_TYPES = {"string": str, "integer": int, "decimal": Decimal, "boolean": bool, "date": date}


@dataclass(frozen=True)
class Call:
    """The second parameter of a Python tool."""

    customer: Identity
    record: Any = None  # from `owner.lookup`
    idempotency_key: str | None = None  # for an effect; the same on every retry


class Backend(Protocol):
    arguments: type[BaseModel]

    def check(self, arguments: dict[str, Any], call: Call) -> None:
        """Raises now what would stop the call later, before anything is reserved or approved."""

    async def call(self, arguments: dict[str, Any], call: Call) -> Any: ...


def arguments_model(parameters: dict[str, Parameter]) -> type[BaseModel]:
    fields: dict[str, Any] = {}
    for name, parameter in parameters.items():
        kind: Any = _TYPES[parameter.type]
        rules: dict[str, Any] = {"ge": parameter.minimum, "le": parameter.maximum}
        if parameter.choices:
            kind, rules = Literal[tuple(parameter.choices)], {}
        elif kind is str:
            rules = {"min_length": 1, "max_length": 2000, "pattern": parameter.pattern}
        elif kind is int:
            rules = {rule: int(limit) for rule, limit in rules.items() if limit is not None}
        default = ... if parameter.required else None
        # Aliased, so that a parameter may be called `schema` or `copy`.
        field = Field(default, alias=name, description=parameter.description, **rules)
        fields[f"parameter_{name}"] = (kind if parameter.required else kind | None, field)
    return create_model("Arguments", __base__=Arguments, **fields)


def headers_of(http: HttpCall | None) -> dict[str, str]:
    return {name: value.get_secret_value() for name, value in http.headers.items()} if http else {}


class HttpBackend:
    def __init__(self, http: Http, settings: CustomTool, template: HttpCall) -> None:
        self._http = http
        self._template = template
        self._timeout = settings.timeout_seconds
        self.arguments = arguments_model(settings.parameters)

    def check(self, arguments: dict[str, Any], call: Call) -> None:
        self._request(arguments, call)

    async def call(self, arguments: dict[str, Any], call: Call) -> Any:
        request = self._request(arguments, call)
        if call.idempotency_key:
            return await calls.write(self._http, request, call.idempotency_key)
        return await calls.read(self._http, request)

    def _request(self, arguments: dict[str, Any], call: Call) -> HttpRequest:
        values, template = Values(arguments, call.customer, call.record), self._template
        return HttpRequest(
            template.method,
            values.url(template.url),
            self._timeout,
            headers_of(template),
            values.tree(template.query),
            values.tree(template.body),
        )


class PythonBackend:
    def __init__(self, path: str) -> None:
        try:
            self._function = pkgutil.resolve_name(path)
        except (ImportError, AttributeError) as error:
            raise ValueError(f"cannot import `{path}`: {error}") from error
        shape = ValueError(f"`{path}` must be `async def f(arguments: SomePydanticModel, call)`")
        if not inspect.iscoroutinefunction(self._function):
            raise shape
        names = list(inspect.signature(self._function).parameters)
        model = get_type_hints(self._function).get(names[0]) if len(names) == 2 else None
        if not (isinstance(model, type) and issubclass(model, BaseModel)):
            raise shape
        self.arguments: type[BaseModel] = model

    def check(self, arguments: dict[str, Any], call: Call) -> None:
        self.arguments.model_validate(arguments)

    async def call(self, arguments: dict[str, Any], call: Call) -> Any:
        return to_jsonable_python(
            await self._function(self.arguments.model_validate(arguments), call)
        )
