"""The checklist, the overview's counts and the health banner, in Chromium."""

from playwright.sync_api import expect

from tests.fakes.brains import approve, cite_first_passage, pass_the_probe
from tests.fakes.webhooks import PHONE_NUMBER_ID
from tests.support.desk import RETURNS
from tests.support.whatsapp import Phone


def test_from_the_checklist_to_the_counts_and_then_an_expired_token(desk, visit):
    desk.claude.brain = desk.claude.judge = pass_the_probe
    page = visit()
    page.get_by_role("link", name="Open the checklist").click()
    states = page.locator(".checklist .badge")
    expect(states).to_have_text(["Ready", "Not tried yet", "Ready", "Ready", "To do"])
    assert not desk.claude.requests
    page.locator(".checklist li").nth(1).get_by_role("button", name="Try it now").click()
    expect(states.nth(1)).to_have_text("Ready")

    desk.claude.brain, desk.claude.judge = cite_first_passage, approve
    phone = Phone(desk)
    phone.ask(RETURNS)
    desk.ask("atendente")
    page.goto("/console#/overview")
    page.reload()
    expect(page.get_by_role("switch")).to_have_text("Answering")
    expect(page.locator(".banner:visible")).to_have_count(0)
    page.get_by_role("link", name="The customer asked for a person").click()
    expect(page.locator("tbody tr .row-link")).to_have_text(["atendente"])
    page.go_back()
    page.locator(".by-run .tile", has_text="Answered").first.click()
    expect(page.locator("tbody tr .row-link")).to_have_text([RETURNS])

    def as_two_photos(route):
        inputs = route.fetch().json()
        route.fulfill(json={"items": [each | {"text": ""} for each in inputs["items"] * 2]})

    page.route("**/v1/run-inputs?*", as_two_photos)
    page.reload()
    expect(page.locator("tbody tr .row-link")).to_have_text(["Run"])

    def with_nine_cents_spent(route):
        overview = route.fetch().json()
        overview["periods"][-1]["cost_usd"] = "0.09"
        route.fulfill(json=overview)

    page.route("**/v1/overview?*", with_nine_cents_spent)
    page.go_back()
    ticks = page.locator(".by-run .chart").last.locator(".tick")
    expect(ticks).to_have_text(["US$0.0000", "US$0.0500", "US$0.1000"])
    page.unroute_all(behavior="wait")

    desk.meta.add_number(PHONE_NUMBER_ID, "another-token")
    phone.staff("messages", text="Olá! Aqui é a Ana.")
    page.goto(f"/console#/inbox/{phone.conversation.id}")
    expect(page.locator(".trouble")).to_contain_text("BALIE_WHATSAPP_ACCESS_TOKEN")
    expect(page.locator(".is-queued .delivery")).to_have_text("On hold")
    page.goto("/console#/overview")
    expect(page.get_by_role("switch")).to_have_text("Cut off from WhatsApp")
