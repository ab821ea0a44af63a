"""Meta's quirks and outages, floods, and what must still be said or forgotten after them."""

import pytest

from tests.fakes.brains import call, once, say, script
from tests.fakes.meta import Drop, Error
from tests.fakes.webhooks import (
    BRAZILIAN,
    MEXICAN,
    WITHOUT_NINTH_DIGIT,
    echo,
    edit,
    message,
    revoke,
    signed,
    text,
    webhook,
)
from tests.support.desk import RETURNS
from tests.support.people import obedient, places_of
from tests.support.whatsapp import Phone, handled, settle, until, waits_for_a_retry


@pytest.mark.parametrize(
    ("user", "listed"), [(WITHOUT_NINTH_DIGIT, "5531985550102"), (MEXICAN, "525555550103")]
)
def test_a_test_number_is_tried_with_each_form_of_the_phone(desk, monkeypatch, user, listed):
    monkeypatch.setattr(desk.meta, "test_recipients", {listed})
    Phone(desk, user).write("Oi")
    settle(desk)

    assert len(desk.meta.sent_to(listed)) == 1 and not desk.staff.alerts()


def test_a_phone_that_a_test_number_does_not_list_is_given_up_on(desk, phone, monkeypatch):
    monkeypatch.setattr(desk.meta, "test_recipients", set())
    phone.write("Oi")

    assert phone.replies() == [] and "131030" in phone.last_out().details["error"]


@pytest.mark.parametrize(
    ("origin", "shown"),
    [
        ({"referral": {"source_type": "ad", "headline": "Luminária Aurora"}}, "Luminária Aurora"),
        ({"context": {"referred_product": {"product_retailer_id": "LUM-204"}}}, "LUM-204"),
    ],
)
def test_the_model_and_staff_see_which_product_is_meant(desk, phone, origin, shown):
    phone.ask("Quanto custa essa?", **origin)

    assert shown in desk.claude.requests[0].text
    assert shown in desk.items(f"{phone.path}/messages")[-1]["quoted"]


@pytest.mark.parametrize("is_answered", [False, True])
def test_the_text_that_follows_a_placeholder_is_answered(desk, phone, is_answered):
    placeholder = message("unsupported", sender=phone.user, errors=[{"code": 131060}])
    real = text(RETURNS, sender=phone.user, id=placeholder.id)
    if is_answered:
        desk.deliver(placeholder)
        settle(desk)

    desk.deliver(placeholder, real)
    desk.deliver(real, placeholder)

    assert sum("30 dias" in reply for reply in phone.replies()) == 1
    assert len(phone.messages(text=RETURNS)) == 1


def test_a_history_webhook_is_kept_and_not_answered(desk, phone):
    body = webhook(text(RETURNS, sender=phone.user))
    body["entry"][0]["changes"][0]["field"] = "history"

    desk.post("/webhooks/whatsapp", **signed(body)).raise_for_status()

    assert phone.replies() == []
    assert desk.json("POST", "/v1/customers/find", json={"phone": phone.user.phone})[
        "webhook_items"
    ]


@pytest.mark.parametrize("faults", [[], [Drop()]])
def test_an_echo_of_our_own_reply_is_no_takeover(desk, phone, faults):
    desk.meta.script(*faults)
    phone.ask("Oi")
    [sent] = phone.received

    desk.deliver(echo(sent.text, to=phone.user, id=sent.id))
    phone.report(sent, "sent")

    assert (phone.conversation.state, phone.messages(author="staff")) == ("bot", [])


def test_an_hour_of_bare_gateway_errors_loses_and_repeats_nothing(desk, phone, monkeypatch):
    def waits():
        query = "SELECT attempts FROM agent_outbox WHERE status = 'uncertain' AND message_id = :id"
        return sum(each for (each,) in desk.rows(query, id=phone.last_out().id))

    with monkeypatch.context() as patch:
        patch.setattr(desk.meta, "gateway_status", 502)
        phone.write("Oi")
        settle(desk)
        for attempts in (2, 3, 4):
            desk.skip(minutes=20)
            until(lambda attempts=attempts: waits() >= attempts)
    desk.skip(minutes=3)

    phone.wait_for(1)
    assert (len(phone.replies()), phone.conversation.state) == (1, "bot")


@pytest.mark.parametrize("how", ["take-over", "pause"])
def test_a_refund_is_confirmed_though_the_reply_that_held_it_is_stopped(desk, how):
    order = {"take-over": "ORD-1042", "pause": "ORD-1037"}[how]
    phone, before = Phone(desk, BRAZILIAN), len(desk.meta.sent_to(BRAZILIAN))
    desk.claude.brain = obedient
    desk.meta.script(*[Error(131056)] * 2)
    with desk.slowed():
        phone.write(f"{order} 10.00")
        until(lambda: waits_for_a_retry(desk))
        desk.skip(seconds=1)
        until(lambda: waits_for_a_retry(desk, attempts=2))
        desk.json("POST", "/v1/agents/support/pause" if how == "pause" else f"{phone.path}/{how}")
    desk.skip(seconds=5)

    told, *notice = phone.replies()[before:]
    assert len(notice) == (how == "pause")
    assert order in told and "10,00" in told
    assert phone.last_out().author == "system"
    phone.staff("resolve")
    desk.json("POST", "/v1/agents/support/resume")


def test_a_flood_of_stop_and_start_is_obeyed_but_not_confirmed_each_time(desk, phone):
    words = ["stop", "start"] * 25 + ["stop"]
    with desk.slowed():
        desk.deliver(*(text(word, sender=phone.user) for word in words))
        handled(desk)

    assert 30 <= len(phone.replies()) < 45
    assert phone.customer.opted_out_at


def test_a_deleted_card_number_is_gone_from_every_copy(desk, phone):
    desk.claude.brain = script(call("handoff_to_human", reason="Card 4111111111111111"), say(""))
    secret = phone.write("Meu cartao 4111 1111 1111 1111 passa ai?")
    settle(desk)
    desk.claude.brain = lambda _request: say("Pode repetir?")
    desk.deliver(edit(secret, "Meu cartao 4111 1111 1111 1111 passa aqui?", sender=phone.user))
    settle(desk)
    phone.write("Tem em jabuticaba?")
    settle(desk)
    desk.json("PUT", f"/v1/golden/{phone.messages()[0].id}", json={"answerable": False})
    marks = ["4111 1111", "41111111", "Meu cartao"]
    assert "4111" in desk.get("/v1/gaps").text

    phone.post(revoke, secret)

    handled(desk)
    until(lambda: not places_of(desk.database_url, marks), "every copy to go")
    assert "4111" not in desk.get("/v1/gaps").text
    assert ("jabuticaba", "agent_steps.data") in places_of(desk.database_url, ["jabuticaba"])


def test_a_deletion_that_overtakes_its_message_leaves_no_copy(desk, phone):
    secret = text("Cartão 5500 0000 0000 3333", sender=phone.user)
    phone.post(revoke, secret)
    handled(desk)
    desk.deliver(secret)
    handled(desk)
    assert not desk.rows("SELECT 1 FROM agent_inbox WHERE body LIKE '%0000 3333%'")


def test_a_deletion_reaches_the_text_that_an_edit_replaced(desk, phone):
    may_answer = False

    desk.claude.brain = once(lambda: may_answer, say("Qual é o pedido?"))
    secret = phone.write("Cobraram o cartão 5500 0000 0000 4444")
    until(lambda: any("4444" in str(each.messages) for each in desk.claude.requests))
    phone.post(edit, secret, "Cobraram duas vezes")
    handled(desk)
    may_answer = True
    settle(desk)
    phone.post(revoke, secret)
    until(lambda: not places_of(desk.database_url, ["0000 4444"]), "every copy to go")


def test_a_deleted_question_does_not_live_on_in_the_sections_that_were_offered(own_desk):
    desk = own_desk(model=False)
    phone, question = Phone(desk), "vcs entregam em manaus?"
    secret = phone.write(question)
    settle(desk)
    assert (question, "agent_runs.passages") in places_of(desk.database_url, [question])

    phone.post(revoke, secret)

    handled(desk)
    until(lambda: not places_of(desk.database_url, [question]), "every copy to go")
    phone.ask("nenhuma")
    assert question not in desk.get("/v1/gaps").text
