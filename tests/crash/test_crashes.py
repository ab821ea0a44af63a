"""At most one refund, no lost message and no stuck run, whatever dies and whenever."""

import signal
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import psutil
import pytest

from tests.crash.business import serving, serving_and_handing_off
from tests.crash.channels import InChatwoot, OnWhatsApp
from tests.crash.stack import stack
from tests.crash.storm import storm, stormy_stack
from tests.support.programs import Postgres, require_program, wait_until

PAID = "POST refunds answered#1"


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
    def kill_everywhere(channel, brain, honours_keys):
        folder = tmp_path / f"{channel.__name__}-{honours_keys}"
        options = {"honours_keys": honours_keys, "channel": channel, **backing()}
        with stack(folder, rag_url, **options) as balie:
            balie.desk.claude.brain = brain
            points = balie.rehearse()
            for point in points:
                balie.set_trap(point)
                customer = balie.write()
                wait_until(balie.has_sprung, what=point)
                balie.wait_for_reply(customer)
            balie.assert_promises_kept()
            for customer in list(balie.sent):  # everyone asks again, to be sure
                balie.write(customer)
            counts = balie.assert_promises_kept()
            assert counts["kills"] == len(points) >= 25
            assert counts["runs failed"] == 0
            # Dying between the intent and the outcome is the only way to leave staff a question.
            intent, outcome = commit_before(points, PAID), commit_after(points, PAID)
            in_doubt = 0 if honours_keys else points.index(outcome) - points.index(intent)
            assert counts["left for staff to settle"] == in_doubt
            assert counts["refunds"] == len(balie.sent) - (not honours_keys)

    cases = [
        (OnWhatsApp, serving, True),
        (OnWhatsApp, serving, False),
        (InChatwoot, serving_and_handing_off, True),
    ]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda case: kill_everywhere(*case), cases))


@pytest.mark.timeout(600)
def test_sigkill_at_every_point_between_an_approval_and_its_confirmation(tmp_path, rag_url):
    with stack(tmp_path, rag_url, honours_keys=False) as balie:

        def approve_one(before_approving):
            balie.wait_for_reply(balie.write(wish="large refund"))
            balie.audit()
            before_approving()
            balie.wait_for_staff()

        approve_one(balie.new_round)
        points = balie.trace()
        points = points[: points.index(commit_after(points, PAID)) + 1]
        for point in points:
            approve_one(partial(balie.set_trap, point))
        counts = balie.assert_promises_kept()
        assert counts["kills"] == len(points) >= 6
        # One intent was never sent, so staff find no refund, and the customer hears that.
        assert (counts["approvals decided"], counts["refunds"]) == (len(points) + 1, len(points))


@pytest.mark.timeout(600)
def test_bookings_refunds_and_approvals_under_random_kills_and_outages(tmp_path, rag_url):
    with stormy_stack(tmp_path, rag_url, honours_keys=False, confirm=5) as balie:
        counts, faults = storm(balie, kills=12, seed=1)
    assert not any(faults.values()), (faults, counts, tmp_path)
    assert counts["refunds"] + counts["bookings and cancellations"] > 0


def commit_before(points, call):
    return commit_after(points[::-1], call)


def commit_after(points, call):
    return next(point for point in points[points.index(call) :] if " committed#" in point)


def test_a_worker_frozen_past_its_lease_does_no_harm_when_it_wakes(tmp_path, rag_url, backing):
    with stack(tmp_path, rag_url, honours_keys=False, workers=2, **backing()) as balie:
        intent, customers = commit_before(balie.rehearse(), PAID), []
        for point in ("model answered#2", intent, PAID):
            balie.set_trap(point, signal.SIGSTOP)
            customers.append(customer := balie.write())
            wait_until(balie.has_sprung, what=point)
            frozen = wait_until(lambda: frozen_slots(balie))[0]
            if balie.desk.database_url.startswith("sqlite") and holds_the_write_lock(balie):
                time.sleep(2)  # SQLite has one writer, so everything waits for this one
            else:
                balie.wait_for_reply(customer)
            if point == intent:
                time.sleep(5)  # past the intent's send-by time
            balie.send_signal(frozen, signal.SIGCONT)
            balie.wait_for_reply(customer)
        counts = balie.assert_promises_kept()
        assert [balie.business.count("refund", customer) for customer in customers] == [1, 0, 1]
        # The second sleeper knows that it sent nothing. The third may time out as it wakes.
        assert counts["left for staff to settle"] <= 1
        assert len(balie.replies(customers[0])) == 1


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
        balie.desk.claude.brain = lambda request: serving(request).after(0.2)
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
        for point in ("model answered#1", PAID):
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
        balie.set_trap(commit_after(balie.rehearse(), "model answered#2"))
        balie.desk.claude.requests.clear()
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
        balie.desk.claude.brain = lambda request: serving(request).after(0.4)
        customer, process = balie.write(), balie.processes[0]
        wait_until(lambda: balie.desk.claude.requests)
        process.terminate()
        wait_until(lambda: balie.deaths)
        assert (process.exitcode, len(balie.replies(customer))) == (0, 1)
        assert len(balie.desk.claude.requests) == 3
        assert balie.desk.sql("SELECT recoveries, status FROM agent_runs") == [(0, "completed")]
