"""The orders and refunds of a conversation's customer, under the agent's own ownership rules."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

import structlog
from sqlalchemy import or_, select

from balie_agent.commerce.orders import REFUND_OPERATION, Orders
from balie_agent.commerce.ports import Order
from balie_agent.conversations.identity import Identity
from balie_agent.schema.conversations import Conversation, Customer
from balie_agent.schema.effects import Effect
from balie_contracts import orders as wire
from balie_kit.database import Database
from balie_kit.errors import NotFound, Unavailable
from balie_kit.keys import digest

log = structlog.get_logger()

PATIENCE_SECONDS = 10.0  # in all: a shop may need several calls, each with its own time-out
_MOST = 20


@dataclass(frozen=True)
class CustomerOrders:
    database: Database
    by_account: Mapping[str, Orders]

    async def of(self, account: str, conversation_id: str) -> wire.CustomerOrders:
        whose = select(Customer).join(Conversation)
        whose = whose.where(Conversation.account == account, Conversation.id == conversation_id)
        async with self.database.read() as session:
            if (customer := await session.scalar(whose)) is None:
                raise NotFound("There is no conversation with this id.")
        lookup, orders = await self._ask_shop(account, Identity.of(customer))
        of_orders = [Effect.subject == digest(order.number) for order in orders]
        refunds = (
            select(Effect)
            .filter_by(account=account, operation=REFUND_OPERATION)
            .where(or_(Effect.customer_id == customer.id, *of_orders))
            .order_by(Effect.id.desc())
        )
        async with self.database.read() as session:
            found = (await session.scalars(refunds.limit(_MOST))).all()
        return wire.CustomerOrders.model_validate(
            {"lookup": lookup, "orders": orders, "refunds": found}
        )

    async def _ask_shop(self, account: str, customer: Identity) -> tuple[wire.Lookup, list[Order]]:
        if (orders := self.by_account.get(account)) is None:
            return "no_shop", []
        if customer.key is None:
            return "unidentified", []
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                found = await orders.all_own(customer)
        except (Unavailable, TimeoutError) as error:
            log.warning("orders_unavailable", cause=str(error) or "The shop took too long.")
            return "unavailable", []
        is_all = orders.shop.finds_every_order and len(found) <= _MOST
        return "complete" if is_all else "partial", found[:_MOST]
