"""Tools that read a customer's own orders."""

from pydantic import Field

from balie_agent.agent.calls import Output
from balie_agent.tools.shop import Order, Shop
from balie_agent.tools.spec import Arguments, Context, NeedsIdentity, Tool, ToolError

_LISTED_ORDERS = 12


class OrderArguments(Arguments):
    order_number: str = Field(min_length=1, max_length=100)


async def require_own_order(shop: Shop, context: Context, number: str) -> Order:
    if context.customer.key is None:
        raise NeedsIdentity
    if order := await shop.own_order(context.customer, number):
        return order
    raise ToolError("This customer has no order with that number.")


class ListOrders(Tool[Arguments]):
    name = "list_orders"
    description = "List this customer's latest orders. Use it when they give no order number."
    arguments = Arguments

    def __init__(self, shop: Shop) -> None:
        self._shop = shop

    async def run(self, arguments: Arguments, context: Context) -> Output:
        if context.customer.key is None:
            raise NeedsIdentity
        orders = await self._shop.own_orders(context.customer)
        shown = [order.shown(with_items=False) for order in orders[:_LISTED_ORDERS]]
        return Output(data={"orders": shown, "count": len(orders)})


class LookupOrder(Tool[OrderArguments]):
    name = "lookup_order"
    description = "Get one of this customer's orders: status, items, total and amount refunded."
    arguments = OrderArguments

    def __init__(self, shop: Shop) -> None:
        self._shop = shop

    async def run(self, arguments: OrderArguments, context: Context) -> Output:
        order = await require_own_order(self._shop, context, arguments.order_number)
        return Output(data=order.shown())


class CheckShipmentStatus(Tool[OrderArguments]):
    name = "check_shipment_status"
    description = "Get the carrier, tracking code and tracking events of this customer's order."
    arguments = OrderArguments

    def __init__(self, shop: Shop) -> None:
        self._shop = shop

    async def run(self, arguments: OrderArguments, context: Context) -> Output:
        order = await require_own_order(self._shop, context, arguments.order_number)
        shipment = await self._shop.shipment(order) or {"note": "There is no shipment on record."}
        return Output(data={"number": order.number, "order_status": order.status, **shipment})
