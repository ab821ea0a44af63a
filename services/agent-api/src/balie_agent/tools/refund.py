"""`issue_refund`. The rules that it must meet are in `commerce`."""

from decimal import Decimal
from typing import Annotated

from pydantic import Field, WithJsonSchema

from balie_agent.agent.calls import Output
from balie_agent.commerce.ports import ByHand, Order
from balie_agent.commerce.refunds import RefundOperation
from balie_agent.effects.amounts import exact_amount
from balie_agent.effects.wording import refund_label
from balie_agent.tools.orders import OrderArguments, require_own_order
from balie_agent.tools.spec import Context, Tool, ToolError, request_effect
from balie_kit.errors import Invalid

_AMOUNT = {"type": "string", "description": 'In the order\'s currency, such as "89.90".'}


class RefundArguments(OrderArguments):
    amount: Annotated[Decimal, Field(gt=0, lt=10**12), WithJsonSchema(_AMOUNT)]
    reason: str = Field(min_length=1, max_length=500)


class IssueRefund(RefundOperation, Tool[RefundArguments]):
    description = (
        "Refund all or part of this customer's order, only when they ask for it and the policy"
        " allows it. Look the order up first. It may have to wait for a person's approval."
    )
    arguments = RefundArguments
    writes = True

    async def run(self, arguments: RefundArguments, context: Context) -> Output:
        order = await require_own_order(self._orders, context, arguments.order_number)
        try:
            amount = exact_amount(arguments.amount, order.currency)
        except Invalid as error:
            raise ToolError(f"{error} Write it without a thousands separator.") from None
        text, language = context.account.text, context.language
        label = refund_label(context.account, language, amount, order.currency, order.number)
        try:
            proposal = await self.propose(
                context.refund_rules(), order, amount, arguments.reason, label
            )
        except ByHand as why:
            return _filed(order, amount, arguments.reason, why)
        # Without the amount, which may be the model's invention.
        what = text("refund_without_amount", language, order=order.number)
        return await request_effect(context, self, proposal, what)


def _filed(order: Order, amount: Decimal, reason: str, why: ByHand) -> Output:
    title = "A refund to decide on and make by hand"
    lines = [
        f"{title}. {why}",
        f"order: {order.number} ({order.status}, {order.total} {order.currency})",
        f"amount: {amount} {order.currency}",
        f"reason: {reason}",
    ]
    if order.refunded != 0:
        lines.insert(2, f"already refunded: {order.refunded or 'a part; the shop shows how much'}")
    data = {"status": "filed_for_staff", "note": "It has NOT been refunded. A person decides."}
    return Output(data=data, request="\n".join(lines), reason=title)
