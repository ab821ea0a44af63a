"""Decides how likely it is that a search found an answer: a logistic model and two thresholds."""

import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from pydantic import BaseModel, ConfigDict

from balie_contracts.rag import Verdict

Features = Mapping[str, float]

_WORDING_EVEN = 0.54  # the similarity to a place's wordings at which it is as likely right as not
_WORDING_SLOPE = 11.0


class Gate(BaseModel):
    model_config = ConfigDict(frozen=True)

    weights: dict[str, float]
    bias: float
    threshold: float  # the confidence from which a search is strong
    weak_threshold: float  # and under which it has found plainly nothing

    def confidence(self, features: Features) -> float:
        """From 0 to 1. A search that found nothing has no features, and gets 0."""
        if not features:
            return 0.0
        text = self.bias + sum(weight * features[name] for name, weight in self.weights.items())
        return sigmoid(max(text, wording_logit(features)))

    def passes(self, features: Features) -> bool:
        return self.verdict(features) == "strong"

    def verdict(self, features: Features) -> Verdict:
        confidence = self.confidence(features)
        if features and confidence >= self.threshold:
            return "weak" if features.get("lacks_key_word") else "strong"
        return "weak" if features and confidence >= self.weak_threshold else "none"


@cache
def default_gate() -> Gate:
    """For a collection with no labels. `python -m balie_evals.fit_gate` writes the file."""
    return Gate.model_validate_json(files(__package__).joinpath("default_gate.json").read_bytes())


def stored_gate(stored: Mapping[str, Any]) -> Gate:
    """One that was fitted with a single threshold gets a weak band as wide as the default's."""
    default = default_gate()
    width = logit(default.threshold) - logit(default.weak_threshold)
    weak = min(sigmoid(logit(stored["threshold"]) - width), default.weak_threshold)
    return Gate.model_validate({"weak_threshold": weak, **stored})


def wording_logit(features: Features) -> float:
    """What the winner's wordings say. They are a second way to pass, and never count against."""
    return _WORDING_SLOPE * (features.get("wording", -math.inf) - _WORDING_EVEN)


def sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-min(max(logit, -30), 30)))


def logit(chance: float) -> float:
    return math.log(chance / (1 - chance))
