"""The overview on a phone, with figures and names as long as they come."""

from typing import get_args

import pytest
from playwright.sync_api import expect

from balie_contracts.conversations import HandoffCause
from balie_contracts.overview import ConversationResult
from balie_contracts.runs import RunResult

# The text of each card or tile that sticks out of it, on either side.
STICKING_OUT = """() => [...document.querySelectorAll(".card, .tile, .page-header")]
.flatMap(box => {
    const edges = box.getBoundingClientRect(), found = [];
    const texts = document.createTreeWalker(box, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        const text = texts.currentNode, range = document.createRange();
        if (text.parentElement.closest(".clipped, .for-screen-readers, option")) continue;
        range.selectNode(text);
        const at = range.getBoundingClientRect();
        if (at.width && (at.left < edges.left || at.right > edges.right)) found.push(text.data);
    }
    return found;
})"""


def overview(runs, cost):
    counts = dict.fromkeys(get_args(RunResult), runs)
    counts["cost_usd"] = cost
    ended = dict.fromkeys(get_args(ConversationResult), runs)
    days = [{"starts_at": f"2027-09-2{day}T00:00:00Z"} for day in range(7)]
    return {
        "timezone": "UTC",
        "conversations": {
            "totals": ended,
            "periods": [ended | day for day in days],
            "handoffs": [{"cause": each, "conversations": runs} for each in get_args(HandoffCause)],
            "first_reply": dict.fromkeys(
                ("replied", "waiting", "median_seconds", "p90_seconds"), runs
            ),
            "cost_per_resolved_usd": cost,
        },
        "totals": counts,
        "periods": [counts | day for day in days],
        "p95": {"runs": runs, "turns": 12, "tokens": 100_000, "cost_usd": cost},
        "failure_reasons": [{"reason": "a_reason_that_has_no_name_" * 2, "runs": runs}],
        "tools": [{"name": "t" * 64, "calls": runs, "errors": runs, "refused": 0}],
    }


@pytest.mark.parametrize(("runs", "cost"), [(1, "0.0123"), (1_234_567, "98765.43")])
def test_no_text_sticks_out_of_the_overview(desk, visit, runs, cost):
    page = visit(locale="pt-BR", viewport={"width": 360, "height": 700})
    [agent] = desk.items("/v1/agents")
    agent |= {"name": "a" * 64, "model": "m" * 80, "draft_only": True, "spent_today_usd": cost}
    agents = {"items": [agent, agent | {"name": "b", "daily_spend_cap_usd": "1000000"}]}
    page.route("**/v1/agents", lambda route: route.fulfill(json=agents))
    page.route("**/v1/overview?*", lambda route: route.fulfill(json=overview(runs, cost)))
    # Fonts differ between machines, so every text is made wider than it is in this one's.
    page.evaluate("document.body.style.letterSpacing = '0.4px'")
    page.evaluate("location.hash = '#/overview'")
    expect(page.locator(".tile, .agent")).to_have_count(13)
    expect(page.locator(".ranked a:empty")).to_have_count(0)  # every cause has its words
    assert page.evaluate(STICKING_OUT) == []
    assert page.locator("main").evaluate("main => main.scrollWidth") <= 360


def test_a_long_badge_leaves_room_for_the_message(desk, visit):
    desk.ask("quero falar com um atendente")
    page = visit(locale="nl", viewport={"width": 360, "height": 700})
    page.evaluate("location.hash = '#/overview/conversations'")
    expect(page.locator(".table .badge")).to_have_text("Overgedragen aan een medewerker")
    assert page.locator("td.main").bounding_box()["width"] > 150
