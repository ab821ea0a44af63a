"""Invitations and new links, in Chromium."""

from playwright.sync_api import expect

from tests.agent.console.test_agent_pages import press


def test_an_invitation_asks_before_it_replaces_a_session_and_ends_with_a_password(desk, visit):
    def link():
        return desk.json("POST", "/v1/staff/links", json={"name": "Íris"})["path"]

    page, invitation = visit("team", name="Helena"), link()
    page.goto(invitation)
    expect(page.get_by_text("You are signed in as Helena")).to_be_visible()
    press(page, "Stay signed in as Helena")
    expect(page.locator(".me")).to_contain_text("Helena")

    page.context.clear_cookies()
    page.goto(invitation)
    page.reload()  # neither the admin's look nor a reload uses it up
    expect(page.get_by_role("button", name="Keep my password")).to_have_count(0)
    page.get_by_label("New password").fill("a long password")
    press(page, "Save and sign in")
    expect(page.locator(".me")).to_contain_text("Íris")
    assert page.request.get("/v1/session").json()["member"]["has_password"]

    page.goto(link())
    press(page, "Keep my password")
    expect(page.locator(".me")).to_contain_text("Íris")
    assert "link" not in page.url
