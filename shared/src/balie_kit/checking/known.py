"""All that the evidence proves, with the deadlines and calculations that follow from it."""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from typing import Any

from balie_contracts.rag import Passage
from balie_kit.checking import calculation
from balie_kit.checking.amounts import to_cents
from balie_kit.checking.calculation import Expression, Operation, Shift, Span
from balie_kit.checking.citations import heading
from balie_kit.checking.evidence import Evidence
from balie_kit.checking.figures import facts_in
from balie_kit.checking.figures.dates import date_facts, moment_facts
from balie_kit.checking.figures.quantities import DAY, HOUR, amount_facts
from balie_kit.checking.figures.scanner import Fact
from balie_kit.checking.records import Records, without_prose
from balie_kit.language import LANGUAGES, fold

_MAX_PERIOD_DAYS = 366
_MAX_PERIOD_MONTHS = 120
_MAX_TYPED_DAYS = 60
_NEW_YEAR_WISHES = timedelta(days=21)
_DAYS_AGO = {
    1: re.compile(r"\b(ontem|ayer|gisteren|yesterday)\b"),
    2: re.compile(r"\b(anteontem|anteayer|antier|eergisteren|before yesterday)\b"),
}
_DAY_OF_MONTH = re.compile(r"\b(?:dia (\d\d?)\b(?![/.-]\d| de )|the (\d\d?)(?:st|nd|rd|th)(?! of))")
_LENGTHS = {"minute": 1, "hour": HOUR, "day": DAY, "working day": DAY, "week": 7 * DAY}


def supported_language(lang: str | None) -> str | None:
    primary = (lang or "")[:2].lower()
    return primary if primary in LANGUAGES else None


def passage_facts(passage: Passage) -> frozenset[Fact]:
    text = f"{heading(passage)}\n{passage.text}\n{passage.url or ''}"
    facts = facts_in(text, supported_language(passage.lang))
    # The model is shown the id as the source, and a bulletin or a form is known by it.
    facts |= {fact for fact in facts_in(passage.document_id, None) if fact[0] == "code"}
    return facts | {("number", Decimal(passage.page))} if passage.page else facts


def values_in(facts: Iterable[Fact], *units: str) -> set[Decimal]:
    return {value for unit, value in facts if unit in units and isinstance(value, Decimal)}


class Known:
    def __init__(self, evidence: Evidence, lang: str | None, counts: set[Decimal]) -> None:
        """`counts` are the numbers of things that the reply names, which it may multiply by."""
        self._now = now = evidence.now
        read = [(result, calculation.calculation_in(result)) for result in evidence.tool_results]
        results: list[Any] = [result for result, expression in read if expression is None]
        results += [
            without_prose(action.arguments) | {"amount": action.amount, "currency": action.currency}
            for action in evidence.actions
            if action.status == "done"
        ]
        self.records = Records(results, now.tzinfo if now else None)
        # What only the customer vouches for.
        self.typed: set[Fact] = set().union(*(facts_in(t, lang) for t in evidence.customer_texts))
        self.calculated: set[Fact] = set()  # the part of it that the calculator made of their words
        # What is true of this customer or of today, and so needs no page as its source.
        self.particular = set(self.records.facts)
        self.facts: set[Fact] = self.particular.union(
            *map(passage_facts, evidence.passages),
            *(facts_in(text, None) for text in (evidence.policy, *evidence.confirmed_texts)),
            *(facts_in(text, None) - self.typed for text in evidence.cited_replies),
        )
        self._counts = counts | (
            values_in(self.typed, "number") - values_in(self.typed, "any money")
        )
        self._typed_days = set(islice(self._days_named(evidence), _MAX_TYPED_DAYS))
        self._period_days = _whole(
            (v / DAY for v in values_in(self.facts, "minutes")), _MAX_PERIOD_DAYS
        )
        self._period_months = _whole(values_in(self.facts, "months"), _MAX_PERIOD_MONTHS)
        self.add(self._from_the_calendar())
        for _, expression in read:
            if expression is not None:
                self.add(self._calculated(expression))

    def counted_from(self, facts: Iterable[Fact]) -> set[Fact]:
        """The customer's dates from which a period leads to one of these."""
        wanted = set(facts)
        starts = (day for day in self._typed_days if not wanted.isdisjoint(self._deadlines([day])))
        return set().union(*map(date_facts, starts))

    def add(self, facts: Iterable[Fact]) -> None:
        new = set(facts)
        self.facts |= new
        self.particular |= new

    def _days_named(self, evidence: Evidence) -> Iterator[date]:
        """A day without its year or month may be the last such day or the next."""
        today = self._now.date() if self._now else None
        named: list[Any] = [value for unit, value in self.typed if unit == "date"]
        days = [(year, month, day) for year, month, day in named if year and day]
        if today:
            said = fold("\n".join(evidence.customer_texts))
            yield from (today - timedelta(n) for n, word in _DAYS_AGO.items() if word.search(said))
            years = (today.year - 1, today.year, today.year + 1)
            yearless: list[Any] = [value for unit, value in self.typed if unit == "every year"]
            days += [(year, month, day) for month, day in yearless if day for year in years]
            last_month = today.replace(day=1) - timedelta(1)
            for day in (int("".join(found)) for found in _DAY_OF_MONTH.findall(said)):
                days += [(month.year, month.month, day) for month in (today, last_month)]
        for parts in days:
            with suppress(ValueError):
                yield date(*parts)

    def _from_the_calendar(self) -> Iterator[Fact]:
        days = self.records.dates | self._typed_days
        if now := self._now:
            yield from moment_facts(now)
            yield "number", Decimal((now + _NEW_YEAR_WISHES).year)
            for shift in (-1, 1):
                yield from _dates_only(now.date() + timedelta(shift))
            yield from (("minutes", Decimal(abs((now.date() - day).days) * DAY)) for day in days)
            days = days | {now.date()}
        yield from self._deadlines(days)

    def _deadlines(self, starts: Iterable[date]) -> Iterator[Fact]:
        """A stated period after a known day. Working days are left to the calculator."""
        for start in starts:
            with suppress(OverflowError, ValueError):
                midnight = datetime.combine(start, time())
                for length in self._period_days:
                    yield from _dates_only(start + timedelta(length))
                for length in self._period_months:
                    yield from _dates_only(calculation.add_months(midnight, length))

    def _calculated(self, expression: Expression) -> Iterator[Fact]:
        """A calculation proves its result only if each of its inputs is proven."""
        if isinstance(expression, Span):
            if self._has_day(expression.start) and self._has_day(expression.end):
                days = Decimal(abs(calculation.days_between(expression)))
                yield from (("minutes", days * DAY), ("number", days))
        elif isinstance(expression, Shift):
            if self._has_start(expression) and all(map(self._has_period, expression.steps)):
                end = calculation.end_of(expression)
                yield from moment_facts(end) if expression.has_time else date_facts(end)
        else:
            yield from self._arithmetic(expression)

    def _has_day(self, moment: datetime) -> bool:
        written = {("date", (moment.year, moment.month, moment.day))}
        written_yearly = {("every year", (moment.month, moment.day))}
        return moment.date() in self._typed_days or bool(self.facts & {*written, *written_yearly})

    def _has_start(self, shift: Shift) -> bool:
        clock = ("time", (shift.start.hour, shift.start.minute))
        has_time = not shift.has_time or clock in self.facts or clock in self.typed
        return has_time and self._has_day(shift.start)

    def _has_period(self, step: tuple[int, str]) -> bool:
        length, unit = Decimal(abs(step[0])), step[1]
        if unit in _LENGTHS:
            fact = ("minutes", length * _LENGTHS[unit])
        else:
            fact = ("months", length * (12 if unit == "year" else 1))
        # The customer can say how long ago something was, but not how long they have.
        return fact in self.facts or (step[0] < 0 and fact in self.typed)

    def _arithmetic(self, expression: Operation | Decimal) -> Iterator[Fact]:
        results = to_cents(abs(calculation.value_of(expression)))
        as_money = {fact for result in results for fact in amount_facts(result, "money")}
        amounts = values_in(self.facts, "any money", "alone")
        # They turn a percentage into a factor. Many of them could spell any number.
        if sum(operand in (1, 100) for operand in calculation.operands_of(expression)) > 3:
            return
        kinds = self._kinds(expression, amounts)
        if "amount" in kinds:
            yield from as_money
        elif "amount" in self._kinds(expression, amounts | values_in(self.typed, "any money")):
            self.calculated |= as_money - self.typed
            self.typed |= as_money
        elif "factor" in kinds and isinstance(expression, Operation):
            yield from (("counted", result) for result in results)

    def _kinds(self, expression: Operation | Decimal, amounts: set[Decimal]) -> set[str]:
        """Money comes only from money: 30 days times 16 items is no amount."""
        if isinstance(expression, Decimal):
            value = abs(expression)
            kinds = {"amount": value in amounts or not value, "factor": self._is_factor(value)}
            return {kind for kind, applies in kinds.items() if applies}
        left, right = (self._kinds(side, amounts) for side in (expression.left, expression.right))
        if expression.operator in (ast.Add, ast.Sub):
            return left & right
        scaled = left if "factor" in right else set()
        if expression.operator is ast.Mult:
            return scaled | (right if "factor" in left else set())
        return scaled | ({"factor"} if "amount" in left & right else set())

    def _is_factor(self, value: Decimal) -> bool:
        percentages = (value * 100, abs(1 - value) * 100, abs(100 - value))
        return (
            value in (1, 100)
            or value in self._counts
            or not self.facts.isdisjoint({("number", value), ("counted", value)})
            or any(("percent", percentage) in self.facts for percentage in percentages)
        )


def _whole(lengths: Iterable[Decimal], longest: int) -> list[int]:
    return [int(length) for length in lengths if 1 <= length <= longest and length % 1 == 0]


def _dates_only(day: date) -> Iterator[Fact]:
    return (fact for fact in date_facts(day) if fact[0] == "date")
