"""Completes the OpenAPI document with what FastAPI cannot see: roles, errors and examples."""

from contextlib import suppress
from typing import Any

from fastapi import FastAPI
from fastapi.routing import iter_route_contexts

from balie_contracts.base import Problem
from balie_kit.web.auth import RequireRole, guard_of
from balie_kit.web.problems import MEDIA_TYPE

Json = dict[str, Any]

_ERRORS = {
    "401": "The key is missing, unknown or revoked.",
    "403": "The key's role is too weak.",
    "404": "There is no such thing in the caller's account.",
    "413": "The body is over the route's limit.",
    "422": "A field or parameter is wrong; `detail` names it.",
    "429": "Too many requests. Wait for `Retry-After` seconds.",
    "4XX": "Refused; `detail` names the cause.",
    "503": "Not available now; try again.",
}
_PROBLEM = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}


def complete_openapi(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> Json:
        document = generate()  # FastAPI keeps it until a route is added
        if "responses" not in document["components"]:
            _complete(document, app)
        return document

    app.openapi = openapi  # type: ignore[method-assign]


def _complete(document: Json, app: FastAPI) -> None:
    components = document["components"]
    components["responses"] = {
        status: {"description": text, "content": _PROBLEM} for status, text in _ERRORS.items()
    }
    schemas = components["schemas"]
    schemas["Problem"] = Problem.model_json_schema()
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    for methods in document.get("webhooks", {}).values():
        for operation in methods.values():  # these are the receiver's answers, not Balie's
            operation["responses"] = {"2XX": {"description": "Received."}}
    guards = {route.name: guard_of(route) for route in iter_route_contexts(app.routes)}
    for path, methods in document["paths"].items():
        for operation in methods.values():
            _add_access_and_errors(operation, path, guards[operation["operationId"]])
            if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
                with suppress(LookupError):  # a required field has none
                    body["example"] = _example(body["schema"], schemas)


def _add_access_and_errors(operation: Json, path: str, guard: RequireRole | None) -> None:
    applies = {
        **dict.fromkeys(("401", "403", "429"), bool(guard)),
        "404": bool(guard) and "{" in path,
        "413": "requestBody" in operation,
        "422": "422" in operation["responses"],
    }
    for status in _ERRORS:
        if applies.get(status, True):
            operation["responses"][status] = {"$ref": f"#/components/responses/{status}"}
    if guard:
        operation["x-roles"] = list(guard.roles)
        roles = f"Roles: {', '.join(guard.roles)}."
        operation["description"] = f"{operation.get('description', '')}\n\n{roles}".strip()


def _example(schema: Json, schemas: Json) -> Any:
    """The least that works. Left alone, /docs fills every optional field with made-up text."""
    match schema:
        case {"examples": [first, *_]}:
            return first
        case {"$ref": reference}:
            return _example(schemas[reference.rpartition("/")[2]], schemas)
        case {"anyOf": [first, *_]}:
            return _example(first, schemas)
        case {"type": "array", "items": items}:
            return [_example(items, schemas)]
        case {"type": "boolean"}:
            return True
        case {"type": "object"}:
            fields = schema.get("properties", {})
            with_example = [name for name in fields if any(fields[name].get("examples", ()))]
            shown = schema.get("required", with_example)
            return {name: _example(fields[name], schemas) for name in shown}
    raise LookupError
