"""Around every request: an id, checks on its body, a log line and a timing."""

import re
import secrets
import time
from collections.abc import Callable

import structlog
from prometheus_client import Histogram
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from balie_kit import tracing
from balie_kit.web.abandoning import serve_while_wanted
from balie_kit.web.bodies import CheckedBody
from balie_kit.web.problems import problem_for

log = structlog.get_logger()

REQUEST_SECONDS = Histogram(
    "balie_http_request_seconds", "Time to answer a request", ["service", "route", "status"]
)
# Ids that a caller may pass along, so that one run can be followed across both services.
ID_HEADERS = {
    "request_id": "x-request-id",
    "run_id": "x-balie-run-id",
    "conversation_id": "x-balie-conversation-id",
}
_PLAIN_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
_UNLOGGED = {"/healthz", "/readyz", "/metrics"}


class RequestMiddleware:
    def __init__(self, app: ASGIApp, service: str, body_limit: Callable[[str], int]) -> None:
        self._app = app
        self._service = service
        self._body_limit = body_limit

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        structlog.contextvars.clear_contextvars()
        if not tracing.is_on() or scope["path"] in _UNLOGGED:
            await self._serve(scope, receive, send, headers)
            return
        # Anyone can call a webhook, and should not choose what is traced.
        parent = None if scope["path"].startswith("/webhooks/") else headers.get("traceparent")
        with tracing.span(scope["method"], kind="server", parent=parent):
            await self._serve(scope, receive, send, headers)

    async def _serve(self, scope: Scope, receive: Receive, send: Send, headers: Headers) -> None:
        ids = {"request_id": secrets.token_hex(8)} | {
            name: value
            for name, header in ID_HEADERS.items()
            if _PLAIN_ID.fullmatch(value := headers.get(header, ""))
        }
        structlog.contextvars.bind_contextvars(service=self._service, **ids)
        started, status = time.perf_counter(), 0

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [
                    *message.get("headers", []),
                    (b"x-request-id", ids["request_id"].encode()),
                    (b"x-content-type-options", b"nosniff"),
                ]
            await send(message)

        try:
            body = CheckedBody(scope, receive, self._body_limit(scope["path"]))
            if scope["method"] == "GET":
                await serve_while_wanted(self._app, scope, receive, send_with_id)
            else:
                await self._app(scope, body, send_with_id)
        except Exception as error:
            response = problem_for(error)
            if not status:
                await response(scope, receive, send_with_id)
        self._record(scope, status, time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # The route's template, not the path: a path can hold a customer's data.
        route = getattr(scope.get("route"), "path", "unmatched")
        if route not in _UNLOGGED:
            REQUEST_SECONDS.labels(self._service, route, status).observe(seconds)
            milliseconds = round(seconds * 1000, 1)
            log.info("request", method=scope["method"], route=route, status=status, ms=milliseconds)
            answered: tracing.Attributes = {
                "http.request.method": scope["method"],
                "http.route": route,
                "http.response.status_code": status,
                "balie.service": self._service,
            }
            error = str(status) if status >= 500 else None
            tracing.annotate(answered, name=f"{scope['method']} {route}", error=error)
