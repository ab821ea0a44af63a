"""A shop's orders as one customer may see them, whichever kind of shop it is."""

import re
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import select

from balie_agent.commerce import refund_rules
from balie_agent.commerce.ports import Order, Shop
from balie_agent.commerce.translation import plain_number
from balie_agent.config.accounts import Account
from balie_agent.conversations import phones
from balie_agent.conversations.identity import Identity
from balie_agent.schema.effects import Effect
from balie_kit.database import Database
from balie_kit.keys import digest

REFUND_OPERATION = "issue_refund"


class Orders:
    def __init__(self, shop: Shop, database: Database, account: str, settings: Account) -> None:
        self.shop = shop
        self._database = database
        self._account = account
        self._country = settings.business.country
        self._ids_match = settings.shop.same_customer_ids or not shop.gives_own_customer_ids

    async def own(self, customer: Identity, number: str) -> Order | None:
        """None alike for a missing order and for someone else's."""
        order = await self._own(customer, number)
        if order is None and re.fullmatch(r"[\w-]+", plain_number(number)):
            # Not every shop can search by every number, and customers leave out a prefix.
            alike = [it for it in await self._all_own(customer) if _is_short_for(number, it)]
            if len(alike) == 1:  # a list may give an order only in part
                order = await self._own(customer, alike[0].number) or alike[0]
        return (await self._with_own_refunds([order]))[0] if order else None

    async def all_own(self, customer: Identity) -> list[Order]:
        return await self._with_own_refunds(await self._all_own(customer))

    def beneficiary(self, order: Order) -> str | None:
        """Whose order it is by the shop's own record, whichever channel they write on."""
        email = next(filter(None, order.owner.emails), "").lower()
        return Identity(next(iter(self._phones(order)), None), email, order.owner.id).key

    async def _own(self, customer: Identity, number: str) -> Order | None:
        order = await self.shop.order(number)
        return order if order and self._is_theirs(customer, order) else None

    async def _all_own(self, customer: Identity) -> list[Order]:
        customer = customer if self._ids_match else replace(customer, id=None)
        # The shop's own filter is not trusted: one that ignores it would list every order.
        theirs = [it for it in await self.shop.orders_of(customer) if self._is_theirs(customer, it)]
        return list({order.number: order for order in theirs}.values())

    def _is_theirs(self, customer: Identity, order: Order) -> bool:
        return (
            any(customer.owns(None, phone=phone) for phone in self._phones(order))
            or any(customer.owns(None, email=email) for email in order.owner.emails)
            or (self._ids_match and customer.owns(None, id=order.owner.id))
        )

    def _phones(self, order: Order) -> list[str]:
        numbers = (
            phones.canonical(phone.written or "", phone.country or self._country)
            for phone in order.owner.phones
        )
        return list(filter(None, numbers))

    async def _with_own_refunds(self, orders: Sequence[Order]) -> list[Order]:
        """A shop can be slow to show a refund, and the ledger is not."""
        if not orders:
            return []
        query = select(Effect).filter_by(
            account=self._account, operation=REFUND_OPERATION, status="done"
        )
        subjects = [digest(order.number) for order in orders]
        async with self._database.read() as session:
            effects = (await session.scalars(query.where(Effect.subject.in_(subjects)))).all()
        return [
            refund_rules.counting(order, [each for each in effects if each.subject == subject])
            for order, subject in zip(orders, subjects, strict=True)
        ]


def _is_short_for(typed: str, order: Order) -> bool:
    return plain_number(typed) in (plain_number(order.number), re.sub(r"\D", "", order.number))
