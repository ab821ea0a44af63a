"""Approval cards, a run's page, orders beside the chat and writing first, in Chromium."""

import asyncio
import re
import threading
from contextlib import contextmanager

from playwright.sync_api import expect

from balie_agent.commerce import customer_orders
from tests.fakes.brains import cite_first_passage, say
from tests.fakes.webhooks import BRAZILIAN, WABA_ID
from tests.support.desk import JOAO, RETURNS
from tests.support.people import obedient, send_photo
from tests.support.programs import wait_until
from tests.support.whatsapp import Phone, settle

DESK = {
    "config": {"whatsapp": {"business_account_id": WABA_ID}, "shop": {"timeout_seconds": 60}},
}
PHONE = {"viewport": {"width": 360, "height": 740}}
CUT_OFF = "cells => cells.filter(c => c.scrollWidth > c.clientWidth).map(c => c.textContent)"


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


@contextmanager
def shop_holding(desk, method):
    """The shop sits on requests with this method. Yields an event that says one has come."""
    asked, may_answer = threading.Event(), threading.Event()

    async def hold(seen):
        while seen.method == method and not may_answer.is_set():
            asked.set()
            await asyncio.sleep(0.02)

    desk.shop.on_request = hold
    try:
        yield asked
    finally:
        may_answer.set()


def test_an_approval_tells_the_orders_story_in_the_readers_language(desk, visit):
    desk.claude.brain = obedient
    phone = Phone(desk, BRAZILIAN)
    phone.ask("ORD-1030 20.00"), phone.ask("ORD-1030 110.00")
    [first] = desk.items("/v1/approvals", status="pending")
    reason = {"reason": "Sem <b>fotos</b>"}
    desk.json("POST", f"/v1/approvals/{first['id']}/reject", json=reason, headers=desk.bruno)
    send_photo(desk)
    phone.ask("ORD-1030 110.00")

    page = visit("approvals", locale="pt-BR", **PHONE)

    card = page.locator(".action")
    expect(card).to_contain_text("Rejeitada por Bruno: “Sem <b>fotos</b>”")
    expect(card).to_contain_text(re.compile(r"Já reembolsadoR\$\s20,00"))
    expect(card.locator(".items li")).to_have_count(len(first["context"]["order"]["items"]))
    expect(card.locator(".said", has_text="Minha cozinha")).to_contain_text("Foto")
    expect(card.locator(".exact dt")).to_have_text(["Pedido", "Valor", "Motivo"])
    assert not re.search(
        "order|amount|delivered|refund|It was", card.inner_text().replace("issue_refund", "")
    )
    assert page.locator(".row-link, main").evaluate_all(CUT_OFF) == []

    page.locator(".row-link").last.click()
    page.get_by_role("dialog").get_by_role("link", name="Conversa").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.locator(".who").click()
    expect(page.get_by_role("dialog").locator(".order", has_text="ORD-1030")).to_be_visible()


def test_cancelling_a_run_says_first_that_its_refund_goes_on(desk, visit):
    desk.claude.brain = obedient
    page = visit("runs")
    with shop_holding(desk, "POST") as asked:
        run = desk.start("ORD-1040 7.00", JOAO)
        wait_until(asked.is_set)
        page.goto(f"/console#/runs/{run['id']}")
        press(page, "Cancel run")
        dialog = page.get_by_role("dialog")
        expect(dialog).to_contain_text(re.compile(r"does not stop.*7\.00.*Being carried out"))
        press(dialog, "Let it run")
        expect(dialog).to_have_count(0)
        assert desk.json("GET", f"/v1/runs/{run['id']}")["stop_reason"] is None
        press(page, "Cancel run")
        press(dialog, "Cancel run")
        expect(page.get_by_text("The action goes ahead")).to_be_visible()
    expect(page.locator("aside.card")).to_contain_text(re.compile("Cancelled.*ORD-1040Done"))
    assert ("ORD-1040", "7.00") in desk.shop.paid


def test_a_trace_has_tables_thresholds_and_times_and_a_missing_run_is_asked_for_once(desk, visit):
    desk.claude.brain = say(
        "Veja:\n\n| Cor | Nota |\n|---|:-:|\n| **azul** | a \\| <i>b</i> |\n\nCerto?"
    )
    tabled = desk.ask("oi")
    desk.claude.brain = cite_first_passage
    searched = desk.ask(RETURNS)
    gate = desk.steps(searched, "input")[0]["data"]["search"]

    page = visit(f"runs/{tabled['id']}")
    expect(page.locator(".preview th")).to_have_text(["Cor", "Nota"])
    expect(page.locator(".preview td")).to_have_text(["azul", "a | <i>b</i>"])
    page.goto(f"/console#/runs/{searched['id']}")
    expect(page.locator(".search-result")).to_contain_text(f"from {gate['threshold']:.0%}")
    timed = re.compile(r"took [\d.,]+ m?s.*at [\d.,]+ m?s")
    expect(page.locator(".step", has_text="Model").last).to_contain_text(timed)

    asked = []
    page.clock.install()
    page.on("request", lambda request: "run_gone" in request.url and asked.append(request.url))
    page.goto("/console#/runs/run_gone")
    expect(page.get_by_text("This run does not exist")).to_be_visible()
    page.clock.run_for(5000)
    page.get_by_role("link", name="Runs").last.click()
    expect(page.get_by_role("link", name=RETURNS)).to_be_visible()
    assert len(asked) == 1


def test_the_chat_works_while_the_shop_hangs_and_then_shows_their_orders(desk, visit, monkeypatch):
    monkeypatch.setattr(customer_orders, "PATIENCE_SECONDS", 120)  # the test ends the wait
    desk.claude.brain = obedient
    zoe = {"email": "zoe@example.com"}
    desk.ask("ORD-1038 3.00", zoe)
    run = desk.ask("Hallo daar", zoe)
    with shop_holding(desk, "GET") as asked:
        page = visit(f"inbox/{run['conversation_id']}")
        expect(page.locator(".from-customer")).to_contain_text("Hallo daar")
        wait_until(asked.is_set)
        page.get_by_role("textbox", name="Reply").fill("Ik kijk even.")
        press(page, "Send")
        expect(page.locator(".from-staff")).to_contain_text("Ik kijk even.")
    orders = page.get_by_role("region", name="Orders")
    expect(orders.locator(".order")).to_have_count(1)
    orders.get_by_text("ORD-1038", exact=True).click()
    expect(orders.get_by_text("Prensa francesa")).to_be_visible()
    expect(orders).to_contain_text(re.compile(r"Earlier refunds.*3\.00"))


def test_staff_write_first_with_a_template_and_a_refusal_keeps_what_they_typed(desk, visit):
    desk.meta.add_template("lembrete", "pt_BR", "Olá {{nome}}, até amanhã.")
    stopped, new = Phone(desk), Phone(desk)
    stopped.ask("parar")
    page = visit()
    press(page, "New conversation")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Phone").fill(f"+{stopped.user.phone}")
    dialog.get_by_label("nome").fill(" Bia ")
    expect(dialog.locator(".preview")).to_have_text("Olá Bia, até amanhã.")
    press(dialog, "Send template")
    expect(dialog.get_by_role("alert")).to_contain_text("asked not to be sent")

    local = new.user.phone.removeprefix("55")
    dialog.get_by_label("Phone").fill(f"\u202a({local[:2]}) {local[2:7]}\u2011{local[7:]}\u202c")
    press(dialog, "Send template")

    expect(page.locator(".message")).to_contain_text(re.compile("Olá Bia, até amanhã.*Ana"))
    settle(desk)
    assert [sent.text for sent in new.received] == ["Olá Bia, até amanhã."]
