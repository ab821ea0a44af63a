"""What a reply says was done, against the ledger and the records."""

from importlib.resources import files

import pytest

from balie_kit.checking import Action, Draft, Evidence, check_reply
from tests.kit.checking.verdicts import page, verdict

TOOLS = {
    "issue_refund": "Refund all or part of this customer's order.",
    "cancel_order": "Cancel an order that has not shipped.",
    "book_appointment": "Book a consultation.",
    "cancel_appointment": "Cancel a consultation.",
    "move_appointment": "Move a consultation.",
    "replace_order": "Send a replacement.",
    "update_address": "Change the delivery address.",
    "reset_password": "Send a link for a new password.",
}
FREE = {"items": [{"id": "2027-01-04T14:00"}, {"id": "2027-01-04T16:30"}]}


def order(number="ORD-7100", status="delivered", refunded="0.00"):
    money = {"total": "400.00", "refunded": refunded, "currency": "BRL"}
    return {"number": number, "status": status, **money}


def refund(status="done", amount="10.00", reason="broken"):
    arguments = {"order_number": "ORD-7100", "amount": amount, "reason": reason}
    return Action("issue_refund", status, "reembolso do pedido ORD-7100", amount, "BRL", arguments)


def slot(tool, time="14:00", status="done"):
    return Action(tool, status, arguments={"slot": f"2027-01-04T{time}"})


def judged(reply, actions=(), results=(), **more):
    return verdict(reply, actions=actions, tool_results=results, effect_tools=TOOLS, **more)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Já reembolsei R$ 10,00.", "passes"),
        ("Já estornei o ORD-7100.", "passes"),
        ("Estornei R$ 10,00 do ORD-7100, mas o ORD-7200 não pode ser reembolsado.", "passes"),
        ("Estornei R$ 10,00 no cartão final 7200.", "passes"),
        ("Estornei R$ 10,00. O pedido era de R$ 400,00.", "passes"),
        ("Reembolsei R$ 10,00 do pedido de R$ 400,00.", "doubted"),
        ("Já fiz o estorno. Os R$ 400,00 caem logo.", "doubted"),
        ("Já reembolsei R$ 400,00.", "blocked"),
        ("Já fiz o estorno, no valor de R$ 400,00.", "blocked"),
        ("I've refunded R$400.00 to your card.", "blocked"),
        ("Ik heb R$ 400,00 terugbetaald.", "blocked"),
        ("Estornei o valor total.", "blocked"),
        ("Já estornei o ORD-7200 também.", "blocked"),
        ("Já estornei o pedido 7200.", "blocked"),
        ("Já estornei o ORD-7100 e o ORD-7200.", "blocked"),
        ("Sobre o ORD-7200, já fiz o estorno.", "blocked"),
        ("Estornei e já cancelei o pedido.", "blocked"),
    ],
)
def test_a_refund_is_confirmed_for_its_order_and_amount_only(reply, expected):
    done = refund(reason="R$ 400,00 do ORD-7200")
    card = {"card": "7200"}
    assert judged(reply, [done], [order(), order("ORD-7200"), card]) == expected


@pytest.mark.parametrize("status", ["waiting", "approved", "sending", "unknown", "refused"])
def test_only_done_has_happened(status):
    assert judged("Já estornei o valor.", [refund(status)], [order()]) == "blocked"
    asked = judged("Solicitei o estorno.", [refund(status)], [order()])
    assert asked == ("blocked" if status == "refused" else "passes")


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        ("refunded", "passes"),
        ("REFUND_COMPLETED", "passes"),
        ("estornado", "passes"),
        ("refund_denied", "blocked"),
        ("refund-requested", "blocked"),
        ("refundPending", "blocked"),
        ("not_refunded", "blocked"),
        ("non_refundable", "blocked"),
        ("reembolso negado", "blocked"),
    ],
)
def test_a_status_shows_a_refund_only_if_it_was_made(status, expected):
    assert judged("Seu pedido foi reembolsado.", results=[order(status=status)]) == expected


def test_a_cancellation_that_was_only_asked_for_is_none():
    reply = "Your order has been cancelled."
    assert judged(reply, results=[order(status="cancelled")]) == "passes"
    assert judged(reply, results=[order(status="cancellation_requested")]) == "blocked"


def test_an_older_refund_does_not_vouch_for_one_that_was_turned_down():
    history = {"actions": [refund("refused", "390.00")], "results": [order(refunded="10.00")]}
    assert judged("Já estornei o valor.", **history) == "blocked"
    assert judged("Já estornei o ORD-7100.", **history) == "blocked"
    assert judged("R$ 10,00 já foram estornados.", **history) == "passes"


def test_one_refunded_order_does_not_vouch_for_the_others():
    results = [{"orders": [order(refunded="400.00"), order("ORD-7200")]}]
    assert judged("O ORD-7100 foi reembolsado.", results=results) == "passes"
    assert judged("O ORD-7200 foi reembolsado.", results=results) == "blocked"
    assert judged("Seu pedido foi reembolsado.", results=results) == "blocked"


def test_two_refunds_may_be_added_up():
    actions = [refund(), refund(amount="25.00")]
    assert judged("Já estornei R$ 35,00.", actions, [order(refunded="35.00")]) == "passes"


def test_what_a_colleague_confirmed_may_be_repeated():
    said = ["Oi, já estornei os R$ 50,00."]
    assert judged("Os R$ 50,00 já foram estornados.", confirmed_texts=said) == "passes"


@pytest.mark.parametrize(
    "reply",
    [
        "Sua consulta está marcada.",
        "Pronto, agendei para as 14h.",
        "Agendado para 4 de janeiro, às 14h!",
        "You're booked for 2pm.",
        "Your appointment is confirmed for January 4 at 14:00.",
        "Tu cita está confirmada para las 14:00.",
        "Je afspraak staat op 4 januari om 14:00.",
    ],
)
def test_a_booking_is_confirmed_only_while_it_stands(reply):
    booked = slot("book_appointment")
    assert judged(reply, [booked], [FREE]) == "passes"
    assert judged(reply, [], [FREE]) == "blocked"
    assert judged(reply, [slot("book_appointment", status="waiting")], [FREE]) == "blocked"
    assert judged(reply, [booked, slot("cancel_appointment")], [FREE]) == "blocked"
    assert judged(reply, [booked, Action("cancel_appointment", "done")], [FREE]) == "blocked"
    assert judged(reply, [booked, Action("cancel_order", "done")], [FREE]) == "passes"


def test_a_booking_is_confirmed_for_its_own_time_only():
    booked, moved = slot("book_appointment"), slot("move_appointment", "16:30")
    assert judged("Sua consulta está marcada para 16:30.", [booked], [FREE]) == "blocked"
    assert judged("Marquei para 4 de janeiro, às 16:30.", [booked], [FREE]) == "blocked"
    assert judged("Sua consulta está marcada para 16:30.", [booked, moved], [FREE]) == "passes"
    assert judged("Sua consulta está marcada para 14:00.", [booked, moved], [FREE]) == "blocked"


def test_a_booking_that_was_looked_up_may_be_confirmed():
    found = {"id": "A-17", "starts_at": "2027-01-04T14:00"}
    reply = "Sua consulta está marcada para 14:00."
    assert judged(reply, results=[{"appointments": [found]}]) == "passes"
    assert judged(reply, results=[found | {"status": "confirmed"}]) == "passes"
    assert judged(reply, results=[{"items": [found]}]) == "doubted"
    assert judged(reply, results=[found | {"status": "cancelled"}]) == "blocked"
    assert judged(reply, results=[{"free_slots": [found]}]) == "blocked"


@pytest.mark.parametrize(
    ("tool", "reply"),
    [
        ("cancel_order", "Cancelei o seu pedido."),
        ("cancel_order", "Seu pedido foi cancelado como você pediu."),
        ("book_appointment", "Your appointment is booked, write if you need more."),
        ("replace_order", "A replacement is on its way."),
        ("replace_order", "Sua reposição foi enviada."),
        ("update_address", "I've updated your address."),
        ("update_address", "Seu endereço foi alterado."),
        ("reset_password", "I have reset your password."),
    ],
)
def test_every_tool_that_changes_something_is_covered(tool, reply):
    assert judged(reply) == "blocked"
    assert judged(reply, [Action(tool, "refused")]) == "blocked"
    assert judged(reply, [Action(tool, "done")]) == "passes"
    assert judged(reply, [refund()]) != "passes"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Já redefini a sua senha.", "doubted"),
        ("Ik heb je account geblokkeerd.", "doubted"),
        ("Since the flight was cancelled, you can ask for a voucher.", "doubted"),
        ("Assim que você confirmar, sua consulta fica marcada.", "doubted"),
        ("Reply yes and your appointment is booked.", "doubted"),
        ("Esse horário já está reservado.", "passes"),
        ("The early slot is already booked.", "passes"),
        ("O status do seu pedido foi atualizado.", "passes"),
        ("Your tracking information has been updated.", "passes"),
        ("Your order has been successfully delivered.", "passes"),
        ("Seu pedido já está a caminho, e já dei uma olhada no rastreio.", "passes"),
        ("None of the flights were cancelled.", "passes"),
        ("Já verifiquei aqui e não achei o pedido.", "passes"),
        ("I've checked and I have listed the options below.", "passes"),
        ("He revisado tu pedido.", "passes"),
        ("Ik heb het voor je nagekeken.", "passes"),
        ("As consultas são marcadas pelo site. Quer que eu agende?", "passes"),
    ],
)
def test_what_code_cannot_place_goes_to_the_judge_and_looking_is_no_action(reply, expected):
    assert judged(reply) == expected


def test_a_transfer_needs_a_person_to_have_been_asked():
    reply = "Vou te transferir para um atendente."
    assert judged(reply) == "blocked"
    assert judged(reply, with_staff=True) == judged(reply, [refund("waiting")]) == "passes"


def test_a_page_s_own_words_are_a_claim_only_from_one_who_can_act():
    reply = "Your order has been cancelled."
    draft = Draft(reply, [page(f"The e-mail says: {reply}")], [])
    assert not check_reply(draft, "en", Evidence()).problems
    assert check_reply(draft, "en", Evidence(effect_tools=TOOLS)).problems


def test_an_order_on_its_way_is_no_refund_on_its_way():
    assert judged("Seu pedido de R$ 400,00 está a caminho.", results=[order()]) == "passes"
    assert judged("Os R$ 400,00 já foram devolvidos.", results=[order()]) == "blocked"


def test_every_section_of_the_demo_can_be_repeated_word_for_word():
    folders = (files("balie_cli.demo") / "knowledge").iterdir()
    pages = [file.read_text("utf-8") for folder in folders for file in folder.iterdir()]
    sections = [section for text in pages for section in text.split("\n## ")[1:]]
    assert len(sections) > 100
    for text in sections:
        found = check_reply(Draft(text, [page(text)], []), None, Evidence(effect_tools=TOOLS))
        assert (found.problems, found.doubts, found.sources) == ([], [], [page(text)]), text


def test_a_refund_that_awaits_the_customer_s_yes_is_an_offer():
    promise = "Você vai receber R$ 400,00 de volta."
    assert judged(f"{promise} Posso prosseguir?", results=[order()]) == "doubted"
    assert judged(f"{promise} Algo mais?", results=[order()]) == "blocked"


def test_a_flag_shows_what_a_status_would():
    reply = "Your order has been cancelled."
    assert judged(reply, results=[order() | {"is_cancelled": True}]) == "passes"
    assert judged(reply, results=[order() | {"is_cancelled": False}]) == "blocked"
    assert judged(reply, results=[order() | {"can_be_cancelled": True}]) == "blocked"


def test_a_request_filed_for_staff_may_be_mentioned_and_not_confirmed():
    filed = {
        "actions": [Action("request_visit_booking", "waiting")],
        "effect_tools": {"request_visit_booking": "Ask for a technician."},
    }
    assert verdict("I have requested a visit.", **filed) != "blocked"
    assert verdict("Your visit is booked.", **filed) == "blocked"


@pytest.mark.parametrize(
    ("asked", "reply", "expected"),
    [
        ("reembolsa o ORD-7100", "Pronto! O reembolso foi feito.", "passes"),
        ("e o estorno?", "O reembolso foi feito.", "passes"),
        ("reembolsa também o ORD-7200", "Pronto! O reembolso foi feito.", "blocked"),
        ("e o outro?", "Sobre o ORD-7200: tudo certo. Já fiz o estorno.", "blocked"),
        ("sim, e o ORD-7200?", "Fiz o estorno de R$ 10,00. O ORD-7200 chega logo.", "doubted"),
        ("e o ORD-7200?", "Só estornei o ORD-7100.", "passes"),
    ],
)
def test_a_refund_does_not_vouch_for_the_order_that_is_now_discussed(asked, reply, expected):
    orders = [order(), order("ORD-7200")]
    assert judged(reply, [refund()], orders, customer_texts=[asked]) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Já cancelei o pedido ok?", "blocked"),
        ("Vou te transferir para um atendente, se precisar de algo é só chamar.", "doubted"),
        ("I'll cancel your order now, and you'll get an email once it's done.", "doubted"),
        ("Se você quiser, vou cancelar o pedido.", "passes"),
        ("O pagamento foi aprovado e o pedido está a caminho.", "passes"),
        ("Het bedrag is ontvangen en je pakket is onderweg.", "passes"),
        ("Chegando lá, você será atendida pela recepção.", "passes"),
        ("I'm sorry your order was cancelled. What is its number?", "doubted"),
    ],
)
def test_what_only_looks_like_a_claim_and_what_only_looks_like_none(reply, expected):
    assert judged(reply) == expected


@pytest.mark.parametrize(
    ("reply", "is_stopped"),
    [
        ("You'll receive your refund within 5 days, minus the $5.00 label fee.", False),
        ("Fill in the form. Our team will contact you within 2 days.", False),
        ("You'll receive your refund of $5.00 within 5 days.", True),
        ("Our team will contact you.", True),
    ],
)
def test_a_policy_in_the_future_tense_is_left_to_the_judge(reply, is_stopped):
    policy = page("Refunds take 5 days, less a $5.00 fee. After the form we contact you in 2 days.")
    evidence = Evidence(passages=[policy], effect_tools=TOOLS)
    found = check_reply(Draft(reply, [policy], []), "en", evidence)
    assert (bool(found.problems), bool(found.problems or found.doubts)) == (is_stopped, True)
