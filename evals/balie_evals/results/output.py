"""A report as text for a terminal, and as one HTML file that needs nothing else."""

import math
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path

import jinja2

from balie_evals.results import cases
from balie_evals.results.models import Report, Section
from balie_kit.errors import Invalid

_WORST_ON_SCREEN = 5
_WORST_IN_PAGE = 50


def as_text(report: Report, before: Sequence[Section] = ()) -> str:
    return "\n".join(_lines(report, {section.name: section for section in before}))


def _lines(report: Report, before: dict[str, Section]) -> Iterator[str]:
    yield report.title
    for section in report.sections:
        old = before[section.name].metrics if section.name in before else {}
        yield f"\n{f'{section.name} ({section.subject})':<49}{'95% interval':>20}{'cases':>7}" + (
            f"{'baseline':>10}" if old else ""
        )
        for key, metric in section.metrics.items():
            was = metric.show(old[key].value) if key in old else ""
            figures = f"{metric.show(metric.value):>9}{metric.interval:>20}{metric.total:>7}"
            yield f"  {metric.label:<38}{figures}{was:>10}".rstrip()
        yield from (f"  Note: {note}" for note in section.notes)
    if worst := cases.worst_cases(report.questions)[:_WORST_ON_SCREEN]:
        yield "\nWorst cases"
        yield from (f"  {fault}: {_short(asked.question)}" for fault, asked in worst)
    if failed := [played for played in report.scenarios if played.failures]:
        yield "\nScenarios that failed"
        for played in failed:
            yield f"  {played.name} (passed {played.passes} of {len(played.attempts)})"
            problems = (problem for each in played.failures for problem in each.problems)
            yield from (f"    {_short(problem, 200)}" for problem in dict.fromkeys(problems))
    if report.failures:
        yield "\nFAILED"
        yield from (f"  {failure}" for failure in report.failures)
    elif report.regressions is not None:
        yield "\nNo regression against the baseline."


def _short(text: str, most: int = 90) -> str:
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return line if len(line) <= most else f"{line[: most - 1]}…"


def as_html(report: Report, before: Sequence[Section] = ()) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    asked = report.questions
    points, worst = cases.curve(asked), cases.worst_cases(asked)
    passing = [each for each in asked if each.passed]
    return template.render(
        report=report,
        before={section.name: section.metrics for section in before},
        points=points,
        gate=cases.point(0, passing, asked) if points and passing else None,
        # The top of the error axis, such that its four steps are round.
        most_error=max(math.ceil(max((each.error for each in points), default=0) * 5), 1) / 5,
        languages=cases.by_language(asked),
        worst=worst[:_WORST_IN_PAGE],
        worst_count=len(worst),
    )


def save(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    except OSError as error:
        raise Invalid(f"Cannot write {path}: {error.strerror}.") from None
