"""A shop that serves all of docs/shops.md, and pays again when a key is repeated."""

from decimal import Decimal

from starlette.responses import JSONResponse

from tests.fakes.shops.sales import FakeShop, Refunded


class FakeGenericShop(FakeShop):
    def settings(self, url):
        return {"url": url, "token": "shop-token", "lists_refunds": True}

    def number_of(self, sale):
        return f"ORD-{sale.number}"

    async def answer(self, request):
        if request.headers.get("authorization") != "Bearer shop-token":
            return JSONResponse({"detail": "Wrong token."}, 401)
        _, number, part = [*request.url.path.strip("/").split("/"), "", ""][:3]
        if not number:
            wanted = set(request.query_params.values())
            found = [sale for sale in self.sales if wanted & {sale.phone, sale.email}]
            return JSONResponse({"items": list(map(self._order, found))})
        sale = next((each for each in self.sales if self.number_of(each) == number), None)
        if sale is None or (part == "shipment" and not sale.tracking_code):
            return JSONResponse({"detail": "Not found."}, 404)
        if request.method == "POST":
            body, key = await request.json(), request.headers["idempotency-key"]
            return await self.refunding(sale, lambda: _refund(sale, body, key))
        parts = {
            "": self._order(sale),
            "shipment": {"carrier": "Correios", "tracking_code": sale.tracking_code},
            "refunds": {"items": list(map(_shown, sale.refunds))},
        }
        return JSONResponse(parts[part])

    def _order(self, sale):
        return {
            "number": self.number_of(sale),
            "status": sale.state,
            "customer_phone": sale.phone,
            "customer_email": sale.email,
            "customer_id": sale.customer_id,
            "total": str(sale.total),
            "refunded": str(sale.refunded),
            "currency": "BRL",
            "created_at": sale.created_at.isoformat(),
            "items": [{"name": "Caneca", "quantity": 2, "price": str(sale.total / 2)}],
        }


def _refund(sale, body, key):
    if sale.gateway == "failed":
        return JSONResponse({"detail": "The card was declined."}, 422)
    sale.refunds.append(Refunded(Decimal(body["amount"]), body["reason"], key, sale.gateway))
    return JSONResponse(_shown(sale.refunds[-1]), 201)


def _shown(refund):
    shown = {"id": refund.id, "amount": str(refund.amount), "idempotency_key": refund.key}
    return shown | {"status": refund.state}
