"""New versions, websites, conflicts, gaps and calibrating, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.agent.console.test_agent_pages import press
from tests.fakes.brains import call, say
from tests.rag.api.test_sites import Website
from tests.rag.api.test_sites import page as web_page
from tests.support.desk import JOAO
from tests.support.programs import wait_until
from tests.support.rag import rag_api
from tests.support.serving import serve

RETURNS = "# Returns\n\nYou can return any unused product within {} days of its delivery."


@pytest.fixture(scope="module")
def demo_rag(tmp_path_factory):
    """An empty one in its place, which may read the tests' own website."""
    knowledge = {"allow_private_urls": True, "site_pause_seconds": 0}
    with rag_api(tmp_path_factory.mktemp("rag"), knowledge) as rag:
        yield rag


@pytest.fixture
def shelf(demo_rag):
    shelf = demo_rag.shelf("default")
    shelf.put("en/returns.md", RETURNS.format(30), title="Returns")
    yield shelf
    shelf.request("DELETE")


def file(name, days):
    return {"name": name, "mimeType": "", "buffer": RETURNS.format(days).encode()}


def text_of(shelf):
    return shelf.request("GET", "/documents/en/returns.md")["text"]


def test_a_new_version_is_asked_about_and_replaces_the_old(shelf, visit):
    page = visit("knowledge", role="support")
    page.locator(".drop-zone input").set_input_files(file("returns (1).md", 14))
    expect(page.locator(".job")).to_contain_text("a new version of en/returns.md")
    press(page, "Replace it")
    expect(page.locator(".job")).to_contain_text("Searchable")
    assert (shelf.ids(), "14 days" in text_of(shelf)) == (["en/returns.md"], True)

    expect(page.locator("tbody")).to_contain_text("Returns")
    press(page, "Returns")
    page.get_by_role("dialog").locator("input[type=file]").set_input_files(file("other.md", 7))
    expect(page.get_by_role("dialog")).to_have_count(0)
    wait_until(lambda: "7 days" in text_of(shelf))


def test_the_second_editor_sees_the_first_ones_text(shelf, visit):
    page = visit("knowledge")
    press(page, "Returns")
    press(page, "Wordings")
    page.get_by_label("Ways in which").fill("changed my mind\n\n too small ")
    press(page, "Save")
    expect(page.get_by_text("Saved, and searchable")).to_be_visible()

    press(page, "Edit")
    page.get_by_label("Text").fill("Within 10 days.")
    shelf.put("en/returns.md", "Within 60 days.", title="Returns")
    press(page, "Save")
    expect(page.get_by_role("dialog", name="Edit")).to_contain_text("Within 60 days.")
    assert text_of(shelf) == "Within 60 days."
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_have_count(0)
    stored = shelf.request("GET", "/documents/en/returns.md")
    assert (stored["text"], stored["wordings"]) == (
        "Within 10 days.",
        ["changed my mind", "too small"],
    )


def test_a_website_is_added_and_removed(shelf, visit):
    site = Website()
    site.pages = {"/": web_page("Welcome.", "app", "blog/a"), "/app": web_page("")}
    page = visit("knowledge", role="support")
    with serve(site.app) as site.url:
        press(page, "Add a website")
        page.keyboard.type(site.url)
        page.get_by_text("Which pages").click()
        page.get_by_label("Leave out").fill("/blog/\n")
        press(page, "Add")
        expect(page.locator(".site")).to_contain_text("1 page · 1 new or changed")
    expect(page.locator("tbody")).to_contain_text(site.url)
    press(page, "2 skipped")
    expect(page.get_by_role("dialog")).to_contain_text(f"made by JavaScript (1){site.url}/app")
    page.keyboard.press("Escape")
    press(page, "Remove")
    press(page.get_by_role("dialog"), "Remove")
    expect(page.locator("tbody")).not_to_contain_text(site.url)


def test_gaps_are_merged_attached_and_drafted(desk, shelf, visit):
    desk.claude.brain = call("handoff_to_human", reason="Unknown", unanswered=True)
    desk.ask("the mug is ugly, what now")
    desk.ask("my aunt hated her present")
    conversation = desk.ask("Can I park there?", JOAO)["conversation_id"]
    desk.json("POST", f"/v1/conversations/{conversation}/messages", json={"text": "Yes, free."})
    page = visit("gaps")

    press(page.locator(".gap", has_text="mug"), "Merge")
    page.get_by_label("my aunt").check()
    press(page.get_by_role("dialog"), "Merge")
    expect(page.locator(".gap")).to_have_count(2)
    press(page.locator(".gap", has_text="mug"), "Use an existing answer")
    page.get_by_role("radio").check()
    press(page, "Use this answer")
    expect(page.locator(".gap")).to_have_count(1)

    desk.claude.brain = say("Parking is free.")
    press(page, "Write the answer")
    press(page, "Draft it from staff replies")
    expect(page.locator("textarea")).to_have_value("Parking is free.")
    page.get_by_label("Title").fill("Parking")
    press(page, "Add to the documents")
    expect(page.get_by_text("No gaps")).to_be_visible()


def test_a_gate_fitted_to_too_few_is_applied_only_on_request_and_can_be_undone(desk, shelf, visit):
    desk.claude.brain = call("handoff_to_human", reason="Unknown", unanswered=False)
    for start, answerable in (("Can I return", True), ("Who invented", False)):
        for thing in ("a mug", "the coffee", "a filter", "the kettle", "a grinder"):
            run = desk.ask(f"{start} {thing}?")
            asked = desk.items(f"/v1/conversations/{run['conversation_id']}/messages")[-1]
            desk.json("PUT", f"/v1/golden/{asked['id']}", json={"answerable": answerable})
    page = visit("knowledge")
    gate = page.locator(".card", has_text="The gate decides")
    expect(gate).to_contain_text("Marked as answerable5 of 30 needed")

    press(gate, "Calibrate")
    expect(page.get_by_role("dialog")).to_contain_text("5 answerable and 5 unanswerable")
    assert shelf.request("GET")["gate"]["status"] == "default"
    press(page, "Apply it anyway")
    expect(gate.locator(".badge.warn")).to_have_text("Too few questions")

    press(gate, "Use the default")
    press(page.get_by_role("dialog"), "Use the default")
    expect(gate).to_contain_text("Not calibrated")


def test_a_written_page_outlasts_escape_a_blank_title_and_the_session(desk, shelf, visit):
    page = visit("knowledge", name="Wanda")
    token = {"X-CSRF-Token": page.request.get("/v1/session").json()["csrf_token"]}
    page.request.put("/v1/session/password", data={"password": "a long password"}, headers=token)
    press(page, "Write a document")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)

    press(page, "Write a document")
    title = page.get_by_label("Title", exact=True)
    title.fill("   ")
    page.get_by_label("Text").fill("We wrap presents.")
    for open_dialogs in (2, 1, 2, 1):
        page.keyboard.press("Escape")
        expect(page.get_by_role("dialog")).to_have_count(open_dialogs)
    assert warns_on_leaving(page)
    press(page, "Save")
    expect(page.locator("dialog .problem")).to_have_text(
        "Title: Fill this in: spaces alone do not count."
    )

    title.fill("Wrapping")
    page.context.clear_cookies()
    title.evaluate("(input) => input.form.requestSubmit()")
    page.get_by_label("Password").fill("a long password")
    page.get_by_label("Name").fill("Wanda")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Text")).to_have_value("We wrap presents.")
    press(page, "Close")
    press(page, "Discard")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert not warns_on_leaving(page)


def warns_on_leaving(page):
    return page.evaluate("!dispatchEvent(new Event('beforeunload', {cancelable: true}))")


def test_unsent_and_failed_files_show_until_they_are_dealt_with(shelf, visit):
    page = visit("knowledge", locale="es-MX")
    rows, picker = page.locator(".job"), page.locator(".drop-zone input")
    page.evaluate("() => { XMLHttpRequest.prototype.send = () => {} }")  # a connection that hangs
    picker.set_input_files(file("gifts.md", 3))
    expect(rows).to_contain_text("Subiendo")
    assert warns_on_leaving(page)
    page.get_by_role("link", name="Lagunas").click()
    page.get_by_role("link", name="Conocimiento").click()
    expect(rows).to_contain_text("Subiendo")

    later = visit("knowledge", locale="nl-NL")  # as after a reload: the tab's memory, and no file
    later.evaluate(
        "(kept) => Object.assign(sessionStorage, kept)", page.evaluate("({...sessionStorage})")
    )
    later.reload()
    rows, picker = later.locator(".job"), later.locator(".drop-zone input")
    expect(rows).to_contain_text("Niet verstuurd")
    picker.set_input_files({"name": "gifts.md", "mimeType": "", "buffer": b" "})
    expect(rows).to_contain_text("Het bestand bevat geen tekst.")
    press(rows, "Negeren")
    picker.set_input_files(file("gifts.pages", 3))
    expect(rows).to_contain_text("Bestanden van dit type")
    picker.set_input_files({"name": "gifts.txt", "mimeType": "", "buffer": b"We wrap presents."})
    expect(rows).to_have_text([re.compile("gifts.txt.*Doorzoekbaar")])

    picker.set_input_files(file("terms.pdf", 3))
    failed = rows.filter(has_text="geen PDF-bestand")
    press(failed, "Negeren")
    expect(failed).to_have_count(0)
    wait_until(lambda: "terms.pdf" not in str(shelf.request("GET", "/jobs")))
