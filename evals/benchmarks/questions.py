"""Real questions on WhatsApp, with search, a model and a judge: what one costs, and 200 at once."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.resources import files
from itertools import cycle, islice
from statistics import median
from typing import Any

import asyncpg
from sqlalchemy import make_url

from balie_evals.datasets import SetQuestion
from benchmarks import brains, processes, round_trips
from benchmarks.processes import Server
from benchmarks.report import Row, figure, note, span
from benchmarks.rig import Installation, Rig, claude_at, require
from benchmarks.webhook_load import Sink, message, new_customers, post_each

_CROWD = 200
_QUICK_BRAIN = ("--brain", "benchmarks.brains:answer_from_pages")
_SLOW_BRAIN = ("--brain", "benchmarks.brains:answer_slowly")
_SLOW_BRAINS = {
    "a judge that answers at once": _SLOW_BRAIN,
    "a judge that is as slow": (*_SLOW_BRAIN, "--judge", "benchmarks.brains:approve_slowly"),
}
_ENDED = "SELECT outcome, count(*) FROM agent_runs GROUP BY 1 ORDER BY 2 DESC"
_SIZES = """
    SELECT relname, pg_total_relation_size(oid) FROM pg_class
    WHERE relkind = 'r' AND relname LIKE 'agent\\_%'
"""


@dataclass(frozen=True)
class _Shop:
    api: Server
    sink: Sink
    database: Any  # a connection of the benchmark's own
    pids: dict[str, int]

    async def ask(self, questions: list[tuple[int, str]]) -> float:
        """All at once. Returns the seconds until the last reply."""
        self.sink.replies.clear()
        started = time.monotonic()
        await asyncio.gather(*(post_each(self.api.port, [message(*each)]) for each in questions))
        await self.sink.wait_for(len(questions), 300)
        answered = {customer for customer, _ in self.sink.replies}
        require(len(answered) == len(questions), f"Only {len(answered)} questions got a reply.")
        return self.sink.replies[-1][1] - started


def measure(rig: Rig) -> Iterator[Row]:
    lines = (files("balie_evals") / "golden/demo.jsonl").read_bytes().splitlines()
    questions = [it.question for it in map(SetQuestion.model_validate_json, lines) if it.answerable]
    with asyncio.Runner() as runner, rig.install({}) as rag, rag.start("serve", "rag") as library:
        rag_url = {"BALIE_RAG_URL": library.url}
        demo = str(files("balie_cli") / "demo/knowledge")
        processes.run(["balie_cli", "ingest", demo], rag.folder, rag.variables | rag_url)
        search = rag_url | {"BALIE_ADMIN_KEY": rag.variables["BALIE_ADMIN_KEY"]}
        if "trips" in rig.rows:
            database = make_url(rig.postgres.new_database())
            counter = round_trips.Counter(database.port or 0)
            proxy = runner.run(asyncio.start_server(counter.serve, "127.0.0.1", 0))
            counted = database.set(port=proxy.sockets[0].getsockname()[1])
            counted = counted.update_query_dict({"sslmode": "disable"})
            with _shop(rig, runner, search, through=(database, counted)) as shop:
                yield runner.run(_trips(shop, counter, questions[: rig.size(15, 3)]))
        if "stored" in rig.rows:
            with _shop(rig, runner, search) as shop:
                yield runner.run(_stored(shop, questions, rig.size(300, 30)))
        if "crowd" in rig.rows:
            for judge, brain in _SLOW_BRAINS.items():
                with _shop(rig, runner, search, brain) as shop:
                    shop.pids["RAG API"] = library.pid
                    yield runner.run(_crowd(rig, shop, questions, judge))


@contextmanager
def _shop(
    rig: Rig,
    runner: asyncio.Runner,
    search: dict[str, str],
    brain: tuple[str, ...] = _QUICK_BRAIN,
    *,
    through: tuple[Any, Any] | None = None,
) -> Iterator[_Shop]:
    """The agent API and a worker. `through` is a database's URL, and another that leads to it."""
    with ExitStack() as stack:
        stand_in = processes.server(["tests.fakes.claude", *brain], processes.ROOT, {})
        claude = stack.enter_context(stand_in)
        sink, variables = Sink(), rig.production() | claude_at(claude.url)
        variables |= sink.stand_in_for_meta(runner, stack)
        variables["BALIE_JUDGE_MODEL"] = "claude-haiku-5-5"
        direct, used = (str(each) for each in through or [variables["BALIE_DATABASE_URL"]] * 2)
        variables["BALIE_DATABASE_URL"] = direct
        config = {"business": {"language": "pt"}, "whatsapp": {"quiet_seconds": 0}}
        installed = stack.enter_context(rig.install(config, **variables))
        balie = Installation(
            installed.folder, installed.variables | search | {"BALIE_DATABASE_URL": used}
        )
        # In a thread, since a server cannot start or stop while its way to the database is still.
        servers = ExitStack()
        stack.callback(lambda: runner.run(asyncio.to_thread(servers.close)))
        program = "benchmarks.unswept" if through else "balie_cli"
        api, worker = (
            runner.run(asyncio.to_thread(servers.enter_context, balie.start(*command, as_=program)))
            for command in (("serve", "agent"), ("worker",))
        )
        database = runner.run(asyncpg.connect(direct))
        stack.callback(lambda: runner.run(database.close()))
        pids = {"agent API": api.pid, "worker": worker.pid, "database": rig.postgres_pid}
        yield _Shop(api, sink, database, pids | {"stand-in": claude.pid})
        note(f"  outcomes: {dict(map(tuple, runner.run(database.fetch(_ENDED))))}")


async def _trips(shop: _Shop, counter: round_trips.Counter, questions: list[str]) -> Row:
    """Each customer asks a question, and later another. A first round prepares the statements."""
    until_sent: list[int] = []
    in_all: list[int] = []
    shop.sink.on_reply = lambda: until_sent.append(counter.trips)
    for _ in range(2):
        del until_sent[:], in_all[:]
        customers = list(islice(new_customers, len(questions)))
        for asked in (questions, questions[::-1]):
            for question in zip(customers, asked, strict=True):
                counter.trips = 0
                await shop.ask([question])
                await asyncio.sleep(0.3)
                in_all.append(counter.trips)
    new, known = (median(until_sent[start:][: len(questions)]) for start in (0, len(questions)))
    note(f"  until Meta has the reply: {until_sent}\n  with recording that: {in_all}")
    return Row(
        "Database round trips for a FAQ, from webhook to sent reply, median",
        f"{new:g} for a first question and {known:g} for a later one;"
        f" {median(b - a for a, b in zip(until_sent, in_all, strict=True)):g} more record the send",
        target="≤ 30",
        spread=f"{min(until_sent)} to {max(until_sent)}",
        met=max(new, known) <= 30,
    )


async def _stored(shop: _Shop, questions: list[str], count: int) -> Row:
    """What more questions add, once every table has a first page and every passage is stored."""
    asked = cycle(questions)

    async def sizes_after(count: int) -> dict[str, int]:
        for _ in range(count // 10):
            await shop.ask([(next(new_customers), next(asked)) for _ in range(10)])
        await asyncio.sleep(2)  # for the inbox's search index
        await shop.database.execute("VACUUM FULL")
        return dict(map(tuple, await shop.database.fetch(_SIZES)))

    before, after = await sizes_after(count // 3), await sizes_after(count)
    each = {table: (size - before[table]) / count / 1000 for table, size in after.items()}
    note(f"  kB by table: { {table: round(size, 1) for table, size in each.items() if size} }")
    runs = each["agent_runs"] + each["agent_steps"]
    return Row(
        f"Stored for each of {count} new customers' questions, on PostgreSQL with its indexes",
        f"{figure(sum(each.values()))} kB, of which {figure(runs)} are the run and its steps",
        target="≤ 8 kB",
        met=sum(each.values()) <= 8,
    )


async def _crowd(rig: Rig, shop: _Shop, questions: list[str], judge: str) -> Row:
    size, asked = rig.size(_CROWD, 4), cycle(questions)

    def crowd(size: int) -> list[tuple[int, str]]:
        return [(next(new_customers), next(asked)) for _ in range(size)]

    await shop.ask(crowd(4))
    with processes.cpu_use(shop.pids, size * rig.repeats) as used:
        seconds = [await shop.ask(crowd(size)) for _ in range(rig.repeats)]
    note(f"  CPU ms a question: {used}")
    least, most = brains.SLOW_SECONDS
    return Row(
        f"{size} customers ask at once, with a model of {least} to {most} s a call"
        f" and {judge}: last reply",
        f"{figure(median(seconds))} s",
        target="≤ 18 s",
        spread=span(seconds, " s"),
        met=median(seconds) <= 18,
    )
