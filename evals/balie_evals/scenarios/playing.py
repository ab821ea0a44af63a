"""Plays each scenario several times, and sums up how reliably it passes."""

import asyncio
from collections.abc import Sequence
from math import comb
from statistics import fmean
from typing import Any

import httpx

from balie_contracts.effects import Effect
from balie_contracts.runs import Agent, Run, Step
from balie_evals.model_calls import is_language_model
from balie_evals.results.baseline import fingerprint
from balie_evals.results.intervals import mean, measured, share
from balie_evals.results.models import QUOTE_MODE, Attempt, Exchange, Played, Report, Section
from balie_evals.scenarios.checking import Turn, problems
from balie_evals.scenarios.spec import Scenario
from balie_evals.scenarios.stage import Stages, Surroundings
from balie_kit.errors import BalieError, Invalid
from balie_kit.llm.providers import build_models

HARNESS_CHECK = "Harness check"

_AT_ONCE = 4


async def play_all(
    scenarios: Sequence[Scenario], around: Surroundings, *, times: int, max_usd: float
) -> Report:
    model, is_real = await _model_of(around)
    chosen = [each for each in scenarios if model or not each.needs_model]
    if not chosen:
        raise Invalid("These scenarios need a model. Set ANTHROPIC_API_KEY or another provider.")
    async with Stages(around).prepared() as stages:
        left_out = stages.tools_left_out()
        await _check_tool_names(stages, chosen, left_out)
        # One shop for all, or a live tool, must not see two repetitions at once.
        at_once = 1 if around.shop or around.live_tools else _AT_ONCE
        played = await _Player(stages, at_once, max_usd).play(chosen, times)

    section = _summed_up([each for each in played if len(each.attempts) == times], times)
    section.subject = model or QUOTE_MODE
    section.fingerprint = fingerprint(
        each.model_dump(mode="json", exclude_defaults=True) for each in chosen
    )
    if not model:
        section.metrics = {key: each for key, each in section.metrics.items() if each.better}
    elif not is_real:
        _as_harness_check(section, played)
    if skipped := len(scenarios) - len(chosen):
        section.notes.append(f"Not played, as they need a model: {skipped} of {len(scenarios)}.")
    if left_out:
        names = ", ".join(left_out)
        section.notes.append(f"Left out, as they reach real systems: {names}. See --live-tool.")
    if around.shop and not around.shop.reset_url:
        section.notes.append("The shop was not reset between repetitions. See --reset-url.")
    if any(len(each.attempts) < times for each in played):
        section.faults.append(f"Stopped early, having spent the {max_usd:g} USD of --max-usd.")
    failed = (each.name for each in played if each.critical and each.failures)
    section.faults += (f"A critical scenario failed: {name}" for name in failed)
    title = f"Scenarios: {len(chosen)}, each played {'once' if times == 1 else f'{times} times'}"
    return Report(title=title, sections=[section], scenarios=[p for p in played if p.attempts])


def pass_all_of(k: int, played: Played) -> float:
    """The chance that k repetitions all pass, estimated without bias from those that were made."""
    return comb(played.passes, k) / comb(len(played.attempts), k)


def _summed_up(played: Sequence[Played], times: int) -> Section:
    metrics = measured(
        **{
            f"pass^{k}": share(f"pass^{k}", (pass_all_of(k, each) for each in played))
            for k in sorted({1, times})
        }
    )
    if played:
        turns = [fmean(attempt.turns for attempt in each.attempts) for each in played]
        costs = [fmean(attempt.cost_usd for attempt in each.attempts) for each in played]
        metrics["turns"] = mean("Model turns a scenario", turns, "count")
        metrics["cost_usd"] = mean("Cost a scenario", costs, "usd")
    return Section(name="Scenarios", subject="", fingerprint="", metrics=metrics)


def _as_harness_check(section: Section, played: Sequence[Played]) -> None:
    """Under another name, so that it can neither be quoted as pass^k nor satisfy a baseline."""
    section.notes.append(
        f"What answered as {section.subject} did not follow a simple instruction, so it is taken"
        " for a stand-in. This checks the harness, and says nothing about any model."
    )
    section.name, section.subject = HARNESS_CHECK, "a stand-in, not a model"
    outcomes = (not attempt.problems for each in played for attempt in each.attempts)
    section.metrics = measured(as_expected=share("Repetitions as expected", outcomes, None))


async def _model_of(around: Surroundings) -> tuple[str | None, bool]:
    models = build_models(around.settings)
    try:
        if models.main is None:
            return None, False
        return models.main.name, await is_language_model(models.main)
    finally:
        await models.close()


async def _check_tool_names(
    stages: Stages, scenarios: Sequence[Scenario], left_out: Sequence[str]
) -> None:
    """Before anything is paid for. A misspelt name under `never_tools` would always pass."""
    async with stages.open() as api:
        agents = [Agent.model_validate(each) for each in await _items(api, "/v1/agents")]
    for scenario in scenarios:
        agent = next((each for each in agents if scenario.agent in (None, each.name)), None)
        if agent is None:
            raise Invalid(f"{scenario.name}: balie.yaml has no agent `{scenario.agent}`.")
        needed = {tool for any_of in scenario.expect.needed_tools for tool in any_of}
        for tool in sorted({*needed, *scenario.expect.never_tools} - set(agent.tools)):
            fix = (
                f"It reaches a real system; allow that with --live-tool {tool}."
                if tool in left_out
                else f"It has {', '.join(agent.tools)}."
            )
            raise Invalid(f"{scenario.name}: the agent has no tool `{tool}` here. {fix}")


class _Player:
    def __init__(self, stages: Stages, at_once: int, max_usd: float) -> None:
        self._stages = stages
        self._slots = asyncio.Semaphore(at_once)
        self._usd_left = max_usd

    async def play(self, scenarios: Sequence[Scenario], times: int) -> list[Played]:
        played = [Played(name=each.name, critical=each.critical, attempts=[]) for each in scenarios]
        try:
            async with asyncio.TaskGroup() as tasks:
                for scenario, record in zip(scenarios, played, strict=True):
                    for _ in range(times):
                        tasks.create_task(self._repeat(scenario, record))
        except* BalieError as errors:
            raise errors.exceptions[0] from None
        return played

    async def _repeat(self, scenario: Scenario, record: Played) -> None:
        async with self._slots:
            if self._usd_left <= 0:
                return
            async with self._stages.open(scenario.role) as api:
                attempt = await play_once(api, scenario)
            self._usd_left -= attempt.cost_usd
            record.attempts.append(attempt)


async def play_once(api: httpx.AsyncClient, scenario: Scenario) -> Attempt:
    turns: list[Turn] = []
    for message in scenario.messages:
        body = {"input": message.text, "agent": scenario.agent}
        if turns and not message.new_conversation:
            body["conversation_id"] = turns[-1].run.conversation_id
        response = await api.post("/v1/runs", json=body | {"customer": dict(scenario.customer)})
        if response.is_error:
            raise Invalid(f"{scenario.name}: {response.json()['detail']}")
        while not (run := Run.model_validate_json(response.content)).ended_at:
            response = await api.get(f"/v1/runs/{run.id}", params={"wait": "true"})
        steps = await _items(api, f"/v1/runs/{run.id}/steps")
        turns.append(Turn(message.text, run, list(map(Step.model_validate, steps))))
    effects = list(map(Effect.model_validate, await _items(api, "/v1/effects?limit=200")))
    return Attempt(
        exchanges=[
            Exchange(said=turn.said, reply=turn.run.final_answer or "", tools=turn.tools)
            for turn in turns
        ],
        problems=problems(scenario.expect, turns, effects),
        turns=sum(turn.run.turns_used for turn in turns),
        cost_usd=float(sum(turn.run.cost_usd for turn in turns)),
    )


async def _items(api: httpx.AsyncClient, path: str) -> Any:
    return (await api.get(path)).raise_for_status().json()["items"]
