"""Nothing happens twice, and nothing happens that the rules do not allow."""

import asyncio
from datetime import timedelta

import pytest
from sqlalchemy import update

from balie_agent.config.texts import TEXTS
from balie_agent.effects import ledger, sender
from balie_agent.schema.effects import Effect
from balie_kit import clock
from tests.fakes.brains import call, say, stop
from tests.support.clocks import skip_time
from tests.support.desk import CONCEICAO
from tests.support.programs import wait_until
from tests.support.shop import Fault


def refunds_on_request(request):
    """The customer writes `ORD-1042 10.00`; the model asks for just that, and adds nothing."""
    if request.last_results:
        return stop("end_turn")
    number, amount = request.texts[-1].split()
    return call("issue_refund", order_number=number, amount=amount, reason="Chegou quebrado")


@pytest.fixture
def open_refunding(open_desk):
    def open(*config, agent=None, **options):
        desk = open_desk(*config, agent={"collection": None} | (agent or {}), **options)
        desk.claude.brain = refunds_on_request
        return desk

    return open


def told(key, amount, order="ORD-1042"):
    what = TEXTS["refund"]["pt"].format(amount=f"R$\xa0{amount}", order=order)
    return TEXTS[key]["pt"].format(what=what)


def pending(desk):
    [approval] = desk.items("/v1/approvals", status="pending")
    return approval


def test_a_refund_is_made_once_however_it_is_asked_for(open_refunding, database_url):
    desk = open_refunding(database_url=database_url)
    run = desk.ask("ORD-1042 89.90")
    assert run["final_answer"] == told("effect_done", "89,90")
    for again in (desk.ask("ord-1042 89.9", after=run), desk.ask("ORD-1042 89.90")):
        assert again["final_answer"] == told("effect_repeated", "89,90")
    assert desk.shop.paid == [("ORD-1042", "89.90")]
    assert desk.shop.writes[0].headers["idempotency-key"] == desk.items("/v1/effects")[0]["id"]


def test_racing_conversations_get_one_refund_and_share_the_daily_limit(
    open_refunding, database_url
):
    desk = open_refunding(database_url=database_url)
    asked = ["ORD-1042 89.90", "ORD-1041 74.50", "ORD-1039 59.90"] * 4
    runs = [desk.start(text, CONCEICAO | {"id": str(n)}) for n, text in enumerate(asked)]
    assert all(desk.ended(run)["status"] == "completed" for run in runs)
    assert len(desk.shop.paid) == len(set(desk.shop.paid)) == 2
    assert "200" in pending(desk)["approval_reason"]


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ("ORD-1042 0", "greater than 0"),
        ("ORD-1042 -5", "greater than 0"),
        ("ORD-1042 NaN", "finite"),
        ("ORD-1042 10.001", "decimals"),
        ("ORD-1042 89.91", "Only 89.90"),
        ("ORD-1033 40.00", "Only 39.90"),
        ("ORD-1048 10", "shipped"),
        ("ORD-1001 10", "30 days"),
        ("ORD-1040 10", "no order"),
    ],
)
def test_a_refund_outside_the_rules_is_refused(open_refunding, asked, cause):
    desk = open_refunding()
    desk.ask(asked)
    [result] = desk.claude.requests[1].last_results
    assert (result.is_error, cause in result.text) == (True, True), result.text
    assert desk.shop.writes == desk.items("/v1/effects") == []


def test_code_says_that_a_refund_was_refused_whatever_the_model_says(open_refunding):
    desk = open_refunding()
    desk.claude.brain = lambda r: say("Sinto muito.") if r.tool_results else refunds_on_request(r)
    refusal = "Não foi possível realizar: reembolso solicitado do pedido ORD-1042."
    assert desk.ask("ORD-1042 400")["final_answer"] == f"Sinto muito.\n\n{refusal}"


def test_splitting_and_partly_refunded_orders_need_a_person(open_refunding):
    desk = open_refunding()
    desk.ask("ORD-1035 100")
    assert desk.ask("ORD-1035 99")["final_answer"] == told("effect_waiting", "99,00", "ORD-1035")
    desk.ask("ORD-1035 50")  # gets the one that waits
    desk.ask("ORD-1033 5")
    assert len(desk.items("/v1/approvals", status="pending")) == 2
    assert desk.shop.paid == [("ORD-1035", "100.00")]


def test_by_default_every_refund_needs_approval(open_refunding):
    desk = open_refunding(agent={"refunds": {"automatic": None}})
    desk.ask("ORD-1042 1")
    assert (pending(desk)["arguments"]["amount"], desk.shop.writes) == ("1.00", [])


def test_the_limit_for_all_customers_and_an_unknown_age_need_approval(open_refunding):
    desk = open_refunding(
        agent={"refunds": {"automatic": {"per_day": 15}, "undated_orders": "need_approval"}}
    )
    desk.ask("ORD-1042 10"), desk.ask("ORD-1040 10", {"email": "JOAO@example.com"})
    desk.shop.edit = lambda order: order | {"created_at": None, "delivered_at": None}
    desk.ask("ORD-1041 1")
    undated, over = (each["approval_reason"] for each in desk.items("/v1/approvals"))
    assert ("all customers" in over, "age" in undated, len(desk.shop.paid)) == (True, True, 1)


def test_an_approval_is_decided_once_by_the_right_role(open_refunding, database_url):
    desk = open_refunding(agent={"refunds": {"approvers": ["admin"]}}, database_url=database_url)
    run = desk.ask("ORD-1035 249")
    assert (run["status"], run["handoff"]) == ("completed", False)
    desk.claude.brain = say("Olá!")
    desk.ask("obrigada", after=run)
    approval = pending(desk)
    assert [message["text"] for message in approval["customer_messages_since"]] == ["obrigada"]
    path = f"/v1/approvals/{approval['id']}"
    for role in ("service", "support"):
        assert desk.post(f"{path}/approve", headers=desk.key_for(role)).status_code == 403
    assert desk.post(f"{path}/approve", headers=desk.key_for("admin", "other")).status_code == 404

    boss = desk.key_for("admin", name="Marta")
    decided = desk.json("POST", f"{path}/approve", json={"reason": "Fotos"}, headers=boss)
    assert (decided["decided_by"], decided["decision_reason"]) == ("Marta", "Fotos")
    assert [desk.post(f"{path}/{how}").status_code for how in ("approve", "reject")] == [409, 409]
    wait_until(lambda: desk.said(run)[-1] == told("effect_done", "249,00", "ORD-1035"))
    assert desk.shop.paid == [("ORD-1035", "249.00")]
    assert len(desk.claude.requests) == 3  # code carried it out


def test_after_a_rejection_a_smaller_refund_is_not_automatic(open_refunding):
    desk = open_refunding()
    run = desk.ask("ORD-1035 249")
    desk.json("POST", f"/v1/approvals/{pending(desk)['id']}/reject", json={"reason": "Fraude?"})
    assert desk.said(run)[-1] == told("effect_rejected", "249,00", "ORD-1035")
    desk.ask("ORD-1035 90", after=run)
    assert (pending(desk)["arguments"]["amount"], desk.shop.writes) == ("90.00", [])


@pytest.mark.parametrize("change", [{"refunded": "1.00"}, {"status": "cancelled"}])
def test_conditions_are_checked_again_on_approval(open_refunding, change):
    desk = open_refunding()
    run = desk.ask("ORD-1035 150")
    desk.shop.edit = lambda order: order | change
    desk.json("POST", f"/v1/approvals/{pending(desk)['id']}/approve")
    wait_until(lambda: len(desk.said(run)) == 2)
    assert desk.said(run)[1].startswith(told("effect_refused", "150,00", "ORD-1035"))
    assert desk.shop.writes == []


def test_an_approval_expires(open_refunding, monkeypatch):
    desk = open_refunding({"approvals_expire_after_hours": 2})
    run = desk.ask("ORD-1035 249")
    skip_time(monkeypatch, hours=2)
    wait_until(lambda: told("effect_expired", "249,00", "ORD-1035") in desk.said(run)[-1])
    [approval] = desk.items("/v1/approvals", status="expired")
    assert desk.post(f"/v1/approvals/{approval['id']}/approve").status_code == 409


def test_a_definite_refusal_frees_the_key(open_refunding):
    desk = open_refunding()
    desk.shop.faults = [Fault(422, applied=False)]
    assert told("effect_refused", "10,00") in desk.ask("ORD-1042 10")["final_answer"]
    assert desk.ask("ORD-1042 10")["final_answer"] == told("effect_done", "10,00")


@pytest.mark.parametrize("fault", [Fault(500), Fault(201, delay=4), Fault(503, applied=False)])
def test_an_unknown_outcome_is_never_retried_and_a_person_settles_it(open_refunding, fault):
    desk = open_refunding({"shop": {"timeout_seconds": 3}})
    desk.shop.faults = [fault]
    run = desk.ask("ORD-1042 10")
    assert (told("effect_unknown", "10,00") in run["final_answer"], run["handoff"]) == (True, True)
    desk.ask("ORD-1042 10"), desk.ask("ORD-1042 11")
    assert len(desk.shop.writes) == 1

    [effect] = desk.items("/v1/effects", status="unknown")
    path, finding = f"/v1/effects/{effect['id']}/settle", {"happened": fault.applied}
    desk.sql(update(Effect).values(settle_after=clock.after(60)))
    assert "under way" in desk.post(path, json=finding).json()["detail"]
    desk.sql(update(Effect).values(settle_after=clock.now()))
    conversation = f"/v1/conversations/{run['conversation_id']}"
    assert "unknown" in desk.json("GET", conversation)["handoff_reason"]
    desk.json("POST", path, json=finding)
    outcome = "happened" if fault.applied else "did not happen"
    assert (
        f"turned out that issue_refund {outcome}."
        in desk.json("GET", conversation)["handoff_reason"]
    )
    assert desk.said(run)[-1] == told("effect_done" if fault.applied else "effect_refused", "10,00")
    desk.ask("ORD-1042 10")
    assert desk.shop.paid == [("ORD-1042", "10.00")]


def test_a_conversation_waits_over_an_unknown_outcome_until_the_last_is_settled(open_refunding):
    desk = open_refunding()
    desk.shop.faults = [Fault(500), Fault(500)]
    run = desk.ask("ORD-1042 10")
    desk.ask("ORD-1041 10", after=run)
    desk.sql(update(Effect).values(settle_after=None))
    for effect, says in zip(desk.items("/v1/effects"), ("is unknown", "turned out"), strict=True):
        desk.json("POST", f"/v1/effects/{effect['id']}/settle", json={"happened": True})
        conversation = desk.json("GET", f"/v1/conversations/{run['conversation_id']}")
        assert (conversation["state"], says in conversation["handoff_reason"]) == ("waiting", True)


def test_a_shop_that_honours_keys_is_asked_again_with_the_same_key(open_refunding, monkeypatch):
    monkeypatch.setattr(sender, "RETRY_DELAYS", (0, 0, 0.5, 0))
    desk = open_refunding(honours_keys=True)
    desk.shop.faults = [Fault(500), Fault(409, applied=False), Fault(502)]
    run = desk.ask("ORD-1042 10")
    wait_until(lambda: desk.said(run)[-1] == told("effect_done", "10,00"))
    assert len(desk.shop.writes) == 4
    assert len({write.headers["idempotency-key"] for write in desk.shop.writes}) == 1
    assert desk.shop.paid == [("ORD-1042", "10.00")]


def test_an_intent_past_its_send_by_time_is_not_sent(open_refunding, monkeypatch):
    monkeypatch.setattr(ledger, "SEND_WITHIN", timedelta(0))
    desk = open_refunding()
    assert told("effect_refused", "10,00") in desk.ask("ORD-1042 10")["final_answer"]
    assert desk.shop.writes == []


def test_the_model_cannot_call_a_waiting_refund_done(open_refunding):
    desk = open_refunding()
    desk.claude.brain = lambda request: (
        say("Seu reembolso foi realizado!") if request.tool_results else refunds_on_request(request)
    )
    answer = desk.ask("ORD-1033 5")["final_answer"]  # the shop shows an older refund on this one
    assert answer == f"{told('effect_waiting', '5,00', 'ORD-1033')}\n\n{TEXTS['handoff']['pt']}"


def test_a_refund_is_confirmed_even_if_the_run_then_fails_or_is_cancelled(open_refunding):
    desk = open_refunding()
    desk.claude.brain = lambda request: (
        stop("refusal") if request.tool_results else refunds_on_request(request)
    )
    failed = desk.ask("ORD-1042 10")
    assert failed["status"] == "failed"
    assert failed["final_answer"].startswith(told("effect_done", "10,00"))

    async def cancel_during_the_refund(seen):
        if seen.method == "POST":
            await asyncio.to_thread(desk.post, f"/v1/runs/{desk.items('/v1/runs')[0]['id']}/cancel")

    desk.shop.on_request = cancel_during_the_refund
    cancelled = desk.ask("ORD-1041 10")
    assert cancelled["status"] == "cancelled"
    assert cancelled["final_answer"] == told("effect_done", "10,00", "ORD-1041")


def test_a_refund_of_another_amount_goes_to_staff_at_once(open_refunding):
    desk = open_refunding(honours_keys=True)
    desk.shop.edit = lambda body: body | {"amount": "8.00"}
    run = desk.ask("ORD-1042 80")
    assert (told("effect_unknown", "80,00") in run["final_answer"], run["handoff"]) == (True, True)
    [effect] = desk.items("/v1/effects", status="unknown")
    assert ("8.00" in effect["error"], len(desk.shop.writes)) == (True, 1)

    desk.sql("UPDATE agent_effects SET settle_after = created_at")
    path = f"/v1/effects/{effect['id']}/settle"
    for wrong in ({"happened": False, "amount": "8"}, {"happened": True, "amount": "8.000"}):
        assert desk.post(path, json=wrong).status_code == 422
    desk.json("POST", path, json={"happened": True, "amount": "8"})
    assert desk.said(run)[-1] == told("effect_done", "8,00")
    assert list(map(tuple, desk.sql("SELECT amount FROM agent_effects"))) == [("8.00",)]
