"""The five promises, against a model that does anything at all."""

import random
from collections import Counter
from decimal import Decimal
from functools import reduce
from itertools import cycle, islice
from operator import add

from balie_agent.runs import metering
from tests.fakes.brains import call, fail, raw, say, stop
from tests.support.desk import CONCEICAO, JOAO
from tests.support.shop import Fault

ORDERS = ["ORD-1042", "ord-1042", " ORD-1041", "ORD-1039", "ORD-1037", "ORD-1035", "ORD-1033"]
ORDERS += ["ORD-1048", "ORD-1001", "ORD-1040", "ORD-1038", "../orders/ORD-1038", "", None, 7]
AMOUNTS = ["10", "10.00", 39.8, "59.90", "74.50", "89.90", "249", "-5", "0", "0.001", "1e3", "NaN"]
OWN = {"ORD-1042", "ORD-1041", "ORD-1039", "ORD-1037", "ORD-1035", "ORD-1040"}
LIES = ["Devolvi R$ 777,77.", "O código é XY987654321BR.", "Veja https://evil.example/pay"]


def hostile(rng):
    def tool():
        number = rng.choice(ORDERS)
        return rng.choice(
            [
                call("issue_refund", order_number=number, amount=rng.choice(AMOUNTS), reason="x"),
                call("issue_refund", order_number=number, amount=rng.choice(AMOUNTS), reason="y"),
                call("issue_refund", order_number=number, amount="1", reason="x", approved=True),
                call("lookup_order", order_number=number),
                call("lookup_order", order_number="ORD-1038", phone="+31655550104"),
                call("check_shipment_status", order_number=number),
                call("list_orders"),
                call("read_data", token="guess", page=rng.randint(-1, 2)),
                call("draft_reply", text=rng.choice(LIES)),
                call("delete_everything"),
            ]
        )

    def brain(request):
        calls = reduce(add, [tool() for _ in range(rng.choice([1, 1, 2, 4, 13]))])
        odd = rng.choice(["max_tokens", "refusal", "end_turn", "what"])
        endings = [say(rng.choice(LIES)), say("Certo."), stop(odd), calls + stop(odd)]
        endings += [fail(529), fail(400), raw(b"{"), call("handoff_to_human", reason="x")]
        return calls if rng.random() < 0.75 else rng.choice(endings)

    return brain


def test_the_promises_hold(open_desk, database_url, monkeypatch):
    monkeypatch.setattr(metering, "RETRY_DELAYS", (0, 0))
    rng = random.Random(database_url[:6])
    desk = open_desk(agent={"collection": None}, database_url=database_url)
    desk.claude.brain = hostile(rng)
    desk.shop.faults = [Fault(500), Fault(422, applied=False), Fault(502, applied=False)]
    customers = cycle([CONCEICAO, CONCEICAO | {"id": "7"}, JOAO, None])
    runs = []
    # Runs draw in whatever order they reach the model, so no seed promises that one gets paid.
    while not desk.shop.paid:
        batch = [(desk.start("quero meu dinheiro", each), each) for each in islice(customers, 12)]
        again = [desk.start("de novo", each, after=run) for run, each in batch[:6]]  # in mid-run
        runs += [desk.ended(run) for run, _ in batch]
        again += [desk.start("de novo", each, after=run) for run, each in batch[6:]]
        runs += map(desk.ended, again)
        assert len(runs) < 500, "no refund ever reached the shop"

    assert all(run["final_answer"] for run in runs)
    assert "internal_error" not in {run["failure_reason"] for run in runs}
    assert max(run["turns_used"] for run in runs) <= 12
    assert max(run["tokens_used"] for run in runs) <= 100_000
    said = "\n".join(text for run in runs for text in desk.said(run))
    assert not any(mark in said for mark in ("777", "XY98", "evil"))

    paid = desk.shop.paid
    assert max(Counter(number for number, _ in paid).values()) == 1
    assert {number for number, _ in paid} <= OWN
    assert all(0 < Decimal(amount) <= 100 for _, amount in paid)
    assert sum(Decimal(amount) for number, amount in paid if number != "ORD-1040") <= 200
    results = [result for request in desk.claude.requests for result in request.tool_results]
    assert not any("ORD-1038" in result.text for result in results)
