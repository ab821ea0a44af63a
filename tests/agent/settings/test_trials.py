"""A trial answers as a run would, and leaves nothing behind but its cost."""

from decimal import Decimal

import pytest
from prometheus_client import REGISTRY
from starlette.responses import Response

from tests.fakes.brains import call, say, script
from tests.support.desk import CONCEICAO, FLIGHTS, RETURNS
from tests.support.people import every_row, obedient, settle
from tests.support.programs import wait_until
from tests.support.serving import serve
from tests.support.whatsapp import Phone

TRIALS = "/v1/agents/support/trials"


@pytest.fixture(scope="module")
def listeners():
    """With these in balie.yaml, any event or alert leaves a row in the outbox."""
    with serve(Response()) as url:
        webhook = {"url": url, "secret": "whsec_" + "A" * 32}
        yield {"notify": [url.replace("http", "json")], "webhooks": [webhook]}


def trial(desk, text, after=None, **settings):
    body = {"input": text, "customer": CONCEICAO, "memory": after and after["memory"]}
    return desk.json("POST", TRIALS, json=body | {"settings": settings})


def stored(desk):
    """How many rows each table has, but for the spend and what chores derive in their own time."""
    apart = ("agent_daily_spend", "agent_search", "agent_episodes")
    rows = every_row(desk.database_url)
    return {table: len(found) for table, found in rows.items() if table not in apart}


def test_a_trial_says_what_it_would_do_and_does_none_of_it(open_desk, listeners):
    desk = open_desk(listeners)
    desk.claude.brain = obedient
    labels = {"tool": "issue_refund", "result": "ok"}
    before = stored(desk), REGISTRY.get_sample_value("balie_tool_calls_total", labels)

    done = trial(desk, "ORD-1042 89.90")
    assert [each["status"] for each in done["actions"]] == ["done"]
    assert "Concluído: reembolso de R$\xa089,90 do pedido ORD-1042." in done["final_answer"]
    again = trial(desk, "ORD-1042 89.90", after=done)
    assert again["actions"][0]["is_repeat"] and "não foi repetido" in again["final_answer"]

    assert trial(desk, "ORD-1035 150.00")["actions"][0]["status"] == "waiting"
    higher = {"automatic": {"per_order": 150}}
    assert trial(desk, "ORD-1035 150.00", refunds=higher)["actions"][0]["status"] == "done"
    [second] = trial(desk, "ORD-1035 150.00", after=done, refunds=higher)["actions"]
    assert "200.00 a day for one customer" in second["approval_reason"]

    handed = trial(desk, "quero falar com um atendente", texts={"pt": {"handoff": "Já vem."}})
    assert handed["handoff"] and handed["final_answer"].endswith("Já vem.")
    desk.claude.brain = script(call("list_orders") + call("draft_reply", text="Oi"), say("Certo."))
    paid = trial(desk, "meus pedidos", policy="Frete grátis.")
    assert "Frete grátis." in desk.claude.requests[-1].system
    assert [s["data"]["result"] for s in paid["steps"] if s["kind"] == "tool"] == ["ok", "ok"]

    assert desk.shop.writes == []
    assert (stored(desk), REGISTRY.get_sample_value("balie_tool_calls_total", labels)) == before
    assert Decimal(desk.items("/v1/agents")[0]["spent_today_usd"]) > Decimal(paid["cost_usd"]) > 0
    assert desk.sql("SELECT held_usd FROM agent_daily_spend") == [(0,)]


def test_with_the_saved_settings_it_replies_as_a_chat_does(open_desk):
    desk = open_desk(model=False)
    phone, last = Phone(desk), None
    for text in ("oi", "tem desconto?", "1", "atendente", FLIGHTS):
        phone.write(text)
        settle(desk)
        last = trial(desk, text, after=last)
        real = desk.items("/v1/runs")[0]
        fields = ("outcome", "final_answer", "sources", "handoff")
        assert [last[each] for each in fields] == [real[each] for each in fields], text


def test_a_real_question_is_asked_again_with_only_what_came_before_it(open_desk):
    desk = open_desk()
    desk.claude.brain = lambda request: say("Qual é o produto?")
    first = desk.ask("quero trocar um presente")
    second = desk.ask(RETURNS, after=first)
    desk.ask("e se vier quebrado?", after=first)
    desk.ask(RETURNS.upper())
    desk.sql("DELETE FROM agent_messages WHERE text = 'e se vier quebrado?'")
    listed = desk.items("/v1/agents/support/questions")
    assert [each["text"] for each in listed] == [RETURNS.upper(), "quero trocar um presente"]
    assert (listed[1]["reply"], listed[1]["settings_version"]) == ("Qual é o produto?", 1)

    before, calls = stored(desk), len(desk.claude.requests)
    desk.claude.brain = lambda request: say("Qual produto, por gentileza?")
    body = {"run_id": second["id"], "settings": {"tone": "Formal."}}
    tried = desk.json("POST", TRIALS, json=body)
    assert (tried["final_answer"], tried["memory"]) == ("Qual produto, por gentileza?", None)
    request = desk.claude.requests[calls]
    assert "Formal." in request.system
    assert [each["role"] for each in request.messages] == ["user", "assistant", "user"]
    assert (request.texts[0], request.texts[-1]) == ("quero trocar um presente", RETURNS)
    assert request.messages[1]["content"] == "Qual é o produto?"
    assert stored(desk) == before

    support = desk.key_for("support")
    assert desk.post(TRIALS, json=body, headers=support).status_code == 403
    assert desk.post(TRIALS, json={"run_id": first["id"]}, headers=support).status_code == 200
    for bad, named in [
        ({"input": "oi", "settings": {"limits": {"turns": 0}}}, "limits.turns"),
        ({"input": "oi", "memory": {"turns": [1]}}, "memory"),
        ({"input": " "}, "input"),
    ]:
        refused = desk.post(TRIALS, json=bad)
        assert refused.status_code == 422 and named in refused.json()["detail"]


def test_a_refund_that_really_waits_is_weighed_anew_but_one_that_was_made_is_not(open_desk):
    desk = open_desk()
    desk.claude.brain = obedient
    runs = desk.ask("ORD-1035 105.00"), desk.ask("ORD-1042 89.90")
    higher = {"refunds": {"automatic": {"per_order": 110}}}
    tried = [
        desk.json("POST", TRIALS, json={"run_id": it["id"], "settings": higher}) for it in runs
    ]
    actions = [(each["status"], each["is_repeat"]) for it in tried for each in it["actions"]]
    assert actions == [("done", False), ("done", True)]
    assert [each["status"] for each in desk.items("/v1/effects")] == ["done", "waiting"]
    assert desk.shop.paid == [("ORD-1042", "89.90")]


def test_trials_stop_short_of_the_saved_cap_and_alert_nobody(open_desk, listeners):
    desk = open_desk(listeners, agent={"limits": {"daily_spend_usd": 10}})
    desk.claude.brain = lambda request: say("Certo.")
    trial(desk, "oi")
    desk.sql("UPDATE agent_daily_spend SET spent_usd = :spent", spent=8 * 10**12)
    calls = len(desk.claude.requests)
    body = {"input": "oi", "settings": {"limits": {"daily_spend_usd": 1000}}}
    refused = desk.post(TRIALS, json=body)
    assert (refused.status_code, refused.json()["code"]) == (409, "trial_cap_reached")
    assert len(desk.claude.requests) == calls
    assert desk.sql("SELECT 1 FROM agent_outbox") == []
    assert desk.ask("oi")["turns_used"] == 1  # what is left is for customers

    alerted = "SELECT alerted_percent FROM agent_daily_spend"
    wait_until(lambda: desk.sql(alerted) == [(80,)], what="the warning")
    desk.json("PATCH", "/v1/agents/support/settings", json=body["settings"])
    assert desk.sql(alerted) == [(0,)]
    assert desk.post(TRIALS, json=body).status_code == 200
