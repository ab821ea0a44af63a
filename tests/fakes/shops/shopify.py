"""Shopify's Admin API. Every document is validated and executed against the real schema."""

import json
import re
import time
from decimal import Decimal
from functools import cache

import graphql
from starlette.responses import JSONResponse

from tests.fakes.shops.sales import FakeShop, Refunded
from tests.fakes.shops.shopify_schema import cost, schema

VERSION = "2026-10"
_TERM = re.compile(r'(name|email|customer_id):("(?:[^"\\]|\\.)*"|\d+)')
_TRANSACTION = {"paid": "SUCCESS", "pending": "PENDING", "failed": "FAILURE"}


@cache
def checked(text):
    document = graphql.parse(text)
    rules = [*graphql.specified_rules, graphql.NoDeprecatedCustomRule]
    return document, graphql.validate(schema(VERSION), document, rules)


def _denied(message):
    return graphql.GraphQLError(message, extensions={"code": "ACCESS_DENIED"})


def _money(amount):
    """The store keeps its books in dollars, and its customers pay in reais."""
    return {
        "presentmentMoney": {"amount": str(float(amount)), "currencyCode": "BRL"},
        "shopMoney": {"amount": str(float(amount) / 5), "currencyCode": "USD"},
    }


def _connection(nodes):
    def resolve(info, first=None, **_):
        if first is None or first > 250:
            raise graphql.GraphQLError("you must provide one of first or last, up to 250")
        return {"nodes": nodes[:first], "pageInfo": {"hasNextPage": len(nodes) > first}}

    return resolve


class FakeShopify(FakeShop):
    def __init__(self):
        super().__init__()
        schema(VERSION)
        self.scopes = {"write_orders", "read_customers", "read_all_orders"}
        self.gives_phones = True
        self.tokens = {"shpat_old": float("inf")}  # when each expires
        self.throttled_calls = 0
        self.prefix = "#"
        self.gift_card = Decimal(0)  # of each sale, the part that was paid with one
        self._by_key = {}

    def settings(self, url):
        return {"kind": "shopify", "url": url, "key": "client-1", "secret": "shpss_1"}

    def number_of(self, sale):
        return f"{self.prefix}{sale.number}"

    def forget_keys(self):
        """As it does after 24 hours."""
        self._by_key.clear()

    async def answer(self, request):
        if request.url.path == "/admin/oauth/access_token":
            return self._grant(dict(await request.form()))
        if request.url.path != f"/admin/api/{VERSION}/graphql.json":
            return JSONResponse({"errors": "Not Found"}, 404)
        if self.tokens.get(request.headers.get("x-shopify-access-token"), 0) < time.time():
            return JSONResponse({"errors": "[API] Invalid API key or access token"}, 401)
        body = await request.json()
        (document, errors), variables = checked(body["query"]), body.get("variables") or {}
        if errors:
            return JSONResponse({"errors": [error.formatted for error in errors]})
        if (points := cost(document, variables)) > 1000:
            error = {
                "message": f"Query cost is {points}",
                "extensions": {"code": "MAX_COST_EXCEEDED"},
            }
            return JSONResponse({"errors": [error]})
        if self.throttled_calls:
            self.throttled_calls -= 1
            bucket = {"currentlyAvailable": points - 1, "restoreRate": 100}
            charge = {"requestedQueryCost": points, "throttleStatus": bucket}
            error = {"message": "Throttled", "extensions": {"code": "THROTTLED"}}
            return JSONResponse({"errors": [error], "extensions": {"cost": charge}})
        if sale := self._sale(variables.get("input", {}).get("orderId")):
            return await self.refunding(sale, lambda: self._execute(document, variables))
        return self._execute(document, variables)

    def _grant(self, form):
        right = {"client_id": "client-1", "client_secret": "shpss_1"}
        if form != right | {"grant_type": "client_credentials"}:
            return JSONResponse({"error": "invalid_client"}, 400)
        self.tokens[token := f"token-{time.time_ns()}"] = time.time() + 86399
        return JSONResponse({"access_token": token, "scope": "", "expires_in": 86399})

    def _execute(self, document, variables):
        root = {
            "orders": self._orders,
            "order": lambda info, id: self._order(sale) if (sale := self._sale(id)) else None,
            "customerByIdentifier": self._customer_by,
            "refundCreate": self._refund_once,
            "currentAppInstallation": {"accessScopes": [{"handle": it} for it in self.scopes]},
        }
        result = graphql.execute_sync(schema(VERSION), document, root, variable_values=variables)
        return JSONResponse(result.formatted, headers={"X-Shopify-API-Version": VERSION})

    def _require(self, *scopes):
        if not self.scopes & set(scopes):
            raise _denied(f"Access denied. Required access: `{scopes[0]}` access scope.")

    def _visible(self):
        return [it for it in self.sales if it.days_old <= 60 or "read_all_orders" in self.scopes]

    def _sale(self, id):
        return next((it for it in self._visible() if id == f"gid://shopify/Order/{it.id}"), None)

    def _orders(self, info, query=None, **page):
        self._require("read_orders", "write_orders")
        terms = [(name, str(json.loads(value))) for name, value in _TERM.findall(query or "")]
        # A filter that it does not know is ignored, and so lists every order.
        is_understood = query and not _TERM.sub("", query).replace(" OR ", "")

        def matches(sale):
            has = {"name": self.number_of(sale), "email": sale.email or ""}
            return any(
                value == str(_customer_id(sale))
                if name == "customer_id"
                else value in has[name].lower()
                for name, value in terms
            )

        found = [it for it in self._visible() if not is_understood or matches(it)]
        return _connection(list(map(self._order, found)))(info, **page)

    def _customer_by(self, info, identifier):
        self._require("read_customers")
        sale = next((it for it in self.sales if it.phone == identifier["phoneNumber"]), None)
        return self._customer(sale) if sale else None

    def _customer(self, sale):
        self._require("read_customers")
        return _customer_id(sale) and {
            "legacyResourceId": str(_customer_id(sale)),
            "defaultPhoneNumber": {"phoneNumber": sale.phone} if _has_account(sale) else None,
            "defaultEmailAddress": sale.email and {"emailAddress": sale.email},
        }

    def _order(self, sale):
        def phone(info):
            if not self.gives_phones:
                raise _denied("This app is not approved to use the phone field.")
            return sale.phone

        line = {"name": "Caneca", "quantity": 2}
        line["discountedUnitPriceAfterAllDiscountsSet"] = _money(sale.total / 2)
        return {
            "id": f"gid://shopify/Order/{sale.id}",
            "name": self.number_of(sale),
            "number": sale.number,
            "createdAt": sale.created_at.isoformat(),
            "email": sale.email,
            "customer": lambda info: self._customer(sale),
            "shippingAddress": {"phone": phone, "countryCodeV2": "BR"},
            "displayFinancialStatus": "PARTIALLY_REFUNDED" if sale.refunded else "PAID",
            "displayFulfillmentStatus": "FULFILLED" if sale.tracking_code else "UNFULFILLED",
            "presentmentCurrencyCode": "BRL",
            "totalPriceSet": _money(sale.total),
            "totalRefundedSet": _money(sale.refunded),
            "lineItems": _connection([line]),
            "fulfillments": _fulfillments(sale),
            "refunds": list(map(_shown, sale.refunds)),
            "suggestedRefund": {"suggestedTransactions": self._payments(sale)},
        }

    def _payments(self, sale):
        shares = {"gift_card": self.gift_card, "card": sale.total - sale.refunded - self.gift_card}
        return [
            {
                "gateway": gateway,
                "maximumRefundableSet": _money(left),
                "parentTransaction": {
                    "id": f"gid://shopify/OrderTransaction/{sale.id}{len(gateway)}",
                    "manualPaymentGateway": sale.paid_by_hand,
                },
            }
            for gateway, left in shares.items()
            if left
        ]

    def _refund_once(self, info, input):
        self._require("write_orders")
        directive = info.schema.get_directive("idempotent")
        given = graphql.get_directive_values(directive, info.field_nodes[0], info.variable_values)
        if not given:
            raise graphql.GraphQLError("The @idempotent directive is required for this mutation.")
        if given["key"] not in self._by_key:
            self._by_key[given["key"]] = (input, self._refund(input))
        first_input, payload = self._by_key[given["key"]]
        return payload if input == first_input else _user_error("The key had other parameters.")

    def _refund(self, input):
        sale, transactions = self._sale(input["orderId"]), input.get("transactions", [])
        if input.get("currency") != "BRL":
            return _user_error("Currency must match the presentment currency.")
        left = {
            (each["parentTransaction"]["id"], each["gateway"], "REFUND"): each[
                "maximumRefundableSet"
            ]
            for each in self._payments(sale)
        }
        for each in transactions:
            most = left.get((each.get("parentId"), each["gateway"], each["kind"]), _money(0))
            if Decimal(each["amount"]) > Decimal(most["presentmentMoney"]["amount"]):
                return _user_error("Refund amount is greater than net payment received.")
        amount = sum((Decimal(each["amount"]) for each in transactions), Decimal(0))
        state = "booked" if sale.paid_by_hand else sale.gateway
        sale.refunds.append(Refunded(amount, input.get("note"), state=state))
        return {"refund": _shown(sale.refunds[-1]), "userErrors": []}


def _has_account(sale):
    """Only a phone in E.164 is a customer's; any other was typed into an address."""
    return re.fullmatch(r"\+\d+", sale.phone or "")


def _customer_id(sale):
    return sale.customer_id or (int(sale.phone) if _has_account(sale) else None)


def _user_error(message):
    return {"userErrors": [{"message": message}]}


def _fulfillments(sale):
    is_delivered, at = sale.state == "delivered", sale.created_at.isoformat()
    events = [{"happenedAt": at, "status": "DELIVERED"}] if is_delivered else []
    parcel = {
        "status": "SUCCESS",
        "displayStatus": "DELIVERED" if is_delivered else "FULFILLED",
        "deliveredAt": at if is_delivered else None,
        "trackingInfo": [{"company": "Correios", "number": sale.tracking_code}],
        "events": _connection(events),
    }
    voided = parcel | {"status": "CANCELLED", "displayStatus": "CANCELED", "deliveredAt": None}
    return [voided, parcel] if sale.tracking_code else []


def _shown(refund):
    status = _TRANSACTION.get(refund.state, "SUCCESS")
    transaction = {"status": status, "amountSet": _money(refund.amount)}
    return {
        "id": f"gid://shopify/Refund/{refund.id}",
        "note": refund.note,
        "transactions": _connection([transaction] if refund.amount else []),
    }
