"""Real Balie processes that are restarted when they die, and customers who each want one refund."""

import itertools
import multiprocessing
import os
import re
import signal
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import forkserver
from pathlib import Path
from unittest.mock import patch

import yaml
from fastapi import FastAPI, Request

from balie_migrations import migrate
from tests.crash import victim
from tests.crash.channels import OnWhatsApp
from tests.fakes.brains import call, say
from tests.fakes.claude import FakeClaude
from tests.fakes.webhooks import stranger
from tests.support.desk import Desk, demo_config
from tests.support.programs import free_port, is_listening, wait_until
from tests.support.rag import ADMIN_KEY, on_database
from tests.support.serving import serve

# Forked from a process that has done the imports, so that a restart takes a fraction of a second.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["tests.crash.victim"])
_STARTING = threading.Lock()  # Alembic keeps its context in a global


def careless_shop(paid, honours_keys):
    """Never shows a refund and never refuses one, so only Balie can prevent a second."""
    app, keys = FastAPI(), set()

    @app.get("/orders/C-{index}")
    async def order(index: int):
        owner = {"number": f"C-{index}", "customer_phone": stranger(index).phone}
        return owner | {"status": "delivered", "total": "90", "refunded": "0", "currency": "BRL"}

    @app.post("/orders/C-{index}/refunds", status_code=201)
    async def refund(index: int, request: Request):
        key = request.headers["idempotency-key"]
        paid[index] += not (honours_keys and key in keys)
        keys.add(key)
        return {"id": key, "amount": "40.00"}

    return app


def refunding(request):
    number = re.findall(r"C-\d+", " ".join(request.texts))[-1]
    if not request.tool_results:
        return call("lookup_order", order_number=number)
    if not request.results_of("issue_refund"):
        return call("issue_refund", order_number=number, amount="40.00", reason="Quebrou")
    return say("Sinto muito pelo problema.")


def refunding_and_handing_off(request):
    if request.results_of("issue_refund") and not request.results_of("handoff_to_human"):
        return call("handoff_to_human", reason="The product broke.")
    return refunding(request)


class Stack:
    def __init__(self, folder, commands, environment, desk, channel, paid):
        self.folder, self.desk, self.channel, self.paid = folder, desk, channel, paid
        self.commands, self.environment = commands, environment
        self.processes = [None] * len(commands)
        self.deaths = 0
        self.sent = Counter()  # messages that got a 200, by customer
        self.stopping = threading.Event()
        self._customers = itertools.count(1)
        self.new_round()

    def supervise(self):
        while not self.stopping.wait(0.02):
            for slot, process in enumerate(self.processes):
                if process is None or not process.is_alive():
                    self.deaths += process is not None
                    arguments = (self.commands[slot], self.environment, str(self.folder))
                    process = _PROCESSES.Process(target=victim.run, args=arguments)
                    process.start()
                    self.processes[slot] = process
        for process in filter(None, self.processes):
            process.kill(), process.join()

    def wait_until_serving(self):
        port = self.desk.base_url.port
        wait_until(lambda: is_listening(port), what=f"the agent API; see {self.folder}/log")

    def new_round(self):
        (self.folder / "round.new").write_text(str(time.time_ns()))
        (self.folder / "round.new").replace(self.folder / "round")
        (self.folder / "trace").write_text("")

    def set_trap(self, point, signal_number=signal.SIGKILL):
        self.new_round()
        (self.folder / "trap").write_text(f"{int(signal_number)} {point}")

    def has_sprung(self):
        return not (self.folder / "trap").exists()

    def trace(self):
        return (self.folder / "trace").read_text().splitlines()

    def rehearse(self):
        """The points that one customer's refund passes, in order."""
        for _ in range(2):  # the first of the day makes a few more commits
            self.new_round()
            self.wait_for_reply(self.write())
            self.assert_promises_kept()
        return self.trace()

    def send_signal(self, slot, number):
        with suppress(ProcessLookupError):
            os.kill(self.processes[slot].pid, number)

    def write(self, customer=None):
        """A customer asks for their refund. Returns who."""
        customer = customer or next(self._customers)
        self.channel.write(customer, f"quero o reembolso do pedido C-{customer}")
        self.sent[customer] += 1
        return customer

    def replies(self, customer):
        return self.channel.replies(customer)

    def wait_for_reply(self, customer, count=1):
        wait_until(lambda: len(self.replies(customer)) >= count, what=f"a reply; see {self.folder}")

    def open_work(self):
        """What is not finished, and is not waiting for a person."""
        queries = {
            "inbox": "agent_inbox WHERE due_at IS NOT NULL",
            "runs": "agent_runs WHERE ended_at IS NULL",
            "effects": "agent_effects WHERE due_at IS NOT NULL",
            "outbox": "agent_outbox WHERE status IN ('queued', 'sending', 'uncertain')",
        }
        union = " UNION ".join(f"SELECT '{name}' FROM {rows}" for name, rows in queries.items())
        events = [] if self.channel.has_posted_all() else ["events"]
        return events + [name for (name,) in self.desk.sql(union)]

    def audit(self):
        """Waits until all is quiet, checks the promises, and returns counts."""
        wait_until(lambda: time.sleep(0.3) or not self.open_work(), 90, "all work to end")
        sql = self.desk.sql
        received = "FROM agent_messages m WHERE author = 'customer'"
        ended = "SELECT 1 FROM agent_runs r WHERE r.id = m.run_id AND r.ended_at IS NOT NULL"
        effects = sql("SELECT arguments, status FROM agent_effects")
        statuses = Counter(state for _, state in effects)
        done = {int(re.search(r"C-(\d+)", str(a))[1]) for a, state in effects if state == "done"}
        counts = {
            "kills": self.deaths,
            "messages": self.sent.total(),
            "refunds": self.paid.total(),
            "left for staff to settle": statuses["unknown"],
            "runs failed": sql("SELECT count(*) FROM agent_runs WHERE status = 'failed'")[0][0],
            "replies sent twice": self.channel.repeats(),
        }
        faults = {
            "double refunds": sum(count > 1 for count in self.paid.values()),
            "refunds confirmed but not made": sum(not self.paid[each] for each in done),
            "refunds not in the ledger": max(0, len(+self.paid) - len(done) - statuses["unknown"]),
            "messages lost": abs(self.sent.total() - sql(f"SELECT count(*) {received}")[0][0]),
            "messages with no ended run": len(sql(f"SELECT 1 {received} AND NOT EXISTS ({ended})")),
            "customers with no reply": sum(not self.replies(customer) for customer in self.sent),
            "handoffs that staff cannot see": self.channel.unseen_handoffs(),
            "replies that never left": len(
                sql("SELECT 1 FROM agent_outbox WHERE status != 'sent'")
            ),
        }
        return counts, faults

    def assert_promises_kept(self):
        counts, faults = self.audit()
        assert not any(faults.values()), (faults, counts, self.folder)
        assert not self.desk.claude.refusals
        return counts


@contextmanager
def stack(
    folder,
    rag_url,
    *,
    honours_keys,
    channel=OnWhatsApp,
    database_url=None,
    redis=None,
    workers=1,
    lease=1,
    confirm=3,
):
    """Embedded: `workers` agent APIs that work. With `redis`: an agent API, then `workers`."""
    folder.mkdir(exist_ok=True)
    database_url = database_url or f"sqlite:///{folder}/agent.db"
    with _STARTING, patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parents[2])):
        forkserver.ensure_running()  # it finds what to preload only through the environment
        on_database(database_url, lambda database: migrate(database, "agent"))
    shop_settings = {"honours_idempotency_keys": honours_keys, "timeout_seconds": 2}
    claude, paid, port = FakeClaude(refunding), Counter(), free_port()
    with ExitStack() as running:
        channel = channel(running)
        config = {"shop": shop_settings} | channel.config
        config = demo_config(config, {"collection": "not-ingested"})
        (folder / "balie.yaml").write_text(yaml.safe_dump(config))
        environment = channel.environment | {
            "ANTHROPIC_API_KEY": "test-key",
            "ANTHROPIC_BASE_URL": running.enter_context(serve(claude)),
            "BALIE_SHOP_URL": running.enter_context(serve(careless_shop(paid, honours_keys))),
            "BALIE_ADMIN_KEY": ADMIN_KEY,
            "BALIE_DATABASE_URL": database_url,
            "BALIE_RAG_URL": rag_url,
            "BALIE_REDIS_URL": redis.url if redis else "",
            "BALIE_LEASE_SECONDS": str(lease),
            "CONFIRM_WITHIN_SECONDS": str(confirm),
        }
        commands = [["serve", "agent", "--port", str(port)]]
        commands += [["worker"]] * (workers if redis else workers - 1)
        desk = Desk(f"http://127.0.0.1:{port}", database_url, claude=claude)
        this = Stack(folder, commands, environment, running.enter_context(desk), channel, paid)
        supervisor = threading.Thread(target=this.supervise, daemon=True)
        supervisor.start()
        running.callback(supervisor.join)
        running.callback(this.stopping.set)
        running.enter_context(channel.posting_to(desk))
        this.wait_until_serving()
        yield this
