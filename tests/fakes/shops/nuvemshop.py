"""Nuvemshop's REST API."""

import re

from starlette.responses import JSONResponse

from tests.fakes.shops.sales import FakeShop, only

_ROUTE = re.compile(r"/2025-03/4242/orders(?:/(\d+))?")
_SHIPPING = {"paid": "unpacked", "shipped": "fulfilled", "delivered": "delivered"}


def _error(status, description, **headers):
    body = {"code": status, "message": "Error", "description": description}
    return JSONResponse(body, status, headers)


class FakeNuvemshop(FakeShop):
    can_refund = False

    def __init__(self):
        super().__init__()
        self.scopes = {"read_orders", "read_customers"}
        self.is_paid_for = True
        self.throttled_calls = 0
        self.aggregates = True

    def settings(self, url):
        return {"kind": "nuvemshop", "url": f"{url}/2025-03", "store_id": 4242, "token": "nt_1"}

    async def answer(self, request):
        headers, query = request.headers, request.query_params
        if not headers.get("user-agent"):
            return _error(400, "Required user-agent is missing")
        if headers.get("authentication") != "bearer nt_1":
            return _error(401, "Invalid access token")
        if not self.is_paid_for:
            return _error(402, "Payment required")
        if self.throttled_calls:
            self.throttled_calls -= 1
            return _error(429, "Too many requests", **{"X-Rate-Limit-Reset": "20"})
        if not (route := _ROUTE.fullmatch(request.url.path)) or request.method != "GET":
            return _error(404, None)
        if "read_orders" not in self.scopes:
            return _error(403, "Missing required scope: read_orders")
        if route[1]:
            sale = next((each for each in self.sales if str(each.id) == route[1]), None)
            return JSONResponse(self._order(sale, query)) if sale else _error(404, "Not found")
        if (size := int(query.get("per_page", 30))) > 200:
            return _error(422, "per_page must be at most 200")
        found = [self._order(each, query) for each in self.sales if _matches(each, query)]
        return JSONResponse(found[:size]) if found else _error(404, "Last page is 0")

    def _order(self, sale, query):
        is_refunded = "refunded" if sale.refunded == sale.total else "partially_refunded"
        order = {
            "id": sale.id,
            "number": sale.number,
            "status": "open",
            "payment_status": is_refunded if sale.refunded else "paid",
            "shipping_status": _SHIPPING[sale.state],
            "shipping_option": "Correios",
            "shipping_tracking_number": sale.tracking_code,
            "shipping_tracking_url": None,
            "total": str(sale.total),
            "currency": "BRL",
            "created_at": f"{sale.created_at:%Y-%m-%dT%H:%M:%S%z}",
            "products": [{"name": "Caneca", "quantity": "2", "price": str(sale.total / 2)}],
            "contact_email": sale.email,
            "contact_phone": sale.phone,
            "billing_phone": None,
            "billing_country": "BR",
            "fulfillments": ["01J"],
        }
        if self.aggregates and query.get("aggregates") == "fulfillment_orders":
            parcel = {"status": "DISPATCHED", "tracking_info": {"code": sale.tracking_code}}
            order["fulfillments"] = [parcel | {"shipping": {"carrier": {"name": "Correios"}}}]
        if "read_customers" in self.scopes:
            order["customer"] = {"id": sale.customer_id, "email": sale.email, "phone": None}
        return only(order, query.get("fields"))


def _matches(sale, query):
    if "customer_ids" in query:
        return str(sale.customer_id) in query["customer_ids"].split(",")
    return query.get("q", "") == str(sale.number) or query.get("q", "") in (sale.email or "")
