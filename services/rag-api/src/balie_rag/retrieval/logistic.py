"""The statistics behind a gate."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from balie_contracts.calibration import Rate
from balie_kit.intervals import wilson_interval

Numbers = NDArray[np.float64]
Flags = NDArray[np.bool_]

_USUAL_SPREAD_WORTH = 10  # examples


def fit_logistic(
    rows: Numbers, labels: Flags, importance: Numbers, prior: Numbers, stiffness: float
) -> Numbers:
    """Weights with the bias last, drawn towards `prior` as firmly as `stiffness` says.

    The pull is in units of each feature's spread, so a feature's scale does not matter.
    """
    design = np.column_stack([rows, np.ones(len(rows))])
    # A feature that hardly varies here keeps its prior, instead of standing in for the bias.
    pull = np.append(stiffness * np.maximum(rows.var(axis=0), 1e-3), 1e-3)

    def loss(weights: Numbers) -> float:
        logits = design @ weights
        misfit = importance @ (np.logaddexp(0, logits) - labels * logits)
        return float(misfit + pull @ (weights - prior) ** 2 / 2)

    weights: Numbers = prior.copy()
    for _ in range(100):  # Newton's method
        chance = 1 / (1 + np.exp(-np.clip(design @ weights, -30, 30)))
        slope = design.T @ (importance * (chance - labels)) + pull * (weights - prior)
        curvature = (design.T * (importance * chance * (1 - chance))) @ design + np.diag(pull)
        step = np.linalg.solve(curvature, slope)
        while loss(weights - step) > loss(weights):
            step /= 2
        weights -= step
        if np.abs(step).max() < 1e-6:
            break
    return weights


def balanced(labels: Flags) -> Numbers:
    """Makes both kinds count equally, however many of each were labelled."""
    share = float(labels.mean())
    return np.where(labels, 0.5 / share, 0.5 / (1 - share))


def upper_bound(sample: Numbers, share: float, usual_spread: float) -> float:
    """The value that a new member of the sample's population exceeds with a chance of `share`.

    A large sample's own quantile says so. A small one has next to nothing in its tail, so there
    a normal distribution stands in, with a spread between the sample's and the usual one.
    """
    size = len(sample)
    freedom = size - 1 + _USUAL_SPREAD_WORTH
    variance = (size * sample.var() + _USUAL_SPREAD_WORTH * usual_spread**2) / freedom
    z = NormalDist().inv_cdf(1 - min(max(share, 1e-9), 1 - 1e-9))
    student = z + (z**3 + z) / (4 * freedom)
    normal = sample.mean() + student * math.sqrt(variance * (1 + 1 / size))
    in_tail = share * (size + 1)
    trust = in_tail**2 / (in_tail**2 + 4) if in_tail >= 1 else 0.0
    return float(trust * np.quantile(sample, 1 - share, method="weibull") + (1 - trust) * normal)


def auroc(scores: Numbers, labels: Flags) -> float:
    """The chance that a positive scores above a negative."""
    negatives = np.sort(scores[~labels])
    below = np.searchsorted(negatives, scores[labels], "left")
    not_above = np.searchsorted(negatives, scores[labels], "right")
    return float((below + not_above).mean() / 2 / len(negatives))


def rate(outcomes: Flags) -> Rate | None:
    count, total = int(outcomes.sum()), len(outcomes)
    if not total:
        return None
    low, high = wilson_interval(count / total, total)
    return Rate(value=count / total, low=low, high=high, count=count, total=total)
