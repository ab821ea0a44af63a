"""Whole conversations: bursts, orders, refunds, and the 24-hour window."""

import asyncio
import threading
from datetime import timedelta

import pytest

from balie_agent.config.texts import TEXTS
from balie_kit import clock
from tests.fakes.brains import call, say, script
from tests.fakes.meta import Error
from tests.fakes.webhooks import (
    BRAZILIAN,
    MEXICAN,
    WITHOUT_NINTH_DIGIT,
    WITHOUT_PHONE,
    User,
    echo,
    message,
)
from tests.support.whatsapp import Phone, handled, settle, until

TEMPLATE = {"name": "update", "language": {"pt": "pt_BR", "en": "en_US"}}
DESK = {"config": {"whatsapp": {"template": TEMPLATE}}}
DONE = say("Certo, anotei.")

pytestmark = pytest.mark.parametrize("module_desk", ["sqlite"], indirect=True)


@pytest.fixture(autouse=True)
def fresh_shop_and_template(desk):
    desk.shop.reset()
    desk.meta.add_template("update", "pt_BR", "Novidade: {{1}} Responda por aqui.")


def refund(number, amount):
    return call("issue_refund", order_number=number, amount=amount, reason="chegou quebrado")


def gated(reply):
    """A brain that answers once its gate is set."""
    gate = threading.Event()

    async def brain(_request):
        await asyncio.to_thread(gate.wait, 30)
        return reply

    return brain, gate


def looks_up(number):
    return lambda request: (
        DONE if request.last_results else call("lookup_order", order_number=number)
    )


def found(desk):
    settle(desk)
    return not desk.claude.requests[-1].last_results[0].is_error


@pytest.mark.parametrize(
    ("user", "order", "recorded_as", "is_theirs"),
    [
        (WITHOUT_NINTH_DIGIT, "ORD-1040", None, True),
        (MEXICAN, "ORD-1045", None, True),
        (User("Sol", "5491155550105", "AR.1"), "ORD-1045", "+54 11 5555-0105", True),
        (User("Loja", "551135550106", "BR.landline"), "ORD-1045", "+5511935550106", False),
        (MEXICAN, "ORD-1042", None, False),
    ],
)
def test_a_phone_matches_the_shops_form_of_it(desk, user, order, recorded_as, is_theirs):
    desk.claude.brain = looks_up(order)
    desk.shop.edit = recorded_as and (lambda body: body | {"customer_phone": recorded_as})

    Phone(desk, user).write(order)

    assert found(desk) is is_theirs


def test_one_with_no_phone_shares_their_own_contact_and_their_question_goes_on(desk):
    zoe = Phone(desk, WITHOUT_PHONE)
    desk.claude.brain = looks_up("ORD-1038")
    card = {"phones": [{"phone": "+31 6 55550104", "wa_id": "31655550104"}]}
    own = card | {"origin": "contact_request"}

    assert zoe.ask("Waar is mijn bestelling ORD-1038?").endswith(TEXTS["share_contact"]["nl"])
    assert zoe.received[0].body["interactive"]["type"] == "request_contact_info"
    assert not desk.shop.requests

    zoe.post(message, "contacts", [own])

    assert found(desk) and zoe.customer.phone == "31655550104"
    assert "Waar is mijn bestelling" in desk.claude.requests[-1].text
    assert len(zoe.replies()) == 2


@pytest.mark.parametrize(
    ("origin", "context"), [("other", None), (None, None), ("contact_request", {"forwarded": True})]
)
def test_any_other_card_proves_nothing(desk, origin, context):
    nosy = Phone(desk, User("Rui", None, f"BR.nosy{origin}".replace("_", "")))
    desk.claude.brain = looks_up("ORD-1042")
    card = {"origin": origin, "phones": [{"phone": "+5511955550101", "wa_id": BRAZILIAN.phone}]}

    nosy.post(message, "contacts", [card], context=context)

    settle(desk)
    assert nosy.customer.phone is None and not desk.shop.requests


def test_a_late_message_never_repeats_an_effect(desk):
    phone = Phone(desk, BRAZILIAN)
    slow, gate = gated(DONE)
    desk.claude.brain = script(refund("ORD-1042", "89.90"), slow, refund("ORD-1042", "89.90"), DONE)
    phone.write("Quero o reembolso do ORD-1042")
    until(lambda: len(desk.claude.requests) == 2)
    phone.write("chegou quebrado, devolve o dinheiro")
    handled(desk)
    gate.set()

    [reply] = phone.replies()
    assert "Concluído: reembolso" in reply
    assert desk.shop.paid == [("ORD-1042", "89.90")]


@pytest.mark.parametrize("how", ["api", "echo", "opt-out"])
def test_once_the_bot_must_stop_a_call_in_flight_sends_and_does_nothing(desk, phone, how):
    slow, gate = gated(refund("ORD-1041", "74.50"))
    desk.claude.brain = script(slow, DONE)
    desk.shop.edit = lambda body: body | {"customer_phone": f"+{phone.user.phone}"}
    phone.write("Quero o reembolso do ORD-1041")
    until(lambda: desk.claude.requests)
    if how == "api":
        phone.staff("take-over")
    elif how == "echo":
        desk.deliver(echo("Deixa comigo.", to=phone.user))
    else:
        phone.write("stop")
    handled(desk)
    gate.set()

    assert phone.replies() == ([TEXTS["opted_out"]["pt"]] if how == "opt-out" else [])
    assert not desk.shop.writes and phone.conversation.state != "bot"


def test_a_refund_approved_at_hour_25_arrives_by_template(desk):
    phone = Phone(desk, BRAZILIAN)
    desk.claude.brain = script(refund("ORD-1035", "249.00"), DONE)
    assert "Aguardando a aprovação" in phone.ask("Quero o reembolso do ORD-1035")
    assert any("approv" in notice.lower() for notice in desk.staff.notices())
    [approval] = desk.items("/v1/approvals", status="pending")
    before = len(phone.received)

    desk.skip(hours=25)
    desk.json("POST", f"/v1/approvals/{approval['id']}/approve", json={})

    sent = phone.wait_for(before + 1)[-1]
    assert sent.type == "template" and sent.text.startswith("Novidade: Concluído: reembolso de")
    assert phone.last_out().details["sent_as_template"] == "update"
    assert not desk.meta.refusals


@pytest.mark.parametrize("told", ["answer", "status", "both"])
def test_when_meta_finds_the_window_closed_the_template_goes_once(desk, phone, told):
    if told != "status":
        desk.meta.close_window(phone.user)
    phone.ask("Oi")
    if told == "status":
        phone.report(phone.received[0], "failed", error=131047)
    elif told == "both":
        refused = desk.meta.refusals[0].body["biz_opaque_callback_data"]
        phone.report(phone.received[0], "failed", error=131047, callback_data=refused)

    settle(desk)
    [template] = [sent for sent in phone.received if sent.type == "template"]
    assert "Como posso ajudar?" in template.text and phone.last_out().status == "sent"


def test_staff_are_told_when_the_template_fails_too(desk, phone):
    desk.meta.script(Error(132015))
    phone.write("Oi", at=clock.now() - timedelta(hours=25))

    assert phone.replies() == []
    assert any("template is paused" in notice for notice in desk.staff.notices())


def test_staff_list_templates_and_send_one(desk, phone):
    desk.meta.add_template("draft", "pt_BR", "Não aprovado", status="PENDING")
    phone.ask("Oi")
    [listed] = desk.items("/v1/whatsapp/templates")
    assert (listed["name"], listed["language"], listed["parameter_count"]) == ("update", "pt_BR", 1)

    template = {"name": "update", "language": "pt_BR", "parameters": ["Chegou!   Vem buscar?"]}
    phone.staff("messages", template=template)

    assert phone.replies()[-1] == "Novidade: Chegou! Vem buscar? Responda por aqui."
    as_service = desk.get("/v1/whatsapp/templates", headers=desk.key_for("service"))
    assert as_service.status_code == 403
    assert desk.get("/v1/whatsapp/templates?number_id=7").status_code == 404
