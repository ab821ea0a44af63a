"""Shopify's answers to the queries, and what they mean in Balie's terms."""

from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AliasPath, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from balie_agent.commerce import ports
from balie_agent.commerce.translation import require_amount
from balie_agent.effects.amounts import money
from balie_agent.effects.ports import Doubtful, Pending, Refused

T = TypeVar("T")
Lower = Annotated[str, BeforeValidator(lambda it: it.lower() if isinstance(it, str) else it)]
# A fulfilment in one of these states has no carrier reporting on it.
_UNTRACKED = (None, "fulfilled", "marked_as_fulfilled")


class _Node(ports.Record):
    model_config = ConfigDict(alias_generator=to_camel)


def _at(*path: str, **options: Any) -> Any:
    return Field(validation_alias=AliasPath(*path), **options)


class Nodes(_Node, Generic[T]):
    nodes: list[T]
    has_more: bool = _at("pageInfo", "hasNextPage", default=False)


class _Money(_Node):
    amount: Decimal = _at("presentmentMoney", "amount")


class _Address(_Node):
    phone: str | None
    country_code_v2: str | None


class Customer(_Node):
    legacy_resource_id: str
    phone: str | None = _at("defaultPhoneNumber", "phoneNumber", default=None)
    email: str | None = _at("defaultEmailAddress", "emailAddress", default=None)


class _Line(_Node):
    name: str
    quantity: int
    price: _Money = _at("discountedUnitPriceAfterAllDiscountsSet")


class _Tracking(_Node):
    company: str | None = None
    number: str | None = None
    url: str | None = None


class _Event(_Node):
    happened_at: str
    status: Lower
    message: str | None


class _Fulfillment(_Node):
    status: Lower
    display_status: Lower | None
    delivered_at: datetime | None
    estimated_delivery_at: str | None = None
    tracking_info: list[_Tracking] = Field(default_factory=list)
    events: Nodes[_Event] | None = None

    def shipments(self) -> list[ports.Shipment]:
        events = [
            {"at": event.happened_at, "description": event.message or event.status}
            for event in reversed(self.events.nodes if self.events else [])
        ]
        return [
            ports.Shipment(
                carrier=tracking.company,
                tracking_code=tracking.number,
                tracking_url=tracking.url,
                status="shipped" if self.display_status in _UNTRACKED else self.display_status,
                estimated_delivery_at=self.estimated_delivery_at,
                events=events,
            )
            for tracking in self.tracking_info or [_Tracking()]
        ]


class Shipped(_Node):
    fulfillments: list[_Fulfillment]

    @property
    def parcels(self) -> list[_Fulfillment]:
        return [each for each in self.fulfillments if each.status == "success"]


class Order(Shipped):
    id: str
    name: str
    number: str
    created_at: datetime
    cancelled_at: datetime | None
    email: str | None
    phone: str | None
    display_financial_status: Lower | None
    display_fulfillment_status: Lower
    presentment_currency_code: str
    total_price_set: _Money
    total_refunded_set: _Money
    customer: Customer | None
    shipping_address: _Address | None
    billing_address: _Address | None
    line_items: Nodes[_Line]

    def translated(self) -> ports.Order:
        currency, status = self.presentment_currency_code, self._status()
        dates = [each.delivered_at for each in self.parcels if each.delivered_at]
        is_untracked = all(
            each.display_status in (*_UNTRACKED, "delivered", "picked_up") for each in self.parcels
        )
        return ports.Order(
            id=self.id,
            number=self.name,
            status=status,
            payment_status=self.display_financial_status,
            may_be_delivered=status == "shipped" and is_untracked,
            total=money(self.total_price_set.amount, currency),
            refunded=money(self.total_refunded_set.amount, currency),
            currency=currency,
            created_at=self.created_at,
            delivered_at=max(dates, default=None) if status == "delivered" else None,
            items=[
                ports.Item(
                    name=it.name, quantity=it.quantity, price=money(it.price.amount, currency)
                )
                for it in self.line_items.nodes
            ],
            has_more_items=self.line_items.has_more or None,
            owner=self._owner(),
        )

    def _status(self) -> str:
        """No status of an order says that it was delivered; only those of its parcels do."""
        if self.cancelled_at:
            return "cancelled"
        if self.display_fulfillment_status != "fulfilled":
            is_partly = self.display_fulfillment_status == "partially_fulfilled"
            return "partly_shipped" if is_partly else self.display_fulfillment_status
        arrived = [each.display_status in ("delivered", "picked_up") for each in self.parcels]
        return "delivered" if arrived and all(arrived) else "shipped"

    def _owner(self) -> ports.Owner:
        customer = self.customer
        numbers = [self.phone, customer.phone if customer else None]
        addresses = filter(None, [self.billing_address, self.shipping_address])
        return ports.Owner(
            phones=[ports.Phone(written=each) for each in numbers]
            + [ports.Phone(written=each.phone, country=each.country_code_v2) for each in addresses],
            emails=[self.email, customer.email if customer else None],
            id=customer.legacy_resource_id if customer else None,
        )


class Payment(_Node):
    gateway: str | None
    left: _Money | None = _at("maximumRefundableSet")
    parent_id: str | None = _at("parentTransaction", "id", default=None)
    is_manual: bool = _at("parentTransaction", "manualPaymentGateway", default=False)


class Payments(_Node):
    suggested: list[Payment] = _at("suggestedRefund", "suggestedTransactions", default=[])


class _Transaction(_Node):
    status: Lower
    amount_set: _Money


class Refund(_Node):
    id: str
    note: str | None
    transactions: Nodes[_Transaction]

    def confirming(self, refund: ports.Refund) -> str:
        """The refund's own record exists whether or not the money moved."""
        transactions = self.transactions.nodes
        statuses = {each.status for each in transactions}
        if statuses == {"failure"}:
            raise Refused("The payment gateway declined the refund.")
        if statuses - {"success", "pending", "awaiting_response"}:
            raise Doubtful("Shopify shows that all or part of the refund went wrong.")
        require_amount(refund, Decimal(sum(each.amount_set.amount for each in transactions)))
        if statuses != {"success"}:
            raise Pending("The payment gateway has not confirmed the refund yet.")
        return self.id


class Refunds(_Node):
    refunds: list[Refund]


class _UserError(_Node):
    message: str


class Created(_Node):
    refund: Refund | None
    user_errors: list[_UserError]


class _Scope(_Node):
    handle: str


class Installation(_Node):
    access_scopes: list[_Scope]
