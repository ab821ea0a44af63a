"""Runs as a calling service sees them."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.fakes.brains import call, hang, say, script
from tests.support.desk import CONCEICAO, JOAO
from tests.support.programs import wait_until


def events(response):
    blocks = [block for block in response.text.split("\n\n") if "data:" in block]
    return [dict(line.split(": ", 1) for line in block.splitlines()) for block in blocks]


def test_a_run_is_accepted_then_read_or_waited_for(open_desk):
    desk = open_desk(model=False)
    accepted = desk.post("/v1/runs", json={"input": "oi"})
    assert (accepted.status_code, accepted.json()["status"]) == (202, "pending")
    for wait in ("30", "true"):
        waited = desk.post(f"/v1/runs?wait={wait}", json={"input": "oi"})
        assert (waited.status_code, waited.json()["status"]) == (200, "completed")
    first = desk.json("GET", "/v1/runs?limit=2")
    rest = desk.json("GET", f"/v1/runs?limit=2&cursor={first['next_cursor']}")
    assert ([run["id"] for run in rest["items"]], rest["next_cursor"]) == (
        [accepted.json()["id"]],
        None,
    )


def test_an_idempotency_key_gives_one_run_and_refuses_another_body(open_desk, database_url):
    desk = open_desk(model=False, database_url=database_url)
    key = {"Idempotency-Key": "order-7"}
    with ThreadPoolExecutor(8) as pool:
        ids = set(pool.map(lambda _: desk.start("oi", headers=key)["id"], range(8)))
    assert len(ids) == len(desk.items("/v1/runs")) == 1
    other = desk.post("/v1/runs", json={"input": "olá"}, headers=key)
    assert other.status_code == 422
    assert "Idempotency-Key" in other.json()["detail"]


def test_bad_requests_name_their_cause(open_desk):
    desk = open_desk(model=False)
    mine = desk.ask("oi")["conversation_id"]
    for body, status, cause in [
        ({"input": "  "}, 422, "input"),
        ({"input": "x" * 8001}, 422, "8000"),
        ({"input": "oi", "agent": "sales"}, 404, "support"),
        ({"input": "oi", "conversation_id": "nope"}, 404, "conversation"),
        ({"input": "oi", "customer": {"phone": "call me"}}, 422, "customer.phone"),
        ({"input": "oi", "conversation_id": mine, "customer": JOAO}, 409, "another customer"),
        ({"input": "x" * 15_000_000}, 413, "limit"),
    ]:
        response = desk.post("/v1/runs", json=body)
        assert (response.status_code, cause in response.json()["detail"]) == (status, True), body
        assert response.headers["content-type"] == "application/problem+json"


def test_text_that_a_database_cannot_hold_is_stored_safely(open_desk, database_url):
    desk = open_desk(database_url=database_url)
    desk.claude.brain = script(
        call("lookup_order", order_number="\x00\ud800"), say("Não achei\x00.")
    )
    body = json.dumps({"input": "oi\x00 \ud83d", "customer": CONCEICAO | {"name": "\udc00"}})
    response = desk.post(
        "/v1/runs?wait=30", content=body, headers={"content-type": "application/json"}
    )
    assert response.json()["final_answer"] == "Não achei\ufffd."
    assert desk.get("/v1/runs/%00").status_code == 404


def test_events_resume_and_show_no_unchecked_draft(open_desk):
    desk = open_desk()
    desk.claude.brain = script(call("list_orders").after(0.3), say("Custa R$ 777,77."), say("Olá!"))
    run = desk.start("oi")
    response = desk.get(f"/v1/runs/{run['id']}/events", headers=desk.key_for("service"))
    seen = events(response)
    assert [int(event["id"]) for event in seen] == list(range(len(seen)))
    assert {"kind": "tool", "tool": "list_orders", "result": "ok"} in [
        json.loads(event["data"]) for event in seen
    ]
    assert (seen[-1]["event"], json.loads(seen[-1]["data"])["final_answer"]) == ("end", "Olá!")
    assert "777" not in response.text
    resumed = desk.get(f"/v1/runs/{run['id']}/events", headers={"Last-Event-ID": seen[-3]["id"]})
    assert events(resumed) == seen[-2:]


def test_cancel_ends_a_wait_for_the_model_and_a_queued_run(open_desk, database_url):
    desk = open_desk(database_url=database_url)
    desk.claude.brain = hang()
    running = desk.start("oi")
    queued = desk.start("olá", after=running)
    wait_until(lambda: desk.claude.requests)
    assert desk.json("POST", f"/v1/runs/{queued['id']}/cancel")["status"] == "cancelled"
    desk.json("POST", f"/v1/runs/{running['id']}/cancel")
    ended = desk.ended(running)
    assert (ended["status"], ended["final_answer"], ended["handoff"]) == ("cancelled", None, False)
    assert len(desk.claude.requests) == 1
    assert float(ended["cost_usd"]) > 0  # the call may have been billed


@pytest.mark.parametrize("stop", ["runs/{id}/cancel", "agents/support/pause"])
def test_a_stop_comes_before_the_next_effect(open_desk, database_url, stop):
    desk = open_desk(database_url=database_url)
    stopped = []

    async def stop_during_the_order_lookup(seen):
        stopped.append(
            await asyncio.to_thread(desk.post, "/v1/" + stop.format(**desk.items("/v1/runs")[0]))
        )

    desk.shop.on_request = stop_during_the_order_lookup
    desk.claude.brain = call("issue_refund", order_number="ORD-1042", amount="10", reason="x")
    assert desk.ask("oi")["status"] == "cancelled"
    assert (desk.shop.writes, len(desk.claude.requests)) == ([], 1)


def test_an_ended_run_cannot_be_cancelled(open_desk):
    desk = open_desk(model=False)
    assert desk.post(f"/v1/runs/{desk.ask('oi')['id']}/cancel").status_code == 409
