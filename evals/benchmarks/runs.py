"""Durable runs a second: Balie's worker, LangGraph and Pydantic AI drain the same batches."""

import asyncio
import shutil
import signal
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import asyncpg
import httpx

from benchmarks import processes, workload
from benchmarks.processes import Peer, cpu_use
from benchmarks.report import Failed, Row, Target, compared, figure, note
from benchmarks.rig import Rig, claude_at, require

_PEERS = {"LangGraph": "langgraph_runs", "Pydantic AI with DBOS": "pydantic_ai_runs"}
CONFIG = {
    "business": {"language": "en"},
    "concurrency": {"total": workload.CONCURRENCY},
    "agents": {
        "support": {
            "collection": None,
            "policy": workload.POLICY,
            "tools": ["find_order", "track_parcel"],
            "limits": {"output_tokens": workload.MAX_TOKENS, "daily_spend_usd": 1_000_000},
        }
    },
    "tools": {
        tool.__name__: {
            "description": tool.__doc__,
            "python": f"benchmarks.balie_tools:{tool.__name__}",
            "public": True,
        }
        for tool in (workload.find_order, workload.track_parcel)
    },
}
_DRAIN_SECONDS = 300


@dataclass(frozen=True)
class Side:
    pid: int
    drain: Callable[[range], tuple[float, list[str]]]  # gives the seconds and the answers


def measure(rig: Rig) -> Iterator[Row]:
    size = rig.size(250, 10)
    # The first batch warms up, and the last is for the profiler, which slows the worker.
    count = 1 + rig.repeats + bool(rig.profile)
    batches = [range(1000 + n * size, 1000 + (n + 1) * size) for n in range(count)]
    batches[0] = batches[0][: 2 * workload.CONCURRENCY]
    with ExitStack() as stack:
        command = ["tests.fakes.claude", "--brain", "benchmarks.brains:locate_order"]
        claude = stack.enter_context(processes.server(command, processes.ROOT, {}))
        sides = {"Balie": stack.enter_context(_balie(rig, claude.url, batches))}
        for name, module in _PEERS.items():
            if rig.peers:
                database = [rig.postgres.new_database()]
                started = processes.peer(rig.peers, module, database, **claude_at(claude.url))
                peer = stack.enter_context(started)
                sides[name] = Side(peer.pid, partial(_drain_peer, peer))

        for name, side in sides.items():
            _drain_checked(name, side, batches[0])
        rates: dict[str, list[float]] = defaultdict(list)
        for batch in batches[1 : 1 + rig.repeats]:
            for name, side in sides.items():
                parts = {"worker": side.pid, "database": rig.postgres_pid, "stand-in": claude.pid}
                with cpu_use(parts, size) as used:
                    rates[name].append(size / _drain_checked(name, side, batch))
                note(f"  {name}: {figure(rates[name][-1])} runs/s; CPU ms a run: {used}")
        if rig.profile:
            with _profiling(sides["Balie"].pid, rig.profile):
                _drain_checked("Balie", sides["Balie"], batches[-1])
        refusals = httpx.get(f"{claude.url}/healthz", trust_env=False).json()["refusals"]
        require(not refusals, f"The stand-in refused requests: {refusals[:3]}")

    ours = [[rate] for rate in rates.pop("Balie")]
    best, *slower = sorted(rates, key=lambda name: -median(rates[name])) or [""]
    against = "; ".join([best, *(f"{name} {figure(median(rates[name]))}" for name in slower)])
    theirs = [[rate] for rate in rates[best]]
    work = "Durable runs on PostgreSQL"
    yield compared(work, "runs/s", ours, theirs, against, Target("at least", 2.4))


def _drain_checked(name: str, side: Side, batch: range) -> float:
    seconds, answers = side.drain(batch)
    for number, answer in zip(batch, answers, strict=True):
        require(answer == workload.right_answer(number), f"{name}, run {number}: {answer!r}")
    return seconds


def _drain_peer(peer: Peer, batch: range) -> tuple[float, list[str]]:
    drained = peer.ask(numbers=list(batch))
    return drained["seconds"], drained["answers"]


@contextmanager
def _balie(rig: Rig, claude_url: str, batches: list[range]) -> Iterator[Side]:
    """Every run is queued through the API first, and held back until its batch's turn."""
    with (
        rig.install(CONFIG, **rig.production(), **claude_at(claude_url)) as balie,
        asyncio.Runner() as runner,
        ExitStack() as stack,
    ):
        with balie.start("serve", "agent") as api, balie.client(api) as client:
            ids = {number: _queue(client, number) for batch in batches for number in batch}
        database = runner.run(asyncpg.connect(balie.variables["BALIE_DATABASE_URL"]))
        stack.callback(lambda: runner.run(database.close()))
        runner.run(database.execute("UPDATE agent_runs SET not_before = now() + interval '1 day'"))
        worker = stack.enter_context(balie.start("worker"))

        def drain(batch: range) -> tuple[float, list[str]]:
            try:
                return runner.run(_release(database, [ids[number] for number in batch]))
            except TimeoutError:
                raise worker.failure("left runs unfinished") from None

        yield Side(worker.pid, drain)


def _queue(client: httpx.Client, number: int) -> str:
    body = {"input": workload.question(number), "customer": {"id": str(number)}}
    return str(client.post("/v1/runs", json=body).json()["id"])


async def _release(database: Any, ids: list[str]) -> tuple[float, list[str]]:
    """Timed by the runs' own rows, from the first claim to the last end."""
    await database.execute("UPDATE agent_runs SET not_before = now() WHERE id = ANY($1)", ids)
    unfinished = (
        "SELECT 1 FROM agent_runs WHERE status IN ('pending', 'running') AND not_before <= now()"
    )
    async with asyncio.timeout(_DRAIN_SECONDS):
        while await database.fetchval(f"{unfinished} LIMIT 1"):  # noqa: ASYNC110
            await asyncio.sleep(0.2)
    query = "SELECT * FROM agent_runs WHERE id = ANY($1) ORDER BY array_position($1, id)"
    runs = await database.fetch(query, ids)
    for run in runs:
        ending = (run["status"], run["outcome"], run["turns_used"], run["failure_reason"])
        require(ending == ("completed", "answered", 3, None), f"A run of Balie ended as {ending}.")
    elapsed = max(run["ended_at"] for run in runs) - min(run["started_at"] for run in runs)
    return elapsed.total_seconds(), [run["final_answer"] for run in runs]


@contextmanager
def _profiling(pid: int, output: Path) -> Iterator[None]:
    program = shutil.which("py-spy", path=Path(processes.PYTHON).parent) or shutil.which("py-spy")
    if not program:
        raise Failed("--profile needs py-spy: `uv pip install py-spy`.")
    form = {".svg": "flamegraph", ".json": "speedscope"}.get(output.suffix, "raw")
    command = [program, "record", "--pid", str(pid), "--format", form, "--output", str(output)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as profiler:
        try:
            time.sleep(1)  # to attach
            yield
        finally:
            profiler.send_signal(signal.SIGINT)
    require(profiler.returncode == 0, "py-spy failed. It must be allowed to trace the worker.")
    note(f"  The worker's profile is in {output}.")
