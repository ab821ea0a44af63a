"""Checks that each figure in a reply has the same value somewhere in the evidence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from decimal import ROUND_DOWN, ROUND_UP, Decimal
from itertools import permutations

from balie_kit.checking.citations import heading
from balie_kit.checking.evidence import Evidence
from balie_kit.checking.figures import facts_in, read_figures
from balie_kit.checking.figures.dates import date_facts, moment_facts
from balie_kit.checking.figures.quantities import DAY, MONEY
from balie_kit.checking.figures.scanner import Fact, Figure, readable
from balie_kit.checking.records import Records
from balie_kit.language import LANGUAGES, detect_language

__all__ = ["Evidence", "check_facts"]

_IDENTIFIERS = ("code", "phone", "phone ending", "email", "link")
_QUESTION = re.compile(r"(?:[^.!?\n]|[.](?=\w))*\?")
_MAX_PROBLEMS = 8
_MAX_OPERANDS = 12
_MAX_PERIOD_DAYS = 366
_NEW_YEAR_WISHES = timedelta(days=21)
_CENT = Decimal("0.01")


def check_facts(reply: str, lang: str | None, evidence: Evidence) -> list[str]:
    """One problem per unsupported figure, worded for the model that must repair the reply."""
    # `lang` is the conversation's language, which a model does not always keep to.
    reply_lang = detect_language(reply) or _supported(lang)
    figures = [figure for figure in read_figures(reply, reply_lang) if figure.means]
    if not figures:
        return []
    known = _known(evidence)
    doubted = [figure for figure in figures if known.isdisjoint(figure.means)]
    if not doubted:
        return []

    typed = set().union(*(facts_in(text, reply_lang) for text in evidence.customer_texts))
    identifiers = {fact for fact in typed if fact[0] in _IDENTIFIERS}
    proven = [figure for figure in figures if not known.isdisjoint(figure.means)]
    text = readable(reply)
    problems: dict[str, None] = {}
    for figure in doubted:
        repeated = not typed.isdisjoint(figure.means)
        # "Shall I book 15 January at 14:00?" asks about the customer's words and asserts nothing.
        asked = repeated and figure.kind in ("date", "time") and _QUESTION.match(text, figure.start)
        if asked or not identifiers.isdisjoint(figure.means):
            continue
        if _is_worked_out(figure, proven[-_MAX_OPERANDS:]):
            proven.append(figure)
            continue
        problems[_problem(figure, repeated)] = None
        if len(problems) == _MAX_PROBLEMS:
            break
    return list(problems)


def _problem(figure: Figure, repeated: bool) -> str:
    subject = f'The {figure.kind} "{figure.text[:100]}"'
    if repeated:
        return f"{subject} comes only from the customer, so it is not confirmed. Leave it out."
    return f"{subject} is in no passage or tool result. Copy the right one, or leave it out."


def _supported(lang: str | None) -> str | None:
    primary = (lang or "")[:2].lower()
    return primary if primary in LANGUAGES else None


def _known(evidence: Evidence) -> set[Fact]:
    known: set[Fact] = set()
    for passage in evidence.passages:
        text = f"{heading(passage)}\n{passage.text}\n{passage.url or ''}"
        known |= facts_in(text, _supported(passage.lang))
        if passage.page:
            known.add(("number", Decimal(passage.page)))
    for text in (evidence.policy, *evidence.confirmed_texts):
        known |= facts_in(text, None)
    now = evidence.now
    records = Records(evidence.tool_results, now.tzinfo if now else None)
    known |= records.facts
    periods = _periods(known)
    for start in records.dates:
        known.update(_deadlines(start, periods))
    if now:
        known |= moment_facts(now)
        known.add(("number", Decimal((now + _NEW_YEAR_WISHES).year)))
        known.update(_deadlines(now.date(), [-1, 1, *periods]))
        elapsed = (abs((now.date() - day).days) for day in records.dates)
        known.update(("minutes", Decimal(days * DAY)) for days in elapsed)
    return known


def _periods(known: Iterable[Fact]) -> list[int]:
    lengths = (v / DAY for unit, v in known if unit == "minutes" and isinstance(v, Decimal))
    return [int(days) for days in lengths if 1 <= days <= _MAX_PERIOD_DAYS and days % 1 == 0]


def _deadlines(start: date, periods: Iterable[int]) -> Iterator[Fact]:
    """A stated period after a known day. Working days need a calendar of holidays, so are not."""
    for days in periods if date.min.year < start.year < date.max.year - 1 else ():
        yield from (fact for fact in date_facts(start + timedelta(days)) if fact[0] == "date")


def _is_worked_out(figure: Figure, proven: Sequence[Figure]) -> bool:
    """An amount that follows from two proven figures which the reply itself states.

    Sums over all the evidence would match almost any round amount by chance.
    """
    results = [(unit, value) for unit, value in _values(figure) if unit in MONEY]
    for first, second in permutations(proven, 2) if results else ():
        for unit, amount in _values(first):
            outcomes = {
                (unit, outcome.quantize(_CENT, rounding))
                for other_unit, other in _values(second)
                for outcome in _outcomes(amount, other, other_unit, unit)
                for rounding in (ROUND_DOWN, ROUND_UP)
            }
            if not outcomes.isdisjoint(results):
                return True
    return False


def _values(figure: Figure) -> list[tuple[str, Decimal]]:
    return [
        (unit, value)
        for unit, value in figure.means & figure.shows
        if isinstance(value, Decimal) and _CENT <= value < 10**9
    ]


def _outcomes(amount: Decimal, other: Decimal, other_unit: str, unit: str) -> list[Decimal]:
    if unit not in MONEY:
        return []
    if other_unit == unit:
        return [amount + other, amount - other]
    if other_unit == "percent":
        part = amount * other / 100
        return [part, amount - part, amount + part]
    return [amount * other, amount / other] if other_unit in ("times", "number") else []
