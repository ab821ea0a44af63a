"""Figures with their 95% intervals. None of them draws at random, so a rerun gives the same."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean, stdev
from typing import Literal

from balie_evals.results.models import Metric
from balie_kit.intervals import Z_95, wilson_interval

Better = Literal["higher", "lower"] | None


def share(label: str, scores: Iterable[float | None], better: Better = "higher") -> Metric | None:
    """The mean of scores from 0 to 1, leaving out those that are None."""
    known = [float(score) for score in scores if score is not None]
    return wilson(label, fmean(known), len(known), better) if known else None


def wilson(label: str, value: float, total: int, better: Better = "higher") -> Metric:
    """Made for yes-or-no scores. Scores in between vary less, so for them it errs wide."""
    value, low, high = (round(each, 4) for each in (value, *wilson_interval(value, total)))
    return Metric(label=label, value=value, low=low, high=high, total=total, better=better)


def mean(label: str, values: Sequence[float], unit: Literal["count", "usd"]) -> Metric:
    total, value = len(values), fmean(values)
    reach = Z_95 * stdev(values) / math.sqrt(total) if total > 1 else 0
    low, value, high = (round(max(value + sign * reach, 0), 6) for sign in (-1, 0, 1))
    return Metric(label=label, value=value, low=low, high=high, total=total, better=None, unit=unit)


def measured(**metrics: Metric | None) -> dict[str, Metric]:
    return {key: metric for key, metric in metrics.items() if metric}
