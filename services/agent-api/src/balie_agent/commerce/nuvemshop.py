"""Nuvemshop, also called Tiendanube. Its API lets only payment providers refund."""

import asyncio
import time
from collections.abc import AsyncIterator
from datetime import datetime
from decimal import Decimal
from typing import Any

from balie_agent.commerce.ports import Finding, Item, Order, Owner, Phone, Record, Shipment, Shop
from balie_agent.commerce.translation import (
    encrypted,
    message_of,
    parsed,
    plain_number,
    required,
)
from balie_agent.config.shop import ShopSettings
from balie_agent.conversations import phones
from balie_agent.conversations.identity import Identity
from balie_agent.effects.amounts import money
from balie_agent.effects.http import Http, HttpReply, HttpRequest
from balie_kit.errors import Unavailable

_API = "https://api.tiendanube.com/2025-03"
_PER_PAGE = 30
_SCANNED = 200  # the most that it gives in one page
_MOST_BY_PHONE = 6  # each takes a call, out of two a second
_SHIPPING = {"fulfilled": "shipped", "unfulfilled": "unshipped", "unpacked": "unshipped"}
_FAULTS = {
    401: "It refuses the token. Check `shop.token` and `shop.store_id`.",
    402: "The store's or the app's bill is unpaid, so its API is closed.",
    403: "The app needs the scope read_orders.",
}


class _Customer(Record):
    id: str | None = None
    email: str | None = None
    phone: str | None = None


class _Contact(Record):
    id: int
    contact_phone: str | None = None
    billing_phone: str | None = None


class _Order(_Contact):
    number: str
    status: str
    payment_status: str
    shipping_status: str | None = None
    total: Decimal
    currency: str
    created_at: datetime
    products: list[Item]
    contact_email: str | None = None
    billing_country: str | None = None
    customer: _Customer | None = None

    def translated(self) -> Order:
        shipping = _SHIPPING.get(self.shipping_status or "", self.shipping_status or self.status)
        status = "cancelled" if self.status == "cancelled" else shipping
        refunded = {"refunded": self.total, "partially_refunded": None}
        customer = self.customer or _Customer()
        numbers = (self.contact_phone, self.billing_phone, customer.phone)
        return Order(
            id=str(self.id),
            number=self.number,
            status=status,
            payment_status=self.payment_status,
            may_be_delivered=status == "shipped",
            total=self.total,
            refunded=refunded.get(self.payment_status, money(Decimal(0), self.currency)),
            currency=self.currency,
            created_at=self.created_at,
            items=self.products,
            owner=Owner(
                phones=[Phone(written=each, country=self.billing_country) for each in numbers],
                emails=[self.contact_email, customer.email],
                id=customer.id,
            ),
        )


class _Tracking(Record):
    code: str | None = None
    url: str | None = None


class _Carrier(Record):
    name: str | None = None


class _Shipping(Record):
    carrier: _Carrier | None = None


class _Parcel(Record):
    status: str | None = None
    tracking_info: _Tracking | None = None
    shipping: _Shipping | None = None

    @property
    def carrier(self) -> str | None:
        return self.shipping.carrier.name if self.shipping and self.shipping.carrier else None


class _Shipped(Record):
    shipping_carrier_name: str | None = None
    shipping_option: str | None = None
    shipping_tracking_number: str | None = None
    shipping_tracking_url: str | None = None
    fulfillments: list[_Parcel | str] | None = None  # ids, where the store does not aggregate


class Nuvemshop(Shop):
    def __init__(self, http: Http, settings: ShopSettings) -> None:
        self._http = http
        store = required(settings.store_id, "store_id", "the `user_id` that came with the token")
        self._url = f"{encrypted(settings.url or _API).removesuffix(f'/{store}')}/{store}"
        token = required(settings.token, "token", "the app's access token")
        # Older pages of its manual name the one header, and newer pages the other.
        self._headers = {
            "Authentication": f"bearer {token}",
            "Authorization": f"Bearer {token}",
            "User-Agent": "Balie (customer support)",
        }
        self._timeout = settings.timeout_seconds

    async def order(self, number: str) -> Order | None:
        wanted = plain_number(number)
        found = await self._orders({"q": wanted}) if wanted.isdigit() else []
        return next((each for each in found if each.number == wanted), None)

    async def orders_of(self, customer: Identity) -> list[Order]:
        searches = [self._orders({"q": customer.email})] if customer.email else []
        if customer.id and customer.id.isdigit():
            searches.append(self._orders({"customer_ids": customer.id}))
        if customer.phone:
            searches.append(self._recent_orders_of(customer.phone))
        lists = await asyncio.gather(*searches)
        return sorted((order for each in lists for order in each), key=lambda it: -int(it.id))

    async def shipments(self, order: Order) -> list[Shipment]:
        reply = await self._get(f"/orders/{order.id}", {"aggregates": "fulfillment_orders"})
        shipped = parsed(_Shipped, _body(reply), "order")
        carrier = shipped.shipping_carrier_name or shipped.shipping_option
        parcels = [
            Shipment(
                carrier=each.carrier or carrier,
                tracking_code=each.tracking_info.code,
                tracking_url=each.tracking_info.url,
                status=each.status and each.status.lower(),
            )
            for each in shipped.fulfillments or []
            if isinstance(each, _Parcel) and each.tracking_info and each.tracking_info.code
        ]
        code, url = shipped.shipping_tracking_number, shipped.shipping_tracking_url
        if parcels or not (code or url):
            return parcels
        return [Shipment(carrier=carrier, tracking_code=code, tracking_url=url)]

    async def check(self) -> AsyncIterator[Finding]:
        reply = await self._get("/orders", {"per_page": 1})
        if reply.status in _FAULTS:
            yield Finding("fault", _FAULTS[reply.status])
            return
        orders = parsed(list[dict[str, Any]], _listed(reply), "list of orders")
        parsed(list[_Order], orders, "list of orders")
        yield Finding("ok", "Nuvemshop lets Balie read orders. Refunds are filed for staff.")
        if orders and "customer" not in orders[0]:
            text = "Without the scope read_customers, only an order's own phone and e-mail count."
            yield Finding("note", text)

    async def _recent_orders_of(self, phone: str) -> list[Order]:
        """It cannot search by phone, so the phones of its newest orders are read."""
        query = {"per_page": _SCANNED, "fields": ",".join(_Contact.model_fields)}
        reply = await self._get("/orders", query)
        ids = [
            each.id
            for each in parsed(list[_Contact], _listed(reply), "list of orders")
            if any(
                phones.digits(written or "").endswith(phone[-8:])
                for written in (each.contact_phone, each.billing_phone)
            )
        ]
        replies = await asyncio.gather(*(self._get(f"/orders/{id}") for id in ids[:_MOST_BY_PHONE]))
        return [parsed(_Order, _body(each), "order").translated() for each in replies]

    async def _orders(self, filter: dict[str, str]) -> list[Order]:
        query = {**filter, "per_page": _PER_PAGE, "fields": ",".join(_Order.model_fields)}
        listed = _listed(await self._get("/orders", query))
        return [each.translated() for each in parsed(list[_Order], listed, "list of orders")]

    async def _get(self, path: str, query: dict[str, Any] | None = None) -> HttpReply:
        request = HttpRequest("GET", self._url + path, self._timeout, self._headers, query or {})
        deadline = time.monotonic() + self._timeout
        while (reply := await self._http.send(request)).status == 429:
            # The header tells when the whole bucket is free. One call is free much sooner.
            seconds = min(float(reply.headers.get("x-rate-limit-reset") or 1000) / 1000, 1)
            if time.monotonic() + seconds > deadline:
                break
            await asyncio.sleep(seconds)
        return reply


def _listed(reply: HttpReply) -> Any:
    """A search that matches nothing gets a 404, as does a wrong address."""
    is_empty = reply.status == 404 and "Last page is 0" in message_of(reply, "description")
    return [] if is_empty else _body(reply)


def _body(reply: HttpReply) -> Any:
    if reply.status != 200:
        raise Unavailable(f"Nuvemshop answered {message_of(reply, 'description', 'message')}")
    return reply.body
