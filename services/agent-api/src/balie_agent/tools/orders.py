"""Tools that read a customer's own orders."""

from typing import Any

from pydantic import Field

from balie_agent.agent.calls import Output
from balie_agent.commerce.orders import Orders
from balie_agent.commerce.ports import Order
from balie_agent.tools.spec import Arguments, Context, NeedsIdentity, Tool, ToolError

_LISTED_ORDERS = 12
_MAY_BE_MORE = "The customer may have other orders, which only their number will find."


class OrderArguments(Arguments):
    order_number: str = Field(min_length=1, max_length=100)


async def require_own_order(orders: Orders, context: Context, number: str) -> Order:
    if context.customer.key is None:
        raise NeedsIdentity
    if order := await orders.own(context.customer, number):
        return order
    raise ToolError("This customer has no order with that number.")


class ListOrders(Tool[Arguments]):
    name = "list_orders"
    description = "List this customer's latest orders. Use it when they give no order number."
    arguments = Arguments

    def __init__(self, orders: Orders) -> None:
        self._orders = orders

    async def run(self, arguments: Arguments, context: Context) -> Output:
        if context.customer.key is None:
            raise NeedsIdentity
        orders = await self._orders.all_own(context.customer)
        shown = [order.shown(with_items=False) for order in orders[:_LISTED_ORDERS]]
        if self._orders.shop.finds_every_order:
            return Output(data={"orders": shown, "count": len(orders)})
        return Output(data={"orders": shown, "note": _MAY_BE_MORE})


class LookupOrder(Tool[OrderArguments]):
    name = "lookup_order"
    description = "Get one of this customer's orders: status, items, total and amount refunded."
    arguments = OrderArguments

    def __init__(self, orders: Orders) -> None:
        self._orders = orders

    async def run(self, arguments: OrderArguments, context: Context) -> Output:
        order = await require_own_order(self._orders, context, arguments.order_number)
        return Output(data=order.shown())


class CheckShipmentStatus(Tool[OrderArguments]):
    name = "check_shipment_status"
    description = "Get the carrier, tracking code and tracking events of this customer's order."
    arguments = OrderArguments

    def __init__(self, orders: Orders) -> None:
        self._orders = orders

    async def run(self, arguments: OrderArguments, context: Context) -> Output:
        order = await require_own_order(self._orders, context, arguments.order_number)
        data: dict[str, Any] = {"number": order.number, "order_status": order.status}
        shipments = [
            {key: value for key, value in shipment.items() if value is not None}
            for shipment in await self._orders.shop.shipments(order)
        ]
        if not shipments:
            return Output(data=data | {"note": "There is no shipment on record."})
        return Output(data=data | (shipments[0] if len(shipments) == 1 else {"parcels": shipments}))
