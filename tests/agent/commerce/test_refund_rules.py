from decimal import Decimal

import pytest

from balie_agent.commerce import refund_rules
from balie_agent.commerce.ports import Order, Owner
from balie_agent.config.agents import Refunds
from balie_agent.effects.amounts import exact_amount
from balie_agent.schema.effects import Effect
from balie_kit.errors import Invalid

AUTOMATIC = {"per_order": 100, "per_customer_per_day": 200}


def order(**changes):
    fields = {"number": "1", "id": "1", "status": "delivered", "total": 400, "refunded": 0}
    return Order(**fields | changes, currency="BRL", owner=Owner())


def done(amount, refunded_before=None):
    context = {} if refunded_before is None else {"order": {"refunded": refunded_before}}
    return Effect(amount=amount, context=context)


@pytest.mark.parametrize(
    ("shown", "ledger", "refunded"),
    [
        (0, [done("249", "0")], 249),
        (249, [done("249", "0")], 249),
        (300, [done("249", "0")], 300),
        (100, [done("249", "100")], 349),  # staff's refund shows, and Balie's does not yet
        (0, [done("249"), done("51")], 300),  # the customer was erased since
        (None, [], None),
    ],
)
def test_the_ledger_counts_without_counting_twice(shown, ledger, refunded):
    assert refund_rules.counting(order(refunded=shown), ledger).refunded == refunded


@pytest.mark.parametrize(
    ("statuses", "may_be_delivered", "is_refused", "needs_approval"),
    [
        (["delivered"], True, False, True),
        (["delivered"], False, True, True),
        (["Completed"], True, False, False),
        (["processing"], True, True, True),
    ],
)
def test_a_person_decides_where_the_shop_cannot_know_of_a_delivery(
    statuses, may_be_delivered, is_refused, needs_approval
):
    rules = Refunds(statuses=statuses, automatic=AUTOMATIC)
    asked = (rules, order(status="completed", may_be_delivered=may_be_delivered), Decimal(10))
    assert bool(refund_rules.objection(*asked)) == is_refused
    assert bool(refund_rules.approval_reason(*asked)) == needs_approval


@pytest.mark.parametrize(
    ("written", "currency", "amount"),
    [("80", "BRL", "80.00"), ("15000.00", "CLP", "15000"), ("1.200", "KWD", "1.200")],
)
def test_an_amount_gets_its_currencys_decimals(written, currency, amount):
    assert str(exact_amount(Decimal(written), currency)) == amount


@pytest.mark.parametrize(
    ("written", "currency"), [("15.000", "CLP"), ("1.200", "BRL"), ("80.50", "JPY")]
)
def test_a_thousands_separator_is_not_read_as_a_decimal_point(written, currency):
    with pytest.raises(Invalid, match="more decimals"):
        exact_amount(Decimal(written), currency)
