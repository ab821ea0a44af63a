"""A shop that serves Balie's own small API, which docs/shops.md describes."""

import asyncio
import re
from collections.abc import AsyncIterator
from datetime import datetime
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from pydantic import Field

from balie_agent.commerce.ports import (
    Finding,
    Item,
    Order,
    Owner,
    Phone,
    Record,
    Refund,
    Shipment,
    Shop,
)
from balie_agent.commerce.translation import parsed, require_amount, required
from balie_agent.config.shop import ShopSettings
from balie_agent.conversations import phones
from balie_agent.conversations.identity import Identity
from balie_agent.effects.http import Http, HttpRequest, path_segment, read, write
from balie_agent.effects.ports import Pending, Refused
from balie_kit.errors import Unavailable

# A refund has no `status` in the contract. If a shop adds one, only these say that it was paid.
_PAID = re.compile(r"(?i)approved|completed?|created|done|ok|paid|processed|refunded|succe\w+")

_DECLINED = re.compile(r"(?i)declined|failed|refused|rejected")


class _Order(Record):
    number: str
    status: str
    total: Decimal
    refunded: Decimal
    currency: str
    created_at: datetime | None = None
    delivered_at: datetime | None = None
    items: list[Item] = Field(default_factory=list)
    customer_phone: str | None = None
    customer_email: str | None = None
    customer_id: str | None = None

    def translated(self) -> Order:
        owner = Owner(
            phones=[Phone(written=self.customer_phone)],
            emails=[self.customer_email],
            id=self.customer_id,
        )
        return Order(**dict(self), id=self.number, owner=owner)


class _Orders(Record):
    items: list[_Order]


class _Refund(Record):
    id: str = Field(min_length=1)
    amount: Decimal
    status: str | None = None
    error: Any = None
    success: bool | None = None

    def confirming(self, refund: Refund) -> str:
        if self.error or self.success is False:
            raise Unavailable("The shop answered with an error in place of a refund.")
        if self.status and not _PAID.fullmatch(self.status):
            cause = f"The shop shows the refund as `{self.status[:40]}`."
            raise (Pending if self.status.lower() == "pending" else Unavailable)(cause)
        require_amount(refund, self.amount)
        return self.id


class _ListedRefund(_Refund):
    idempotency_key: str | None  # always there, or its absence would prove nothing


class _Refunds(Record):
    items: list[_ListedRefund]


class GenericShop(Shop):
    finds_every_order = True
    gives_own_customer_ids = False

    def __init__(self, http: Http, settings: ShopSettings) -> None:
        self._http = http
        self._url = required(settings.url, "url", "the address of your shop's API").rstrip("/")
        token = settings.token.get_secret_value() if settings.token else None
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._timeout = settings.timeout_seconds
        self.honours_keys = settings.honours_idempotency_keys
        self.lists_refunds = settings.lists_refunds

    async def order(self, number: str) -> Order | None:
        segment = path_segment(number.strip())
        body = await read(self._http, self._request(f"/orders/{segment}")) if segment else None
        return None if body is None else parsed(_Order, body, "order").translated()

    async def orders_of(self, customer: Identity) -> list[Order]:
        numbers = phones.forms(customer.phone) if customer.phone else []
        queries = [{"phone": plus + number} for number in numbers for plus in ("+", "")]
        queries += [{"email": customer.email}] if customer.email else []
        requests = [self._request("/orders", query=query) for query in queries]
        bodies = await asyncio.gather(*(read(self._http, each) for each in requests))
        lists = [parsed(_Orders, body, "list of orders") for body in bodies if body]
        return [order.translated() for each in lists for order in each.items]

    async def shipments(self, order: Order) -> list[Shipment]:
        body = await read(self._http, self._request(f"{_path(order.number)}/shipment"))
        if not isinstance(body, dict):
            return []
        return [
            Shipment(
                carrier=body.get("carrier"),
                tracking_code=body.get("tracking_code"),
                tracking_url=body.get("tracking_url"),
                status=body.get("status"),
                events=body.get("events"),
            )
        ]

    async def plan_refund(self, order: Order, amount: Decimal) -> dict[str, Any]:
        return {}

    async def refund(self, refund: Refund) -> str:
        body = {"amount": str(refund.amount), "reason": refund.reason}
        request = self._request(f"{_path(refund.order_number)}/refunds", "POST", body=body)
        answer = await write(self._http, request, refund.key)
        return parsed(_Refund, answer, "answer to the refund").confirming(refund)

    async def find_refund(self, refund: Refund) -> str | None:
        body = await read(self._http, self._request(f"{_path(refund.order_number)}/refunds"))
        listed = parsed(_Refunds, body, "list of refunds").items
        ours = next((each for each in listed if each.idempotency_key == refund.key), None)
        if ours and ours.status and _DECLINED.fullmatch(ours.status):
            raise Refused(f"The shop shows the refund as `{ours.status}`.")
        return ours.confirming(refund) if ours else None

    async def check(self) -> AsyncIterator[Finding]:
        nobody = {"email": "nobody@example.invalid"}
        reply = await self._http.send(self._request("/orders", query=nobody))
        if reply.status in (401, 403):
            yield Finding("fault", "It refuses the token. Check BALIE_SHOP_TOKEN, or `shop.token`.")
        elif not 200 <= reply.status < 300:
            yield Finding("fault", f"GET /orders answers HTTP {reply.status}. Check its URL.")
        elif not isinstance(reply.body, dict) or "items" not in reply.body:
            yield Finding("fault", "GET /orders does not answer with `items`. Check `shop.kind`.")
        elif reply.body["items"]:
            text = "GET /orders lists orders for an unknown e-mail; it must filter by it."
            yield Finding("fault", text)
        else:
            yield Finding("ok", "Answers.")

    def _request(self, path: str, method: str = "GET", **parts: Any) -> HttpRequest:
        return HttpRequest(method, self._url + path, self._timeout, self._headers, **parts)


def _path(number: str) -> str:
    return f"/orders/{quote(number, safe='')}"
