"""Every error leaves as an RFC 9457 problem."""

import re
from collections.abc import Mapping, Sequence
from http import HTTPStatus

import structlog
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from balie_contracts.base import FieldError, Problem, storable
from balie_contracts.causes import Cause, cause_of
from balie_kit import errors
from balie_kit.config_file import describe
from balie_kit.database import DATABASE_ERRORS
from balie_kit.web.bodies import BodyRefused
from balie_kit.web.field_errors import field_errors

log = structlog.get_logger()

MEDIA_TYPE = "application/problem+json"
_STATUSES: dict[type[Exception], int] = {
    errors.Invalid: 422,
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    errors.Unsupported: 415,
    errors.RateLimited: 429,
    errors.Unavailable: 503,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "60"}}


def problem(
    status: int,
    detail: str,
    kind: str | None = None,
    headers: Mapping[str, str] | None = None,
    fields: Sequence[FieldError] = (),
) -> JSONResponse:
    detail = storable(detail)
    cause = Cause(code="invalid_fields") if fields else cause_of(detail)
    body = Problem(
        type=f"urn:balie:{kind}" if kind else "about:blank",
        title=HTTPStatus(status).phrase,
        status=status,
        detail=detail,
        errors=list(fields),
        **(cause.model_dump() if cause else {}),
    )
    return JSONResponse(body.model_dump(), status, headers or _HEADERS.get(status), MEDIA_TYPE)


def problem_for(error: Exception) -> JSONResponse:
    if isinstance(error, BodyRefused) and isinstance(error.__cause__, Exception):
        error = error.__cause__
    if isinstance(error, ClientDisconnect):
        return problem(400, "The connection closed before the body was complete.")
    if isinstance(error, errors.BalieError):
        status = next((_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES), 500)
        kind = re.sub(r"(?<!^)(?=[A-Z])", "-", type(error).__name__).lower()
        invalid = error.__cause__ if isinstance(error, errors.Invalid) else None
        fields = field_errors(invalid.errors()) if isinstance(invalid, ValidationError) else []
        return problem(status, str(error), kind, fields=fields)
    if isinstance(error, RequestValidationError):
        return problem(
            422, describe(error.errors()), "invalid", fields=field_errors(error.errors())
        )
    if isinstance(error, HTTPException):
        return problem(error.status_code, str(error.detail), headers=error.headers)
    log.error("request_failed", exc_info=error)
    if isinstance(error, DATABASE_ERRORS):
        return problem(503, "Storage is unavailable. Try again.", "unavailable")
    return problem(500, "Something went wrong. The log has the details under this X-Request-ID.")


def answer_errors_as_problems(app: FastAPI) -> None:
    async def handle(_request: Request, error: Exception) -> JSONResponse:
        return problem_for(error)

    for kind in (errors.BalieError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, handle)
