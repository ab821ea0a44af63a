"""Dates and times of day."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal

from balie_kit.checking.figures.quantities import HOUR, hour_facts
from balie_kit.checking.figures.scanner import Fact, Scanner

_MONTH_NAMES = {
    "pt": "janeiro fevereiro marco abril maio junho "
    "julho agosto setembro outubro novembro dezembro",
    "es": "enero febrero marzo abril mayo junio "
    "julio agosto septiembre octubre noviembre diciembre",
    "nl": "januari februari maart april mei juni juli augustus september oktober november december",
    "en": "january february march april may june july august september october november december",
}
MONTH_NUMBERS = {
    name: n for names in _MONTH_NAMES.values() for n, name in enumerate(names.split(), 1)
}
# Abbreviations count only in their own language: "5 out of 10" is not in October.
_MONTHS: dict[str | None, dict[str, int]] = {
    lang: {name[:3]: n for n, name in enumerate(names.split(), 1)}
    | {"sept": 9, "mrt": 3}
    | MONTH_NUMBERS
    for lang, names in _MONTH_NAMES.items()
}
_MONTHS[None] = {name: n for months in _MONTHS.values() for name, n in months.items()}

_MONTH = rf"(?P<month>{'|'.join(sorted(_MONTHS[None], key=len, reverse=True))})\b"
_DAY = r"(?P<day>\d\d?)(?:°|st|nd|rd|th|ste|de|e)?"
_YEAR = r"(?:\.?(?:,? | del? | of |[/-])(?P<year>[12]\d{3})\b)"
_NAMED = [
    re.compile(rf"(?<![\w.,]){_DAY}(?: de | of |[ /-]){_MONTH}{_YEAR}?"),
    re.compile(rf"\b{_MONTH}\.? (?:the )?{_DAY}\b(?![.,:]\d){_YEAR}?"),
    re.compile(rf"\b{_MONTH}{_YEAR}"),
]
# A span of days names its month once: "25 e 26 de dezembro", "January 7-31".
_UNTIL = r"(?: ?- ?| (?:a|al|ate|e|y|to|and|en|tot|t/m) )"
_FIRST_DAY = re.compile(rf"\b(\d\d?){_UNTIL}$")
_LAST_DAY = re.compile(r" ?- ?(\d\d?)\b")
_ISO = re.compile(r"(?<![\w/-])([12]\d{3})([/-])(\d\d?)\2(\d\d?)(?:t(?=\d)|\b)")
_NUMERIC = re.compile(
    r"(?<![\w/.,])(?<![a-z]-)(?!24/7\b)(\d\d?)"
    r"(?:/(\d\d?)(?:/(\d{4}|\d\d))?|[.-](\d\d?)[.-]([12]\d{3}))(?![\w/]|[.,]\d)"
)
_TIME = re.compile(
    r"(?<![\w.,:])(?P<hour>2[0-4]|[01]?\d)"
    r"(?:(?:[:hu]|\.(?=\d\d ?[ap]\.?m))(?P<minute>[0-5]\d)(?::[0-5]\d(?:\.\d+)?)?(?!\d))?"
    r"(?: ?(?P<half>[ap])\.? ?m\b|(?:min|z| ?h(?:oras|rs|s)?| uur)\b)?"
)


def date_facts(day: date) -> set[Fact]:
    return _shown(day.year, day.month, day.day)


def moment_facts(moment: datetime) -> set[Fact]:
    return {*date_facts(moment), ("time", (moment.hour, moment.minute)), *hour_facts(moment.hour)}


def read_dates(scanner: Scanner) -> None:
    for found in list(_ISO.finditer(scanner.rest)):
        _add(scanner, found, int(found[1]), [(int(found[3]), int(found[4]))])
    for found in list(_NUMERIC.finditer(scanner.rest)):
        first, second = int(found[1]), int(found[2] or found[4])
        written = found[3] or found[5]
        year = int(written) + (2000 if len(written) == 2 else 0) if written else None
        # English has both orders, and only the writer knows which.
        either = scanner.lang in ("en", None) or second > 12
        _add(scanner, found, year, [(second, first), (first, second)][: 1 + either])
    for pattern in _NAMED:
        for found in list(pattern.finditer(scanner.rest)):
            month = _MONTHS[scanner.lang].get(found["month"])
            is_verb = scanner.original.startswith("may", found.start("month")) and month == 5
            if month and not (is_verb and found["month"] == "may" and not found["year"]):
                day = found.groupdict().get("day")
                year = int(found["year"]) if found["year"] else None
                _add(scanner, found, year, [(month, int(day) if day else None)])
                other = _FIRST_DAY.search(scanner.before(found.start()))
                if day and (other := other or _LAST_DAY.match(scanner.rest, found.end())):
                    scanner.note("date", found.span(), (), _shown(year, month, int(other[1])))


def read_times(scanner: Scanner) -> None:
    """A whole hour without "am" or "pm" may be a duration, and is read as a quantity."""
    for found in list(_TIME.finditer(scanner.rest)):
        if not (found["minute"] or found["half"]):
            continue
        hour, minute = int(found["hour"]), int(found["minute"] or 0)
        if found["half"]:
            hour = hour % 12 + (12 if found["half"] == "p" else 0)
        means: set[Fact] = {("time", (hour % 24, minute))}
        if not found["half"] and hour < 12 and scanner.lang in ("en", "es"):
            means.add(("time", (hour + 12, minute)))
        if re.search(r"\dh\d", found[0]):  # "1h30"
            means.add(("minutes", Decimal(hour * HOUR + minute)))
        scanner.add("time", found.span(), means, hour_facts(hour))


def _add(
    scanner: Scanner,
    found: re.Match[str],
    year: int | None,
    readings: Sequence[tuple[int, int | None]],
) -> None:
    readings = [(m, d) for m, d in readings if 1 <= m <= 12 and (d is None or 1 <= d <= 31)]
    if not readings:
        return
    means: set[Fact] = {("date", (year, month, day)) for month, day in readings}
    means |= {("every year", (month, day)) for month, day in readings}
    shows = set().union(*(_shown(year, month, day) for month, day in readings))
    scanner.note("date", found.span(), means, shows)
    scanner.take(found.span())


def _shown(year: int | None, month: int, day: int | None) -> set[Fact]:
    facts: set[Fact] = {("date", (y, month, d)) for y in (year, None) for d in (day, None)}
    facts |= {("number", Decimal(part)) for part in (year, day) if part}
    return facts if year else facts | {("every year", (month, day))}
