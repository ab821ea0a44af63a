"""Tools that are one HTTP request."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from balie_agent.config.tools import CustomTool, HttpCall
from balie_agent.effects.http import Http, HttpRequest, deliver, read
from balie_agent.tools.custom.parameters import arguments_model
from balie_agent.tools.custom.templates import Values
from balie_agent.tools.custom.toolset import Backend, Call, Request, Signature


@dataclass(frozen=True)
class HttpToolset:
    http: Http

    def backend(self, tool: CustomTool) -> Backend:
        assert tool.http
        signature = Signature.of(tool.description, arguments_model(tool.parameters))
        return _HttpTool(self.http, tool.http, tool.timeout_seconds, signature)


@dataclass(frozen=True)
class _HttpTool:
    http: Http
    template: HttpCall
    timeout: float
    signature: Signature

    async def describe(self) -> Signature:
        return self.signature

    async def prepare(self, arguments: dict[str, Any], call: Call) -> Request:
        values, template = Values(arguments, call), self.template
        request = HttpRequest(
            template.method,
            values.url(template.url),
            self.timeout,
            {name: value.get_secret_value() for name, value in template.headers.items()},
            values.tree(template.query),
            values.tree(template.body),
        )
        parts = {"headers": list(request.headers), "query": request.query, "body": request.body}
        shown = {request.method: request.url} | {key: part for key, part in parts.items() if part}
        return Request(shown, partial(self._send, request, call.idempotency_key))

    async def _send(self, request: HttpRequest, idempotency_key: str | None) -> Any:
        if idempotency_key is None:
            return await read(self.http, request)
        reply = await deliver(self.http, request, idempotency_key)
        return {"text": reply.text} if reply.body is None and reply.text else reply.body
