"""The rules that a refund must meet, whatever the model says and whichever shop it is."""

from collections.abc import Sequence
from datetime import UTC, timedelta
from decimal import Decimal

from balie_agent.commerce.ports import Order
from balie_agent.config.agents import Refunds
from balie_agent.schema.effects import Effect
from balie_kit import clock


def refunded_when_asked(refund: Effect) -> Decimal:
    """Zero once the customer was erased, which empties the context."""
    return Decimal(refund.context.get("order", {}).get("refunded", 0))


def counting(order: Order, done: Sequence[Effect]) -> Order:
    """The order, with no less refunded than Balie's own refunds of it prove."""
    if not done:
        return order
    ours = sum((Decimal(each.amount or 0) for each in done), Decimal(0))
    # Each came on top of what was refunded before it, by whomever.
    totals = [refunded_when_asked(each) + Decimal(each.amount or 0) for each in done]
    return order.model_copy(update={"refunded": max(order.refunded or 0, ours, *totals)})


def objection(rules: Refunds, order: Order, amount: Decimal) -> str | None:
    if not _has_listed_status(rules, order) and not _may_qualify(rules, order):
        return f"An order with the status `{order.status}` cannot be refunded here."
    if amount > (left := max(order.total - (order.refunded or 0), Decimal(0))):
        return f"Only {left} {order.currency} is left to refund."
    return None


def too_old(rules: Refunds, order: Order) -> str | None:
    days, since = rules.max_age_days, order.delivered_at or order.created_at
    if days is None or since is None:
        return None
    age = clock.now() - since.replace(tzinfo=since.tzinfo or UTC)
    return f"The order is over {days} days old." if age >= timedelta(days=days + 1) else None


def approval_reason(rules: Refunds, order: Order, amount: Decimal) -> str | None:
    automatic = rules.automatic
    if not _has_listed_status(rules, order):
        return f"The shop shows the order as {order.status}, and not whether it was delivered."
    if automatic is None:
        return "Automatic refunds are off."
    if order.refunded != 0:
        return "The order is partly refunded."
    if automatic.currency and automatic.currency.upper() != order.currency.upper():
        return f"The automatic limits are in {automatic.currency}."
    if amount > automatic.per_order:
        return f"It is over the automatic limit of {automatic.per_order:.2f} an order."
    is_undated = not (order.delivered_at or order.created_at)
    if rules.max_age_days and is_undated and rules.undated_orders == "need_approval":
        return "The shop gives no date for the order, so its age is unknown."
    return None


def _has_listed_status(rules: Refunds, order: Order) -> bool:
    return order.status.lower() in map(str.lower, rules.statuses)


def _may_qualify(rules: Refunds, order: Order) -> bool:
    return order.may_be_delivered and "delivered" in map(str.lower, rules.statuses)
