"""What a tool's JSON result proves, with the totals that follow from it."""

import re
from collections.abc import Iterator, Mapping
from datetime import date, datetime, tzinfo
from decimal import Decimal
from typing import Any

from balie_kit.checking.figures import facts_in
from balie_kit.checking.figures.dates import date_facts, moment_facts
from balie_kit.checking.figures.quantities import CURRENCIES, amount_facts, field_facts
from balie_kit.checking.figures.scanner import Fact

_NUMBER = re.compile(r"-?\d{1,15}(\.\d{1,15})?")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d\S*)?")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_MONEY_FIELD = re.compile(
    r"total|price|amount|refund|cost|fee\b|balance|paid|discount|tax\b|remaining|limit"
    r"|valor|pre[cç]i?o|frete|saldo|importe|monto|bedrag|prij[sz]|kosten"
)
_IDENTIFIER_FIELD = re.compile(r"(\b|_)(id|sku|zip|cep|cpf)\b|number|numero|nummer|code|phone")
_COUNT_FIELD = re.compile(r"quanti|qty|qtd|cantidad|aantal|(\b|_)count|stock|page|seats")
_TABLE_FIELD = re.compile(r"(prices|precos|precios|prijzen|fees|costs|seats|stock)$")
# Any choice of this many units can be returned together. Beyond it, chance sums would abound.
_MAX_COMBINED_UNITS = 8


class Records:
    """The facts in tool results, and their dates, from which deadlines are counted."""

    def __init__(self, results: Any, zone: tzinfo | None) -> None:
        self.facts: set[Fact] = set()
        self.dates: set[date] = set()
        # The amounts that are given under each name, such as every `total`.
        self.columns: dict[str, list[Decimal]] = {}
        self._zone = zone
        for result in results:
            self._read(result, "", "money")

    def _read(self, value: Any, field: str, currency: str) -> None:
        if isinstance(value, dict):
            currency = _currency(value) or currency
            for name, inner in value.items():
                self._read(inner, _field(str(name), field), currency)
                if not str(name).replace("_", "").isalpha():  # a key can be data: {"ORD-1": ...}
                    self._read_text(str(name))
            self._add_amounts(_order_totals(value), currency)
        elif isinstance(value, list | tuple):
            for inner in value:
                self._read(inner, field, currency)
            self._read_rows([row for row in value if isinstance(row, dict)], currency)
            self.facts.add(("number", Decimal(len(value))))
        elif (number := number_in(value)) is not None:
            self._read_number(number, str(value), field, currency)
        elif isinstance(value, str | date):
            self._read_text(str(value))

    def _read_number(self, number: Decimal, written: str, field: str, currency: str) -> None:
        self.facts.add(("number", number))
        if in_named_unit := field_facts(field, number):
            self.facts |= in_named_unit
        elif _COUNT_FIELD.search(field):
            self.facts.add(("times", number))  # "2 x mug"
        elif _IDENTIFIER_FIELD.search(field):
            self._read_text(f"#{written}")
        elif _MONEY_FIELD.search(field):
            self.facts |= amount_facts(number, currency)
            if number not in (column := self.columns.setdefault(field, [])):
                column.append(number)
        else:
            self.facts |= {("alone", number), ("code", written)}

    def _read_text(self, text: str) -> None:
        if _TIMESTAMP.fullmatch(text) and self._read_timestamp(text):
            return
        self.facts |= facts_in(text)

    def _read_timestamp(self, text: str) -> bool:
        try:
            moment = datetime.fromisoformat(text)
            local = moment.astimezone(self._zone) if moment.tzinfo and self._zone else moment
        except (ValueError, OverflowError):
            return False
        for reading in (moment, local):
            self.facts |= moment_facts(reading) if ":" in text else date_facts(reading)
            self.dates.add(reading.date())
        return True

    def _read_rows(self, rows: list[dict[str, Any]], currency: str) -> None:
        """The sum of each column, such as of all orders' totals."""
        currencies = {_currency(row) or currency for row in rows}
        for field in rows[0] if len(currencies) == 1 else ():
            total = Decimal(sum(number_in(row.get(field)) or 0 for row in rows))
            if _COUNT_FIELD.search(str(field)):
                self.facts.add(("number", total))
            elif _MONEY_FIELD.search(str(field)) and field != "price":
                self.facts |= amount_facts(total, *currencies)
        self._add_amounts(_item_totals(rows), currency)

    def _add_amounts(self, amounts: Iterator[Decimal], currency: str) -> None:
        for amount in amounts:
            self.facts |= amount_facts(amount, currency)


def without_prose(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """A model can write anything in a free text, such as a refund's reason."""
    return {
        name: value
        for name, value in arguments.items()
        if not isinstance(value, str) or " " not in value or _TIMESTAMP.fullmatch(value)
    }


def _field(name: str, outer: str) -> str:
    """In `prices: {economy: 105}` it is the outer name that says what the number is."""
    field = _CAMEL_HUMP.sub("_", name).lower()
    kinds = (_MONEY_FIELD, _COUNT_FIELD, _IDENTIFIER_FIELD)
    inherits = _TABLE_FIELD.search(outer) and not any(kind.search(field) for kind in kinds)
    return f"{outer}_{field}" if inherits else field


def _order_totals(order: dict[str, Any]) -> Iterator[Decimal]:
    """What is left after refunds, and what was paid beyond the items."""
    total = number_in(order.get("total"))
    if total is None:
        return
    if (refunded := number_in(order.get("refunded"))) is not None:
        yield abs(total - refunded)
    if isinstance(order.get("items"), list) and (lines := _lines(order["items"])):
        yield abs(total - sum(price * quantity for price, quantity in lines))


def _item_totals(rows: list[dict[str, Any]]) -> Iterator[Decimal]:
    lines = _lines(rows)
    if not lines:
        return
    yield from (price * quantity for price, quantity in lines)
    yield sum((price * quantity for price, quantity in lines), Decimal(0))
    if sum(quantity for _, quantity in lines) <= _MAX_COMBINED_UNITS:
        sums = {Decimal(0)}
        for price, quantity in lines:
            sums = {s + price * n for s in sums for n in range(int(quantity) + 1)}
        yield from sums - {Decimal(0)}


def _lines(rows: list[Any]) -> list[tuple[Decimal, Decimal]]:
    pairs = (
        (number_in(row.get("price", row.get("unit_price"))), number_in(row.get("quantity")))
        for row in rows
        if isinstance(row, dict)
    )
    return [(price, quantity) for price, quantity in pairs if price and quantity]


def number_in(value: Any) -> Decimal | None:
    """JSON has one notation, whatever the customer's language."""
    is_number = isinstance(value, str | int | float | Decimal) and _NUMBER.fullmatch(str(value))
    return abs(Decimal(str(value))) if is_number else None


def _currency(record: dict[str, Any]) -> str | None:
    code = str(record.get("currency", "")).lower()
    return next((name for name, signs in CURRENCIES.items() if re.fullmatch(signs, code)), None)
