"""Shopify, through its Admin GraphQL API."""

import asyncio
import json
from collections.abc import AsyncIterator
from decimal import Decimal
from typing import Any

from balie_agent.commerce.ports import ByHand, Finding, Order, Refund, Shipment, Shop
from balie_agent.commerce.shopify import queries, records
from balie_agent.commerce.shopify.client import VERSION, Client
from balie_agent.commerce.translation import parsed, plain_number
from balie_agent.config.shop import ShopSettings
from balie_agent.conversations import phones
from balie_agent.conversations.identity import Identity
from balie_agent.effects.amounts import money
from balie_agent.effects.http import Http, NotSent
from balie_agent.effects.ports import Refused
from balie_kit.errors import Unavailable

_SCOPES = {
    "read_orders": Finding("fault", "The app needs the scope read_orders."),
    "read_customers": Finding("fault", "The app needs the scope read_customers."),
    "write_orders": Finding("note", "Without the scope write_orders, refunds are refused."),
    "read_all_orders": Finding(
        "note", "Without the scope read_all_orders, orders over 60 days old are not found."
    ),
}


class Shopify(Shop):
    honours_keys = True
    lists_refunds = True

    def __init__(self, http: Http, settings: ShopSettings) -> None:
        self._client = Client(http, settings)

    async def order(self, number: str) -> Order | None:
        """Its search is loose, so the name is compared afterwards."""
        wanted = plain_number(number)
        search = f"name:{_quoted(wanted)} OR name:{_quoted(f'#{wanted}')}"
        found = await self._orders(search, first=3, items=50) if wanted else []
        return next(
            (it.translated() for it in found if wanted in (plain_number(it.name), it.number)), None
        )

    async def orders_of(self, customer: Identity) -> list[Order]:
        """Orders cannot be searched by phone, but customers can."""
        forms = phones.forms(customer.phone) if customer.phone else []
        ids = [customer.id, *await asyncio.gather(*map(self._customer_with, forms))]
        terms = [f"customer_id:{id}" for id in ids if id and id.isascii() and id.isdigit()]
        terms += [f"email:{_quoted(customer.email)}"] if customer.email else []
        found = await self._orders(" OR ".join(terms), first=12, items=3) if terms else []
        return [each.translated() for each in found]

    async def shipments(self, order: Order) -> list[Shipment]:
        data = await self._client.call(queries.SHIPMENTS, id=order.id)
        parcels = parsed(records.Shipped, data.get("order"), "order").parcels
        return [shipment for parcel in parcels for shipment in parcel.shipments()]

    async def plan_refund(self, order: Order, amount: Decimal) -> dict[str, Any]:
        """Spreads the amount over the order's payments. Without transactions no money moves."""
        data = await self._client.call(queries.PAYMENTS, id=order.id)
        parts, rest = [], amount
        for payment in parsed(records.Payments, data.get("order"), "order").suggested:
            share = money(min(rest, payment.left.amount), order.currency) if payment.left else 0
            if not share:
                continue
            if payment.is_manual or not (payment.parent_id and payment.gateway):
                # Shopify would show it as refunded, and pay nothing.
                raise ByHand("It was paid outside Shopify, which cannot send the money back.")
            parts.append(
                {"parentId": payment.parent_id, "gateway": payment.gateway, "amount": str(share)}
            )
            rest -= share
        if rest:
            raise Refused(f"Only {amount - rest} {order.currency} of its payments can be refunded.")
        return {"orderId": order.id, "currency": order.currency, "transactions": parts}

    async def refund(self, refund: Refund) -> str:
        common = {"orderId": refund.plan["orderId"], "kind": "REFUND"}
        transactions = [each | common for each in refund.plan["transactions"]]
        input = refund.plan | {"transactions": transactions, "note": refund.note, "notify": True}
        try:
            data = await self._client.call(queries.REFUND, input=input, key=refund.key)
        except NotSent as error:
            raise Refused(str(error)) from error
        created = parsed(records.Created, data.get("refundCreate"), "answer to the refund")
        if created.refund:
            return created.refund.confirming(refund)
        if created.user_errors:
            raise Refused(f"Shopify refused the refund: {created.user_errors[0].message[:200]}")
        raise Unavailable("Shopify answered with neither a refund nor an error.")

    async def find_refund(self, refund: Refund) -> str | None:
        data = await self._client.call(queries.REFUNDS, id=refund.plan["orderId"])
        listed = parsed(records.Refunds, data.get("order"), "list of refunds").refunds
        ours = next((each for each in listed if (each.note or "").startswith(refund.mark)), None)
        return ours.confirming(refund) if ours else None

    async def check(self) -> AsyncIterator[Finding]:
        data = await self._client.call(queries.SCOPES)
        installation = parsed(records.Installation, data.get("currentAppInstallation"), "app")
        # The right to write something includes the right to read it.
        handles = [scope.handle for scope in installation.access_scopes]
        scopes = {*handles, *(handle.replace("write_", "read_") for handle in handles)}
        missing = [finding for scope, finding in _SCOPES.items() if scope not in scopes]
        for finding in missing:
            yield finding
        if (served := self._client.served_version) != VERSION:
            yield Finding("note", f"Shopify answers in version {served}, not {VERSION}. Upgrade.")
        if not any(finding.level == "fault" for finding in missing):
            await self._orders(None, first=1, items=1)  # fails if phones are withheld from the app
            yield Finding("ok", "Shopify lets Balie read orders and their customers.")

    async def _orders(self, search: str | None, first: int, items: int) -> list[records.Order]:
        data = await self._client.call(queries.ORDERS, search=search, first=first, items=items)
        return parsed(records.Nodes[records.Order], data.get("orders"), "list of orders").nodes

    async def _customer_with(self, phone: str) -> str | None:
        data = await self._client.call(queries.CUSTOMER_BY_PHONE, phone=f"+{phone}")
        found = data.get("customerByIdentifier")
        return parsed(records.Customer, found, "customer").legacy_resource_id if found else None


def _quoted(text: str) -> str:
    """As one value in Shopify's search syntax, whatever it holds."""
    return json.dumps(text, ensure_ascii=False)
