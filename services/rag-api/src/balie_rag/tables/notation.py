"""Numbers, dates and codes as people write them. A whole column settles what a cell cannot."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from balie_contracts.tables import ColumnType

# All patterns here are for folded text.
CURRENCY = (
    r"(?:r\$|us\$|[$€£]|(?<![a-z])(?:brl|eur|usd|gbp|mxn|ars|reais|real|euros?|dollars?|dolares"
    r"|pesos)(?![a-z]))"
)
DIGITS = r"\d{1,3}(?:[ .,]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)?"

_AMOUNT = re.compile(rf"(\D*?)({DIGITS})(?:[.,]-+)?(\D*)")
_CURRENCY = re.compile(CURRENCY)
_CURRENCIES = {"brl": "r$", "reais": "r$", "real": "r$", "eur": "€", "euro": "€", "euros": "€"}
_CURRENCIES |= {"gbp": "£", "r$": "r$", "€": "€", "£": "£"}
_FREE = {"gratis", "gratuito", "gratuita", "free", "kosteloos"}
_DATE = re.compile(r"(\d{4}|\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d?)(?:[ t]\d\d?:\d\d[\d:.+z -]*)?")
_MONTH_NAMES = """jan|ene feb|fev mar|mrt|maa apr|abr may|mai|mei jun jul aug|ago
    sep|set oct|out|okt nov dec|dez|dic"""
_MONTHS = {
    name: number
    for number, names in enumerate(_MONTH_NAMES.split(), 1)
    for name in names.split("|")
}
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_SPELLED_DATES = (
    re.compile(rf"(?P<day>\d\d?)[ /-](?:de )?{_MONTH}[ /-](?:de )?(?P<year>\d{{4}}|\d\d)"),
    re.compile(rf"{_MONTH} (?P<day>\d\d?),? (?P<year>\d{{4}})"),
)
_EXPONENT = re.compile(r"-?\d(?:[.,]\d+)?e[+-]\d\d?")
_CODE = re.compile(r"\d[\d./-]*")
_UNCLEAR = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # 1.250 is a thousand and more, or just over one
# A unit's size in the smallest of its kind.
_MEASURES = {"mg": ("g", 0.001), "g": ("g", 1), "gr": ("g", 1), "kg": ("g", 1000)}
_MEASURES |= {"ml": ("ml", 1), "l": ("ml", 1000), "litro": ("ml", 1000), "liter": ("ml", 1000)}
_MEASURES |= {"mm": ("mm", 1), "cm": ("mm", 10), "m": ("mm", 1000)}
_MEASURES |= {"gb": ("gb", 1), "tb": ("gb", 1000)}
_MOST = 0.6  # of a column's filled cells; the others may say `sob consulta`


class Amount(NamedTuple):
    digits: str
    unit: str  # a currency's sign, a measure, or empty
    factor: float  # its sign, and the size of its measure


@dataclass(frozen=True)
class Notation:
    type: ColumnType = "text"
    unit: str = ""
    decimal_mark: str = "."
    day_first: bool = True

    @property
    def is_money(self) -> bool:
        return bool(_CURRENCY.fullmatch(self.unit))

    def number(self, text: str) -> float | None:
        """What the folded text sorts as, or None if it is not of this type and unit."""
        if self.type == "date":
            return _day(text, self.day_first)
        if self.type == "code":
            return float(re.sub(r"\D", "", text)) if _CODE.fullmatch(text) else None
        if self.type == "text":
            return None
        if not (found := amount(text)):
            return 0 if text in _FREE else None
        # Among grams and kilos a bare number could be either. Among bare prices, R$ 5 is 5.
        is_price = not self.unit and _CURRENCY.fullmatch(found.unit)
        is_bare = not found.unit and self.unit not in _MEASURES
        return self.value(found) if found.unit == self.unit or is_price or is_bare else None

    def value(self, found: Amount) -> float:
        mark = decimal_mark(found.digits) or self.decimal_mark
        number = float(re.sub(rf"[^\d{mark}]", "", found.digits).replace(",", "."))
        return round(number * found.factor, 9)


def amount(text: str) -> Amount | None:
    """A price may have words around it. Any other number may only have a unit."""
    if _EXPONENT.fullmatch(text):
        return Amount("1", "", float(text.replace(",", ".")))
    if len(text) > 60 or not (found := _AMOUNT.fullmatch(text)):
        return None
    before, digits, after = found[1], found[2], found[3].strip()
    sign = -1 if re.match(rf"\s*(?:{CURRENCY})?\s*[-−]", before) else 1
    if currency := _CURRENCY.search(f"{before} {after}"):
        return Amount(digits, _CURRENCIES.get(currency[0], "$"), sign)
    if before.strip(" -−+") or len(after) > 12:
        return None
    unit, size = measure(after)
    return Amount(digits, unit, sign * size)


def measure(word: str) -> tuple[str, float]:
    """`dia` and `dias` are one unit, and `kg` is a thousand `g`."""
    singular = re.sub(r"(?<=\w\w)(e?s|en)$", "", word.partition(" ")[0].rstrip("."))
    singular = re.sub(r"(?<=\w\w)s$", "", singular)  # `meses` and `mes`
    return _MEASURES.get(singular, (singular, 1))


def decimal_mark(digits: str) -> str | None:
    """None if the number does not tell."""
    marks = re.findall("[.,]", digits)
    if not marks or _UNCLEAR.fullmatch(digits):
        return None
    is_thousands = len(marks) > 1 and marks[-1] == marks[-2]
    return {".": ",", ",": "."}[marks[-1]] if is_thousands else str(marks[-1])


def usual_mark(cells: Sequence[str], lang: str | None) -> str:
    """A table's decimal mark: that of its clear numbers, else of its currency or language."""
    amounts = [found for cell in cells if (found := amount(cell))]
    if marks := Counter(filter(None, (decimal_mark(each.digits) for each in amounts))):
        return marks.most_common(1)[0][0]
    units = {each.unit for each in amounts}
    return "," if "r$" in units or lang in ("pt", "nl", "es") else "."


def notation_of(cells: Sequence[str], mark: str, lang: str | None) -> Notation:
    """`cells` are a column's filled cells, folded. `mark` is the table's usual decimal mark."""
    enough = max(_MOST * len(cells), 1)
    dates = list(filter(None, map(_date_in, cells)))
    if len(dates) >= enough:
        return _date_notation(dates, lang)
    codes = [cell for cell in cells if _CODE.fullmatch(cell)]
    lengths = {len(re.sub(r"\D", "", code)) for code in codes}
    if len(codes) >= enough and any(re.match(r"0\d|\d{16}|\d+[-/]\d", code) for code in codes):
        # Postcodes of one length can be put in order, so that a range of them can be looked up.
        return Notation("code" if len(lengths) == 1 and max(lengths) <= 15 else "text")
    amounts = [found for cell in cells if (found := amount(cell))]
    units = {each.unit for each in amounts} - {""}
    if len(amounts) + sum(cell in _FREE for cell in cells) < enough or len(units) > 1:
        return Notation()
    marks = Counter(filter(None, (decimal_mark(each.digits) for each in amounts)))
    return Notation("number", "".join(units), marks.most_common(1)[0][0] if marks else mark)


def _date_notation(dates: list[re.Match[str]], lang: str | None) -> Notation:
    local = [(int(found[1]), int(found[2])) for found in dates if len(found[1]) < 4]
    if any(second > 12 for _, second in local):
        return Notation("date", day_first=False)
    # In English, 01/02/2025 is either of two days. Such a column stays text.
    is_clear = not local or any(first > 12 for first, _ in local) or lang in ("pt", "nl", "es")
    return Notation("date" if is_clear else "text")


def _date_in(text: str) -> re.Match[str] | None:
    """Its three numbers. One with a month's name is first written from the year down."""
    for pattern in _SPELLED_DATES:
        if found := pattern.fullmatch(text):
            text = f"{found['year'].rjust(4, '0')}-{_MONTHS[found['month']]}-{found['day']}"
    return _DATE.fullmatch(text)


def _day(text: str, day_first: bool) -> float | None:
    if found := _date_in(text):
        year, month, day = map(int, found.groups())
        if len(found[1]) < 4:
            day, month, year = (year, month, day) if day_first else (month, year, day)
        with suppress(ValueError):
            return date(year + 2000 * (year < 100), month, day).toordinal()
    return None
