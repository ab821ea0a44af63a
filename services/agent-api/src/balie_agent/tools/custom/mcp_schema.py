"""What the model may fill in of an MCP tool. The server's schema can change at any time, so a
change must never hand the model an argument that balie.yaml meant to keep from it."""

import json
import re
from dataclasses import dataclass
from functools import partial
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from balie_agent.config.tools import CustomTool, McpCall
from balie_agent.tools.custom.parameters import arguments_model
from balie_agent.tools.custom.toolset import Signature
from balie_agent.tools.spec import BadArguments

_MAX_DESCRIPTION = 2000
_MAX_SCHEMA = 20_000
_ARGUMENT_NAME = re.compile(r"[\w.-]{1,64}", re.ASCII)  # a provider refuses the request for others
_REFERENCE = re.compile(r'"\$ref": ("(?:[^"\\]|\\.)*")')
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")


@dataclass(frozen=True)
class Listed:
    description: str
    schema: dict[str, Any]

    @property
    def is_well_formed(self) -> bool:
        properties, required = (
            self.schema.get("properties") or {},
            self.schema.get("required") or [],
        )
        are_names = isinstance(required, list) and all(isinstance(each, str) for each in required)
        return isinstance(properties, dict) and are_names

    @property
    def properties(self) -> dict[str, Any]:
        return dict(self.schema.get("properties") or {})


def is_open(tool: CustomTool) -> bool:
    """Whether the model fills in the server's own arguments. A lookup is not offered to it."""
    return not tool.parameters and (tool.public or tool.owner is not None)


def signature(tool: CustomTool, call: McpCall, listed: Listed) -> Signature:
    """Raises `ValueError` with the end of a sentence about the tool."""
    if not listed.is_well_formed:
        raise ValueError("has a schema that does not list its arguments")
    description = tool.description or listed.description[:_MAX_DESCRIPTION] or call.tool
    if gone := [name for name in call.arguments if name not in listed.properties]:
        raise ValueError(f"has no argument `{gone[0]}`, only {', '.join(listed.properties)}")
    required = [name for name in listed.schema.get("required") or () if name not in call.arguments]
    if not is_open(tool):
        if required:
            raise ValueError(f"needs `{required[0]}`, which `arguments` does not give")
        return Signature.of(description, arguments_model(tool.parameters))

    # Where no one checks the result, an optional `email` or `as_user` could reach someone else.
    is_harmless = not tool.effect and (tool.public or tool.result_is_checked)
    offered = {
        name: _without_title(part)
        for name, part in listed.properties.items()
        if name not in call.arguments and (is_harmless or name in {*required, *tool.needs()})
    }
    if unknown := sorted({*tool.needs(), *required} - set(offered)):
        raise ValueError(f"has no argument `{unknown[0]}` for the model to fill in")
    schema = {"type": "object", "properties": offered, "required": required}
    schema |= {key: listed.schema[key] for key in ("$defs", "definitions") if key in listed.schema}
    _require_usable(schema)
    closed = schema | {"additionalProperties": False}
    # With a registry of its own, the validator never fetches a `$ref`.
    return Signature(
        description, closed, partial(_parse, Draft202012Validator(closed, registry=Registry()))
    )


def typed(arguments: dict[str, Any], listed: Listed) -> dict[str, Any]:
    """Amounts and customer ids are text in Balie, and numbers to some servers."""

    def as_wanted(value: Any, part: Any) -> Any:
        options = [part, *part.get("anyOf", ())] if isinstance(part, dict) else []
        kinds = str([each.get("type") for each in options if isinstance(each, dict)])
        wants_number = "string" not in kinds and ("number" in kinds or "integer" in kinds)
        is_number = isinstance(value, str) and _NUMBER.fullmatch(value)
        return json.loads(value) if wants_number and is_number else value

    return {name: as_wanted(value, listed.properties[name]) for name, value in arguments.items()}


def _without_title(part: Any) -> Any:
    return (
        {key: each for key, each in part.items() if key != "title"}
        if isinstance(part, dict)
        else part
    )


def _require_usable(schema: dict[str, Any]) -> None:
    """One schema that the provider refuses would fail every run of the agent."""
    fix = "describe its arguments under `parameters`"
    if len(json.dumps(schema)) > _MAX_SCHEMA:
        raise ValueError(f"has a schema of over {_MAX_SCHEMA:,} characters; {fix}")
    if not all(map(_ARGUMENT_NAME.fullmatch, schema["properties"])):
        raise ValueError(f"has an argument whose name a model cannot use; {fix}")
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"has a schema that is not valid at {error.json_path}; {fix}") from error
    # A reference can also lead to an argument that is not offered.
    resolver = Registry().resolver_with_root(DRAFT202012.create_resource(schema))
    try:
        for reference in _REFERENCE.findall(json.dumps(schema)):
            resolver.lookup(json.loads(reference))
    except (Unresolvable, ValueError, TypeError) as error:
        raise ValueError(f"has a schema that refers to a part that is not in it; {fix}") from error


def _parse(validator: Draft202012Validator, given: Any) -> dict[str, Any]:
    faults = [f"{each.json_path}: {each.message}" for each in validator.iter_errors(given)]
    if faults:
        raise BadArguments("; ".join(faults[:10]))
    return dict(given)
