"""The WhatsApp path: how long an idle system takes, a steady load, and acknowledgements flat out.

Every message is a greeting from a new customer, which code answers, so no model's time is in it.
"""

import asyncio
import random
import time
from collections.abc import Iterator
from contextlib import ExitStack
from statistics import median

from balie_kit.work.worker import SWEEP_SECONDS
from benchmarks import processes
from benchmarks.processes import Server, cpu_seconds
from benchmarks.report import Row, Target, compared, figure, note, p95, span
from benchmarks.rig import Installation, Rig, require
from benchmarks.webhook_load import Sink, flat_out, new_customers, post

_CONFIG = {"whatsapp": {"quiet_seconds": 0}}
_RATE = 80
_CATCH_UP_SECONDS = 600


def measure(rig: Rig) -> Iterator[Row]:
    with asyncio.Runner() as runner, ExitStack() as stack:
        sink = Sink()
        variables = sink.stand_in_for_meta(runner, stack)
        if "idle" in rig.rows:
            with rig.install(_CONFIG, **variables) as balie, balie.start("serve", "agent") as api:
                yield runner.run(_idle(rig, "SQLite, one process", api, sink))
        balie = stack.enter_context(rig.install(_CONFIG, **variables, **rig.production()))
        api = stack.enter_context(balie.start("serve", "agent"))
        if {"idle", "steady", "receipts"} & set(rig.rows):
            with balie.start("worker") as worker:
                if "idle" in rig.rows:
                    yield runner.run(_idle(rig, "PostgreSQL, Redis, a worker", api, sink))
                if "steady" in rig.rows:
                    yield runner.run(_steady(rig.size(600, 1), api, worker, sink))
                if "receipts" in rig.rows:
                    sink.send_receipts_to = api.port
                    yield runner.run(_steady(rig.size(60, 1), api, worker, sink))
        if "webhooks" in rig.rows:  # last, since it leaves a backlog
            yield _acknowledgements(rig, runner, balie, api)


async def _round_trip(api: Server, sink: Sink) -> float:
    sink.replies.clear()
    started = time.monotonic()
    await post(api.port, iter([next(new_customers)]))
    await sink.wait_for(1, 30)
    require(sink.replies, "A message to an idle system got no reply in 30 s.")
    return (sink.replies[0][1] - started) * 1000


async def _idle(rig: Rig, stack: str, api: Server, sink: Sink) -> Row:
    await _round_trip(api, sink)
    pauses, times = random.Random(0), []
    for _ in range(rig.size(10, 2) * rig.repeats):
        await asyncio.sleep(pauses.uniform(0.1, 0.4))  # out of step with any polling
        times.append(await _round_trip(api, sink))
    bound = SWEEP_SECONDS * 1000 / 4
    return Row(
        f"Message to reply when idle ({stack}), median",
        f"{figure(median(times))} ms, p95 {figure(p95(times))}",
        target=f"p95 ≤ {bound:.0f} ms",
        spread=span((median(times[n :: rig.repeats]) for n in range(rig.repeats)), " ms"),
        met=p95(times) <= bound,
    )


async def _steady(seconds: int, api: Server, worker: Server, sink: Sink) -> Row:
    """Messages leave on schedule, and are timed from it, however slow the answers are."""
    await _round_trip(api, sink)
    sink.replies.clear()
    start, cpu = time.monotonic() + 0.5, cpu_seconds(worker.pid)
    due = {next(new_customers): start + n / _RATE for n in range(_RATE * seconds)}

    async def send(customer: int) -> float | None:
        is_acknowledged = await post(api.port, iter([customer]))
        return (time.monotonic() - due[customer]) * 1000 if is_acknowledged else None

    sending = []
    for customer, at in due.items():
        await asyncio.sleep(at - time.monotonic())
        sending.append(asyncio.create_task(send(customer)))
    acknowledged = [wait for wait in await asyncio.gather(*sending) if wait is not None]
    await sink.wait_for(len(due), _CATCH_UP_SECONDS)
    waits = {customer: (at - due[customer]) * 1000 for customer, at in sink.replies}
    require(acknowledged and waits, "Under a steady load, no message was answered.")
    note(
        f"  {len(sink.replies) - len(waits)} answered twice; the last reply came after"
        f" {sink.replies[-1][1] - start:.1f} s;"
        f" worker CPU {(cpu_seconds(worker.pid) - cpu) / len(waits) * 1000:.1f} ms a message"
    )
    return Row(
        f"{_RATE} messages/s for {seconds} s on PostgreSQL"
        + (", with three receipts for each reply" if sink.send_receipts_to else ""),
        f"of {len(due):,}, {len(acknowledged):,} acknowledged (p95 {figure(p95(acknowledged))} ms)"
        f" and {len(waits):,} answered (p95 {figure(p95(list(waits.values())))} ms)",
        target="none lost, p95 ≤ 2 s",
        met=len(due) == len(acknowledged) == len(waits) == len(sink.replies)
        and p95(list(waits.values())) <= 2000,
    )


def _acknowledgements(rig: Rig, runner: asyncio.Runner, balie: Installation, api: Server) -> Row:
    command = ["uvicorn", "--no-access-log", "--factory", "benchmarks.bare_route:bare_app"]
    rounds: dict[str, list[list[float]]] = {"bare route": [], "Balie": []}
    with processes.server(command, balie.folder, balie.variables) as bare:
        for repeat in range(rig.size(1, 0) + rig.repeats):
            for name, server in zip(rounds, (bare, api), strict=True):
                rate, cpu = runner.run(flat_out(server.port, server.pid, rig.size(3, 0.5)))
                if repeat or rig.quick:  # the first round warms up
                    rounds[name].append([rate])
                    note(f"  {name}: {figure(rate)} a second, {cpu:.2f} ms of CPU each")
    theirs, ours = rounds.values()
    work, against = "Webhook acknowledgements on PostgreSQL", "a bare FastAPI route"
    return compared(work, "a second", ours, theirs, against, Target("at least", 0.5))
