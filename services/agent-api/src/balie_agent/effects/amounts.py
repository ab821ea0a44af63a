"""An amount of money as a model or a person wrote it."""

from decimal import Decimal

from babel.numbers import get_currency_precision

from balie_kit.errors import Invalid


def exact_amount(written: Decimal, currency: str) -> Decimal:
    """With the currency's decimals. "15.000" is refused, since it may well mean 15,000."""
    decimals = get_currency_precision(currency)
    amount = round(written, decimals)
    if amount != written or (written.as_tuple().exponent == -3 and decimals != 3):
        raise Invalid(f"The amount has more decimals than {currency} does.")
    return amount
