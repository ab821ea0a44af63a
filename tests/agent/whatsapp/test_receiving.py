"""What got a 200 is stored, once, and one bad item harms no other."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from balie_agent.channels.whatsapp.content import read_content
from balie_agent.channels.whatsapp.envelope import split
from balie_kit import clock
from tests.fakes.meta import VERIFY_TOKEN
from tests.fakes.webhooks import Item, batch, message, signed, status, text, webhook
from tests.support.desk import RETURNS
from tests.support.whatsapp import Phone, handled, settle, until

PATH = "/webhooks/whatsapp"


def stored(desk, containing):
    query = "SELECT kind, status, reason FROM agent_inbox WHERE body LIKE :like"
    return desk.rows(query, like=f"%{containing}%")


def test_a_question_gets_one_cited_reply_that_says_it_is_from_a_bot(desk, phone):
    question = phone.write(RETURNS)

    [reply] = phone.replies()
    assert reply.startswith("Sou um assistente automático. Para falar com uma pessoa")
    assert "30 dias" in reply
    assert reply.splitlines()[-1].startswith("Fonte: Trocas e devoluções (https://")
    assert len(desk.claude.requests) == 1
    [receipt] = until(lambda: desk.meta.receipts)
    assert (receipt["message_id"], receipt["typing_indicator"]) == (question.id, {"type": "text"})
    assert "assistente automático" not in phone.ask("Oi")


def test_the_handshake_returns_the_bare_challenge_for_our_token_only(desk):
    def shake(token, path=PATH):
        query = {"hub.mode": "subscribe", "hub.verify_token": token, "hub.challenge": "1158201444"}
        return desk.get(path, params=query)

    assert shake(VERIFY_TOKEN).text == "1158201444"
    assert [shake(token).status_code for token in ("wrong", "", "é")] == [403] * 3
    assert shake(VERIFY_TOKEN, f"{PATH}/nobody").status_code == 403


def test_a_wrong_or_missing_signature_stores_nothing(desk):
    body = webhook(item := text("oi"))
    redumped = signed(body) | {"content": json.dumps(body).encode()}
    odd = signed(body) | {"headers": {"X-Hub-Signature-256": "sha256=é".encode()}}

    for request in (signed(body, "another secret"), {"json": body}, redumped, odd):
        assert desk.post(PATH, **request).status_code == 403
    assert not stored(desk, item.id)


@pytest.mark.parametrize("content", [b"", b"{", b"\xff\xfe\xfd", b"[" * 200_000])
def test_a_signed_body_that_is_no_json_is_refused(desk, content):
    assert desk.post(PATH, **signed(content)).status_code == 422


def test_a_batch_gives_each_customer_their_own_messages(desk):
    ana, bia = Phone(desk), Phone(desk)
    first = webhook(
        text("Oi", sender=ana.user), text("Olá", sender=bia.user), status("wamid.other", "read")
    )
    second = webhook(text("Bom dia", sender=ana.user))

    assert desk.post(PATH, **signed(batch(first, second))).status_code == 200

    settle(desk)
    assert [m.text for m in ana.messages(author="customer")] == ["Oi", "Bom dia"]
    assert [m.text for m in bia.messages(author="customer")] == ["Olá"]
    assert (ana.customer.name, bia.customer.name) == (ana.user.name, bia.user.name)
    assert ana.received and len(bia.received) == 1


def test_a_batch_of_metas_largest_size_is_stored_whole(desk):
    items = [status(f"wamid.many{n}", "sent", callback_data="not ours") for n in range(1000)]
    desk.deliver(*items)

    assert len(stored(desk, "wamid.many")) == 1000
    desk.sql("DELETE FROM agent_inbox WHERE body LIKE '%wamid.many%'")


def test_unknown_types_and_fields_are_kept(desk, phone):
    value = {"event": "APPROVED", "message_template_name": "novel_field", "score": float("nan")}
    change = {"field": "message_template_status_update", "value": value}
    assert desk.post(PATH, **signed({"entry": [{"changes": [change]}]})).status_code == 200
    assert desk.post(PATH, **signed(["novel_shape"])).status_code == 200
    phone.post(message, "hologram", {"depth": "novel_type"})

    assert "não consigo abrir" in phone.replies()[0]
    assert stored(desk, "novel_type") == [("message", "handled", None)]
    assert [row.status for row in stored(desk, "novel_field")] == ["ignored"]
    assert [row.status for row in stored(desk, "novel_shape")] == ["ignored"]


def test_a_bad_item_is_kept_with_its_reason_and_sinks_nothing(desk, phone):
    nobodys = Item("messages", {"id": "wamid.nobodys", "type": "text", "text": 7}, None)
    desk.deliver(nobodys, text("Oi", sender=phone.user, at=10**9 * 9))

    assert len(phone.replies()) == 1
    assert stored(desk, "nobodys") == [("message", "failed", "It does not say whom it is from.")]
    assert [alert["kind"] for alert in desk.staff.alerts()] == ["inbox_item_failed"]


def test_an_item_that_keeps_failing_lets_the_next_pass_and_is_tried_later(desk, phone, monkeypatch):
    def fragile(data):
        if data["text"]["body"] == "Bom dia":
            raise KeyError("Bom dia")
        return read_content(data)

    with monkeypatch.context() as patch:
        patch.setattr("balie_agent.channels.whatsapp.incoming.read_content", fragile)
        poison = phone.write("Bom dia")
        phone.ask("Oi")
    assert stored(desk, poison.id) == [("message", "failed", "KeyError")]

    desk.skip(seconds=11)
    assert len(phone.wait_for(2)) == 2


def test_nul_and_lone_surrogates_are_stored_safely(desk):
    phone = Phone(desk)
    phone.user = type(phone.user)("A\x00na\ud800", phone.user.phone, phone.user.user_id)

    assert phone.ask("Oi\x00 \ud83d tudo bem? 😀", id="wamid.\x00\udc00")
    assert phone.messages()[0].text == "Oi\ufffd \ufffd tudo bem? 😀"
    assert phone.customer.name == "A\ufffdna\ufffd"


def test_the_same_webhook_twenty_times_at_once_is_one_message(desk, phone):
    request = signed(webhook(text("Oi", sender=phone.user)))

    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda _: desk.post(PATH, **request).status_code, range(20)))

    assert answers == [200] * 20
    assert len(phone.replies()) == len(phone.messages(author="customer")) == 1


def test_history_is_in_metas_order_whatever_the_order_of_arrival(desk, phone):
    now = clock.now()
    phone.write("terceira", at=now - timedelta(seconds=10))
    phone.write("primeira", at=now - timedelta(seconds=30))
    phone.write("segunda", at=now - timedelta(seconds=30))

    settle(desk)
    newest_first = [m["text"] for m in desk.items(f"{phone.path}/messages")]
    assert newest_first[-3:] == ["terceira", "segunda", "primeira"]


def test_a_webhook_25_hours_late_does_not_open_the_window(desk, phone):
    phone.write(RETURNS, at=clock.now() - timedelta(hours=25))

    assert phone.replies() == []
    assert "over 24 hours ago" in phone.last_out().details["error"]
    assert phone.conversation.state == "waiting"
    assert "assistente automático" in phone.ask("Oi")


def test_a_late_webhook_does_not_close_the_window(desk, phone):
    phone.ask("Oi")
    assert phone.ask("Olá", at=clock.now() - timedelta(hours=25))


def test_a_replay_stays_a_duplicate_after_its_customer_is_erased(desk, phone):
    item = phone.write("Oi, aqui é a Zuleica")
    phone.report(phone.wait_for(1)[0], "read")
    desk.deliver(status("wamid.unknown", "sent", to=phone.user, callback_data="not ours"))
    desk.deliver(Item("user_preferences", {"wa_id": phone.user.phone, "value": "stop"}, None))
    settle(desk)
    customer = phone.customer

    desk.json("POST", "/v1/customers/erase", json={"customer_id": customer.id})
    desk.deliver(item)

    assert not stored(desk, customer.phone)
    assert len(phone.replies()) == 1


def test_a_group_message_is_not_answered_in_private(desk, phone):
    item = phone.write("Oi", group_id="group-1")

    handled(desk)
    assert [row.status for row in stored(desk, item.id)] == ["ignored"]
    assert phone.replies() == []


NAMES = "entry changes value metadata phone_number_id messages statuses contacts id type from text"
ANY_JSON = st.recursive(
    st.none() | st.floats() | st.integers() | st.text() | st.sampled_from(NAMES.split()),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(NAMES.split()), inner),
    max_leaves=12,
)
TYPES = ["text", "image", "interactive", "location", "contacts", "order", "button", "reaction"]


@given(ANY_JSON, st.sampled_from(TYPES))
def test_any_json_becomes_items_and_any_message_has_content(anything, type):
    body = webhook(message(type, anything), Item("statuses", anything, None))

    for item in split(anything) + split(body):
        assert item.body().isascii() and item.key("default") and item.lane("default")
        assert isinstance(read_content(item.data).text, str)
