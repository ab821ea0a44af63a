"""Drafts, files, saved replies and assigning, and presses that must not land, in Chromium."""

import io
import wave

from playwright.sync_api import expect

from tests.agent.console.test_inbox_pages import press
from tests.fakes import webhooks
from tests.support.desk import RETURNS
from tests.support.whatsapp import Phone, settle

DESK = {"model": False, "agent": {"draft_only": True}}


def visit_customer(desk, visit, *texts, user=None):
    phone = Phone(desk, user)
    for text in texts:
        phone.write(text)
        settle(desk)
    page = visit(f"inbox/{phone.conversation.id}")
    return phone, page, page.get_by_role("textbox", name="Reply")


def test_each_draft_keeps_its_own_edit_and_that_is_what_leaves(desk, visit):
    phone, page, box = visit_customer(desk, visit, "oi", RETURNS, "obrigado")
    drafts = page.locator(".is-draft")
    box.fill("minha resposta")
    press(drafts.first, "Edit")
    box.fill("não deve sair")
    press(drafts.first, "Discard")
    expect(drafts).to_have_count(2)
    expect(box).to_have_value("minha resposta")

    press(drafts.first, "Edit")
    assert "30 dias" in box.input_value() and "sair" not in box.input_value()
    box.fill("*30 dias*\n+ R$ 10 de frete")
    expect(drafts.first).to_contain_text("+ R$ 10 de frete")
    press(drafts.first, "Send draft")
    expect(drafts).to_have_count(1)
    assert phone.replies() == ["*30 dias*\n+ R$ 10 de frete"]
    expect(box).to_have_value("minha resposta")

    press(drafts, "Edit")
    box.fill("quase perdido")
    desk.delete(f"{phone.path}/drafts/{phone.messages(status='draft')[0].id}")
    expect(box).to_have_value("minha resposta\n\nquase perdido")


def test_nothing_is_resolved_by_a_second_click_or_unseen(desk, visit):
    phone, page, box = visit_customer(desk, visit, "oi\n" * 80)
    button = page.get_by_role("button", name="Take over").bounding_box()
    spot = (button["x"] + 4, button["y"] + 10)
    page.mouse.click(*spot)
    page.keyboard.type("j1")
    expect(page.locator(".chat-header")).to_contain_text("With you")
    at_spot = "([x, y]) => document.elementFromPoint(x, y).closest('button')?.textContent"
    assert page.evaluate(at_spot, spot) in (None, "Assign")
    expect(box).to_have_value("j1")

    page.locator(".chat > .scroller").evaluate("scroller => (scroller.scrollTop = 0)")
    phone.write("só mais uma coisa")
    expect(page.get_by_role("button", name="New messages")).to_be_visible()
    press(page, "Resolve")
    expect(page.get_by_text("has just written again")).to_be_visible()
    expect(page.get_by_role("log").get_by_text("só mais uma coisa")).to_be_in_viewport()
    assert phone.conversation.state == "human"
    press(page, "Resolve")
    expect(page.get_by_role("log")).to_contain_text("Ana resolved it")


def test_a_second_tap_on_a_phone_does_not_resolve_either(desk, visit):
    phone = Phone(desk)
    phone.write("oi")
    settle(desk)
    desk.post(f"{phone.path}/resolve", json={})
    page = visit(f"inbox/{phone.conversation.id}", viewport={"width": 360, "height": 700})
    expect(page.locator(".chat-actions > *")).to_have_count(1)
    button = page.get_by_role("button", name="Take over").bounding_box()
    spot = (button["x"] + button["width"] / 2, button["y"] + 10)
    page.mouse.click(*spot)
    expect(page.get_by_role("button", name="Resolve")).to_be_visible()
    expect(page.locator(".is-settling")).to_have_count(0)
    at_spot = "([x, y]) => document.elementFromPoint(x, y).closest('button')?.textContent"
    assert page.evaluate(at_spot, spot) in (None, "Assign")


def two_seconds_of_silence():
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    return file.getvalue()


def test_a_saved_reply_goes_with_a_photo_and_the_conversation_to_a_colleague(desk, visit):
    desk.json("POST", "/v1/staff/links", json={"name": "Bruno"})
    user = webhooks.User("🌸Lúcia Reis", "5511900000002", "BR.32")
    phone, page, box = visit_customer(desk, visit, "oi", user=user)
    box.press("/")
    press(page, "New saved reply")
    page.get_by_label("Title").fill("Saudação")
    page.get_by_role("textbox", name="Text").fill("Olá, {customer}! Aqui é {me}.")
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_have_count(1)
    page.get_by_label("Search saved replies").fill("saudacao")
    page.keyboard.press("Enter")
    expect(box).to_have_value("Olá, Lúcia! Aqui é Ana.")

    # Over WhatsApp's 5 MB, as a phone's photos are.
    photo = page.screenshot(clip={"x": 0, "y": 0, "width": 9, "height": 9}).ljust(6 * 2**20)
    files = [("foto.png", "image/png", photo), ("lista.csv", "text/csv", b"a;b")]
    given = [dict(zip(("name", "mimeType", "buffer"), each, strict=True)) for each in files]
    page.locator("input[type=file]").set_input_files(given)
    expect(page.locator(".file-tray")).to_contain_text("lista.csv")
    press(page, "Send")
    expect(page.get_by_text("WhatsApp does not take this type of file")).to_be_visible()
    expect(page.locator(".from-staff img")).to_have_js_property("naturalWidth", 9)
    assert phone.replies() == ["Olá, Lúcia! Aqui é Ana."]
    assert desk.meta.file_in(phone.received[0])[1] == "image/jpeg"
    press(page, "Remove lista.csv")
    expect(box).to_have_value("")

    voice = desk.meta.add_media(two_seconds_of_silence(), "audio/wav")
    phone.post(webhooks.media, "audio", voice, "audio/wav")
    expect(page.locator("audio")).to_have_js_property("duration", 2)

    press(page, "Assign")
    page.get_by_role("combobox").select_option("Bruno")
    press(page.get_by_role("dialog"), "Assign")
    expect(page.get_by_role("log")).to_contain_text("Ana assigned it to Bruno")
