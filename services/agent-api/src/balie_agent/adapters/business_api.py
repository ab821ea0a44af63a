"""HTTP to a business's own systems."""

import asyncio
import json
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any

import httpx

from balie_agent.adapters.calls import NEVER_LEFT, tls
from balie_agent.effects.http import HttpReply, HttpRequest, NotSent
from balie_kit.errors import Unavailable

MAX_BODY_BYTES = 1_000_000


class BusinessApi:
    def __init__(self) -> None:
        # One client serves all customers, so a cookie set for one must not be sent for another.
        no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
        # A server that closes an idle connection as we write to it makes an outcome unknown.
        limits = httpx.Limits(max_connections=200, keepalive_expiry=1)
        self._http = httpx.AsyncClient(cookies=no_cookies, limits=limits, verify=tls())

    async def send(self, request: HttpRequest) -> HttpReply:
        try:
            async with asyncio.timeout(request.timeout):
                return await self._send(request)
        except NEVER_LEFT as error:
            raise NotSent("The business's system could not be reached.") from error
        except (httpx.HTTPError, TimeoutError) as error:
            raise Unavailable("The business's system did not answer.") from error

    async def _send(self, request: HttpRequest) -> HttpReply:
        url = httpx.URL(request.url)
        async with self._http.stream(
            request.method,
            url.copy_merge_params(request.query) if request.query else url,
            headers=request.headers,
            json=request.body,
            data=request.form,
            timeout=httpx.Timeout(request.timeout, connect=request.timeout / 2),
        ) as response:
            content = b""
            async for piece in response.aiter_bytes():
                content += piece
                if len(content) > MAX_BODY_BYTES:
                    raise Unavailable(f"The answer is over {MAX_BODY_BYTES:,} bytes.")
        text = content[:500].decode(errors="replace").strip()
        return HttpReply(response.status_code, _json(content), response.headers, text)

    async def close(self) -> None:
        await self._http.aclose()


def _json(content: bytes) -> Any:
    try:
        return json.loads(content, parse_float=str, parse_constant=str)
    except ValueError:
        return None
