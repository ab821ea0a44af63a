"""What staff are shown of a customer's orders: beside the chat, and on an approval."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from balie_agent.commerce import customer_orders
from tests.support.desk import CONCEICAO, JOAO
from tests.support.people import obedient
from tests.support.programs import wait_until

DESK = {"model": True, "agent": {"collection": None}}


@pytest.fixture(autouse=True)
def obedient_model(desk):
    desk.claude.brain = obedient
    desk.shop.on_request = desk.shop.edit = None


def orders(desk, run, **options):
    return desk.json("GET", f"/v1/conversations/{run['conversation_id']}/orders", **options)


def decide(desk, verb, reason=None):
    [approval] = desk.items("/v1/approvals", status="pending")
    headers = desk.key_for("admin", name="Ana")
    desk.json(
        "POST", f"/v1/approvals/{approval['id']}/{verb}", json={"reason": reason}, headers=headers
    )
    return approval


def test_an_approval_shows_the_orders_history_its_items_and_the_customers_words(desk):
    desk.ask("ORD-1042 5.00")  # another order
    desk.ask("ORD-1030 20.00")
    desk.ask("ORD-1030 110.00")
    decide(desk, "reject", "Sem fotos")
    run = desk.ask("Chegaram todas trincadas")
    desk.ask("ORD-1030 110.00", after=run)
    desk.ask("Alguma novidade?", after=run)

    approval = decide(desk, "reject")

    assert [
        (each["status"], each["arguments"]["amount"], each["decided_by"], each["decision_reason"])
        for each in approval["history"]
    ] == [("done", "20.00", None, None), ("rejected", "110.00", "Ana", "Sem fotos")]
    order = approval["context"]["order"]
    assert order["refunded"] == "20.00"
    assert len(order["items"]) > 3
    assert all(item.keys() == {"name", "quantity", "price"} for item in order["items"])
    before, since = (approval[key] for key in ("customer_messages", "customer_messages_since"))
    assert [each["text"] for each in before] == ["Chegaram todas trincadas", "ORD-1030 110.00"]
    assert [each["text"] for each in since] == ["Alguma novidade?"]


def test_only_their_own_orders_are_listed_with_refunds_from_any_conversation(desk):
    desk.ask("ORD-1040 7.00", {"email": "joao@example.com"})
    run = desk.ask("oi", JOAO)
    seen = orders(desk, run)
    assert seen["lookup"] == "complete"
    refunded = {order["number"]: order["refunded"] for order in seen["orders"]}
    assert refunded == {"ORD-1050": "0.00", "ORD-1040": "7.00"}
    assert [each["arguments"]["order_number"] for each in seen["refunds"]] == ["ORD-1040"]
    assert "example.com" not in str(seen["orders"])

    # A shop that ignores its filter lists somebody else's orders.
    lists = []
    desk.shop.edit = lambda body: lists.append(body) or lists[0]
    orders(desk, run)
    assert orders(desk, desk.ask("oi", CONCEICAO))["orders"] == []


def test_the_shop_is_not_asked_about_someone_unknown_or_from_another_account(desk):
    shopless = desk.key_for("admin", "other")
    anonymous, known = desk.ask("Sou a +5511955550101", None), desk.ask("oi")
    theirs = desk.start("oi", headers=shopless)
    desk.wait_until_idle()
    desk.shop.requests.clear()
    assert orders(desk, anonymous) == {"lookup": "unidentified", "orders": [], "refunds": []}
    assert orders(desk, theirs, headers=shopless)["lookup"] == "no_shop"
    path = f"/v1/conversations/{known['conversation_id']}/orders"
    assert desk.get(path, headers=shopless).status_code == 404
    assert desk.shop.requests == []


def test_a_shop_that_hangs_or_fails_leaves_the_chat_and_the_refunds(desk, monkeypatch):
    run = desk.ask("ORD-1038 3.00", {"email": "zoe@example.com"})
    asked, may_answer = threading.Event(), threading.Event()

    async def hang(_seen):
        asked.set()
        while not may_answer.is_set():
            await asyncio.sleep(0.02)

    desk.shop.on_request = hang
    with ThreadPoolExecutor(1) as pool:
        pool.submit(orders, desk, run)
        wait_until(asked.is_set)
        desk.json("POST", f"/v1/conversations/{run['conversation_id']}/notes", json={"text": "Vi"})
        with monkeypatch.context() as patch:
            patch.setattr(customer_orders, "PATIENCE_SECONDS", 0.05)
            slow = orders(desk, run)
        may_answer.set()
    desk.shop.edit = lambda _body: "nonsense"
    for seen in (slow, orders(desk, run)):
        assert (seen["lookup"], seen["orders"]) == ("unavailable", [])
        assert [each["status"] for each in seen["refunds"]] == ["done"]
