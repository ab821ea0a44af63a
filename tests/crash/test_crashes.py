"""At most one refund, no lost message and no stuck run, whatever dies and whenever."""

import signal
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from tests.crash.stack import refunding, stack
from tests.support.programs import Postgres, require_program, wait_until


@pytest.fixture(params=["embedded", "production"])
def backing(request):
    """Gives the options of a stack, with a database of its own each time."""
    if request.param == "embedded":
        return dict
    postgres, redis = request.getfixturevalue("postgres"), request.getfixturevalue("redis")
    # A wake-up that goes to the other stack's worker is as good as lost, which must not matter.
    return lambda: {"database_url": postgres.new_database(), "redis": redis}


@pytest.fixture
def rag_url(demo_rag):
    return str(demo_rag.base_url)


@pytest.mark.timeout(900)
def test_sigkill_at_every_commit_and_outside_call(tmp_path, rag_url, backing):
    def kill_everywhere(honours_keys):
        folder = tmp_path / f"keys-{honours_keys}"
        with stack(folder, rag_url, honours_keys=honours_keys, **backing()) as balie:
            balie.wait_for_reply(balie.write())  # the first of the day makes a few more commits
            balie.assert_promises_kept()
            balie.new_round()
            balie.wait_for_reply(balie.write())
            balie.assert_promises_kept()
            points = points_in(balie.trace())
            assert {"ledger.reserve committed#1", "POST refunds answered#1"} <= set(points)
            for point in points:
                balie.set_trap(point)
                customer = balie.write()
                wait_until(balie.has_sprung, what=point)
                balie.wait_for_reply(customer)
            for customer in list(balie.sent):  # everyone asks again, to be sure
                balie.write(customer)
            counts = balie.assert_promises_kept()
            assert counts["kills"] == len(points) >= 25
            assert counts["runs failed"] == 0
            # Dying between the intent and the outcome is the only way to leave staff a question.
            assert counts["left for staff to settle"] == (0 if honours_keys else 3)
            assert counts["refunds"] == len(balie.sent) - (not honours_keys)

    with ThreadPoolExecutor() as pool:
        list(pool.map(kill_everywhere, [True, False]))


def points_in(trace):
    """Up to the reply's last commit. What follows is the handling of its delivery status."""
    end = max(n for n, point in enumerate(trace) if point.startswith("sending."))
    is_status = lambda point: point.startswith("inbox") and not point.endswith("#1")  # noqa: E731
    return [point for point in trace[: end + 1] if not is_status(point)]


def test_a_worker_frozen_past_its_lease_does_no_harm_when_it_wakes(tmp_path, rag_url, backing):
    with stack(tmp_path, rag_url, honours_keys=False, workers=2, **backing()) as balie:
        for point in ("model answered#2", "ledger.reserve committed#1", "POST refunds answered#1"):
            balie.set_trap(point, signal.SIGSTOP)
            customer = balie.write()
            wait_until(balie.has_sprung, what=point)
            frozen = wait_until(lambda: frozen_slots(balie))[0]
            if balie.desk.database_url.startswith("sqlite") and holds_the_write_lock(balie):
                time.sleep(2)  # SQLite has one writer, so everything waits for this one
            else:
                balie.wait_for_reply(customer)
            if point.startswith("ledger"):
                time.sleep(5)  # past the intent's send-by time
            balie.send_signal(frozen, signal.SIGCONT)
            balie.wait_for_reply(customer)
        counts = balie.assert_promises_kept()
        assert [balie.paid[customer] for customer in balie.sent] == [1, 0, 1]
        # The second sleeper knows that it sent nothing. The third may time out as it wakes.
        assert counts["left for staff to settle"] <= 1
        assert len(balie.replies(1)) == 1


def frozen_slots(balie):
    states = [psutil.Process(process.pid).status() for process in balie.processes]
    return [slot for slot, state in enumerate(states) if state == psutil.STATUS_STOPPED]


def holds_the_write_lock(balie):
    path = balie.desk.database_url.removeprefix("sqlite:///")
    try:
        with closing(sqlite3.connect(path, timeout=1)) as connection:
            connection.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError:
        return True
    return False


def test_two_workers_race_for_the_same_work(tmp_path, rag_url, backing):
    with stack(tmp_path, rag_url, honours_keys=False, workers=2, lease=30, **backing()) as balie:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(balie.write, [*range(1, 13)] * 3))
        assert balie.assert_promises_kept()["refunds"] == 12


def test_redis_is_flushed_stopped_and_restarted(tmp_path, rag_url, postgres, redis):
    options = {"database_url": postgres.new_database(), "redis": redis}
    with stack(tmp_path, rag_url, honours_keys=False, **options) as balie:
        balie.desk.claude.brain = lambda request: refunding(request).after(0.2)
        command = [require_program("redis-cli"), "-p", str(redis.port)]
        for disaster in (lambda: subprocess.run([*command, "flushall"]), redis.stop, redis.start):
            before = balie.write()
            disaster()
            balie.wait_for_reply(balie.write()), balie.wait_for_reply(before)
        counts = balie.assert_promises_kept()
        assert (counts["refunds"], counts["kills"]) == (6, 0)

        def is_woken_again():
            balie.wait_for_reply(balie.write())
            stats = subprocess.run([*command, "info", "commandstats"], capture_output=True).stdout
            return b"cmdstat_zadd" in stats and b"cmdstat_zrem:" in stats

        wait_until(is_woken_again, what="arq to carry a wake-up")


def test_postgres_is_restarted_mid_run(tmp_path, rag_url, redis, request):
    postgres = Postgres(durable=True)
    request.addfinalizer(postgres.close)
    options = {"database_url": postgres.new_database(), "redis": redis}
    with stack(tmp_path, rag_url, honours_keys=False, **options) as balie:
        for point in ("model answered#1", "POST refunds answered#1"):
            balie.set_trap(point, signal.SIGSTOP)
            customer = balie.write()
            [frozen] = wait_until(lambda: frozen_slots(balie))
            postgres.stop()
            balie.send_signal(frozen, signal.SIGCONT)
            assert balie.desk.post("/v1/runs", json={"input": "oi"}).status_code == 503
            postgres.start()
            balie.wait_for_reply(customer)
            balie.write(customer)
            balie.assert_promises_kept()
        counts = balie.assert_promises_kept()
        assert (counts["refunds"], counts["kills"]) == (2, 0)


def test_a_stored_response_is_not_paid_for_again(tmp_path, rag_url):
    with stack(tmp_path, rag_url, honours_keys=False) as balie:
        balie.set_trap("journal._commit committed#4")  # the second response
        balie.wait_for_reply(balie.write())
        assert (balie.deaths, len(balie.desk.claude.requests)) == (1, 3)


def test_a_run_that_kills_its_worker_is_given_up_after_three_recoveries(tmp_path, rag_url):
    with stack(tmp_path, rag_url, honours_keys=False) as balie:
        balie.desk.claude.brain = lambda request: balie.send_signal(0, signal.SIGKILL) or "Olá"
        balie.wait_for_reply(balie.write())
        [run] = balie.desk.items("/v1/runs")
        assert (run["failure_reason"], run["handoff"]) == ("too_many_recoveries", True)
        assert len(balie.desk.claude.requests) == len(balie.desk.steps(run, "error")) == 4


def test_sigterm_lets_a_run_finish_and_its_reply_leave(tmp_path, rag_url):
    with stack(tmp_path, rag_url, honours_keys=False) as balie:
        balie.desk.claude.brain = lambda request: refunding(request).after(0.4)
        customer, process = balie.write(), balie.processes[0]
        wait_until(lambda: balie.desk.claude.requests)
        process.terminate()
        wait_until(lambda: balie.deaths)
        assert (process.exitcode, len(balie.replies(customer))) == (0, 1)
        assert balie.desk.sql("SELECT fence, status FROM agent_runs") == [(1, "completed")]
