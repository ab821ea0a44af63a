"""Signing in and working the inbox, in Chromium."""

import re
from datetime import timedelta

from playwright.sync_api import expect
from sqlalchemy import update

from balie_agent.console.routes import STATIC
from balie_agent.schema.conversations import Conversation
from balie_kit import clock
from tests.fakes import webhooks
from tests.fakes.brains import call, script
from tests.support.desk import RETURNS
from tests.support.whatsapp import Phone, settle

HOSTILE = "<img src=x onerror=alert(1)><script>alert(2)</script>"
PERSON = "Quero falar com um atendente"


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def waiting_customer(desk, user=None):
    phone = Phone(desk, user)
    phone.ask(PERSON)
    return phone, f"inbox/{phone.conversation.id}"


def test_an_invited_colleague_chooses_a_password_and_is_later_revoked(visit):
    admin = visit("team")
    press(admin, "Invite someone")
    admin.get_by_label("Name").fill("ana")
    press(admin, "Make a link")
    expect(admin.get_by_role("alert")).to_contain_text("already someone called Ana")
    admin.get_by_label("Name").fill("Bia")
    press(admin, "Make a link")
    link = admin.get_by_role("textbox", name=re.compile("^Link")).input_value()
    admin.keyboard.press("Escape")

    bia = visit(name="Someone else")
    bia.goto(link)
    press(bia, "I am Bia")
    bia.get_by_label("New password").fill("a long password")
    press(bia, "Save and sign in")
    expect(bia.locator(".me")).to_contain_text("Bia")
    assert "link" not in bia.url
    assert bia.evaluate("document.cookie") == ""
    expect(bia.get_by_role("link", name="Team")).to_have_count(0)
    bia.locator(".me").click()
    press(bia, "Sign out")
    expect(bia.get_by_role("heading", name="Sign in to Balie")).to_be_visible()
    bia.goto(link)
    expect(bia.get_by_text("This link was used already")).to_be_visible()
    bia.get_by_label("Name").fill("bia")
    bia.get_by_label("Password").fill("a long password")
    bia.keyboard.press("Enter")
    expect(bia.get_by_role("heading", name="Inbox")).to_be_visible()

    press(admin.get_by_role("row", name="Bia"), "Revoke")
    press(admin.get_by_role("dialog"), "Revoke")
    expect(bia.get_by_text("Your session has ended")).to_be_visible()


def test_a_half_typed_reply_survives_a_live_update_and_a_reload(desk, visit):
    phone, address = waiting_customer(desk)
    page = visit(address)
    box = page.get_by_role("textbox", name="Reply")
    box.press_sequentially("Olá, é a Ana")
    for _ in "é a Ana":
        page.keyboard.press("ArrowLeft")
    phone.write("tem alguém aí?")
    expect(page.get_by_role("log")).to_contain_text("tem alguém aí?")
    page.keyboard.type("aqui ")
    page.reload()
    expect(box).to_have_value("Olá, aqui é a Ana")

    press(page, "Private note")
    page.keyboard.type("cliente antigo")
    press(page, "Add note")
    expect(page.locator(".message.is-note")).to_contain_text("cliente antigo")
    press(page, "Reply")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".chat-header")).to_contain_text("With you")
    expect(box).to_have_value("")
    assert phone.replies()[-1] == "Olá, aqui é a Ana"
    assert not any("antigo" in text for text in phone.replies())
    phone.report(phone.received[-1], "read")
    expect(page.locator(".from-staff .delivery")).to_have_text("Read")
    press(page, "Resolve")
    expect(page.get_by_role("log")).to_contain_text("Ana resolved it")


def test_a_reply_whose_answer_was_lost_is_kept_and_sent_once(desk, visit):
    phone, address = waiting_customer(desk)
    page = visit(address)

    def lose_answer(route):
        if route.request.method != "POST":
            return route.continue_()
        route.fetch()
        return route.abort()

    page.route("**/messages", lose_answer)
    box = page.get_by_role("textbox", name="Reply")
    box.fill("uma vez")
    press(page, "Send")
    expect(page.get_by_text("Balie cannot be reached")).to_be_visible()
    expect(page.locator("[aria-busy]")).to_have_count(0)
    page.unroute("**/messages")
    press(page, "Send")
    expect(box).to_have_value("")
    assert phone.replies()[1:] == ["uma vez"]


def test_hostile_text_is_shown_as_text_and_a_photo_as_a_photo(desk, visit):
    phone, address = waiting_customer(desk, webhooks.User(HOSTILE, "5511900000001", "BR.31"))
    desk.claude.brain = script(
        call("draft_reply", text=HOSTILE), call("handoff_to_human", reason=HOSTILE)
    )
    phone.write(HOSTILE)
    settle(desk)
    page = visit(address)
    photo = desk.meta.add_media(
        page.screenshot(clip={"x": 0, "y": 0, "width": 9, "height": 9}), "image/png"
    )
    drawing = desk.meta.add_media((STATIC / "icon.svg").read_bytes(), "image/svg+xml")
    phone.post(webhooks.media, "image", photo, "image/png")
    phone.post(webhooks.media, "document", drawing, "image/svg+xml", filename="<b>x.svg")
    for place in [".chat-header", ".conversations", ".from-customer >> nth=1", ".is-draft"]:
        expect(page.locator(place)).to_contain_text(HOSTILE)
    expect(page.locator("a.attachment")).to_contain_text("x.svg")
    expect(page.locator("main img")).to_have_js_property("naturalWidth", 9)
    page.locator(".is-draft").get_by_role("link", name="Why?").click()
    expect(page.locator(".steps")).to_contain_text(HOSTILE)
    expect(page.locator("main img, main script")).to_have_count(0)
    page.goto("/console#/gaps")
    expect(page.locator(".gaps")).to_contain_text(HOSTILE)


def test_taking_over_from_a_colleague_editing_a_draft_and_marking_a_question(desk, visit):
    phone = Phone(desk)
    desk.claude.brain = script(
        call("draft_reply", text="São 30 dias"), call("handoff_to_human", reason="x")
    )
    phone.ask(RETURNS)
    desk.json("POST", f"{phone.path}/take-over", headers=desk.bruno)
    page = visit()
    page.keyboard.press("/")
    page.route(re.compile("q=slow$"), lambda route: None)  # it is never answered
    with page.expect_request(re.compile("q=slow$")):
        page.keyboard.type("slow")
    with page.expect_event("requestfailed", lambda request: request.url.endswith("q=slow")):
        page.get_by_role("searchbox").fill(phone.user.phone)
    expect(page.locator(".conversation-row", has_text="With Bruno")).to_be_visible()
    page.get_by_role("searchbox").blur()
    page.keyboard.press("j")
    expect(page.get_by_text("Bruno has this conversation")).to_be_visible()
    press(page, "Take over")
    press(page.get_by_role("dialog"), "Take over")
    expect(page.get_by_role("dialog")).to_have_count(0)
    press(page, "Edit")
    page.keyboard.type(", viu?")
    press(page, "Send")
    expect(page.locator(".is-draft")).to_have_count(0)
    assert phone.replies()[-1] == "São 30 dias, viu?"

    press(page, "Mark for the golden set")
    page.get_by_label("Yes").check()
    page.get_by_label("pt/trocas-e-devolucoes.md").check()
    press(page, "Save")
    expect(page.get_by_label("Mark for the golden set").first).to_have_attribute(
        "aria-pressed", "true"
    )
    press(page, "Hand back")
    expect(page.locator(".chat-header")).to_contain_text("With the bot")
    page.goto("/console#/gaps/golden")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert '"document_ids": ["pt/trocas-e-devolucoes.md"]' in download.value.path().read_text()


def test_a_template_is_sent_from_a_phone_in_portuguese(desk, visit):
    desk.meta.add_template("novidade", "pt_BR", "Novidade sobre {{1}}")
    phone, address = waiting_customer(desk)
    closed = update(Conversation).values(customer_wrote_at=clock.now() - timedelta(hours=25))
    desk.rows(closed.filter_by(id=phone.conversation.id).returning(Conversation.id))
    page = visit(address, locale="pt-BR", viewport={"width": 360, "height": 700})
    expect(page.get_by_text("O cliente pediu uma pessoa.")).to_be_visible()
    press(page, "Escolher um modelo")
    page.get_by_label("Valor 1").fill("ORD-7")
    press(page, "Enviar modelo")
    expect(page.get_by_role("log")).to_contain_text("Novidade sobre ORD-7")
    assert phone.wait_for(2)[1].type == "template"
    page.get_by_label("Voltar à lista").click()
    for name in [
        "approvals",
        "playground",
        "overview",
        "knowledge",
        "gaps",
        "runs",
        "team",
        "inbox",
    ]:
        press(page, "Mais")
        page.locator(f".sidebar [data-page={name}]").click()
        expect(page.locator(f".sidebar [data-page={name}]")).to_have_attribute(
            "aria-current", "page"
        )
        expect(page.locator(".loading")).to_have_count(0)
        assert page.locator("main").evaluate("main => main.scrollWidth") <= 360, name


def test_a_new_waiting_customer_appears_and_raises_a_notification(desk, visit):
    waiting_customer(desk)
    page = visit(permissions=["notifications"])
    expect(page).to_have_title(re.compile(r"^\(\d+\) Inbox"))
    page.evaluate("""() => {
        window.Notification = class extends Notification {
            constructor(...given) { super(...given); document.body.dataset.notified = this.title; }
        };
    }""")
    phone, _ = waiting_customer(desk)
    expect(page.locator(".conversations")).to_contain_text(phone.user.name)
    expect(page.locator("body")).to_have_attribute(
        "data-notified", re.compile("customers are waiting")
    )
