"""The shop API, as one customer may see it."""

import asyncio
from datetime import datetime
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict, ValidationError

from balie_agent.config.accounts import Account
from balie_agent.conversations import phones
from balie_agent.conversations.identity import Identity
from balie_agent.effects import http as calls
from balie_agent.effects.http import Http, HttpRequest
from balie_kit.config_file import describe
from balie_kit.errors import Unavailable


class _Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Item(_Record):
    name: str
    quantity: int | Decimal
    price: Decimal


class Order(_Record):
    number: str
    status: str
    total: Decimal
    refunded: Decimal
    currency: str
    created_at: datetime | None = None
    delivered_at: datetime | None = None
    items: list[Item] = []
    customer_phone: str | None = None
    customer_email: str | None = None
    customer_id: str | None = None

    def shown(self, *, with_items: bool = True) -> dict[str, Any]:
        hidden = {"customer_phone", "customer_email", "customer_id"}
        shown = self.model_dump(mode="json", exclude=hidden, exclude_none=True)
        return shown if with_items else shown | {"items": [item.name for item in self.items[:3]]}


class Shop:
    def __init__(self, http: Http, account: Account) -> None:
        self._http = http
        self._settings = account.shop
        self._country = account.business.country

    async def own_order(self, customer: Identity, number: str) -> Order | None:
        """None alike for a missing order and for someone else's."""
        segment = calls.path_segment(number.strip())
        body = (
            await calls.read(self._http, self._request(f"/orders/{segment}")) if segment else None
        )
        return _order(body) if self._is_theirs(customer, body) else None

    async def own_orders(self, customer: Identity) -> list[Order]:
        numbers = phones.forms(customer.phone) if customer.phone else []
        queries = [{"phone": plus + number} for number in numbers for plus in ("+", "")]
        queries += [{"email": customer.email}] if customer.email else []
        requests = [self._request("/orders", query=query) for query in queries]
        bodies = await asyncio.gather(*(calls.read(self._http, each) for each in requests))
        found = [
            item for body in bodies if isinstance(body, dict) for item in body.get("items", [])
        ]
        # The shop's own filter is not trusted: one that ignores it would list every order.
        orders = [_order(item) for item in found if self._is_theirs(customer, item)]
        return list({order.number: order for order in orders}.values())

    async def shipment(self, order: Order) -> dict[str, Any] | None:
        body = await calls.read(self._http, self._request(f"{_path(order.number)}/shipment"))
        if not isinstance(body, dict):
            return None
        return {key: body.get(key) for key in ("carrier", "tracking_code", "status", "events")}

    async def refund(self, number: str, amount: str, reason: str, key: str) -> dict[str, Any]:
        body = {"amount": amount, "reason": reason}
        request = self._request(f"{_path(number)}/refunds", "POST", body=body)
        answer = await calls.write(self._http, request, key)
        return {"id": answer.get("id")} if isinstance(answer, dict) else {}

    def beneficiary(self, order: Order) -> str | None:
        """Whose order it is by the shop's own record, whichever channel they write on."""
        phone = phones.canonical(order.customer_phone or "", self._country)
        return Identity(phone, (order.customer_email or "").lower(), order.customer_id).key

    def _is_theirs(self, customer: Identity, body: Any) -> bool:
        if not isinstance(body, dict):
            return False
        owner = (body.get(f"customer_{field}") for field in ("phone", "email", "id"))
        return customer.owns(self._country, *owner)

    def _request(self, path: str, method: str = "GET", **parts: Any) -> HttpRequest:
        shop = self._settings
        headers = {"Authorization": f"Bearer {shop.token.get_secret_value()}"} if shop.token else {}
        url = (shop.url or "").rstrip("/") + path
        return HttpRequest(method, url, shop.timeout_seconds, headers, **parts)


def _path(number: str) -> str:
    return f"/orders/{quote(number, safe='')}"


def _order(body: Any) -> Order:
    try:
        return Order.model_validate(body)
    except ValidationError as error:
        raise Unavailable(f"The shop's order is malformed: {describe(error.errors())}") from None
