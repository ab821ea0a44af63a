"""Stored figures, and whether new ones are worse."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from balie_evals.results.models import Metric, Section
from balie_kit.config_file import describe
from balie_kit.errors import Invalid
from balie_kit.keys import digest

_ROUNDING = 2e-4  # figures are stored to four decimals


class Baseline(BaseModel):
    sections: list[Section] = Field(min_length=1)


def fingerprint(items: Iterable[object]) -> str:
    """The same for the same items in any order."""
    return digest(json.dumps(sorted(json.dumps(item, sort_keys=True) for item in items)))[:16]


def load_baseline(path: Path) -> list[Section]:
    try:
        return Baseline.model_validate(json.loads(path.read_bytes())).sections
    except OSError as error:
        raise Invalid(f"Cannot read the baseline {path}: {error.strerror}.") from None
    except ValueError as error:
        cause = describe(error.errors()) if isinstance(error, ValidationError) else error
        raise Invalid(f"{path} is not a baseline ({cause}). Use --save-baseline.") from None


def baseline_json(sections: Sequence[Section]) -> str:
    """Figures only, so that it can be committed: no question, answer or document is in it."""
    without = {"sections": {"__all__": {"notes", "faults"}}}
    return Baseline(sections=list(sections)).model_dump_json(indent=2, exclude=without) + "\n"


def default_tolerance(metric: Metric) -> float:
    """Processors round differently, which can tip a case or two that lie on a threshold."""
    return min(max(0.03, 2 / metric.total), 0.1)


def regressions(
    now: Sequence[Section], before: Sequence[Section], tolerance: float | None = None
) -> list[str]:
    """What the baseline has and this run lacks fails too, or a lost key would switch a gate off."""
    current = {section.name: section for section in now}
    found: list[str] = []
    for old in before:
        if (new := current.get(old.name)) is None:
            found.append(f"{old.name}: in the baseline, but not measured now.")
        elif new.fingerprint != old.fingerprint:
            found.append(f"{old.name}: the cases differ from the baseline's. Record it again.")
        else:
            found += (f"{old.name}: {each}" for each in _worse(new, old, tolerance))
    return found


def _worse(new: Section, old: Section, tolerance: float | None) -> Iterator[str]:
    for key, was in old.metrics.items():
        if was.better is None:
            continue
        if (metric := new.metrics.get(key)) is None:
            yield f"{was.label} is in the baseline, but was not measured now."
            continue
        allowed = default_tolerance(was) if tolerance is None else tolerance
        loss = (was.value - metric.value) * (1 if was.better == "higher" else -1)
        if loss > allowed + _ROUNDING:
            change = f"from {was.show(was.value)} to {was.show(metric.value)}"
            yield f"{was.label} went {change}; the tolerance is {allowed * 100:.1f} points."
