"""The demo shop, watched from outside, with faults that a test can inject into its writes."""

import asyncio
import json
from dataclasses import dataclass
from functools import cached_property

import httpx

from balie_cli.demo.shop import create_shop

TOKEN = "shop-token"


@dataclass
class Fault:
    """`applied`: the shop does the work, but the caller gets `status` after `delay` seconds."""

    status: int = 500
    applied: bool = True
    delay: float = 0


@dataclass
class Seen:
    method: str
    path: str
    query: str
    headers: dict
    body: object


class WatchedShop:
    def __init__(self, honours_keys=False):
        self.reset(honours_keys)

    def reset(self, honours_keys=False):
        self._honours_keys = honours_keys
        vars(self).pop("app", None)
        self.requests = []
        self.refunds = {}  # what the shop really paid out, by refund id
        self.faults = []  # one for each next write
        self.on_request = None  # async, called before the shop sees a request
        self.edit = None  # changes a body on its way out

    @cached_property
    def app(self):
        return create_shop(TOKEN, honours_keys=self._honours_keys)

    @property
    def writes(self):
        return [seen for seen in self.requests if seen.method != "GET"]

    @property
    def paid(self):
        """(order number, amount) of each refund."""
        return list(self.refunds.values())

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return
        content = b""
        while True:
            message = await receive()
            content += message.get("body", b"")
            if not message.get("more_body"):
                break
        if message["type"] == "http.disconnect":
            return
        headers = {name.decode(): value.decode() for name, value in scope["headers"]}
        path, query = scope["raw_path"].decode(), scope["query_string"].decode()
        seen = Seen(scope["method"], path, query, headers, json.loads(content or "null"))
        self.requests.append(seen)
        if self.on_request:
            await self.on_request(seen)
        fault = self.faults.pop(0) if self.faults and seen.method != "GET" else None
        status, body = (0, None) if fault and not fault.applied else await self._pass_on(seen)
        if fault:
            await asyncio.sleep(fault.delay)
            status, body = fault.status, {"detail": "injected"}
        answer = json.dumps(self.edit(body) if self.edit else body).encode()
        await send({"type": "http.response.start", "status": status, "headers": []})
        await send({"type": "http.response.body", "body": answer})

    async def _pass_on(self, seen):
        headers = {k: v for k, v in seen.headers.items() if k != "content-length"}
        url = f"http://shop{seen.path}?{seen.query}"
        request = httpx.Request(seen.method, url, headers=headers, json=seen.body)
        response = await httpx.ASGITransport(self.app).handle_async_request(request)
        body = json.loads(await response.aread())
        if seen.path.endswith("/refunds") and response.status_code == 201:
            self.refunds[body["id"]] = (seen.path.split("/")[2], body["amount"])
        return response.status_code, body
