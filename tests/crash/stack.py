"""Real Balie processes that are restarted when they die, with their customers and staff."""

import itertools
import multiprocessing
import os
import re
import signal
import threading
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import httpx
import yaml

from balie_migrations import migrate
from tests.crash import victim
from tests.crash.audit import audit
from tests.crash.business import WISHES, Business, serving
from tests.crash.channels import OnWhatsApp
from tests.crash.outages import Gateway
from tests.fakes.claude import FakeClaude
from tests.support.databases import on_database
from tests.support.desk import Desk, demo_config
from tests.support.programs import free_port, is_listening, wait_until
from tests.support.rag import ADMIN_KEY
from tests.support.serving import serve

# Forked from a process that has done the imports, so that a restart takes a fraction of a second.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["tests.crash.warm"])
_STARTING = threading.Lock()  # Alembic keeps its context in a global


class Stack:
    def __init__(self, folder, commands, environment, desk, **neighbours):
        """`neighbours` are the `channel`, the `business`, and gateways to `shop` and `model`."""
        self.folder, self.desk = folder, desk
        vars(self).update(neighbours)
        self.commands, self.environment = commands, environment
        self.processes = [None] * len(commands)
        self.deaths = 0
        self.sent = Counter()  # messages that got a 200, by customer
        self.stopping, self._counting = threading.Event(), threading.Lock()
        self.new_customer = itertools.count(1).__next__
        self._asked = defaultdict(list)  # when, and after how many replies
        self.new_round()

    def supervise(self):
        while not self.stopping.wait(0.02):
            for slot, process in enumerate(self.processes):
                if process is None or not process.is_alive():
                    arguments = (self.commands[slot], self.environment, str(self.folder))
                    successor = _PROCESSES.Process(target=victim.run, args=arguments)
                    successor.start()
                    self.processes[slot] = successor
                    self.deaths += process is not None  # last, so that the next kill finds someone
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
        # What is left of the last round would be counted in this one. An effect waits silently.
        wait_until(lambda: time.sleep(0.1) or set(self.open_work()) <= {"effects"}, what="quiet")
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

    def write(self, customer=None, wish="refund"):
        """Returns who wrote."""
        customer = customer or self.new_customer()
        asked = (time.monotonic(), len(self.replies(customer)))
        self._asked[customer, wish.split()[-1]].append(asked)
        self.channel.write(customer, WISHES[wish].format(customer))
        with self._counting:
            self.sent[customer] += 1
        return customer

    def stood_for(self, customer, action, position):
        """Whether it has stood since they last asked for it, before the reply at `position`."""
        asked = [at for at, heard in self._asked[customer, action] if heard <= position]
        return bool(asked) and self.business.stands(customer, action, since=asked[-1])

    def do_staffs_work(self, approves=lambda: True):
        """They look in the business's own system first. Returns whether nothing was left."""

        def listed(path, status):
            answer = self.desk.get(path, params={"status": status}, timeout=10)
            return answer.raise_for_status().json()["items"]

        with suppress(httpx.HTTPError):  # Balie is down, and they come back later
            waiting, unknown = listed("/v1/approvals", "pending"), listed("/v1/effects", "unknown")
            for each in waiting:
                customer = int(re.search(r"C-(\d+)", each["label"])[1])
                is_new = not self.business.stands(customer, each["operation"].split("_")[-1])
                decision = "approve" if is_new and approves() else "reject"
                self.desk.post(f"/v1/approvals/{each['id']}/{decision}", json={}, timeout=10)
            for each in unknown:
                found = {"happened": each["id"] in self.business.keys}
                self.desk.post(f"/v1/effects/{each['id']}/settle", json=found, timeout=10)
            return not waiting + unknown

    def wait_for_staff(self):
        def is_done():
            time.sleep(0.5)
            was_quiet = not self.open_work()
            return self.do_staffs_work() and was_quiet

        wait_until(is_done, 180, "staff to finish")

    def replies(self, customer):
        return self.channel.replies(customer)

    def wait_for_reply(self, customer, count=1):
        wait_until(lambda: len(self.replies(customer)) >= count, what=f"a reply; see {self.folder}")

    def open_work(self):
        """What is not finished, and is not waiting for a person."""
        queries = {
            "inbox": "agent_inbox WHERE due_at IS NOT NULL",
            "runs": "agent_runs WHERE ended_at IS NULL",
            "effects": "agent_effects WHERE due_at IS NOT NULL AND status != 'waiting'",
            "outbox": "agent_outbox WHERE status IN ('queued', 'sending', 'uncertain')",
        }
        union = " UNION ".join(f"SELECT '{name}' FROM {rows}" for name, rows in queries.items())
        had_posted_all, found = self.channel.has_posted_all(), self.desk.sql(union)
        events = [] if had_posted_all and self.channel.has_posted_all() else ["events"]
        return events + [name for (name,) in found]

    def audit(self):
        """Waits until all is quiet, checks the promises, and returns counts."""
        wait_until(lambda: time.sleep(0.3) or not self.open_work(), 90, "all work to end")
        return audit(self)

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
    sweep=0.5,
    environment=None,
):
    """Embedded: `workers` agent APIs that work. With `redis`: an agent API, then `workers`."""
    folder.mkdir(exist_ok=True)
    database_url = database_url or f"sqlite:///{folder}/agent.db"
    with _STARTING, patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parents[2])):
        # The fork server finds what to preload only through the environment, and takes a while.
        first = _PROCESSES.Process()
        first.start(), first.join()
        on_database(database_url, lambda database: migrate(database, "agent"))
    claude, business, port = FakeClaude(serving), Business(honours_keys), free_port()
    model, shop = Gateway(claude), Gateway(business.app)
    with ExitStack() as running:
        channel = channel(running)
        limits = {"call_seconds": 5, "daily_spend_usd": 10_000}
        agent = {"collection": "not-ingested", "limits": limits}
        config = demo_config(business.config() | channel.config, agent)
        (folder / "balie.yaml").write_text(yaml.safe_dump(config))
        variables = channel.environment | {
            "ANTHROPIC_API_KEY": "test-key",
            "ANTHROPIC_BASE_URL": running.enter_context(serve(model)),
            "BALIE_SHOP_URL": running.enter_context(serve(shop)),
            "BALIE_ADMIN_KEY": ADMIN_KEY,
            "BALIE_DATABASE_URL": database_url,
            "BALIE_RAG_URL": rag_url,
            "BALIE_REDIS_URL": redis.url if redis else "",
            "BALIE_LEASE_SECONDS": str(lease),
            "CONFIRM_WITHIN_SECONDS": str(confirm),
            "SWEEP_SECONDS": str(sweep),
        }
        commands = [["serve", "agent", "--port", str(port)]]
        commands += [["worker"]] * (workers if redis else workers - 1)
        desk = Desk(f"http://127.0.0.1:{port}", database_url, claude=claude)
        running.enter_context(desk)
        neighbours = {"channel": channel, "business": business, "model": model, "shop": shop}
        this = Stack(folder, commands, variables | (environment or {}), desk, **neighbours)
        supervisor = threading.Thread(target=this.supervise, daemon=True)
        supervisor.start()
        running.callback(supervisor.join)
        running.callback(this.stopping.set)
        running.enter_context(channel.posting_to(desk))
        this.wait_until_serving()
        yield this
