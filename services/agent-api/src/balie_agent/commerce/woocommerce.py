"""WooCommerce, through version 3 of its REST API."""

import asyncio
import base64
import secrets
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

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
from balie_agent.commerce.translation import (
    encrypted,
    message_of,
    parsed,
    plain_number,
    require_amount,
    required,
)
from balie_agent.config.shop import ShopSettings
from balie_agent.conversations.identity import Identity
from balie_agent.effects.amounts import money
from balie_agent.effects.http import Http, HttpReply, HttpRequest, NotSent, is_refusal
from balie_agent.effects.ports import Refused, RefusedInDoubt
from balie_kit.errors import Unavailable

_API = "/wp-json/wc/v3"
_PER_PAGE = 50
_MOST_PAGES = 4
# Its answer, with HTTP 500, when the gateway says no or cannot refund. The refund is then deleted.
_REFUSAL = "woocommerce_rest_cannot_create_order_refund"
_NOT_PLACED = ("checkout-draft", "auto-draft", "trash")


class _Billing(Record):
    phone: str | None = None
    email: str | None = None
    country: str | None = None


class _Line(Record):
    name: str
    quantity: int | Decimal
    total: Decimal
    total_tax: Decimal = Decimal(0)


class _Refunded(Record):
    total: Decimal  # negative


class _Order(Record):
    id: int
    number: str
    status: str
    currency: str
    total: Decimal
    customer_id: int  # 0 for every guest
    billing: _Billing
    date_created_gmt: datetime | None
    line_items: list[_Line]
    refunds: list[_Refunded]

    def translated(self) -> Order:
        created, billing = self.date_created_gmt, self.billing
        return Order(
            id=str(self.id),
            number=self.number,
            status=self.status,
            may_be_delivered=self.status == "completed",
            total=self.total,
            refunded=money(Decimal(sum(abs(each.total) for each in self.refunds)), self.currency),
            currency=self.currency,
            created_at=created.replace(tzinfo=UTC) if created else None,
            items=[
                Item(
                    name=line.name,
                    quantity=line.quantity,
                    price=money((line.total + line.total_tax) / line.quantity, self.currency),
                )
                for line in self.line_items
                if line.quantity
            ],
            owner=Owner(
                phones=[Phone(written=billing.phone, country=billing.country)],
                emails=[billing.email],
                id=str(self.customer_id) if self.customer_id else None,
            ),
        )


_ORDER_FIELDS = {"_fields": ",".join(_Order.model_fields)}


class _Meta(Record):
    key: str
    value: Any = None


class _WithMeta(Record):
    meta_data: list[_Meta]


class _Tracking(Record):
    tracking_number: str
    tracking_provider: str | None = None
    custom_tracking_provider: str | None = None
    custom_tracking_link: str | None = None


class _Refund(Record):
    id: str
    amount: Decimal
    reason: str
    refunded_payment: bool

    def confirming(self, refund: Refund) -> str:
        require_amount(refund, self.amount)
        if not self.refunded_payment:  # it is booked before the gateway is asked
            raise Unavailable("WooCommerce has booked the refund, but shows no money sent back.")
        return self.id


class WooCommerce(Shop):
    lists_refunds = True
    refuses_in_doubt = True

    def __init__(self, http: Http, settings: ShopSettings) -> None:
        self._http = http
        site = encrypted(required(settings.url, "url", "the address of your site"))
        self._url = site.partition("/wp-json")[0] + _API
        key = required(settings.key, "key", "the consumer key (ck_…)")
        secret = required(settings.secret, "secret", "the consumer secret (cs_…)")
        credentials = base64.b64encode(f"{key}:{secret}".encode()).decode()
        self._headers = {"Authorization": f"Basic {credentials}"}
        self._timeout = settings.timeout_seconds

    async def order(self, number: str) -> Order | None:
        """The number is the id, unless a plugin numbers the orders."""
        wanted = plain_number(number)
        if wanted.isascii() and wanted.isdigit():
            reply = await self._get(f"/orders/{wanted}", _ORDER_FIELDS)
            if reply.status not in (400, 404) or not _code(reply).startswith("woocommerce_"):
                order = parsed(_Order, _body(reply), "order")
                if order.status not in _NOT_PLACED and plain_number(order.number) == wanted:
                    return order.translated()
        found = await self._orders({"search": wanted}, pages=1) if wanted else []
        return next((each for each in found if plain_number(each.number) == wanted), None)

    async def orders_of(self, customer: Identity) -> list[Order]:
        filters = [{"search": customer.email}] if customer.email else []
        if customer.id and customer.id.isascii() and customer.id.isdigit() and int(customer.id):
            filters.append({"customer": customer.id})
        if customer.phone:
            # A phone is free text, so its end is searched for in each way that people group it.
            end = customer.phone[-4:]
            groupings = (end, f"{end[:2]} {end[2:]}", f"{end[0]} {end[1:]}")
            filters += [{"search": each} for each in groupings]
        lists = await asyncio.gather(*(self._orders(each) for each in filters))
        return sorted((order for each in lists for order in each), key=lambda it: -int(it.id))

    async def shipments(self, order: Order) -> list[Shipment]:
        """WooCommerce has no tracking. This reads what the common plugins keep on the order."""
        reply = await self._get(f"/orders/{order.id}", {"_fields": "meta_data"})
        meta = {each.key: each.value for each in parsed(_WithMeta, _body(reply), "order").meta_data}
        items = parsed(list[_Tracking], meta.get("_wc_shipment_tracking_items") or [], "tracking")
        codes = str(meta.get("_correios_tracking_code") or "").replace(",", " ").split()
        return [
            Shipment(
                carrier=item.custom_tracking_provider or item.tracking_provider,
                tracking_code=item.tracking_number,
                tracking_url=item.custom_tracking_link,
            )
            for item in items
        ] or [Shipment(carrier="Correios", tracking_code=code) for code in codes]

    async def plan_refund(self, order: Order, amount: Decimal) -> dict[str, Any]:
        return {"order_id": order.id}

    async def refund(self, refund: Refund) -> str:
        # The mark is in `reason`, because `meta_data` is saved only after the gateway has paid.
        body = {"amount": str(refund.amount), "reason": refund.note, "api_refund": True}
        try:
            reply = await self._post(_refunds_of(refund), body | {"api_restock": False})
        except NotSent as error:
            raise Refused(str(error)) from error
        if _code(reply) == _REFUSAL or is_refusal(reply):
            raise RefusedInDoubt(f"WooCommerce refused the refund: {message_of(reply, 'message')}")
        return parsed(_Refund, _body(reply), "answer to the refund").confirming(refund)

    async def find_refund(self, refund: Refund) -> str | None:
        query = {"per_page": 100, "_fields": ",".join(_Refund.model_fields)}
        reply = await self._get(_refunds_of(refund), query)
        listed = parsed(list[_Refund], _body(reply), "list of refunds")
        ours = next((each for each in listed if each.reason.startswith(refund.mark)), None)
        return ours.confirming(refund) if ours else None

    async def check(self) -> AsyncIterator[Finding]:
        reply = await self._get("/orders", {"per_page": 1} | _ORDER_FIELDS)
        if reply.status in (401, 403):
            yield Finding(
                "fault",
                f"WooCommerce refuses to list orders: {message_of(reply, 'message')} Check"
                " `shop.key` and `shop.secret`, and that the web server passes on Authorization.",
            )
            return
        if reply.status != 200 or reply.body is None:
            yield Finding(
                "fault",
                f"There is no WooCommerce API at `shop.url` (HTTP {reply.status}). Give the address"
                " that the site redirects to, and choose permalinks other than Plain.",
            )
            return
        parsed(list[_Order], reply.body, "list of orders")
        yield Finding("ok", "WooCommerce lets Balie read orders.")
        # No order has the id 0, so a key that may write is told just that.
        reply = await self._post("/orders/0/refunds", {"amount": "0", "api_refund": False})
        if reply.status in (400, 404):
            yield Finding("ok", "The key may refund.")
        else:
            cause = message_of(reply, "message")
            yield Finding("note", f"Refunds will be refused: {cause} The key needs Read/Write.")

    async def _orders(self, filter: dict[str, str], pages: int = _MOST_PAGES) -> list[Order]:
        found: list[_Order] = []
        for page in range(1, pages + 1):
            query = {**filter, **_ORDER_FIELDS, "per_page": _PER_PAGE, "page": page}
            reply = await self._get("/orders", query)
            found += parsed(list[_Order], _body(reply), "list of orders")
            if page >= int(reply.headers.get("x-wp-totalpages") or 1):
                break
        return [each.translated() for each in found if each.status not in _NOT_PLACED]

    async def _get(self, path: str, query: dict[str, Any]) -> HttpReply:
        # WordPress sites often cache their API, and a stale list would hide a refund.
        query = query | {"_": secrets.token_hex(8)}
        return await self._http.send(
            HttpRequest("GET", self._url + path, self._timeout, self._headers, query)
        )

    async def _post(self, path: str, body: dict[str, Any]) -> HttpReply:
        return await self._http.send(
            HttpRequest("POST", self._url + path, self._timeout, self._headers, body=body)
        )


def _refunds_of(refund: Refund) -> str:
    return f"/orders/{refund.plan['order_id']}/refunds"


def _code(reply: HttpReply) -> str:
    return str(reply.body.get("code")) if isinstance(reply.body, dict) else ""


def _body(reply: HttpReply) -> Any:
    if reply.status not in (200, 201):
        raise Unavailable(f"WooCommerce answered {message_of(reply, 'code')}")
    return reply.body
