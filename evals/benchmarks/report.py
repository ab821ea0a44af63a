"""The table that the benchmarks print."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass
from itertools import chain
from statistics import median
from typing import Literal

import numpy as np

Rounds = Sequence[Sequence[float]]  # the samples of each repeat
NONE = "–"


class Failed(Exception):
    """A benchmark could not run, or its work went wrong. The message says which."""


@dataclass(frozen=True)
class Row:
    work: str
    ours: str
    theirs: str = NONE
    ratio: str = NONE
    target: str = NONE
    spread: str = NONE
    met: bool | None = None


@dataclass(frozen=True)
class Target:
    """`faster` is their time over ours; the other two bound ours over theirs."""

    kind: Literal["faster", "at least", "at most"]
    bound: float

    def ratio(self, ours: float, theirs: float) -> float:
        return theirs / ours if self.kind == "faster" else ours / theirs

    def is_met(self, ratio: float) -> bool:
        return ratio <= self.bound if self.kind == "at most" else ratio >= self.bound

    def __str__(self) -> str:
        sign = "≤" if self.kind == "at most" else "≥"
        return f"{sign} {self.bound:g}×{' faster' * (self.kind == 'faster')}"


def compared(
    work: str,
    unit: str,
    ours: Rounds,
    theirs: Rounds,
    against: str,
    target: Target,
    summary: Callable[[Sequence[float]], float] = median,
) -> Row:
    """The figures are over all samples; the spread is that of the ratio, repeat by repeat."""
    our = summary(list(chain(*ours)))
    if not any(theirs):
        spread = span(map(summary, ours), f" {unit}")
        return Row(work, f"{figure(our)} {unit}", target=str(target), spread=spread)
    their = summary(list(chain(*theirs)))
    ratio = target.ratio(our, their)
    ratios = (target.ratio(summary(a), summary(b)) for a, b in zip(ours, theirs, strict=True))
    return Row(
        work,
        f"{figure(our)} {unit}",
        f"{figure(their)} {unit} ({against})",
        f"{figure(ratio)}×",
        str(target),
        span(ratios, "×"),
        target.is_met(ratio),
    )


def p95(samples: Sequence[float]) -> float:
    return float(np.percentile(samples, 95))


def figure(value: float) -> str:
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def span(values: Iterable[float], unit: str) -> str:
    ordered = sorted(values)
    return f"{figure(ordered[0])} to {figure(ordered[-1])}{unit}" if len(ordered) > 1 else NONE


def note(text: str) -> None:
    """Progress and detail, kept apart from the table."""
    print(text, file=sys.stderr, flush=True)


def table(rows: Iterable[Row]) -> str:
    verdicts = {True: "yes", False: "**no**", None: NONE}
    lines = [
        ["Work", "Balie", "Against", "Ratio", "Target", "Spread", "Met"],
        ["---"] * 7,
        *([*astuple(row)[:-1], verdicts[row.met]] for row in rows),
    ]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
