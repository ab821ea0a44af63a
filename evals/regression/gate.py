"""Measures the demo, and holds the figures against the committed ones."""

import asyncio
from collections.abc import Iterator, Sequence
from pathlib import Path

from balie_agent.settings import Settings
from balie_cli import demo
from balie_cli.demo.shop import create_shop
from balie_evals.questions.asking import Collection
from balie_evals.questions.evaluation import evaluate
from balie_evals.questions.reading import DEMO_SET, read_golden
from balie_evals.results.baseline import regressions
from balie_evals.results.models import Report, Section
from balie_evals.scenarios.playing import HARNESS_CHECK, play_all
from balie_evals.scenarios.spec import DEMO_SCENARIOS, read_scenarios
from balie_evals.scenarios.stage import Surroundings
from balie_kit.commands.connection import client
from balie_kit.errors import Invalid
from regression import public_slice, reach
from regression.checkers import measuring

BASELINE = Path(__file__).with_name("baseline.json")
# What any model must reach. These are targets, not measurements.
FLOORS = {"faithfulness": 0.9, "relevancy": 0.8, "pass^3": 0.7}

_MAX_USD = 10


def has_model(settings: Settings) -> bool:
    return bool(settings.anthropic_api_key or settings.openai_base_url)


def measure(
    rag_url: str, key: str, settings: Settings, data: Path, conversations: Path, *, full: bool
) -> Report:
    with client(rag_url, key) as rag:
        golden = read_golden(DEMO_SET)
        report = evaluate(Collection(rag, "default"), golden, settings)
        search, answers = report.sections
        if has_model(settings):
            answers.subject = answers.subject.replace("a model", settings.model)
        if public_slice.is_present(data):
            sets = [data / name for name in public_slice.SETS]
            report.sections.insert(1, public_slice.measure(rag, sets, full=full))
        else:
            search.notes.append(f"The public sets were not measured: they are not in {data}.")
        held_out = {question.id for question in golden.questions if question.split == "test"}
        of_demo = [asked for asked in report.questions if asked.id in held_out]
        report.sections += reach.measure(rag, of_demo, conversations)
        if not reach.is_present(conversations):
            search.notes.append(f"Real chat was not measured: its sets are not in {conversations}.")
    report.sections += measuring.measure(conversations)
    config = Path(demo.__file__).with_name("balie.yaml")
    around = Surroundings(settings, config, rag_url, key, create_shop)
    times = 3 if has_model(settings) else 1  # quote mode does the same every time
    scenarios = read_scenarios(DEMO_SCENARIOS)
    played = asyncio.run(play_all(scenarios, around, times=times, max_usd=_MAX_USD))
    if not has_model(settings):
        failed = (each.name for each in played.scenarios if each.failures and not each.critical)
        played.sections[0].faults += (f"A scenario failed in quote mode: {name}" for name in failed)
    report.sections += played.sections
    report.scenarios = played.scenarios
    report.title = "The demo shop, against the committed baseline"
    return report


def comparable(baseline: Sequence[Section], now: Sequence[Section]) -> list[Section]:
    """The baseline holds figures for quote mode, and for each model that was ever recorded."""
    measured = {(section.name, section.subject) for section in now}
    return [section for section in baseline if (section.name, section.subject) in measured]


def failures(now: Sequence[Section], baseline: Sequence[Section], *, with_model: bool) -> list[str]:
    found = regressions(now, comparable(baseline, now))
    if with_model:
        return [*found, *_below_floors(now)]
    recorded = comparable(baseline, now)
    unrecorded = {each.name for each in now} - {each.name for each in recorded}
    unrecorded.discard(public_slice.FULL_NAME)  # it is gated once someone has recorded it
    return found + [f"{name}: not in the baseline. Record it again." for name in sorted(unrecorded)]


def _below_floors(now: Sequence[Section]) -> Iterator[str]:
    metrics = {key: metric for section in now for key, metric in section.metrics.items()}
    for key, floor in FLOORS.items():
        if (metric := metrics.get(key)) is None:
            yield f"A model is set, but {key} could not be measured."
        elif metric.value < floor:
            yield f"{metric.label} is {metric.show(metric.value)}, under the floor of {floor:.0%}."


def updated(baseline: Sequence[Section], report: Report) -> list[Section]:
    """What was not measured now, such as another model, keeps its figures."""
    if any(section.name == HARNESS_CHECK for section in report.sections):
        raise Invalid("Nothing was recorded: the model is a stand-in.")
    if report.failures:
        raise Invalid(f"Nothing was recorded. {' '.join(report.failures)}")
    sections = {(each.name, each.subject): each for each in [*baseline, *report.sections]}
    return list(sections.values())
