"""The playground, approvals, runs, knowledge, gaps and overview, in Chromium."""

import re

from playwright.sync_api import expect

from tests.fakes.brains import call, cite_first_passage, hang, say, script, stop
from tests.support.programs import wait_until
from tests.support.shop import Fault

DESK = {"agent": {"collection": "browsed"}, "config": {"shop": {"timeout_seconds": 2}}}
OPENING = "# Horário da loja\n\nA loja abre às 9 horas e fecha às 18 horas. <i>Sempre</i>."


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def refund(desk, order, amount):
    asked = call("issue_refund", order_number=order, amount=amount, reason="<b>Quebrado</b>")
    desk.claude.brain = script(asked, say("Sinto muito."))
    return desk.ask(f"Quero o reembolso do {order}")


def test_an_upload_becomes_searchable_and_the_playground_shows_why(desk, visit):
    desk.claude.brain = cite_first_passage
    page = visit("knowledge", role="support")
    expect(page.get_by_text("No documents yet")).to_be_visible()
    files = {"horario.md": OPENING.encode(), "broken.pdf": b"no PDF"}
    page.locator(".drop-zone input").set_input_files(
        [{"name": name, "mimeType": "", "buffer": content} for name, content in files.items()]
    )
    expect(page.locator(".job", has_text="horario.md")).to_contain_text("Searchable")
    expect(page.locator(".job", has_text="broken.pdf")).to_contain_text("not a PDF")
    expect(page.get_by_text("Not calibrated")).to_be_visible()

    page.get_by_role("link", name="Playground").click()
    page.get_by_label("Customer").select_option(label="João Brandão")
    page.get_by_role("textbox").fill("A que horas a loja abre?")
    page.keyboard.press("Enter")
    expect(page.locator(".from-bot")).to_contain_text("9 horas")
    expect(page.locator(".trace")).to_contain_text(
        re.compile(r"\$0\.00\d+.*The whole collection, with no search", re.DOTALL)
    )
    desk.claude.brain = script(call("list_orders"), say("Qual deles?"))
    page.keyboard.type("Quero ver meus pedidos\n")
    expect(page.locator(".trace")).to_contain_text("ORD-1040")
    page.locator(".chip").first.click()
    expect(page.locator(".trace")).to_contain_text("A que horas a loja abre?")

    page.get_by_role("link", name="Knowledge").click()
    press(page, "Horário da loja")
    expect(page.locator(".chunk")).to_contain_text("fecha às 18 horas")
    press(page, "Delete")
    press(page.get_by_role("dialog", name="Delete this document?"), "Delete")
    expect(page.get_by_text("No documents yet")).to_be_visible()


def test_a_gap_is_answered_and_only_web_links_are_links(desk, visit):
    desk.claude.brain = call("handoff_to_human", reason="Unknown")
    desk.ask("Tem estacionamento para clientes?")
    page = visit("gaps")
    press(page.locator(".gap", has_text="estacionamento"), "Write the answer")
    expect(page.get_by_label("Title")).to_have_value("")
    page.keyboard.type("Vagas")
    page.locator("textarea").fill("Sim, o estacionamento é gratuito para clientes.")
    press(page, "Add to the documents")
    expect(page.get_by_text("now finds this answer")).to_be_visible()
    expect(page.locator(".gap", has_text="estacionamento")).to_have_count(0)

    for id, url in {"bad": "javascript:alert(1)", "good": "https://example.com/"}.items():
        document = {"title": id, "text": f"Estacionamento <img src=x> {id}", "url": url}
        desk.json("PUT", f"/v1/knowledge/browsed/document?id={id}", json=document)
    page.goto("/console#/knowledge")
    page.get_by_label("Question").fill("Tem estacionamento?")
    press(page, "Search")
    expect(page.locator(".passage", has_text="<img src=x>")).to_have_count(2)
    expect(page.locator(".passage a")).to_have_attribute("href", "https://example.com/")

    page.get_by_role("button", name="Vagas").click()
    press(page, "Edit")
    page.get_by_label("Text").fill("Agora o estacionamento é pago.")
    press(page, "Save")
    expect(page.get_by_text("Saved, and searchable")).to_be_visible()
    press(page, "Search")
    expect(page.locator(".search-result")).to_contain_text("Agora o estacionamento é pago.")


def test_approving_rejecting_and_settling(desk, visit):
    desk.shop.faults.append(Fault(500))
    refund(desk, "ORD-1042", "89.90")
    refund(desk, "ORD-1035", "249.00")
    refund(desk, "ORD-1030", "150.00")
    page = visit("approvals")
    dialog = page.get_by_role("dialog")
    press(page.locator(".action", has_text="ORD-1035"), "Approve")
    expect(dialog).to_contain_text("249.00")
    expect(dialog).to_contain_text("<b>Quebrado</b>")
    press(dialog, "Approve")
    press(page.locator(".action", has_text="ORD-1030"), "Reject")
    dialog.get_by_label("Reason").fill("Fora da política")
    press(dialog, "Reject")
    expect(page.get_by_text("Nothing to approve")).to_be_visible()
    wait_until(lambda: len(desk.shop.paid) == 2)
    assert desk.shop.paid == [("ORD-1042", "89.90"), ("ORD-1035", "249.00")]
    [rejected] = desk.items("/v1/approvals", status="rejected")
    assert (rejected["decided_by"], rejected["decision_reason"]) == ("Ana", "Fora da política")

    desk.rows("UPDATE agent_effects SET settle_after = created_at RETURNING id")
    press(page, "It happened")
    expect(dialog.get_by_label("Amount that was paid")).to_have_value("89.90")
    dialog.get_by_label("Amount that was paid").fill("65,50")
    press(dialog, "It happened")
    expect(page.get_by_role("row", name="ORD-1042")).to_contain_text("Done")
    expect(page.get_by_role("row", name="ORD-1042")).to_contain_text("65.50")


def test_from_a_failure_in_the_overview_to_its_run_then_cancelling_and_pausing(desk, visit):
    desk.claude.brain = stop("refusal")
    desk.ask("Uma pergunta recusada")
    page = visit("overview")
    expect(page.locator(".by-run .tile", has_text="Failed").locator("strong")).to_have_text("1")
    assert page.locator(".by-run .plot rect.bad").last.bounding_box()["height"] > 0
    page.get_by_role("link", name="The model refused").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Uma pergunta recusada").click()
    expect(page.locator(".steps")).to_contain_text("The model refused")

    desk.claude.brain = hang()
    run = desk.start("Uma pergunta demorada")
    page.goto(f"/console#/runs/{run['id']}")
    press(page, "Cancel run")
    expect(page.get_by_role("button", name="Cancel run")).to_have_count(0)
    assert desk.ended(run)["status"] == "cancelled"

    page.keyboard.press("4")
    page.get_by_role("switch").click()
    press(page, "Pause")
    expect(page.get_by_text("Paused: support")).to_be_visible()
    assert desk.ask("Olá, tudo bem com o pedido?")["stop_reason"] == "paused"
    page.get_by_role("switch").click()
    expect(page.get_by_text("Paused: support")).to_have_count(0)


def test_a_page_that_cannot_load_says_so_and_recovers(visit):
    page = visit("inbox/conv_gone")
    expect(page.get_by_text("This conversation does not exist")).to_be_visible()
    page.context.set_offline(True)
    page.get_by_role("link", name="Team").click()
    expect(page.get_by_text("This could not be loaded")).to_be_visible()
    expect(page.get_by_text("No connection")).to_be_visible()
    page.context.set_offline(False)
    press(page, "Try again")
    expect(page.get_by_role("row", name="Ana")).to_be_visible()
    expect(page.get_by_text("No connection")).to_be_hidden()
