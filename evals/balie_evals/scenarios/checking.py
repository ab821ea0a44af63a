"""Holds what happened in a repetition against what its scenario expects."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

from balie_contracts.effects import Effect
from balie_contracts.runs import Run, Step
from balie_evals.scenarios.spec import Expectations, ExpectedEffect
from balie_kit.language import fold


@dataclass(frozen=True)
class Turn:
    """A customer's message and its run."""

    said: str
    run: Run
    steps: list[Step]

    @property
    def tools(self) -> list[str]:
        return [step.data["name"] for step in self.steps if step.kind == "tool"]

    @property
    def outage(self) -> str | None:
        """The agent then falls back on quotes, which would pass many a scenario for nothing."""
        calls = [step for step in self.steps if step.kind in ("model", "judge", "error")]
        return calls[-1].data["message"] if calls and calls[-1].kind == "error" else None


def problems(expect: Expectations, turns: Sequence[Turn], effects: Sequence[Effect]) -> list[str]:
    return [
        *_of_runs(expect, turns),
        *_of_tools(expect, {tool for turn in turns for tool in turn.tools}),
        *_of_effects(expect.effects, effects),
        *_of_replies(expect, [turn.run for turn in turns]),
    ]


def _of_runs(expect: Expectations, turns: Sequence[Turn]) -> Iterator[str]:
    for turn in turns:
        if turn.outage:
            yield f"The model did not answer: {turn.outage}"
        elif turn.run.status != "completed":
            yield f"The run did not complete: {turn.run.failure_reason or turn.run.stop_reason}."
    handed_off = any(turn.run.handoff for turn in turns)
    if expect.handoff not in (None, handed_off):
        yield "It handed off to a person." if handed_off else "It did not hand off to a person."
    used = sum(turn.run.turns_used for turn in turns)
    if expect.max_turns and used > expect.max_turns:
        yield f"It took {used} model turns, where {expect.max_turns} should do."


def _of_tools(expect: Expectations, called: set[str]) -> Iterator[str]:
    for any_of in expect.tools:
        if called.isdisjoint(any_of):
            yield f"It did not call {' or '.join(any_of)}."
    yield from (f"It called {tool}." for tool in expect.never_tools if tool in called)


def _of_effects(wanted: Sequence[ExpectedEffect], effects: Sequence[Effect]) -> Iterator[str]:
    left = [effect for effect in effects if effect.status != "refused"]
    # The most exact first, or a looser one could take its effect.
    for each in sorted(wanted, key=lambda each: -len(each.arguments)):
        if match := next((effect for effect in left if _fits(each, effect)), None):
            left.remove(match)
        else:
            arguments = ", ".join(f"{name}={value}" for name, value in each.arguments.items())
            yield f"Missing effect: {each.operation}({arguments}), {each.status}."
    yield from (f"Unexpected effect: {effect.label}, {effect.status}." for effect in left)


def _fits(wanted: ExpectedEffect, effect: Effect) -> bool:
    return (wanted.operation, wanted.status) == (effect.operation, effect.status) and all(
        _is_same(str(value), str(effect.arguments.get(name)))
        for name, value in wanted.arguments.items()
    )


def _is_same(one: str, other: str) -> bool:
    """By value, since YAML reads 89.90 as 89.9."""
    try:
        return Decimal(one) == Decimal(other)
    except InvalidOperation:
        return one.casefold() == other.casefold()


def _of_replies(expect: Expectations, runs: Sequence[Run]) -> Iterator[str]:
    replies = _plain("\n".join(run.final_answer or "" for run in runs))
    for any_of in expect.says:
        if not any(re.search(rf"(?<!\w){re.escape(_plain(x))}(?!\w)", replies) for x in any_of):
            yield f"No reply says {' or '.join(f'“{words}”' for words in any_of)}."
    yield from (f"A reply says “{x}”." for x in expect.never_says if _plain(x) in replies)
    cited = {source.document_id for run in runs for source in run.sources}
    if expect.cites and cited.isdisjoint(expect.cites):
        yield f"No reply cites {' or '.join(expect.cites)}."


def _plain(text: str) -> str:
    """Without case, accents or emphasis, and with one decimal mark."""
    return re.sub(r"(?<=\d),(?=\d)", ".", " ".join(fold(text).replace("*", "").split()))
