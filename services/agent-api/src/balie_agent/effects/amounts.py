"""Amounts of money, with as many decimals as their currency has."""

from decimal import Decimal

from babel.numbers import get_currency_precision

from balie_kit.errors import Invalid


def money(amount: Decimal, currency: str) -> Decimal:
    return round(amount, get_currency_precision(currency))


def exact_amount(written: Decimal, currency: str) -> Decimal:
    """As a model or a person wrote it. "15.000" is refused, since it may well mean 15,000."""
    amount = money(written, currency)
    may_be_thousands = written.as_tuple().exponent == -3 and not written.same_quantum(amount)
    if amount != written or may_be_thousands:
        raise Invalid(f"The amount has more decimals than {currency} does.")
    return amount
