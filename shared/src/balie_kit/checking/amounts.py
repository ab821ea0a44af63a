"""Whether an amount that the evidence lacks follows from amounts that it has."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import ROUND_DOWN, ROUND_UP, Decimal
from itertools import combinations, permutations, product

from balie_kit.checking.figures.quantities import MONEY
from balie_kit.checking.figures.scanner import Figure

_CENT = Decimal("0.01")
_MAX_OPERANDS = 12
_MAX_TERMS = 10
_MAX_PAIRED = 40
_MAX_COUNT = 1000
_NEIGHBOURS = 20
_MAX_REACHABLE_NEIGHBOURS = 1

# Each value that can be reached, and how.
Workings = dict[Decimal, str]


def to_cents(value: Decimal) -> set[Decimal]:
    return {value.quantize(_CENT, rounding) for rounding in (ROUND_DOWN, ROUND_UP)}


def amounts_of(figure: Figure) -> set[Decimal]:
    return {value for unit, value in _values(figure) if unit in MONEY}


def counts_in(figures: Iterable[Figure]) -> set[Decimal]:
    """How many of something: "duas camisetas", "3x", "4 noites", "2 meses"."""
    return {
        value
        for figure in figures
        if figure.kind == "quantity" and not any(unit == "percent" for unit, _ in figure.shows)
        for unit, value in figure.shows
        if unit == "number" and isinstance(value, Decimal) and 1 < value <= _MAX_COUNT
    }


def is_worked_out(figure: Figure, proven: Sequence[Figure], counts: set[Decimal]) -> bool:
    """Whether it follows from proven figures and counts that the reply itself states."""
    stated = [pair for each in proven[-_MAX_OPERANDS:] for pair in _values(each)]
    percentages = {value for unit, value in stated if unit == "percent"}
    for currency, result in _values(figure):
        amounts = [value for unit, value in stated if unit == currency and unit in MONEY]
        simple = _one_step(amounts, counts, percentages)
        if result in simple:
            return True
        # "Two shirts at 59.90 and shipping at 19.90", or a list with its total.
        lines = [amount * count for amount, count in product(amounts, counts)]
        longer = _sums(amounts) | {a + b: "" for a, b in product(lines, amounts + lines)}
        longer |= _one_step([a + b for a, b in combinations(amounts, 2)], counts, percentages, ())
        if _is_no_accident(result, longer):
            return True
    return False


def explain(
    figure: Figure,
    discussed: Sequence[Decimal],
    counts: set[Decimal],
    percentages: set[Decimal],
    columns: Sequence[Sequence[Decimal]],
    others: set[Decimal],
) -> str | None:
    """A calculation that may be what the writer did, although the reply does not show it.

    `discussed` are the proven amounts in this reply and earlier ones, `columns` those that
    tool results give under one name, and `others` all that the evidence has.
    """
    recent = list(dict.fromkeys(discussed))[-_MAX_OPERANDS:]
    everything = sorted(others)[:_MAX_PAIRED] if len(others) <= _MAX_PAIRED else []
    for result in amounts_of(figure):

        def candidates(result: Decimal = result) -> Iterator[Workings]:
            yield _one_step(recent, counts, percentages)
            yield _one_step(everything, counts, percentages, ())
            if result % 5:  # invented amounts are round, and so are the sums of many others
                yield _sums(recent)
                yield from map(_runs, columns)
                yield from map(_sums, columns)
                yield _one_step(everything, set(), set())

        for workings in candidates():
            if _is_no_accident(result, workings):
                return workings[result]
    return None


def _is_no_accident(result: Decimal, workings: Workings) -> bool:
    """Enough amounts add up to anything. A match counts only if the amounts around it fail."""
    if result not in workings:
        return False
    step = next(Decimal(s) for s in ("10", "1", "0.1", "0.01") if result % Decimal(s) == 0)
    around = (result + n * step for n in range(-_NEIGHBOURS, _NEIGHBOURS + 1) if n)
    reachable = sum(value in workings for value in around)
    return reachable <= _MAX_REACHABLE_NEIGHBOURS or len(workings) <= _NEIGHBOURS


def _one_step(
    amounts: Sequence[Decimal],
    counts: set[Decimal],
    percentages: set[Decimal],
    pairs: Iterable[tuple[Decimal, Decimal]] | None = None,
) -> Workings:
    found: Workings = {}
    for one, other in permutations(amounts, 2) if pairs is None else pairs:
        found |= {one + other: f"{one} + {other}", one - other: f"{one} - {other}"}
    for amount, count in product(amounts, counts):
        found |= {amount * count: f"{count} × {amount}", amount / count: f"{amount} / {count}"}
    for amount, percentage in product(amounts, percentages):
        part = amount * percentage / 100
        found[part] = f"{percentage}% of {amount}"
        found[amount - part] = f"{amount} less {percentage}%"
        found[amount + part] = f"{amount} plus {percentage}%"
    return {cents: how for value, how in found.items() if value > 0 for cents in to_cents(value)}


def _sums(amounts: Sequence[Decimal]) -> Workings:
    terms = amounts[-_MAX_TERMS:]
    chosen = (each for size in range(len(terms), 1, -1) for each in combinations(terms, size))
    return {sum(each, Decimal(0)): " + ".join(map(str, each)) for each in chosen}


def _runs(amounts: Sequence[Decimal]) -> Workings:
    """The sums of neighbours, such as of the orders that were looked up last."""
    terms = amounts[-_MAX_PAIRED:]
    runs = (terms[start : end + 1] for start, end in combinations(range(len(terms)), 2))
    return {sum(run, Decimal(0)): " + ".join(map(str, run)) for run in runs}


def _values(figure: Figure) -> list[tuple[str, Decimal]]:
    return [
        (unit, value)
        for unit, value in figure.means & figure.shows
        if isinstance(value, Decimal) and _CENT <= value < 10**9
    ]
