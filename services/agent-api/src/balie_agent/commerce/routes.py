"""What staff see of the shop."""

from fastapi import APIRouter

from balie_agent.commerce.customer_orders import CustomerOrders
from balie_contracts import orders as wire
from balie_kit.web.auth import StaffCaller


def orders_router(orders: CustomerOrders) -> APIRouter:
    router = APIRouter(prefix="/v1/conversations", tags=["conversations"])

    @router.get("/{id}/orders", summary="List the customer's orders and refunds")
    async def list_customer_orders(caller: StaffCaller, id: str) -> wire.CustomerOrders:
        """Asks the shop each time, and waits 10 seconds at most. `lookup` says how that went."""
        return await orders.of(caller.account, id)

    return router
