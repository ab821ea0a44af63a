"""Arithmetic on numbers and dates, for the `calculate` tool and for checking what it gave."""

import ast
import calendar
import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

MAX_CHARACTERS = 300
_MAX_DIGITS = 15
_OPERATORS: dict[type[ast.operator], Callable[[Decimal, Decimal], Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_MOMENT = r"(\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?)"
_STEP = r" *([+-]) *(\d{1,4}) *(minute|hour|day|working day|week|month|year)s?"
_SHIFT = re.compile(rf"{_MOMENT}(?:{_STEP})+")
_SPAN = re.compile(rf"{_MOMENT} *- *{_MOMENT}")
# The messages hold no figure, so that none can be taken for evidence.
_NOT_ARITHMETIC = (
    "Use only numbers, + - * / and brackets, with a point for decimals and no currency or % sign."
)
_NOT_DATES = (
    "Write `YYYY-MM-DD - YYYY-MM-DD`, or `YYYY-MM-DD + N days` (or minutes, hours, working days,"
    " weeks, months, years), with days that exist."
)


class BadExpression(ValueError):
    pass


@dataclass(frozen=True)
class Operation:
    operator: type[ast.operator]
    left: "Operation | Decimal"
    right: "Operation | Decimal"


@dataclass(frozen=True)
class Shift:
    start: datetime
    steps: list[tuple[int, str]]  # a signed length and its unit
    has_time: bool


@dataclass(frozen=True)
class Span:
    end: datetime
    start: datetime


Expression = Operation | Decimal | Shift | Span


def calculate(text: str) -> dict[str, str]:
    """The tool's result, which repeats the question so that its inputs can be checked."""
    expression = parse(text)
    answer = {"calculation": text}
    counts_hours = isinstance(expression, Shift) and re.search("hour|minute", text)
    if counts_hours and ":" not in text:
        raise BadExpression("To count hours, start from a time of day: `YYYY-MM-DDTHH:MM`.")
    try:
        if isinstance(expression, Span):
            return answer | {"result": f"{days_between(expression)} days"}
        if not isinstance(expression, Shift):
            return answer | {"result": _written(value_of(expression))}
        end = end_of(expression)
    except (ArithmeticError, ValueError):
        raise BadExpression("It divides by zero, or its result is out of range.") from None
    written = end.isoformat(timespec="minutes") if expression.has_time else end.date().isoformat()
    answer |= {"result": written, "weekday": f"{end:%A}"}
    if any(unit == "working day" for _, unit in expression.steps):
        answer["note"] = "Monday to Friday were counted. A public holiday would move it."
    return answer


def calculation_in(result: Any) -> Expression | None:
    """What was calculated, if this tool result is a calculation."""
    if not (isinstance(result, dict) and "calculation" in result and "result" in result):
        return None
    try:
        calculate(str(result["calculation"]))
    except BadExpression:
        return None
    return parse(str(result["calculation"]))


def parse(text: str) -> Expression:
    if len(text) > MAX_CHARACTERS:
        raise BadExpression("It is too long. Calculate it in parts.")
    text = " ".join(text.replace("×", "*").replace("−", "-").split())
    if re.search(r"\d{4}-\d\d?-\d|\d/\d\d?/\d{4}", text):
        return _dates(text)
    if not re.fullmatch(r"[0-9.+*/() -]+", text):
        raise BadExpression(_NOT_ARITHMETIC)
    try:
        # Only parsed: nothing is ever executed.
        return _arithmetic(ast.parse(text, mode="eval").body, text)
    except SyntaxError:
        raise BadExpression(_NOT_ARITHMETIC) from None


def value_of(expression: Operation | Decimal) -> Decimal:
    if isinstance(expression, Decimal):
        return expression
    return _OPERATORS[expression.operator](value_of(expression.left), value_of(expression.right))


def operands_of(expression: Operation | Decimal) -> Iterator[Decimal]:
    if isinstance(expression, Decimal):
        yield abs(expression)
    else:
        yield from operands_of(expression.left)
        yield from operands_of(expression.right)


def days_between(span: Span) -> int:
    return (span.end.date() - span.start.date()).days


def end_of(shift: Shift) -> datetime:
    moment = shift.start
    for length, unit in shift.steps:
        if unit in ("month", "year"):
            moment = add_months(moment, length * (12 if unit == "year" else 1))
        elif unit == "working day":
            for _ in range(abs(length)):
                moment += (day := timedelta(1 if length > 0 else -1))
                while moment.weekday() >= calendar.SATURDAY:
                    moment += day
        else:
            moment += timedelta(**{f"{unit}s": length})
    return moment


def add_months(moment: datetime, months: int) -> datetime:
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    return moment.replace(year, month + 1, min(moment.day, calendar.monthrange(year, month + 1)[1]))


def _dates(text: str) -> Shift | Span:
    text = re.sub(r"business(?= day)", "working", text.replace("calendar ", ""))
    try:
        if span := _SPAN.fullmatch(text):
            return Span(*map(datetime.fromisoformat, span.groups()))
        if shift := _SHIFT.fullmatch(text):
            found = re.findall(_STEP, text[shift.end(1) :])
            steps = [(int(sign + length), unit) for sign, length, unit in found]
            return Shift(datetime.fromisoformat(shift[1]), steps, ":" in shift[1])
    except ValueError:
        pass
    raise BadExpression(_NOT_DATES)


def _arithmetic(node: ast.expr, text: str) -> Operation | Decimal:
    match node:
        case ast.Constant(value=int() | float()):
            return Decimal(text[node.col_offset : node.end_col_offset])
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant() as number):
            return -value_of(_arithmetic(number, text))
        case ast.BinOp(op=sign) if type(sign) in _OPERATORS:
            left, right = _arithmetic(node.left, text), _arithmetic(node.right, text)
            return Operation(type(sign), left, right)
    raise BadExpression(_NOT_ARITHMETIC)


def _written(value: Decimal) -> str:
    if value.adjusted() >= _MAX_DIGITS:
        raise OverflowError
    places = 0 if value % 1 == 0 else 2 if value * 100 % 1 == 0 else 4
    return f"{value.quantize(Decimal(10) ** -places, ROUND_HALF_UP):f}"
