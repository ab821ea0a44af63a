"""The business writes first."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest

from balie_kit import clock
from tests.fakes.brains import say
from tests.fakes.meta import Error
from tests.fakes.webhooks import WABA_ID, WITHOUT_NINTH_DIGIT, status
from tests.support.people import places_of
from tests.support.whatsapp import Phone, handled, settle, until, waits_for_a_retry

DESK = {
    "config": {"whatsapp": {"business_account_id": WABA_ID}, "outreach_per_day": 30},
    "agent": {"collection": None},
}
REMINDER = {"name": "lembrete", "language": "pt_BR", "parameters": {"nome": "Bia", "hora": "14h"}}
TEXT = "Olá Bia, sua consulta é amanhã às 14h."
ANSWER = "nao vou poder, remarca pra quarta"


@pytest.fixture(autouse=True)
def templates(desk):
    desk.meta.add_template("lembrete", "pt_BR", "Olá {{nome}}, sua consulta é amanhã às {{hora}}.")
    desk.meta.add_template("mapa", "pt_BR", "Aqui", {"type": "HEADER", "format": "LOCATION"})
    desk.claude.brain = lambda _request: say("Qual horário prefere?")


def post(phone, headers=None, **fields):
    customer = {"phone": f"+{phone.user.phone}", "name": "Bia"}
    body = {"channel": "whatsapp", "customer": customer, "template": REMINDER} | fields
    return phone.desk.post("/v1/conversations", json=body, headers=headers)


def start(phone, **fields):
    response = post(phone, **fields)
    assert response.status_code == 201, response.text
    return response.json()


def now(desk, outreach):
    settle(desk)
    return desk.json("GET", f"/v1/outreach/{outreach['id']}")


def test_a_reminder_goes_once_and_the_model_knows_of_it_when_the_patient_answers(desk, phone):
    headers = desk.key_for("service") | {"Idempotency-Key": f"881-{phone.user.phone}"}
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(
            lambda _: start(phone, headers=headers, context={"consulta": "c-881"}), range(4)
        )

    assert {each["id"] for each in others} == {first["id"]}
    assert post(phone, headers, context="outra").status_code == 422
    assert phone.replies() == [TEXT] and now(desk, first)["status"] == "sent"
    started = desk.json("GET", f"/v1/conversations/{first['conversation_id']}")
    assert (started["last_message"]["text"], started["window"]["open"]) == (TEXT, False)

    assert phone.ask(ANSWER).endswith("Qual horário prefere?")
    assert (phone.conversation.id, phone.conversation.state) == (first["conversation_id"], "bot")
    assert phone.received[-1].recipient == phone.user.user_id
    seen = str(desk.claude.requests[-1].messages)
    assert TEXT in seen and "c-881" in seen
    oldest = desk.items(f"{phone.path}/messages")[-1]
    assert (oldest["kind"], oldest["text"], oldest["template"]) == ("template", TEXT, REMINDER)


def test_a_service_key_reads_only_what_follows_a_message_that_was_sent(desk, phone):
    service = desk.key_for("service")
    phone.ask("Meu exame deu positivo")
    unsent = start(phone, headers=service, send_at=(clock.now() + timedelta(days=300)).isoformat())
    desk.json("POST", f"/v1/outreach/{unsent['id']}/cancel", headers=service)

    def read():
        messages = desk.json("GET", f"{phone.path}/messages", headers=service)["items"]
        return [each["text"] for each in reversed(messages)]

    assert (read(), desk.json("GET", phone.path, headers=service)["last_message"]) == ([], None)
    now(desk, start(phone, headers=service))
    phone.ask(ANSWER)
    assert read()[:2] == [TEXT, ANSWER]
    phone.ask("atendente")
    assert desk.json("GET", phone.path)["handoff_reason"]
    assert desk.json("GET", phone.path, headers=service)["handoff_reason"] is None


def test_an_opt_out_under_the_same_phone_in_another_channel_counts(desk, phone):
    run = desk.ask("Oi", {"phone": f"+{phone.user.phone}"})
    other = desk.json("GET", f"/v1/conversations/{run['conversation_id']}")["customer"]["id"]
    desk.sql("UPDATE agent_customers SET opted_out_at = created_at WHERE id = :id", id=other)
    assert post(phone).status_code == 409


def test_an_answer_finds_its_conversation_without_the_ninth_digit(desk):
    phone = Phone(desk, WITHOUT_NINTH_DIGIT)
    outreach = start(phone, customer={"phone": "(31) 98555-0102"})
    phone.write(ANSWER)

    assert phone.conversation.id == outreach["conversation_id"]
    settle(desk)


@pytest.mark.parametrize("has_written", [False, True])
def test_an_answer_that_shows_no_phone_finds_it_through_the_receipt(desk, phone, has_written):
    hidden = Phone(desk, replace(phone.user, phone=None))
    if has_written:
        hidden.ask("Oi")
    outreach = start(phone)
    settle(desk)
    phone.report(phone.received[-1], "delivered")

    hidden.ask(ANSWER)

    outreach = now(desk, outreach)
    assert (outreach["conversation_id"], outreach["status"]) == (
        hidden.conversation.id,
        "delivered",
    )
    assert hidden.customer.phone == phone.user.phone
    assert TEXT in str(desk.claude.requests[-1].messages)


def test_a_scheduled_one_holds_up_no_reply_and_can_be_cancelled_until_it_leaves(desk, phone):
    at = (clock.now() + timedelta(hours=2)).isoformat()
    kept, dropped = start(phone, send_at=at), start(phone, send_at=at)
    for _ in range(2):
        assert desk.json("POST", f"/v1/outreach/{dropped['id']}/cancel")["status"] == "cancelled"
    assert [each["id"] for each in desk.items("/v1/outreach", scheduled=True)] == [kept["id"]]
    phone.ask(ANSWER)
    assert TEXT not in str(desk.claude.requests[-1].messages)

    desk.skip(hours=2)

    until(lambda: now(desk, kept)["status"] == "sent")
    assert phone.replies()[1:] == [TEXT]
    assert desk.post(f"/v1/outreach/{kept['id']}/cancel").status_code == 409


def test_one_that_meta_has_not_taken_yet_can_still_be_cancelled(desk, phone):
    desk.meta.script(*[Error(131056)] * 3)
    with desk.slowed():
        outreach = start(phone)
        for attempts in (1, 2, 3):
            desk.skip(seconds=4)
            until(lambda attempts=attempts: waits_for_a_retry(desk, attempts))
        desk.json("POST", f"/v1/outreach/{outreach['id']}/cancel")

    callback = desk.meta.refusals[-1].body["biz_opaque_callback_data"]
    desk.deliver(status("wamid.late", "failed", callback_data=callback, error=131056))
    handled(desk)
    desk.skip(minutes=5)
    assert (phone.replies(), now(desk, outreach)["status"]) == ([], "cancelled")


def test_an_opt_out_holds_for_what_is_asked_before_and_after_it(desk, phone):
    planned = start(phone, send_at=(clock.now() + timedelta(hours=1)).isoformat())
    phone.ask("parar")

    refused = post(phone)
    desk.skip(hours=1)

    assert (refused.status_code, refused.json()["type"]) == (409, "urn:balie:opted-out")
    until(lambda: now(desk, planned)["status"] == "cancelled")
    assert TEXT not in phone.replies() and "opted out" in now(desk, planned)["error"]


def test_one_that_is_hours_late_is_not_sent_and_staff_hear_of_it(desk, phone):
    outreach = start(phone, send_at=(clock.now() + timedelta(hours=1)).isoformat())

    desk.skip(hours=8)

    until(lambda: now(desk, outreach)["status"] == "failed")
    assert phone.replies() == []
    assert [alert["kind"] for alert in desk.staff.alerts()] == ["undelivered"]


def test_the_daily_limit_counts_by_the_day_of_sending_and_holds_in_a_rush(desk, phone):
    at = clock.now() + timedelta(days=100)
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: post(phone, send_at=at.isoformat()), range(33)))

    assert sorted(each.status_code for each in answers) == [201] * 30 + [429] * 3
    start(phone, send_at=(at + timedelta(days=1)).isoformat())
    taken = next(each.json() for each in answers if each.is_success)
    desk.json("POST", f"/v1/outreach/{taken['id']}/cancel")
    start(phone, send_at=at.isoformat())


def test_a_mistake_is_refused_with_its_cause_and_leaves_nothing(desk, phone):
    for fields, code, cause in [
        ({"channel": "rest"}, 422, "cannot write first"),
        ({"channel": "fax"}, 422, "use one of whatsapp"),
        ({"number_id": "9"}, 404, "no such"),
        ({"customer": {"phone": "Bia"}}, 422, "customer.phone"),
        ({"template": REMINDER | {"language": "nl"}}, 422, "no approved template"),
        ({"template": REMINDER | {"parameters": ["Bia"]}}, 422, "nome, hora"),
        ({"template": {"name": "mapa", "language": "pt_BR"}}, 422, "location header"),
        ({"context": "x" * 2001}, 422, "2,000"),
        ({"send_at": "2027-06-01T10:00:00"}, 422, "timezone"),
        ({"send_at": "2020-06-01T10:00:00Z"}, 422, "in the past"),
        ({"send_at": "9999-12-31T23:59:59-23:00"}, 422, "in the future"),
    ]:
        response = post(phone, **fields)
        assert (response.status_code, cause in response.text) == (code, True), response.text

    assert desk.post("/v1/customers/find", json={"phone": phone.user.phone}).status_code == 404


def test_a_late_reply_is_carried_by_a_template_whose_parameter_has_a_name(own_desk):
    desk = own_desk({"whatsapp": {"template": {"name": "aviso", "language": "pt_BR"}}}, model=False)
    desk.meta.add_template("aviso", "pt_BR", "Novidades: {{mensagem}}")

    reply = Phone(desk).ask("Oi", at=clock.now() - timedelta(hours=25))

    assert reply.startswith("Novidades: ") and reply.endswith("Como posso ajudar?")


def test_staff_are_offered_what_can_be_filled_and_the_history_shows_it_filled(desk, phone):
    phone.ask("Oi")

    [offered] = desk.items(f"{phone.path}/templates")
    sent = phone.staff("messages", template=REMINDER | {"parameters": ["Bia", "14h"]})

    assert (offered["name"], offered["parameter_names"]) == ("lembrete", ["nome", "hora"])
    assert sent["text"] == phone.replies()[-1] == TEXT


def erase(phone, **fields):
    person = {"phone": f"+{phone.user.phone}"} | fields
    return phone.desk.json("POST", "/v1/customers/erase", json=person)


def test_an_opt_out_outlives_erasure_until_they_opt_back_in(desk, phone):
    bystander = Phone(desk)
    phone.ask("parar"), bystander.ask("oi")
    assert (bool(erase(phone)["opted_out_at"]), erase(bystander)["opted_out_at"]) == (True, None)

    assert post(phone).json()["type"] == "urn:balie:opted-out"
    assert places_of(desk.database_url, [phone.user.phone, phone.user.user_id]) == set()
    found = desk.json("POST", "/v1/customers/find", json={"user_id": phone.user.user_id})
    assert (found["customers"], bool(found["opted_out_at"])) == ([], True)
    start(bystander)

    # They come back behind a username, so only their user ID says who they are.
    hidden = Phone(desk, replace(phone.user, phone=None))
    assert "Qual horário" in hidden.ask("Vocês têm horário amanhã?")
    assert post(phone).status_code == 409
    hidden.ask("Começar")
    start(phone)


def test_an_opt_out_can_be_forgotten_with_the_erasure_or_after_it(desk):
    for erasures in ([{"forget_opt_out": True}], [{}, {}, {"forget_opt_out": True}]):
        phone = Phone(desk)
        phone.ask("parar")
        for fields in erasures:
            erase(phone, **fields)
        assert (
            desk.post("/v1/customers/find", json={"user_id": phone.user.user_id}).status_code == 404
        )
        start(phone)
    assert desk.post("/v1/customers/erase", json={"forget_opt_out": True}).status_code == 422


def test_staff_see_their_numbers_and_write_first_under_their_own_name(desk, phone):
    [sender] = desk.items("/v1/senders")
    assert (sender["channel"], sender["agent"]) == ("whatsapp", "support")
    start(phone, headers=desk.key_for("support", name="Bruno"), number_id=sender["number_id"])
    id = start(phone, headers=desk.key_for("service"))["conversation_id"]
    newest_first = desk.items(f"/v1/conversations/{id}/messages")
    assert [each["author_name"] for each in newest_first] == [None, "Bruno"]
