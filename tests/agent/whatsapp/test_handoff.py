"""People step in and out, and customers opt out and in. All of it in quote mode."""

from datetime import timedelta

import pytest

from balie_agent.config.texts import TEXTS
from balie_kit import clock
from tests.fakes.webhooks import echo
from tests.support.desk import FLIGHTS, RETURNS
from tests.support.whatsapp import settle

DESK = {"model": False, "public_url": "https://support.example.com/"}
NOTICE = TEXTS["handoff"]["pt"]

pytestmark = pytest.mark.parametrize("module_desk", ["sqlite"], indirect=True)


def test_asking_for_a_person_gets_one_notice_and_staff_get_the_reason(desk, phone):
    assert phone.ask("Quero falar com um atendente, sou a Zuleica").endswith(NOTICE)
    phone.write("atendente")
    phone.write(FLIGHTS)

    assert sum(NOTICE in reply for reply in phone.replies()) == 1
    assert "30 dias" in phone.ask(RETURNS)
    assert desk.staff.notices() == [
        "A customer is waiting for a person: The customer asked for a person.\n"
        f"https://support.example.com/console#/inbox/{phone.conversation.id}"
    ]


def test_staff_reply_and_hand_back_and_the_old_reason_is_gone(desk, phone):
    phone.ask("atendente")
    phone.staff("take-over")
    desk.meta.receipts.clear()
    phone.write(RETURNS)
    settle(desk)
    phone.staff("messages", text="São 30 dias.")
    phone.staff("hand-back")

    assert phone.replies()[1:] == ["São 30 dias."] and not desk.meta.receipts
    assert phone.ask("Oi") == TEXTS["greeting"]["pt"]
    assert (phone.conversation.state, phone.conversation.handoff_reason) == ("bot", None)


def test_typing_in_the_business_app_takes_over(desk, phone):
    desk.deliver(echo("Oi, aqui é a Márcia.", to=phone.user))
    phone.write("Oi")
    desk.deliver(echo("Resolvido!", to=phone.user))

    assert phone.replies() == []
    assert [each.author for each in phone.messages()] == ["staff", "customer", "staff"]
    assert (phone.conversation.state, phone.conversation.assignee) == (
        "human",
        "WhatsApp Business app",
    )


def test_an_echo_from_before_the_hand_back_takes_nothing_over(desk, phone):
    phone.ask("Oi")
    phone.staff("take-over")
    phone.staff("hand-back")

    desk.deliver(echo("Pronto.", to=phone.user, at=clock.now() - timedelta(minutes=5)))

    assert phone.conversation.state == "bot" and phone.messages(author="staff")


def test_the_language_follows_the_customer_but_not_ok_or_an_order_number(desk, phone):
    reply = phone.ask("Hoeveel garantie zit er op een espressoapparaat?")
    assert reply.startswith(TEXTS["introduction"]["nl"]) and "\n\nBron: " in reply

    assert phone.ask("ok") == TEXTS["acknowledgement"]["nl"]
    assert TEXTS["handoff"]["nl"] in phone.ask("ZX-991042")


def test_an_opt_out_stops_everything_until_the_customer_opts_in(desk, phone):
    assert phone.ask("PARAR.") == TEXTS["opted_out"]["pt"]
    phone.write("parar")
    assert phone.conversation.state == "bot"

    phone.write(RETURNS)
    assert phone.conversation.state == "waiting"
    desk.post(f"{phone.path}/take-over", json={})
    desk.post(f"{phone.path}/messages", json={"text": "Oi!"})
    phone.staff("hand-back")
    assert len(phone.replies()) == 1 and not desk.meta.receipts

    assert phone.ask("Começar") == TEXTS["greeting"]["pt"]
    assert "30 dias" in phone.ask(RETURNS)


def test_cancelling_an_order_is_no_opt_out(phone):
    assert phone.ask("cancelar meu pedido")
    assert phone.customer.opted_out_at is None
