"""A customer's orders, as staff see them beside a conversation."""

from datetime import datetime
from decimal import Decimal
from typing import Literal

from pydantic import Field

from balie_contracts.base import ResponseModel
from balie_contracts.effects import Effect

Lookup = Literal["complete", "partial", "no_shop", "unidentified", "unavailable"]


class OrderItem(ResponseModel):
    name: str = Field(examples=["Cafeteira italiana"])
    quantity: int | Decimal
    price: Decimal


class Order(ResponseModel):
    number: str = Field(examples=["ORD-1042"])
    status: str = Field(description="As the shop names it.", examples=["delivered"])
    payment_status: str | None
    total: Decimal
    refunded: Decimal | None = Field(description="Null if the shop does not say how much.")
    currency: str = Field(examples=["BRL"])
    created_at: datetime | None
    delivered_at: datetime | None
    items: list[OrderItem]
    has_more_items: bool | None


class CustomerOrders(ResponseModel):
    lookup: Lookup = Field(
        description="`partial`: they may have orders that are not listed. `unidentified`: nothing"
        " verified says who they are. `unavailable`: the shop gave no usable answer in time."
    )
    orders: list[Order] = Field(description="Newest first.")
    refunds: list[Effect] = Field(
        description="Those asked for through Balie, by this customer or for these orders, whatever"
        " came of them. Newest first, and given even when the shop is down."
    )
