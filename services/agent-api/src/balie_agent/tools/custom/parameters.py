"""The `parameters` of balie.yaml as a model of arguments."""

from datetime import date
from decimal import Decimal
from types import GenericAlias
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, create_model

from balie_agent.config.tools import Parameter
from balie_agent.tools.spec import Arguments

MAX_ITEMS = 50
_TYPES = {"string": str, "integer": int, "decimal": Decimal, "boolean": bool, "date": date}


def arguments_model(parameters: dict[str, Parameter]) -> type[BaseModel]:
    fields: dict[str, Any] = {}
    for name, parameter in parameters.items():
        kind, rules = _one_value(parameter)
        if parameter.is_list:
            kind = GenericAlias(list, Annotated[kind, Field(**rules)])
            rules = {"min_length": int(parameter.required), "max_length": MAX_ITEMS}
        default = ... if parameter.required else None
        # Aliased, so that a parameter may be called `schema` or `copy`.
        field = Field(default, alias=name, description=parameter.description, **rules)
        fields[f"parameter_{name}"] = (kind if parameter.required else kind | None, field)
    return create_model("Arguments", __base__=Arguments, **fields)


def _one_value(parameter: Parameter) -> tuple[Any, dict[str, Any]]:
    kind = _TYPES[parameter.type]
    limits = {"ge": parameter.minimum, "le": parameter.maximum}
    if parameter.choices:
        return Literal[tuple(parameter.choices)], {}
    if kind is str:
        return kind, {"min_length": 1, "max_length": 2000, "pattern": parameter.pattern}
    if kind is int:
        return kind, {rule: int(limit) for rule, limit in limits.items() if limit is not None}
    return kind, limits
