"""Decides whether a search found an answer: a logistic model over the search's evidence."""

import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from pydantic import BaseModel, ConfigDict

from balie_contracts.rag import Verdict

Features = Mapping[str, float]


class Gate(BaseModel):
    model_config = ConfigDict(frozen=True)

    weights: dict[str, float]
    bias: float
    threshold: float  # the confidence from which a question passes

    def confidence(self, features: Features) -> float:
        """From 0 to 1. A search that found nothing has no features, and gets 0."""
        if not features:
            return 0.0
        return sigmoid(self.bias + sum(w * features[name] for name, w in self.weights.items()))

    def passes(self, features: Features) -> bool:
        return bool(features) and self.confidence(features) >= self.threshold

    def verdict(self, features: Features) -> Verdict:
        if self.passes(features):
            return "strong"
        return "weak" if self.confidence(features) >= 0.03 else "none"


@cache
def default_gate() -> Gate:
    """For a collection with no labels. `python -m balie_evals.fit_gate` writes the file."""
    return Gate.model_validate_json(files(__package__).joinpath("default_gate.json").read_bytes())


def sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-min(max(logit, -30), 30)))
