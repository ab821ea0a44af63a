"""Whether an amount that the evidence lacks follows from amounts that it has."""

from collections.abc import Iterable, Sequence
from decimal import ROUND_DOWN, ROUND_UP, Decimal
from itertools import combinations, permutations, product

from balie_kit.checking.figures.quantities import MONEY
from balie_kit.checking.figures.scanner import Figure

_CENT = Decimal("0.01")
_MAX_OPERANDS = 12
_MAX_TERMS = 10
_MAX_PAIRED = 40
_MAX_COUNTS = 4
_LARGEST_COUNT = 1000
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
        if unit == "number" and isinstance(value, Decimal) and 1 < value <= _LARGEST_COUNT
    }


def counts_near(figure: Figure, figures: Iterable[Figure]) -> set[Decimal]:
    return counts_in(_nearest(figure, (each for each in figures if counts_in([each])), _MAX_COUNTS))


def is_worked_out(figure: Figure, proven: Sequence[Figure], figures: Sequence[Figure]) -> bool:
    """Whether it follows from the reply's `proven` figures, and the counts among all of them."""
    counts = counts_near(figure, figures)
    usable = [each for each in proven if {u for u, _ in _values(each)} & {*MONEY, "percent"}]
    stated = [pair for each in _nearest(figure, usable, _MAX_TERMS) for pair in _values(each)]
    percentages = {value for unit, value in stated if unit == "percent"}
    for currency, result in _values(figure):
        amounts = [value for unit, value in stated if unit == currency and unit in MONEY]
        if result in _one_step(amounts, counts, percentages):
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
    everything = sorted(others) if len(others) <= _MAX_PAIRED else []
    results = amounts_of(figure)
    candidates = [
        _one_step(recent, counts, percentages),
        _one_step(everything, counts, percentages, ()),
    ]
    if any(result % 5 for result in results):  # invented amounts are round, and so are many sums
        candidates += [_sums(recent), *map(_runs, columns), *map(_sums, columns)]
        candidates.append(_one_step(everything, set(), set()))
    matches = (w[result] for result in results for w in candidates if _is_no_accident(result, w))
    return next(matches, None)


def _nearest(figure: Figure, others: Iterable[Figure], most: int) -> list[Figure]:
    return sorted(others, key=lambda each: abs(each.start - figure.start))[:most]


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
