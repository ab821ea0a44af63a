"""WooCommerce's REST API, on a site that caches what it has answered before."""

import base64
import math
import re
from decimal import Decimal

from starlette.responses import HTMLResponse, JSONResponse

from tests.fakes.shops.sales import FakeShop, Refunded, only

_ROUTE = re.compile(r"/wp-json/wc/v3/orders(?:/(\d+)(/refunds)?)?")
_STATUSES = {"paid": "processing", "shipped": "completed", "delivered": "completed"}


def _error(status, code, message):
    return JSONResponse({"code": code, "message": message, "data": {"status": status}}, status)


class FakeWooCommerce(FakeShop):
    def __init__(self):
        super().__init__()
        self.may_write = True
        self.has_permalinks = True
        self.prefix = None  # as with a plugin that numbers orders; its search does not know them
        self._cache = {}

    def settings(self, url):
        return {"kind": "woocommerce", "url": f"{url}/", "key": "ck_1", "secret": "cs_1"}

    def number_of(self, sale):
        return str(sale.id) if self.prefix is None else f"{self.prefix}{sale.number}"

    async def answer(self, request):
        if not self.has_permalinks:
            return HTMLResponse("<h1>Not found</h1>", 404)
        if not (route := _ROUTE.fullmatch(request.url.path)):
            return _error(404, "rest_no_route", "No route was found matching the URL.")
        if (
            request.headers.get("authorization")
            != f"Basic {base64.b64encode(b'ck_1:cs_1').decode()}"
        ):
            return _error(401, "woocommerce_rest_cannot_view", "Sorry, you cannot list resources.")
        sale = next((each for each in self.sales if str(each.id) == route[1]), None)
        if request.method == "GET":
            answer = self._read(route, sale, request.query_params)
            return self._cache.setdefault(str(request.url), answer)
        if not self.may_write:
            message = "The API key provided does not have write permissions."
            return _error(401, "woocommerce_rest_authentication_error", message)
        body = await request.json()
        if not isinstance(body.get("amount", ""), str):
            return _error(400, "rest_invalid_param", "Invalid parameter(s): amount")
        if sale is None:
            return _error(404, "woocommerce_rest_invalid_order_id", "Invalid order ID.")
        return await self.refunding(sale, lambda: _refund(sale, body))

    def _read(self, route, sale, query):
        size, page = int(query.get("per_page", 10)), int(query.get("page", 1))
        if not 1 <= size <= 100:
            return _error(400, "rest_invalid_param", "Invalid parameter(s): per_page")
        if route[1] and sale is None:
            return _error(404, "woocommerce_rest_shop_order_invalid_id", "Invalid ID.")
        if route[1] and not route[2]:
            return JSONResponse(only(self._order(sale), query.get("_fields")))
        if route[2]:
            found = [_shown(each) for each in reversed(sale.refunds)]
        else:
            found = [self._order(each) for each in self.sales if _matches(each, query)]
        shown = [only(each, query.get("_fields")) for each in found[(page - 1) * size :][:size]]
        return JSONResponse(shown, headers={"X-WP-TotalPages": str(math.ceil(len(found) / size))})

    def _order(self, sale):
        parcel = {"tracking_provider": "Correios", "tracking_number": sale.tracking_code}
        tracking = {"id": 1, "key": "_wc_shipment_tracking_items", "value": [parcel]}
        line = {
            "name": "Caneca",
            "quantity": 2,
            "total": str(sale.total - 40),
            "total_tax": "40.00",
        }
        return {
            "id": sale.id,
            "number": self.number_of(sale),
            "status": _STATUSES.get(sale.state, sale.state),
            "currency": "BRL",
            "total": str(sale.total),
            "customer_id": sale.customer_id or 0,
            "date_created_gmt": sale.created_at.replace(tzinfo=None).isoformat(),
            "billing": {"phone": sale.phone or "", "email": sale.email or "", "country": "BR"},
            "line_items": [line],
            "meta_data": [tracking] if sale.tracking_code else [],
            "refunds": [
                {"id": each.id, "reason": each.note, "total": f"-{each.amount}"}
                for each in ([] if sale.lags else sale.refunds)
            ],
        }


def _matches(sale, query):
    if "customer" in query:
        return int(query["customer"]) == (sale.customer_id or 0)
    return query.get("search", "").lower() in f"{sale.id} {sale.phone} {sale.email}".lower()


def _refund(sale, body):
    """It has no idempotency, and books the refund before it asks the gateway."""
    refusal = None
    if Decimal(body["amount"]) > sale.total - sale.refunded:
        refusal = "Invalid refund amount."
    elif body.get("api_refund", True) and sale.paid_by_hand:
        refusal = "The payment gateway for this order does not support automatic refunds."
    elif sale.gateway == "failed":
        refusal = "The card was declined."
    if refusal:
        return _error(500, "woocommerce_rest_cannot_create_order_refund", refusal)
    state = sale.gateway if body.get("api_refund", True) else "booked"
    sale.refunds.append(Refunded(Decimal(body["amount"]), body.get("reason", ""), state=state))
    return JSONResponse(_shown(sale.refunds[-1]), 201)


def _shown(refund):
    shown = {"id": refund.id, "amount": str(refund.amount), "reason": refund.note}
    return shown | {"refunded_payment": refund.state == "paid"}
