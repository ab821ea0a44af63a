"""`issue_refund`, and the rules that a refund must meet whatever the model says."""

from collections.abc import Sequence
from datetime import UTC, timedelta
from decimal import Decimal
from typing import Annotated, Any

from babel.numbers import format_currency, get_currency_precision
from pydantic import Field, WithJsonSchema

from balie_agent.agent.calls import Output
from balie_agent.config.accounts import Account
from balie_agent.config.agents import Refunds
from balie_agent.conversations.identity import Identity
from balie_agent.effects.ports import Proposal, Refused
from balie_agent.effects.sender import Sender
from balie_agent.schema.effects import Effect
from balie_agent.tools.orders import OrderArguments, require_own_order
from balie_agent.tools.shop import Order, Shop
from balie_agent.tools.spec import Context, Tool, ToolError, request_effect
from balie_kit import clock

_AMOUNT = {"type": "string", "description": 'In the order\'s currency, such as "89.90".'}


class RefundArguments(OrderArguments):
    amount: Annotated[Decimal, Field(gt=0, lt=10**12), WithJsonSchema(_AMOUNT)]
    reason: str = Field(min_length=1, max_length=500)


class IssueRefund(Tool[RefundArguments]):
    name = "issue_refund"
    description = (
        "Refund all or part of this customer's order, only when they ask for it and the policy"
        " allows it. Look the order up first. It may have to wait for a person's approval."
    )
    arguments = RefundArguments
    writes = True

    def __init__(self, shop: Shop, sender: Sender, account: Account, rules: Refunds) -> None:
        self._shop = shop
        self._sender = sender
        self._rules = rules
        self.honours_keys = account.shop.honours_idempotency_keys
        self.timeout = account.shop.timeout_seconds
        self.approvers: Sequence[str] = rules.approvers

    async def run(self, arguments: RefundArguments, context: Context) -> Output:
        order = await require_own_order(self._shop, context, arguments.order_number)
        amount = round(arguments.amount, get_currency_precision(order.currency))
        if amount != arguments.amount:
            raise ToolError(f"The amount has more decimals than {order.currency} does.")
        money = format_currency(amount, order.currency, locale=context.language)
        automatic = self._rules.automatic
        proposal = Proposal(
            subject=order.number,
            variant=str(amount),
            arguments={
                "order_number": order.number,
                "amount": str(amount),
                "reason": arguments.reason,
            },
            label=context.account.text(
                "refund", context.language, amount=money, order=order.number
            ),
            context={"order": order.shown(with_items=False)},
            objection=self._objection(order, amount) or self._too_old(order),
            approval_reason=self._approval_reason(order, amount),
            amount=amount,
            beneficiary=self._shop.beneficiary(order),
            limit_per_customer=automatic.per_customer_per_day if automatic else None,
            limit_in_all=automatic.per_day if automatic else None,
        )
        # Without the amount, which may be the model's invention.
        what = context.account.text("refund_without_amount", context.language, order=order.number)
        return await request_effect(self._sender, context, self, proposal, what)

    async def recheck(self, effect: Effect, customer: Identity) -> None:
        """Age is not checked again: the customer asked in time, however long staff took."""
        order = await self._shop.own_order(customer, effect.arguments["order_number"])
        if order is None:
            raise Refused("The order is no longer this customer's.")
        if order.refunded != Decimal(effect.context["order"]["refunded"]):
            raise Refused("The order has had another refund since this one was asked for.")
        if objection := self._objection(order, Decimal(effect.arguments["amount"])):
            raise Refused(objection)

    async def send(self, effect: Effect, customer: Identity) -> dict[str, Any]:
        asked = effect.arguments
        number, amount, reason = asked["order_number"], asked["amount"], asked["reason"]
        return await self._shop.refund(number, amount, reason, effect.id)

    def _objection(self, order: Order, amount: Decimal) -> str | None:
        if order.status.lower() not in map(str.lower, self._rules.statuses):
            return f"An order with the status `{order.status}` cannot be refunded here."
        if amount > order.total - order.refunded:
            return f"Only {order.total - order.refunded} {order.currency} is left to refund."
        return None

    def _too_old(self, order: Order) -> str | None:
        days, since = self._rules.max_age_days, order.delivered_at or order.created_at
        if days is None or since is None:
            return None
        age = clock.now() - since.replace(tzinfo=since.tzinfo or UTC)
        return f"The order is over {days} days old." if age >= timedelta(days=days + 1) else None

    def _approval_reason(self, order: Order, amount: Decimal) -> str | None:
        rules, automatic = self._rules, self._rules.automatic
        if automatic is None:
            return "Automatic refunds are off."
        if order.refunded:
            return "The shop shows the order as partly refunded."
        if automatic.currency and automatic.currency.upper() != order.currency.upper():
            return f"The automatic limits are in {automatic.currency}."
        if amount > automatic.per_order:
            return f"It is over the automatic limit of {automatic.per_order:.2f} an order."
        is_undated = not (order.delivered_at or order.created_at)
        if rules.max_age_days and is_undated and rules.undated_orders == "need_approval":
            return "The shop gives no date for the order, so its age is unknown."
        return None
