"""Two workers on one database: how they share a load, and that neither repeats the other's work."""

import asyncio
from collections.abc import Iterator
from contextlib import ExitStack

import httpx
from prometheus_client.parser import text_string_to_metric_families

from benchmarks import brains, workload
from benchmarks.processes import Server, cpu_seconds
from benchmarks.report import Row, note
from benchmarks.rig import Rig, claude_at, require
from benchmarks.runs import CONFIG
from benchmarks.webhook_load import Sink, message, new_customers, post_each
from tests.fakes.claude import FakeClaude
from tests.support.serving import serve

_A_SECOND, _MODEL_SECONDS, _CALLS_A_RUN = 20, 0.5, 3
_LEAST_SHARE = 1 / 3


def measure(rig: Rig) -> Iterator[Row]:
    count, sink = rig.size(600, 20), Sink()
    claude = FakeClaude(brains.locate_order, delay=_MODEL_SECONDS)
    with asyncio.Runner() as runner, ExitStack() as stack:
        variables = sink.stand_in_for_meta(runner, stack) | rig.production()
        variables |= claude_at(stack.enter_context(serve(claude)))
        config = CONFIG | {"whatsapp": {"quiet_seconds": 0}}
        balie = stack.enter_context(rig.install(config, **variables))
        api = stack.enter_context(balie.start("serve", "agent"))
        workers = [stack.enter_context(balie.start("worker")) for _ in range(2)]
        at_rest = [cpu_seconds(each.pid) for each in workers]
        runner.run(_ask(api, sink, count))
        cpu = [cpu_seconds(each.pid) - rest for each, rest in zip(workers, at_rest, strict=True)]
        runs = [_total(each, "balie_runs_total") for each in workers]
        sends = [_total(each, "balie_outbox_attempts_total") for each in workers]
    require(not claude.refusals + claude.brain_errors, "The stand-in refused a request.")
    note(f"  Runs: {_shares(runs)}; replies sent: {_shares(sends)}; CPU: {_shares(cpu)}")
    answered = len(dict(sink.replies))
    twice = len(sink.replies) - answered, len(claude.requests) - _CALLS_A_RUN * count
    yield Row(
        f"Two workers, {count} questions at {_A_SECOND} a second",
        f"{_shares(runs)} of the runs; {answered} answered;"
        f" {twice[0]} replies and {twice[1]} model calls repeated",
        target="a third each, nothing twice",
        met=min(runs) >= _LEAST_SHARE * count and answered == sum(runs) == count and not any(twice),
    )


async def _ask(api: Server, sink: Sink, count: int) -> None:
    async with asyncio.TaskGroup() as posting:
        for number in range(1000, 1000 + count):
            webhook = message(next(new_customers), workload.question(number))
            posting.create_task(post_each(api.port, [webhook]))
            await asyncio.sleep(1 / _A_SECOND)
    await sink.wait_for(count, 300)
    await asyncio.sleep(3)  # for any reply that would come a second time


def _total(worker: Server, metric: str) -> float:
    families = text_string_to_metric_families(
        httpx.get(f"{worker.url}/metrics", trust_env=False).text
    )
    return sum(each.value for family in families for each in family.samples if each.name == metric)


def _shares(amounts: list[float]) -> str:
    return " and ".join(f"{each / (sum(amounts) or 1):.0%}" for each in amounts)
