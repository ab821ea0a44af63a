"""The rows that the answer checks and the always-escalate topics add to `make eval`."""

import asyncio
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from balie_agent.agent.escalation import Escalation
from balie_evals.results.baseline import fingerprint
from balie_evals.results.intervals import Better, measured, share
from balie_evals.results.models import Section
from balie_rag.inference.models import load_models
from regression import emergencies
from regression.checkers import recordings
from regression.checkers.recordings import AIRLINE, FULLY_FAITHFUL, RATED, Reply
from regression.checkers.replay import replay
from regression.checkers.slips import slips


@dataclass(frozen=True)
class Outcome:
    happened: bool
    detail: str


@dataclass(frozen=True)
class Row:
    key: str
    label: str
    better: Better
    outcomes: list[Outcome]


def measure(conversations: Path, *, full: bool = False) -> list[Section]:
    """Everything is measured each time, so `full` changes nothing."""
    sections = [_section("Emergencies", "no model", list(emergency_rows()))]
    if all((conversations / name).is_dir() for name in (AIRLINE, RATED)):
        rows = list(check_rows(conversations))
        return [_section("Answer checks", "code, with a judge that approves", rows), *sections]
    sections[0].notes.append(
        f"The answer checks were not measured: {AIRLINE} and {RATED} are not in {conversations}."
    )
    return sections


def check_rows(folder: Path) -> Iterator[Row]:
    conversations = recordings.airline_conversations(folder)
    played = asyncio.run(replay(conversations, recordings.airline_policy(folder)))
    stopped = [Outcome(bool(p.problems), f"{p.turn.reply} {p.problems}") for p in played]
    yield Row("airline_stopped", "Airline replies stopped", "lower", stopped)
    whole = [
        Outcome(not any(each.problems for each in turns), conversation.id)
        for conversation, turns in groupby(played, lambda each: each.conversation)
    ]
    yield Row("airline_whole", "Airline conversations whole", "higher", whole)
    airline = list(recordings.airline_replies(folder))
    yield Row("airline_slips", "Airline replies with a slip, stopped", "higher", _slips(airline))
    yield Row("airline_doubted", "Airline replies with a doubt", "lower", _doubted(airline))

    rated = list(recordings.rated_replies(folder))
    faithful = [each for each in rated if each.faithfulness == FULLY_FAITHFUL]
    yield Row("rated_stopped", "Fully faithful replies stopped", "lower", _stopped(faithful))
    yield Row("rated_slips", "Faithful replies with a slip, stopped", "higher", _slips(faithful))
    yield Row("rated_doubted", "Fully faithful replies with a doubt", "lower", _doubted(faithful))


def emergency_rows() -> Iterator[Row]:
    cases = list(emergencies.read_cases("held_out"))

    async def screen_all() -> list[bool]:
        models = load_models()
        try:
            escalation = Escalation(emergencies.LocalEmbedder(models))
            return [await emergencies.is_escalated(escalation, case) for case in cases]
        finally:
            models.close()

    results = list(zip(cases, asyncio.run(screen_all()), strict=True))
    missed = [Outcome(not sent, case.text) for case, sent in results if case.is_serious]
    needless = [Outcome(sent, case.text) for case, sent in results if not case.is_serious]
    yield Row("emergencies_missed", "Emergencies missed", "lower", missed)
    yield Row("needless_escalations", "Ordinary messages escalated", "lower", needless)


def _stopped(replies: Sequence[Reply]) -> list[Outcome]:
    found = ((reply, reply.findings().problems) for reply in replies)
    return [Outcome(bool(why), f"{reply.text} {why}") for reply, why in found]


def _doubted(replies: Sequence[Reply]) -> list[Outcome]:
    """With the judge off, these are stopped too."""
    found = ((reply, [each.question for each in reply.findings().doubts]) for reply in replies)
    return [Outcome(bool(why), str(why)) for reply, why in found]


def _slips(replies: Sequence[Reply]) -> list[Outcome]:
    """Only of replies that pass unchanged. A slip that is left to the judge is not stopped."""
    return [
        Outcome(bool(reply.findings(changed).problems), f"{kind}: {changed}")
        for reply in replies
        if (all_slips := list(slips(reply.text, json.dumps(reply.evidence.tool_results))))
        and not reply.findings().problems
        for kind, changed in all_slips
    ]


def _section(name: str, subject: str, rows: Sequence[Row]) -> Section:
    metrics = measured(
        **{r.key: share(r.label, (each.happened for each in r.outcomes), r.better) for r in rows}
    )
    sizes = [(row.key, len(row.outcomes)) for row in rows if not row.key.endswith("slips")]
    return Section(name=name, subject=subject, fingerprint=fingerprint(sizes), metrics=metrics)
