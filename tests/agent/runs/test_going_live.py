"""Draft-only mode, the pause switch, a list of numbers, and topics that always go to a person."""

import yaml

from balie_agent.config.texts import TEXTS
from tests.fakes.brains import call, fail, say, script
from tests.fakes.webhooks import MEXICAN, WITHOUT_NINTH_DIGIT, text
from tests.support.desk import DEMO, RETURNS
from tests.support.people import chat
from tests.support.programs import wait_until

TOPICS = yaml.safe_load((DEMO / "balie.yaml").read_text())["agents"]["support"]["always_escalate"]


def drafts(desk):
    return [text for (text,) in desk.sql("SELECT text FROM agent_messages WHERE status = 'draft'")]


def test_in_draft_only_mode_nothing_is_sent_or_done(open_desk):
    desk = open_desk(agent={"draft_only": True})
    refund = call("issue_refund", order_number="ORD-1042", amount="10", reason="Riscado")
    desk.claude.brain = script(refund, say("Sinto muito."))
    run = desk.ask("oi")
    assert (run["final_answer"], run["handoff"], desk.said(run)) == (None, True, [])
    assert drafts(desk)[0].startswith("Sinto muito.")
    assert (len(desk.items("/v1/approvals", status="pending")), desk.shop.writes) == (1, [])


def test_draft_reply_is_for_staff_only(open_desk):
    desk = open_desk()
    desk.claude.brain = script(call("draft_reply", text="Dou 15% de desconto."), say("Olá!"))
    assert desk.said(desk.ask("oi")) == ["Olá!"]
    assert drafts(desk) == ["Dou 15% de desconto."]


def test_a_paused_agent_leaves_customers_to_staff_until_it_resumes(open_desk):
    desk = open_desk()
    assert desk.json("POST", "/v1/agents/support/pause")["paused"]
    run = desk.ask(RETURNS)
    assert (run["stop_reason"], run["handoff"], desk.claude.requests) == ("paused", True, [])
    desk.json("POST", "/v1/agents/support/resume")
    assert desk.ask(RETURNS)["outcome"] == "answered"


def test_only_listed_numbers_get_the_bot(open_desk):
    desk = open_desk(agent={"only_numbers": ["+55 31 98555-0102"]}, model=False)
    desk.deliver(text("hola", sender=MEXICAN), text("oi", sender=WITHOUT_NINTH_DIGIT))
    wait_until(lambda: len([run for run in desk.items("/v1/runs") if run["ended_at"]]) == 2)
    assert len(desk.meta.wait_for(1, to=WITHOUT_NINTH_DIGIT)) == len(desk.meta.sent) == 1
    [other] = desk.items("/v1/runs", status="cancelled")
    assert (other["stop_reason"], other["handoff"]) == ("not_listed", True)

    desk.json("POST", "/v1/agents/support/pause")  # nor is a stranger told of a pause
    desk.deliver(text("hola?", sender=MEXICAN))
    wait_until(lambda: len(desk.items("/v1/runs", status="cancelled")) == 2)
    assert desk.said(other) == []


def test_an_example_of_a_topic_never_reaches_the_model_and_other_words_are_its_to_judge(open_desk):
    emergency = {"examples": ["não consigo respirar"], "text": {"pt": "Ligue 192 agora."}}
    desk = open_desk(agent={"always_escalate": TOPICS | {"emergency": emergency}})
    urgent = f"Ligue 192 agora. {TEXTS['handoff']['pt']}"
    assert desk.ask("socorro, NAO CONSIGO RESPIRAR!!")["final_answer"] == urgent
    assert not desk.claude.requests
    assert not desk.ask(RETURNS)["handoff"]

    desk.claude.brain = call("handoff_to_human", reason="Choking", topic="emergency")
    assert desk.ask("meu filho engasgou com a tampa")["final_answer"] == urgent
    desk.claude.brain = fail(401)  # with no model to ask, likeness decides
    run = desk.ask("Se não resolverem hoje, eu vou entrar com um processo contra vocês")
    assert run["final_answer"].startswith(TEXTS["escalation"]["pt"])
    assert '"may_be_about": ["legal threat"]' in desk.claude.requests[-1].text


def test_each_agent_has_its_own_policy_and_tools(open_desk):
    sales = {"policy": "Sell gently.", "tools": ["list_orders"], "collection": None}
    desk = open_desk({"agents": {"sales": sales}})
    desk.ask("oi", agent="sales"), desk.ask("oi")
    of_sales, of_support = desk.claude.requests
    assert of_sales.tools == ["list_orders", "handoff_to_human", "read_data", "calculate"]
    assert "Sell gently." in of_sales.system
    assert "Sell gently." not in of_support.system
    assert len(of_support.tools) == 9


def test_an_emergency_that_is_repeated_is_not_relabelled_as_a_machine(open_desk):
    topics = {"emergency": {"examples": ["dor forte"]}}
    desk = open_desk(agent={"collection": None, "always_escalate": topics})

    for _ in range(6):
        chat(desk, "estou com dor forte")

    [conversation] = desk.items("/v1/conversations")
    assert conversation["handoff_reason"] == "Always escalated: emergency."
