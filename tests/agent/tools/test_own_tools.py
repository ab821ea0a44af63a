"""Tools declared in balie.yaml, starting from the examples in the docs."""

from pathlib import Path

import pytest
import yaml

from balie_agent.config.texts import TEXTS
from balie_kit.errors import Misconfigured
from tests.fakes.brains import call
from tests.support.desk import CONCEICAO, JOAO, merged
from tests.support.programs import wait_until

EXAMPLES = yaml.safe_load((Path(__file__).parents[3] / "docs/examples/tools.yaml").read_text())
PYTHON_TOOLS = """
from decimal import Decimal
from pydantic import BaseModel
from balie_agent.extend import Call, Refused

class Credit(BaseModel):
    points: int

given = []

async def balance(arguments: Credit, call: Call):
    return {"phone": call.customer.phone, "worth": Decimal(1) / arguments.points}

async def give(arguments: Credit, call: Call):
    if arguments.points == 13:
        raise Refused("Unlucky")
    given.append((arguments.points, call.idempotency_key))
"""


def test_an_invoice_goes_to_its_owner_with_only_the_kept_fields(open_desk):
    desk = open_desk(EXAMPLES)
    own, foreign, missing = desk.use(
        *(call("invoice_copy", order_number=n) for n in ("ORD-1042", "ORD-1040", "ORD-9"))
    )
    assert set(own.json) == {"number", "issued_at", "total", "currency", "url"}
    assert (foreign.is_error, foreign.text) == (True, missing.text)


def test_arguments_cannot_leave_their_path_segment(open_desk):
    desk = open_desk(EXAMPLES)
    refused = ["..", "../ORD-1040", "a\\b", "%2e%2e", "..;"]
    escaped = ["a?b=c", "a#b", "{customer.phone}", "${BALIE_SHOP_TOKEN}", "a\r\nb"]
    results = desk.use(*(call("invoice_copy", order_number=n) for n in refused + escaped))
    assert all(result.is_error for result in results)
    assert {(seen.path.split("/")[2], seen.query) for seen in desk.shop.requests} == {
        (segment, "")
        for segment in (
            "a%3Fb%3Dc",
            "a%23b",
            "%7Bcustomer.phone%7D",
            "%24%7BBALIE_SHOP_TOKEN%7D",
            "a%0D%0Ab",
        )
    }


def test_an_order_is_cancelled_once_and_only_when_it_may_be(open_desk):
    desk = open_desk(EXAMPLES)
    done, again, shipped, foreign = desk.use(
        *(
            call("cancel_order", order_number=n)
            for n in ("ORD-1051", "ord-1051", "ORD-1048", "ORD-1050")
        )
    )
    assert (done.json["status"], again.json["asked_before"]) == ("done", True)
    assert (shipped.is_error, foreign.is_error) == (True, True)
    assert [(write.path, write.body) for write in desk.shop.writes] == [
        ("/orders/ORD-1051/cancel", {})
    ]
    assert (
        "Concluído: cancelamento do pedido ORD-1051." in desk.items("/v1/runs")[0]["final_answer"]
    )


def test_a_replacement_waits_for_approval(open_desk):
    desk = open_desk(EXAMPLES)
    desk.use(call("replace_order", order_number="ord-1042", reason='Quebrou "feio"'))
    [approval] = desk.items("/v1/approvals")
    assert desk.shop.writes == []
    desk.json("POST", f"/v1/approvals/{approval['id']}/approve")
    wait_until(lambda: desk.said(approval)[-1] == "Concluído: reposição do pedido ORD-1042.")
    [write] = desk.shop.writes
    assert (write.path, write.body) == (
        "/orders/ORD-1042/replacements",
        {"reason": 'Quebrou "feio"'},
    )


def test_an_appointment_is_booked_for_the_verified_phone(open_desk):
    desk = open_desk(EXAMPLES)
    slot = desk.use(call("free_slots"), customer=None)[0].json["items"][0]["id"]
    book = call("book_appointment", slot=slot)
    assert desk.use(book, customer={"email": "alex@example.com"})[0].is_error
    assert desk.use(book)[0].json["status"] == "done"
    assert desk.shop.writes[0].body == {"slot": slot, "customer_phone": CONCEICAO["phone"]}
    assert desk.use(book, customer=JOAO)[0].json["status"] == "refused"  # not "already yours"


def test_a_request_is_filed_for_staff(open_desk):
    desk = open_desk(EXAMPLES)
    visit = {"appliance": "moedor", "day": "2027-01-08", "period": "morning"}
    wrong, _ = desk.use(
        call("request_repair_visit", **visit | {"period": "night"}),
        call("request_repair_visit", **visit),
    )
    [run] = desk.items("/v1/runs")
    assert (wrong.is_error, run["handoff"]) == (True, True)
    assert TEXTS["request_filed"]["pt"] in run["final_answer"]
    assert desk.sql("SELECT text FROM agent_messages WHERE status = 'note'") == [
        ("Repair visit\nappliance: moedor\nday: 2027-01-08\nperiod: morning",)
    ]


def test_python_tools_live_beside_the_configuration(open_desk, tmp_path):
    (tmp_path / "desk0").mkdir()
    (tmp_path / "desk0/loyalty.py").write_text(PYTHON_TOOLS)
    common = {"description": "Points.", "owner": {"bound": True}}
    effect = {"key": "{points}", "label": "{points} pontos", "automatic": {"points": 20}}
    tools = {
        "balance": common | {"python": "loyalty:balance"},
        "give": common | {"python": "loyalty:give", "effect": effect},
    }
    desk = open_desk({"tools": tools})
    read, crashed, *gifts = desk.use(
        call("balance", points=4),
        call("balance", points=0),
        *(call("give", points=points) for points in (5, 13, 500)),
    )
    assert read.json == {"phone": "5511955550101", "worth": "0.25"}
    assert crashed.json == {"error": "The tool failed."}
    assert [gift.json["status"] for gift in gifts] == ["done", "refused", "waiting_for_approval"]
    assert __import__("loyalty").given == [(5, desk.items("/v1/effects", status="done")[0]["id"])]


@pytest.mark.parametrize(
    ("tool", "change", "message"),
    [
        ("invoice_copy", {"owner": None}, "`owner` rule, or `public: true`"),
        ("invoice_copy", {"keep": None}, "`keep`"),
        ("invoice_copy", {"http": {"url": "https://{order_number}.example/x"}}, "no {placeholder}"),
        ("invoice_copy", {"http": {"url": "https://a.example/{order}"}}, "nothing fills {order}"),
        ("invoice_copy", {"http": {"headers": {"X": "${NOT_SET}"}}}, "NOT_SET} is not set"),
        ("invoice_copy", {"http": {"method": "DELETE"}}, "needs `effect`"),
        ("invoice_copy", {"kep": []}, "did you mean `keep`"),
        ("cancel_order", {"owner": {"lookup": None}}, "add `owner.lookup`"),
        ("free_slots", {"public": False, "owner": {"bound": True}}, "{customer.phone}"),
        ("free_slots", {"http": None, "python": "nowhere:tool"}, "cannot import"),
    ],
)
def test_an_unsafe_or_mistaken_tool_stops_the_start(open_desk, tool, change, message):
    with pytest.raises(Misconfigured) as error:
        open_desk(merged(EXAMPLES, {"tools": {tool: change}}))
    assert f"tools.{tool}" in str(error.value)
    assert message in str(error.value)
