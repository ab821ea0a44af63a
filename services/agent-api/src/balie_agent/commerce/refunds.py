"""A refund as an operation of the ledger: what is proposed, checked again, sent and looked up."""

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any

from balie_agent.commerce import refund_rules
from balie_agent.commerce.orders import REFUND_OPERATION, Orders
from balie_agent.commerce.ports import ByHand, Order, Refund
from balie_agent.config.agents import Refunds
from balie_agent.conversations.identity import Identity
from balie_agent.effects.ports import Proposal, Refused
from balie_agent.schema.effects import Effect


class RefundOperation:
    name = REFUND_OPERATION

    def __init__(self, orders: Orders, rules_now: Callable[[], Refunds], timeout: float) -> None:
        """A person decides under the rules of that moment, whatever they were when it was asked."""
        self._orders = orders
        self._shop = orders.shop
        self._rules_now = rules_now
        self.honours_keys = orders.shop.honours_keys
        self.can_find = orders.shop.lists_refunds
        self.timeout = timeout

    @property
    def approvers(self) -> Sequence[str]:
        return self._rules_now().approvers

    async def propose(
        self, rules: Sequence[Refunds], order: Order, amount: Decimal, reason: str, label: str
    ) -> Proposal:
        """Raises `ByHand` for a refund that meets the rules, but that the shop cannot make."""
        limits = [each.automatic for each in rules if each.automatic]
        context: dict[str, Any] = {"order": order.shown()}
        objection = _first(
            refund_rules.objection(each, order, amount) or refund_rules.too_old(each, order)
            for each in rules
        )
        try:
            if not objection and (plan := await self._shop.plan_refund(order, amount)):
                context["plan"] = plan
        except Refused as refusal:
            objection = str(refusal)
        return Proposal(
            subject=order.number,
            variant=str(amount),
            arguments={"order_number": order.number, "amount": str(amount), "reason": reason},
            label=label,
            context=context,
            objection=objection,
            approval_reason=_first(refund_rules.approval_reason(it, order, amount) for it in rules),
            doubts_refusals=self._shop.refuses_in_doubt,
            amount=amount,
            beneficiary=self._orders.beneficiary(order),
            limit_per_customer=min((it.per_customer_per_day for it in limits), default=None),
            limit_in_all=min((it.per_day for it in limits if it.per_day is not None), default=None),
        )

    async def recheck(self, effect: Effect, customer: Identity) -> None:
        """Age is not checked again: the customer asked in time, however long staff took."""
        refund = _refund(effect)
        order = await self._orders.own(customer, refund.order_number)
        if order is None or order.number != refund.order_number:
            raise Refused("The order is no longer this customer's.")
        if order.refunded != refund_rules.refunded_when_asked(effect):
            raise Refused("The order has had another refund since this one was asked for.")
        if objection := refund_rules.objection(self._rules_now(), order, refund.amount):
            raise Refused(objection)
        try:
            plan = await self._shop.plan_refund(order, refund.amount)
        except ByHand as why:
            raise Refused(str(why)) from None
        if plan != refund.plan:
            raise Refused("The order's payments have changed since this refund was asked for.")

    async def send(self, effect: Effect, customer: Identity) -> dict[str, Any]:
        return {"id": await self._shop.refund(_refund(effect))}

    async def find(self, effect: Effect) -> dict[str, Any] | None:
        id = await self._shop.find_refund(_refund(effect))
        return {"id": id} if id else None


def _first(reasons: Iterable[str | None]) -> str | None:
    return next(filter(None, reasons), None)


def _refund(effect: Effect) -> Refund:
    asked, plan = effect.arguments, effect.context.get("plan", {})
    return Refund(effect.id, asked["order_number"], Decimal(asked["amount"]), asked["reason"], plan)
