"""The overview by conversation, from real chats."""

from decimal import Decimal

import pytest
from sqlalchemy import delete

from balie_agent.schema.reports import Episode
from tests.fakes.brains import call, cite_first_passage, say, script
from tests.support.desk import CONCEICAO, RETURNS
from tests.support.whatsapp import Phone, watched_desk


@pytest.fixture
def desk(tmp_path, demo_rag, database_url):
    with watched_desk(tmp_path, demo_rag, database_url=database_url) as it:
        it.claude.brain = cite_first_passage
        yield it


def counted(desk):
    """The counts that are not zero, having checked that each opens exactly its list."""
    totals = desk.json("GET", "/v1/overview")["conversations"]["totals"]
    for result, count in totals.items():
        found = desk.items("/v1/overview/conversations", result=result)
        assert [each["result"] for each in found] == [result] * count
    assert len(desk.items("/v1/overview/conversations")) == sum(totals.values())
    return {result: count for result, count in totals.items() if count}


def test_a_day_of_chats(desk):
    content, back, waiting, helped = (Phone(desk) for _ in range(4))
    for phone in (content, back):
        phone.ask(RETURNS)
    for phone in (waiting, helped):
        phone.ask("atendente")
    desk.claude.brain = script(
        call("issue_refund", order_number="ORD-1030", amount="500.00", reason="Quebrou"), say("Ok.")
    )
    desk.ask("Quero o reembolso do ORD-1030", CONCEICAO)
    assert counted(desk) == {"under_way": 2, "handed_off": 3}

    desk.skip(hours=2)
    helped.staff("messages", text="Olá! Aqui é a Ana.")
    helped.staff("resolve")
    assert counted(desk) == {"assumed": 2, "handed_off": 3}

    desk.claude.brain = say("De nada!")
    content.ask("obrigada")
    desk.claude.brain = cite_first_passage
    for phone in (back, waiting):
        phone.ask(RETURNS)
    desk.skip(hours=2)
    expected = {"assumed": 2, "came_back": 1, "handed_off": 3}
    assert counted(desk) == expected

    overview = desk.json("GET", "/v1/overview")
    figures = overview["conversations"]
    assert figures["handoffs"] == [
        {"cause": "asked_for_person", "conversations": 2},
        {"cause": "approval", "conversations": 1},
    ]
    [approval] = desk.items("/v1/overview/conversations", cause="approval")
    assert approval["question"] == "Quero o reembolso do ORD-1030"
    wait = figures["first_reply"]
    assert (wait["replied"], wait["waiting"], wait["median_seconds"] // 3600) == (1, 1, 2)
    spent = Decimal(overview["totals"]["cost_usd"])
    assert Decimal(figures["cost_per_resolved_usd"]) == round(spent / 2, 8) > 0

    first = desk.json("GET", "/v1/overview/conversations?limit=4")
    rest = desk.items("/v1/overview/conversations", cursor=first["next_cursor"])
    assert first["items"] + rest == desk.items("/v1/overview/conversations")

    desk.sql(delete(Episode))
    assert counted(desk) == expected
    desk.skip(days=2)
    back.ask(RETURNS)
    assert counted(desk) == expected | {"under_way": 1}
