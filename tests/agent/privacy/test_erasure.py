"""An erased person is nowhere to be found, and still cannot be refunded twice."""

import asyncio
import threading
from datetime import timedelta

from sqlalchemy import update

from balie_agent.privacy.traces import sweep_traces
from balie_agent.schema.effects import Effect
from balie_agent.schema.inbox import InboxItem
from balie_kit import clock
from balie_kit.keys import digest
from tests.fakes.brains import call
from tests.fakes.webhooks import BRAZILIAN, WITHOUT_NINTH_DIGIT, WITHOUT_PHONE, status, text
from tests.support.databases import on_database
from tests.support.desk import CONCEICAO
from tests.support.people import chat, every_row, obedient, places_of, settle
from tests.support.programs import wait_until
from tests.support.shop import Fault

MARKS = [
    *("55550101", "Concei", "conceicao@", "crm-7741", BRAZILIAN.user_id, "BR.9909"),
    *("ORD-1042", "ORD-1035", "ORD-1030", "trincado", "Moema", "cozinha"),
]


def erase(desk, person=CONCEICAO):
    return desk.json("POST", "/v1/customers/erase", json=person)


def test_nothing_is_left_and_the_refund_is_not_made_again(lived_in):
    desk, marks = lived_in.desk, [*MARKS, lived_in.refund.id]
    before = places_of(desk.database_url, marks)
    assert {mark for mark, _ in before} == set(marks)
    holders = {place.split(".")[0].removeprefix("agent_") for _, place in before}
    assert holders >= {
        *("customers", "messages", "attachments", "runs", "steps", "stored_results", "effects"),
        *("outbox", "golden_marks", "inbox", "whatsapp_parts", "contacts"),
    }

    erased = erase(desk, {"phone": "(11) 95555-0101"})

    assert (len(erased["customers"]), erased["conversations"], erased["effects"]) == (2, 2, 2)
    assert places_of(desk.database_url, marks) == set()
    assert len(every_row(desk.database_url)["agent_customers"]) == 1
    assert ("Guadalajara", "agent_messages.text") in places_of(desk.database_url, ["Guadalajara"])
    assert [(each["status"], each["arguments"]) for each in desk.items("/v1/effects")] == [
        ("rejected", {"amount": "249.00"}),
        ("done", {"amount": "89.90"}),
    ]
    assert desk.items("/v1/approvals")[0]["status"] == "rejected"
    assert desk.post("/v1/customers/erase", json=CONCEICAO).status_code == 404

    desk.deliver(lived_in.refund)  # Meta replays the webhook
    settle(desk)
    assert places_of(desk.database_url, marks) == set()

    # Were the shop slow to show the refund, only the ledger would stand in the way.
    desk.shop.edit = lambda body: body | {"refunded": "0.00"}
    assert "não foi repetido" in desk.ask("ORD-1042 89.90")["final_answer"]
    desk.ask("ORD-1042 10.00")
    assert desk.items("/v1/approvals", status="pending") == []  # it has had all of its money back
    assert len(desk.shop.writes) == 1


def test_a_person_is_found_by_each_identifier_and_nobody_else_is(open_obedient):
    desk = open_obedient()
    chat(desk, "Bom dia", WITHOUT_NINTH_DIGIT)
    chat(desk, "Goedemorgen", WITHOUT_PHONE)
    desk.ask("oi", {"phone": "+5531985550102", "email": "joao@example.com"})
    desk.ask("oi", {"email": "joao@example.com", "id": "77"})
    anonymous = desk.ask("oi", None)["conversation_id"]

    def found(**person):
        holdings = desk.json("POST", "/v1/customers/find", json=person)
        return len(holdings["customers"]), len(holdings["related"])

    for phone in ("+55 31 98555-0102", "553185550102", "(031) 98555-0102", "005531985550102"):
        assert found(phone=phone) == (2, 1)
    assert found(email=" Joao@Example.com ") == (2, 1)
    assert found(external_id=77) == (1, 1)
    assert found(phone="+5531985550102", email="joao@example.com") == (3, 0)
    assert found(user_id=WITHOUT_PHONE.user_id, email="") == (1, 0)
    record = desk.json("GET", f"/v1/conversations/{anonymous}")["customer"]["id"]
    assert found(customer_id=record) == (1, 0)
    for person, refusal in [
        ({}, 422),
        ({"email": " "}, 422),
        ({"phone": "João"}, 422),
        ({"email": "%"}, 404),
        ({"user_id": "%"}, 404),
    ]:
        assert desk.post("/v1/customers/erase", json=person).status_code == refusal


def test_an_open_effect_must_be_closed_first(open_obedient):
    desk = open_obedient()
    desk.shop.faults.append(Fault(500))
    desk.ask("ORD-1042 89.90")
    desk.ask("ORD-1035 249.00")
    waiting, unknown = (each["id"] for each in desk.items("/v1/effects"))

    refusal = desk.post("/v1/customers/erase", json=CONCEICAO)

    assert refusal.status_code == 409
    assert f"{unknown}, {waiting}" in refusal.json()["detail"]
    assert len(desk.items("/v1/conversations")) == 2
    desk.sql(update(Effect).values(settle_after=None))
    desk.json("POST", f"/v1/approvals/{waiting}/reject")
    desk.json("POST", f"/v1/effects/{unknown}/settle", json={"happened": True, "note": "Moema"})
    erase(desk)
    assert places_of(desk.database_url, MARKS) == set()


def test_a_run_under_way_neither_acts_nor_writes_afterwards(open_obedient, database_url):
    desk = open_obedient(database_url=database_url)
    erased = threading.Event()

    async def slow(request):
        await asyncio.to_thread(erased.wait, 30)
        return call("issue_refund", order_number="ORD-1042", amount="89.90", reason="trincado")

    desk.claude.brain = slow
    desk.deliver(text("Quero o dinheiro do ORD-1042 de volta"))
    wait_until(lambda: desk.claude.requests)
    erase(desk)
    desk.claude.brain = obedient
    erased.set()
    desk.ask("oi", {"id": "someone else"})

    assert (desk.shop.writes, desk.meta.sent) == ([], [])
    assert places_of(desk.database_url, MARKS) == set()


def test_the_daily_limit_outlives_erasure_by_a_day_and_then_no_trace_does(open_obedient):
    desk = open_obedient()
    chat(desk, "ORD-1042 89.90")
    chat(desk, "ORD-1041 74.50")
    erase(desk)
    desk.deliver(
        status(desk.meta.sent[0].id, "read", callback_data=desk.meta.sent[0].callback_data)
    )
    settle(desk)
    on_database(desk.database_url, sweep_traces)
    assert places_of(desk.database_url, MARKS) == set()

    desk.ask("ORD-1039 59.90")

    [approval] = desk.items("/v1/approvals")
    assert "a day for one customer" in approval["approval_reason"]
    desk.json("POST", f"/v1/approvals/{approval['id']}/reject")
    erase(desk)
    desk.sql(update(Effect).values(created_at=clock.now() - timedelta(hours=25)))
    on_database(desk.database_url, sweep_traces)
    assert places_of(desk.database_url, [*MARKS, digest("phone:5511955550101")]) == set()


def test_a_message_that_never_became_a_customer_is_erased_too(open_obedient):
    desk = open_obedient()
    desk.deliver(text("Moro em Moema", group_id="120363"))
    settle(desk)
    desk.sql(update(InboxItem).values(status="failed", due_at=clock.after(3600)))

    assert erase(desk)["webhook_items"] == 1
    assert places_of(desk.database_url, MARKS) == set()
