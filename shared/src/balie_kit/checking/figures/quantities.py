"""Numbers with what they count, since "30 dias" is no evidence for "R$ 30"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from balie_kit.checking.figures.numerals import Numeral, and_a_half, find_numerals
from balie_kit.checking.figures.scanner import Fact, Kind, Scanner

# "money" is an amount in no stated currency. Dollars and pesos share a sign, and so a name.
CURRENCIES = {
    "brl": r"r\$|brl|reais|real|reales",
    "eur": r"€|eur|euros?",
    "gbp": r"£|gbp|pounds?|libras?",
    "dollar": r"(?:us|u|mx|ar)?\$|usd|cad|aud|mxn|ars|clp|cop|dollars?|dolar(?:es)?|pesos",
}
MONEY = (*CURRENCIES, "money")

# Pattern, then the unit that it is compared in and how many of those it makes.
_UNITS: list[tuple[str, str, int | Decimal]] = [
    *((pattern, currency, 1) for currency, pattern in CURRENCIES.items()),
    (r"centavos?|centimos?|(?:euro)?cents?", "money", Decimal("0.01")),
    (r"%|por ?cento|por ?ciento|per ?cent|procent", "percent", 1),
    (r"min|mins|minutos?|minutes?|minuut|minuten", "minutes", 1),
    (r"h|hs|hrs?|horas?|hours?|uur|uren|u", "minutes", 60),
    (r"dias?|days?|(?:werk|kalender)?dag(?:en)?", "minutes", 1440),
    (r"semanas?|weeks?|weken", "minutes", 7 * 1440),
    (r"mes|meses|months?|(?:kalender)?maand(?:en)?", "months", 1),
    (r"anos?|years?|(?:kalender)?(?:jaar|jaren)|jarigen?", "months", 12),
    (r"g|gr|gramas?|gramos?|grams?", "grams", 1),
    (r"kgs?|[kq]u?ilos?|[kq]u?ilogram[aos]*", "grams", 1000),
    (r"ml", "millilitres", 1),
    (r"l|litros?|liters?|litres?", "millilitres", 1000),
    (r"mm", "millimetres", 1),
    (r"cm|centimet(?:ro|er|re)s?", "millimetres", 10),
    (r"m|metros?|meters?|metres?", "millimetres", 1000),
    (r"km|[kq]u?ilomet(?:ro|er|re)s?", "millimetres", 10**6),
    (r"x(?!\d| \d+ ?[xcm])|vezes|veces|times|keer|maal", "times", 1),
    (r"parcelas|prestacoes|cuotas|plazos|pagos|termijnen|install?ments|payments", "times", 1),
]
HOUR, DAY = 60, 1440
_UNIT = "|".join(f"({pattern})" for pattern, _, _ in _UNITS)
_QUALIFIER = (
    r"(?:de|business|working|calendar|full|more|extra|additional|volle"
    r"|(?:primei?r|proxim|ultim)[oa]s) "
)
# "7 (sete) dias", "30-day", "5 business days", "2 milhões de reais".
_UNIT_AFTER = re.compile(rf"(?: \([a-z\d ]+\)|[)+]|,-+)?[ -]?(?:{_QUALIFIER})?(?:{_UNIT})(?![a-z])")
_UNIT_NEARBY = re.compile(rf"°?(?: [a-z]+){{0,2}}? (?:{_UNIT})(?![a-z])")
_CURRENCY_BEFORE = re.compile(
    rf"(?:{'|'.join(f'({p})' for p in CURRENCIES.values())})(?<!real)(?<!reais) {{0,2}}-?$"
)
_SIGN_OF_NEXT = re.compile(r"\$ ?\d|[€£]\d")
_CENTS = re.compile(r" (?:e|y|con|and|en) ")
_RANGE = re.compile(r" ?(?:-|/|a|as|ate|e|y|o|ou|to|and|or|tot|en|of|tot en met|t/m|x|×) ?")
_COUNTS_SOMETHING = re.compile(r"°|[ -]?[a-z]")
_FIELD_OPENING = re.compile(r"(?:\|[^|\n]*|[:;=\t\n] *(?:\d+ ?\w* ?-? ?)?)$")
_WORKING_DAY = re.compile(r"business|working|werkdag|dias? (?:ut[ie]|habil|laborable)")
_LABEL = re.compile(
    r"(?:#|\bn ?°|\b(?:nr|numero|number|\w*nummer|id|pedido|order|orden|bestelling|protocolo|ticket"
    r"|codigo|\w*code|fatura|factura|factuur|invoice|nota|cep|cpf|error?|erro|tamanho|talla|size|maat"
    r"|modelo?|version|versao|versie|final|ending in|terminad[oa] en))[.:]? ?$"
)
_LIST_NUMBER = re.compile(
    r"^[ \t>#-]*(?P<line>\d\d?)(?:[.)°:]+| -)(?= )"
    r"|(?<![^ (])(?P<inline>\d\d?)[.)](?= )"
    r"|\b24/7\b|\d\u20e3|\[\d\d?\]"
    r"|\b(?:passo|paso|step|stap|etapa|opcao|opcion|option|optie) \d\d?\b",
    re.MULTILINE,
)


@dataclass
class _Measure:
    numeral: Numeral
    start: int
    end: int
    unit: str | None = None
    factor: int | Decimal = 1
    extra: Decimal = Decimal(0)

    @property
    def values(self) -> set[Decimal]:
        return {value + self.extra for value in self.numeral.values}


def skip_list_numbers(scanner: Scanner) -> None:
    """Within a line only a run from 1 is a list: "até 3) ..." and "Total: 5. ..." are not."""
    expected = 1
    for found in list(_LIST_NUMBER.finditer(scanner.rest)):
        inline = found["inline"]
        if inline and int(inline) not in (1, expected):
            continue
        if inline == "1" and not re.search(r"[ (]2[.)] ", scanner.rest[found.end() :][:1000]):
            continue
        expected = int(inline or found["line"] or 0) + 1
        scanner.take(found.span())


def read_quantities(scanner: Scanner) -> None:
    measures = list(_measures(scanner))
    # A range names its unit once: "3 a 5 dias", "R$ 10 a 20", "10, 25 of 50 euro".
    in_series = False
    for left, right in reversed(list(pairwise(measures))):
        between = scanner.rest[left.end : right.start]
        joined = bool(_RANGE.fullmatch(between)) or (in_series and between == ", ")
        in_series = joined and left.unit is None and not _is_article(scanner, left)
        if in_series:
            left.unit, left.factor = right.unit, right.factor
        elif joined and right.unit is None and left.unit in MONEY and not _counts(scanner, right):
            right.unit = left.unit
    for measure in measures:
        kind, means, shows = _facts(scanner, measure)
        if measure.numeral.spelt and not _states_a_figure(scanner, measure):
            means = set()
        scanner.note(kind, (measure.start, measure.end), means, shows)


def field_facts(field: str, value: Decimal) -> set[Fact]:
    """What a number proves under a name that holds its unit, such as `warranty_months`."""
    for word in field.split("_"):
        if len(word) > 1 and (found := re.fullmatch(_UNIT, word)):
            _, unit, factor = _UNITS[(found.lastindex or 1) - 1]
            is_money = unit in MONEY
            return (
                amount_facts(value * factor, unit) if is_money else _in_unit({value}, unit, factor)
            )
    return set()


def amount_facts(value: Decimal, currency: str) -> set[Fact]:
    """What an amount in the evidence proves. One without a currency can be in any."""
    return {("number", value), ("any money", value), (currency, value)}


def _measures(scanner: Scanner) -> Iterator[_Measure]:
    text, last = scanner.rest, None
    for numeral in find_numerals(text, scanner.lang):
        if last and numeral.start < last.end:
            continue
        measure = _Measure(numeral, numeral.start, numeral.end)
        sign = None if numeral.spelt else _CURRENCY_BEFORE.search(text[: numeral.start][-12:])
        sign_start = numeral.start - len(sign[0]) if sign else 0
        if sign and sign_start >= (last.end if last else 0) and _starts_word(text, sign_start):
            measure.unit, measure.start = list(CURRENCIES)[(sign.lastindex or 1) - 1], sign_start
        elif not numeral.ordinal and (unit := _unit_after(text, numeral.end)):
            _, measure.unit, measure.factor = _UNITS[(unit.lastindex or 1) - 1]
            measure.end = unit.end()
            if half_end := and_a_half(text, measure.end):
                measure.extra, measure.end = Decimal("0.5"), half_end
        adds_cents = last and last.unit in CURRENCIES and measure.unit == "money"
        if last and adds_cents and _CENTS.fullmatch(text, last.end, measure.start):
            last.extra, last.end = min(numeral.values) / 100, measure.end  # dez reais e 5 centavos
            continue
        if last:
            yield last
        last = measure
    if last:
        yield last


def _unit_after(text: str, position: int) -> re.Match[str] | None:
    """In "a $50 voucher" and "2 R$ 10 tickets", the sign belongs to the number after it."""
    unit = _UNIT_AFTER.match(text, position)
    return None if unit and _SIGN_OF_NEXT.match(text, unit.end() - 1) and " " in unit[0] else unit


def _starts_word(text: str, position: int) -> bool:
    return not (position and text[position - 1].isalpha() and text[position].isalpha())


def _counts(scanner: Scanner, measure: _Measure) -> bool:
    return _COUNTS_SOMETHING.match(scanner.rest, measure.end) is not None


def _is_field(scanner: Scanner, measure: _Measure) -> bool:
    """A table's cell, or the value after a label, whose unit may stand elsewhere."""
    opens = _FIELD_OPENING.search("\n" + scanner.rest[: measure.start][-40:])
    return opens is not None and not _counts(scanner, measure)


def _is_working_days(scanner: Scanner, measure: _Measure) -> bool:
    named = _WORKING_DAY.search(scanner.rest, measure.start, measure.end + 11)
    return measure.factor == DAY and named is not None


def _is_article(scanner: Scanner, measure: _Measure) -> bool:
    return scanner.rest[measure.start : measure.numeral.end] in ("a", "an")


def _states_a_figure(scanner: Scanner, measure: _Measure) -> bool:
    """Words also do other work: "duas opções", "um minuto", "mil gracias", "twice a year"."""
    value = max(measure.values)
    if measure.unit is None:
        return value > 10 and value not in (100, 1000, 10**6)
    if value != 1:
        return True
    if _is_working_days(scanner, measure):
        return True
    is_long = measure.unit == "months" or (measure.unit, measure.factor) == ("minutes", 7 * DAY)
    per = re.search(r"(?:once|twice|times|\d|\$\S+) $", scanner.before(measure.start))
    return is_long and not per


def _facts(scanner: Scanner, measure: _Measure) -> tuple[Kind, set[Fact], set[Fact]]:
    values, unit = measure.values, measure.unit
    written = scanner.rest[measure.numeral.start : measure.numeral.end]
    numbers: set[Fact] = {("number", value) for value in values}
    if unit is None:
        return _unitless(scanner, measure, written, numbers)
    exact = _in_unit(values, unit, measure.factor)
    # A table names the unit in its heading, so a number that stands alone can be of any.
    means = exact | {("alone", value) for value in values}
    if unit in MONEY:
        amounts = {value * measure.factor for value in values}
        means |= {("any money" if unit == "money" else "money", amount) for amount in amounts}
        return "amount", means, numbers.union(*(amount_facts(a, unit) for a in amounts))
    if _is_working_days(scanner, measure):  # which 24 hours are not
        means = {fact for fact in means if fact[0] != "minutes"}
    clock = re.fullmatch(r"([01]?\d|2[0-4])(?:\.([0-5]\d))?", written)
    if clock and (unit, measure.factor) == ("minutes", HOUR):  # "18 horas", "17.30 uur"
        time = ("time", (int(clock[1]) % 24, int(clock[2] or 0)))
        return "quantity", means | {time}, {*numbers, *exact, time, *hour_facts(int(clock[1]))}
    return "quantity", means, numbers | exact


def hour_facts(hour: int) -> set[Fact]:
    """For "9 to 6", where the hours stand without a unit."""
    return {("number", Decimal(hour)), ("number", Decimal(hour % 12 or 12))}


def _in_unit(values: set[Decimal], unit: str, factor: int | Decimal) -> set[Fact]:
    facts: set[Fact] = {(unit, value * factor) for value in values}
    if factor == DAY:
        facts |= {("days", value) for value in values}
    elif (unit, factor) == ("months", 1):
        facts |= {("minutes", value * 30 * DAY) for value in values}
    elif unit == "months":
        facts |= {("minutes", value * 365 * DAY) for value in values}
    return facts


def _unitless(
    scanner: Scanner, measure: _Measure, written: str, numbers: set[Fact]
) -> tuple[Kind, set[Fact], set[Fact]]:
    values = measure.values
    code: set[Fact] = {("code", written)} if written.isdigit() else set()
    if code and _LABEL.search(scanner.before(measure.start)):
        return "code", numbers | code, numbers | code
    shows, means = numbers | code, numbers | {("in code", value) for value in values}
    if clock := re.fullmatch(r"(\d\d?)\.(\d\d)", written):
        means.add(("time", (int(clock[1]), int(clock[2]))))
        shows |= means
    has_cents = re.search(r"[.,]\d\d$", written)
    if not measure.numeral.spelt and (has_cents or _is_field(scanner, measure)):
        shows |= {("alone", value) for value in values}
    elif not _is_article(scanner, measure) and (
        nearby := _UNIT_NEARBY.match(scanner.rest, measure.end)  # "os dois primeiros anos"
    ):
        _, unit, factor = _UNITS[(nearby.lastindex or 1) - 1]
        shows |= _in_unit(values, unit, factor)
        means |= set() if unit in MONEY else _in_unit(values, unit, factor)
    return "quantity", means, set() if _is_article(scanner, measure) else shows
