"""Customers, staff, outages and kills, all at once and at random."""

import math
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial

from tests.crash.outages import silent
from tests.crash.stack import stack
from tests.support.network import SilentProxy
from tests.support.programs import wait_until

_CUSTOMERS_AT_ONCE = 3
_PATIENCE_SECONDS = 10
_VISITS = [
    ["refund"],
    ["refund", "refund"],
    ["large refund"],
    ["large refund", "large refund"],
    ["book", "book"],
    ["book", "cancel", "book"],
    ["book", "cancel", "cancel"],
]


@contextmanager
def stormy_stack(folder, rag_url, *, database_url=None, **options):
    """A `stack` whose `.outages` can also silence the RAG API, and PostgreSQL."""
    with ExitStack() as running:
        rag = running.enter_context(SilentProxy(rag_url))
        outages, environment = [partial(silent, rag)], {}
        if database_url:
            database = running.enter_context(SilentProxy(database_url))
            environment["BALIE_DATABASE_URL"] = database.url
            outages.append(partial(silent, database))
        options |= {"database_url": database_url, "environment": environment}
        balie = running.enter_context(stack(folder, rag.url, **options))
        balie.outages = [
            *outages,
            partial(balie.model.failing, 500),
            partial(balie.model.failing, "hang"),
            partial(balie.channel.gateway.failing, 502),
            partial(balie.shop.failing, 502),
            partial(balie.shop.failing, "lose answers"),
        ]
        yield balie


def _progress(balie):
    """Commits and calls. Claims do not count: a backlog brings dozens at each start."""
    return sum(" committed#" in point or " answered#" in point for point in balie.trace())


def storm(balie, kills, seed, seconds=math.inf):
    """Returns the audit, once staff have dealt with all that was left for them."""
    calm, outages, ends_at = threading.Event(), 0, time.monotonic() + seconds

    def customers(rng):
        while not calm.is_set():
            customer = balie.new_customer()
            for wish in rng.choice(_VISITS):
                heard, give_up_at = (
                    len(balie.replies(customer)),
                    time.monotonic() + _PATIENCE_SECONDS,
                )
                balie.write(customer, wish)
                while len(balie.replies(customer)) == heard and time.monotonic() < give_up_at:
                    time.sleep(0.05)

    def staff(rng):
        while not calm.wait(2):
            balie.do_staffs_work(approves=lambda: rng.random() < 0.7)

    def weather(rng):
        nonlocal outages
        while not calm.is_set():
            # Counted in kills, or a slow machine would never be out of an outage.
            due = balie.deaths + rng.randint(1, 8)
            while balie.deaths < due:
                if calm.wait(0.1):
                    return
            calm.wait(rng.uniform(0, 2))
            with rng.choice(balie.outages)():
                outages += 1
                calm.wait(rng.uniform(1, 5))

    def killer(rng):
        try:
            while (deaths := balie.deaths) < kills and time.monotonic() < ends_at:
                if calm.is_set():
                    return
                # Counted in commits and calls, so that a kill finds work under way on any machine.
                balie.new_round()
                points, give_up_at = rng.randint(1, 40), time.monotonic() + 60
                while _progress(balie) < points and time.monotonic() < give_up_at:
                    time.sleep(0.02)
                time.sleep(rng.uniform(0, 0.02))
                balie.send_signal(rng.randrange(len(balie.processes)), signal.SIGKILL)
                wait_until(lambda: balie.deaths > deaths)
        finally:
            calm.set()

    parts = [killer, weather, staff, *[customers] * _CUSTOMERS_AT_ONCE]
    with ThreadPoolExecutor(len(parts)) as pool:
        futures = [pool.submit(part, random.Random(f"{seed} {n}")) for n, part in enumerate(parts)]
        for future in futures:
            future.add_done_callback(lambda _future: calm.set())  # also if it has failed
    for future in futures:
        future.result()
    balie.wait_for_staff()
    counts, faults = balie.audit()
    return counts | {"outages": outages}, faults
