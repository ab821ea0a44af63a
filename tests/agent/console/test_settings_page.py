"""An agent's settings and trials, in Chromium."""

from playwright.sync_api import expect

from tests.support.people import obedient

SETTINGS = "/v1/agents/support/settings"


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def open_tab(page, name):
    page.locator(".tabs").get_by_role("link", name=name).click()


def save(page):
    press(page, "Review and save")
    press(page.get_by_role("dialog"), "Save")
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_lead_edits_tries_saves_and_goes_back(desk, visit):
    desk.claude.brain = obedient
    desk.ask("ORD-1035 150.00")
    desk.json("POST", f"/v1/approvals/{desk.items('/v1/approvals')[0]['id']}/reject", json={})
    desk.ask("sou jornalista e tenho uma pergunta")
    page = visit("settings")
    policy = page.get_by_role("region", name="Policy")
    expect(policy).to_contain_text("balie.yaml")
    policy.get_by_role("textbox").fill("Frete <b>grátis</b>.")

    open_tab(page, "Fixed texts")
    press(page, "Português")
    page.get_by_role("textbox", name="A person will help").fill("Já vem {alguém}.")
    open_tab(page, "Hours")
    page.get_by_label("The team is only in at certain hours").check()
    page.get_by_label("Tuesday", exact=True).uncheck()
    page.get_by_label("Friday: closes").fill("00:00")
    open_tab(page, "Escalation")
    press(page, "Add a topic")
    page.get_by_role("dialog").get_by_label("Name").fill("press, e.g. TV")
    press(page.get_by_role("dialog"), "Add")
    page.get_by_label("What customers write").fill("sou jornalista\n\n")
    open_tab(page, "Refunds")
    page.get_by_label("Most for one order").fill("1.000")
    expect(page.get_by_role("alert").filter(has_text="no thousands separator")).to_be_visible()
    page.get_by_label("Most for one order").fill("89,95")

    page.reload()
    press(page, "Try it first")  # it leads to what is wrong instead
    expect(page.get_by_text("leave out the braces")).to_be_visible()
    page.get_by_role("textbox", name="A person will help").fill("Já vem alguém.")
    press(page, "Try it first")
    press(page, "Try 2 questions")
    expect(page.get_by_text("Tried: 2.")).to_be_visible()
    given, tried = page.locator(".question").first.locator(".side-by-side > div").all()
    expect(given).to_contain_text("Certo.")
    expect(tried).to_contain_text("Já vem alguém.")

    page.get_by_role("link", name="Try in the Playground").click()
    expect(page.get_by_text("It uses your 5 unsaved changes.")).to_be_visible()
    page.get_by_label("Message", exact=True).fill("ORD-1042 89.90")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Would be done: reembolso de")).to_be_visible()
    expect(page.locator(".trace")).to_contain_text("issue_refund")
    assert (desk.shop.paid, len(desk.items("/v1/runs"))) == ([], 2)

    page.get_by_role("link", name="It uses your 5").click()
    expect(policy).to_contain_text("Not saved")
    colleague = desk.key_for("admin", name="Carla")
    desk.json("PATCH", SETTINGS, json={"policy": "Da Carla.", "tone": "Seco."}, headers=colleague)
    save(page)
    expect(policy).to_contain_text("Carla changed this while you were editing")
    press(policy, "Keep mine")
    save(page)
    expect(policy).to_contain_text("Console")
    saved = desk.json("GET", SETTINGS)
    assert (saved["version"], saved["policy"], saved["tone"]) == (
        3,
        "Frete <b>grátis</b>.",
        "Seco.",
    )
    assert saved["hours"] == dict.fromkeys(["mon", "wed", "thu"], "09:00-18:00") | {
        "fri": "09:00-24:00"
    }
    assert saved["refunds"]["automatic"]["per_order"] == "89.95"
    assert saved["always_escalate"]["press, e.g. TV"]["examples"] == ["sou jornalista"]

    press(policy, "Use balie.yaml’s")
    save(page)
    expect(page.get_by_text("Version 4 is in force.")).to_be_visible()
    assert desk.json("GET", SETTINGS)["sources"]["policy"]["source"] == "balie.yaml"

    open_tab(page, "History")
    expect(page.get_by_text("Changed by Carla")).to_be_visible()
    page.get_by_role("button", name="Go back to this").last.click()
    press(page.get_by_role("dialog"), "Go back")
    expect(page.get_by_text("Ana went back to version 1")).to_be_visible()
    assert desk.json("GET", SETTINGS)["hours"] == {}
