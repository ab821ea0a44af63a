"""Event webhooks and staff notifications."""

import asyncio
import base64
import hmac
import json
import threading
import time
from datetime import UTC, datetime

import pytest
from starlette.responses import Response

from balie_agent.adapters.notifier import AppriseNotifier
from balie_agent.outbox.events import signed_headers
from balie_kit import clock
from balie_kit.errors import Unavailable
from tests.support.clocks import skip_time
from tests.support.desk import FLIGHTS
from tests.support.serving import serve
from tests.support.whatsapp import Listener, Phone, settle, until, watched_desk


@pytest.fixture(scope="module")
def module_desk(tmp_path_factory, demo_rag):
    with watched_desk(
        tmp_path_factory.mktemp("desk"),
        demo_rag,
        {"notify": []},
        model=False,
        events=["run.ended", "handoff", "alert"],
    ) as it:
        yield it


@pytest.fixture
def desk(module_desk):
    module_desk.staff.requests.clear()
    return module_desk


def test_the_signature_matches_the_standards_own_example(monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: datetime.fromtimestamp(1614265330, UTC))

    headers = signed_headers(
        "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw",
        "msg_p5jXN8AQM9LWM0D4loKWxJek",
        b'{"test": 2432232314}',
    )

    assert headers["webhook-signature"] == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


def test_events_are_signed_retried_and_in_order(desk):
    desk.staff.answers = [500]
    run = desk.ask(FLIGHTS)
    settle(desk)

    events = desk.staff.bodies("/events")
    assert [event["type"] for event in events] == ["handoff", "handoff", "run.ended"]
    assert events[0] == events[1] and events[2]["data"]["id"] == run["id"]
    assert desk.staff.requests[1].at - desk.staff.requests[0].at >= 0.9
    for request in desk.staff.requests:
        id, at = request.headers["webhook-id"], request.headers["webhook-timestamp"]
        mac = hmac.digest(b"event-secret", f"{id}.{at}.".encode() + request.content, "sha256")
        assert request.headers["webhook-signature"] == f"v1,{base64.b64encode(mac).decode()}"
        assert id == json.loads(request.content)["id"]


def test_a_dead_address_raises_one_alert_and_that_alert_no_other(desk, monkeypatch):
    monkeypatch.setattr("balie_agent.outbox.events.RETRY_SECONDS", (0, 0))
    desk.staff.answers = [302, 404, 500] * 2
    desk.ask("Oi")
    settle(desk)

    assert [event["type"] for event in desk.staff.bodies("/events")] == [
        *["run.ended"] * 3,
        *["alert"] * 3,
    ]
    assert desk.staff.alerts()[0]["kind"] == "event_undelivered"


def test_a_delivery_whose_worker_died_is_taken_up_when_its_lease_ends(desk):
    desk.ask("Oi")
    settle(desk)
    desk.sql(
        "UPDATE agent_outbox SET status = 'sending' WHERE id = (SELECT max(id) FROM agent_outbox)"
    )

    until(lambda: len(desk.staff.requests) == 2)
    assert desk.staff.requests[0].content == desk.staff.requests[1].content
    settle(desk)


def test_old_bodies_and_deliveries_go_but_a_replay_stays_a_duplicate(tmp_path, demo_rag):
    with watched_desk(tmp_path, demo_rag, model=False) as desk:
        phone = Phone(desk)
        item = phone.write("Oi")
        phone.report(phone.wait_for(1)[0], "read")
        settle(desk)

    with pytest.MonkeyPatch.context() as patch:
        skip_time(patch, days=32)
        with watched_desk(tmp_path, demo_rag, model=False) as desk:
            until(lambda: not desk.rows("SELECT 1 FROM agent_outbox"))
            until(lambda: desk.rows("SELECT kind, body FROM agent_inbox") == [("message", None)])
            desk.deliver(item)
            assert Phone(desk, phone.user).replies() == []


def test_a_hanging_webhook_delays_no_reply_and_keeps_its_lease(tmp_path, demo_rag):
    calls, release = [], threading.Event()

    async def hangs(scope, receive, send):
        if scope["type"] == "http":
            calls.append(dict(scope["headers"])[b"webhook-id"])
            while not release.is_set():
                await asyncio.sleep(0.05)
            await Response()(scope, receive, send)

    with serve(hangs) as url:
        config = {"webhooks": [{"url": url, "secret": "s", "events": ["run.ended"]}]}
        with watched_desk(tmp_path, demo_rag, config, model=False, lease_seconds=1.5) as desk:
            for _ in range(9):
                desk.start("Oi")
            until(lambda: len(calls) == 8)
            phone = Phone(desk)
            phone.write("Oi")
            phone.wait_for(1)
            time.sleep(2)  # longer than a lease
            release.set()
            settle(desk)

            assert len(calls) == len(set(calls)) == 10
            assert 'balie_outbox_backlog{destination="webhook"}' in desk.get("/metrics").text


async def test_a_notification_is_text_even_for_a_service_that_reads_html():
    listener = Listener()
    with serve(listener) as url:
        address = url.replace("http://", "json://") + "/notices?format=html"
        await AppriseNotifier().notify(address, "Balie", "<a href='x'>motivo</a>")
        listener.answers = [500]
        with pytest.raises(Unavailable):
            await AppriseNotifier().notify(address, "Balie", "again")

    assert "<a" not in listener.notices()[0] and "motivo" in listener.notices()[0]
