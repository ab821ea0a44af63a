"""Each kind of message, and who it is from."""

from dataclasses import replace
from datetime import timedelta

import pytest

from balie_kit import clock
from tests.fakes.brains import hang, say, script
from tests.fakes.webhooks import Item, User, button_reply, edit, media, message, revoke, text
from tests.support.whatsapp import Phone, handled, settle, until


def changed_number(old, new, **members):
    system = {"type": "user_changed_number", "wa_id": new.phone, "user_id": new.user_id} | members
    return message("system", system, sender=replace(old, user_id=None))


def heard(desk):
    settle(desk)
    return desk.claude.requests[-1].text


def asked(phone):
    return [each.text for each in phone.messages(author="customer")]


def test_buttons_lists_and_places_reach_the_model_as_words(desk, phone, monkeypatch):
    monkeypatch.setattr(desk.claude, "brain", "[OFF_TOPIC]")  # four questions would be too many
    row = {"id": "order:1", "title": "Pedido ORD-1", "description": "Cafeteira"}
    place = {"name": "Portaria", "address": "Kerkstraat 1", "latitude": 52.1, "longitude": 4.3}
    for item, words in [
        (button_reply("more", "Ver detalhes"), "Ver detalhes"),
        (message("interactive", {"type": "list_reply", "list_reply": row}), "ORD-1\nCafeteira"),
        (message("button", {"payload": "resume", "text": "Continuar"}), "Continuar"),
        (message("location", place), "Portaria, Kerkstraat 1 (52.1, 4.3)"),
    ]:
        item.body |= {"from": phone.user.phone, "from_user_id": phone.user.user_id}
        desk.deliver(item)
        assert words in heard(desk)
    assert phone.conversation.language == "pt"


def test_a_quote_brings_the_quoted_text_along_but_never_someone_elses(desk, phone):
    reply = phone.ask("Oi")

    phone.write("Esse mesmo", quoting=phone.received[0].id)
    assert f"In reply to: {reply}" in heard(desk)

    Phone(desk).write("Esse mesmo", quoting=phone.received[0].id)
    assert "In reply to" not in heard(desk)


def test_reactions_and_stickers_are_shown_to_staff_and_start_no_run(desk, phone):
    phone.post(message, "reaction", {"message_id": "wamid.x", "emoji": "👍"})
    phone.post(media, "sticker", "1", "image/webp")

    assert phone.replies() == desk.meta.receipts == []
    seen = [(each.kind, each.text, each.run_id) for each in phone.messages()]
    assert seen == [("reaction", "👍", None), ("sticker", "", None)]


def test_an_edit_while_the_reply_is_written_changes_what_is_answered(desk, phone):
    desk.claude.brain = script(hang(), say("Olá! Como posso ajudar?"))
    original = phone.write("Oi, falo sobre abacaxi")
    until(lambda: desk.claude.requests)

    phone.post(edit, original, "Oi, falo sobre goiaba")

    assert len(phone.replies()) == 1
    assert "goiaba" in heard(desk) and "abacaxi" not in str(desk.claude.requests[-1].body)
    assert asked(phone) == ["Oi, falo sobre goiaba"]


def test_a_revoke_while_the_reply_is_written_leaves_no_reply_and_no_text(desk, phone):
    desk.claude.brain = hang()
    original = phone.write("Oi, minha senha é jabuticaba")
    until(lambda: desk.claude.requests)

    phone.post(revoke, original)

    assert phone.replies() == []
    assert [(each.kind, each.text) for each in phone.messages()] == [("revoked", "")]
    assert phone.conversation.state == "bot"
    assert not desk.rows("SELECT 1 FROM agent_inbox WHERE body LIKE '%jabuticaba%'")


def test_an_edit_of_an_answered_message_is_answered_anew_and_an_older_edit_is_not(desk, phone):
    original = phone.write("Oi")
    settle(desk)

    edited_at = clock.now()
    phone.post(edit, original, "Bom dia", at=edited_at)
    assert len(phone.replies()) == 2
    phone.post(edit, original, "Boa noite", at=edited_at - timedelta(seconds=5))
    assert len(phone.replies()) == 2
    assert asked(phone) == ["Oi", "Bom dia"]

    phone.post(revoke, original)
    assert asked(phone) == ["", ""]


def test_an_edit_or_revoke_that_overtakes_its_message_still_counts(desk, phone):
    edited, revoked = text("Boa noite", sender=phone.user), text("Olá", sender=phone.user)
    phone.post(edit, edited, "Bom dia")
    phone.post(revoke, revoked)
    handled(desk)
    desk.deliver(edited, revoked)

    assert asked(phone) == ["Bom dia", ""]


def test_nobody_can_change_another_customers_message(desk, phone):
    original = phone.write("Oi")
    Phone(desk).post(revoke, original)

    settle(desk)
    assert asked(phone) == ["Oi"]


def test_one_with_no_phone_or_no_user_id_is_answered_by_the_other(desk):
    hidden = Phone(desk, User("Zoë", None, "NL.ENT.abc123", username="zoe"))
    legacy = Phone(desk, User("Rui", "5215555559999", None))

    assert hidden.ask("Oi") and legacy.ask("Oi")
    assert (hidden.received[0].recipient, hidden.received[0].to) == ("NL.ENT.abc123", None)
    assert (legacy.received[0].recipient, legacy.received[0].to) == (None, "+5215555559999")


def test_the_phone_is_an_alias_that_comes_and_goes(desk):
    user = User("Ana", "553188880001", "BR.alias")
    Phone(desk, replace(user, user_id=None)).ask("Oi")
    Phone(desk, replace(user, phone="5531988880001")).write("Olá")
    Phone(desk, replace(user, phone=None)).write("Bom dia")

    assert asked(Phone(desk, user)) == ["Oi", "Olá", "Bom dia"]
    assert Phone(desk, user).customer.phone == "5531988880001"
    settle(desk)


def test_a_recycled_phone_opens_nothing_of_its_previous_owner(desk, phone):
    phone.ask("Oi, sou a Zuleica")
    successor = Phone(desk, User("Rui", phone.user.phone, "BR.successor"))

    successor.ask("Oi")

    assert "Zuleica" not in str(desk.claude.requests[-1].body)
    assert successor.conversation.id != phone.conversation.id
    assert (phone.customer.phone, successor.customer.phone) == (None, phone.user.phone)


def notice_with_previous_id(old, new):
    return changed_number(old, new, previous_user_id=old.user_id)


def user_id_update(old, new):
    ids = {"previous": old.user_id, "current": new.user_id}
    return Item("user_id_update", {"wa_id": new.phone, "user_id": ids}, None)


@pytest.mark.parametrize("notice", [changed_number, notice_with_previous_id, user_id_update])
@pytest.mark.parametrize("notice_is_late", [False, True])
def test_a_changed_number_keeps_its_history(desk, phone, notice, notice_is_late):
    moved = Phone(desk)
    phone.ask("Oi")
    if notice_is_late:
        moved.ask("Olá")
    desk.deliver(notice(phone.user, moved.user))
    if not notice_is_late:
        moved.ask("Olá")
    handled(desk)
    phone.write("Bom dia")  # from the old number, delayed on its way

    assert asked(moved) == ["Oi", "Olá", "Bom dia"]
    assert moved.customer.phone == moved.user.phone
    assert (len(moved.replies()), len(phone.replies())) == (2, 1)

    newcomer = Phone(desk, replace(Phone(desk).user, phone=phone.user.phone))
    newcomer.ask("Oi")
    assert asked(newcomer) == ["Oi"]
