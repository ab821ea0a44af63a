from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from sqlalchemy import update

from balie_agent.schema.conversations import Conversation
from balie_kit import clock
from tests.fakes import webhooks
from tests.fakes.brains import cite_first_passage, hang, script
from tests.fakes.meta import Error
from tests.support.desk import RETURNS
from tests.support.whatsapp import settle, until, waits_for_a_retry

DESK = {"config": {"handoff": {"alert_after_minutes": 0.01}}}


def backdate(phone, **hours_ago):
    times = {column: clock.now() - timedelta(hours=hours) for column, hours in hours_ago.items()}
    phone.desk.sql(update(Conversation).filter_by(id=phone.conversation.id).values(times))


def events(phone):
    return [message.details["event"] for message in phone.messages(kind="event")]


def at_once(*requests):
    with ThreadPoolExecutor(len(requests)) as pool:
        return list(pool.map(lambda request: request(), requests))


def test_of_two_who_take_over_at_once_one_is_told_who_has_it(desk, phone):
    path, keys = phone.path, {"Ana": desk.ana, "Bruno": desk.bruno}
    answers = at_once(
        *(lambda k=k: desk.post(f"{path}/take-over", headers=k) for k in keys.values())
    )
    won, lost = sorted(answers, key=lambda answer: answer.status_code)
    assert (won.status_code, lost.status_code) == (200, 409)
    keys.pop(winner := won.json()["assignee"])
    [(loser, key)] = keys.items()
    assert winner in lost.json()["detail"]
    for action, body in [("messages", {"text": "x"}), ("resolve", None), ("hand-back", None)]:
        assert desk.post(f"{path}/{action}", json=body, headers=key).status_code == 409
    assert desk.post(f"{path}/notes", json={"text": "x"}, headers=key).status_code == 201
    forced = desk.json("POST", f"{path}/take-over", json={"force": True}, headers=key)
    assert forced["assignee"] == loser


def test_a_reply_takes_over_and_a_note_goes_nowhere(desk, phone):
    phone.staff("notes", text="private")
    assert phone.conversation.state == "bot"
    desk.json("POST", f"{phone.path}/messages", json={"text": "Aqui é a Ana"}, headers=desk.ana)
    owed = desk.json("GET", "/v1/workload", headers=desk.ana)["replies_owed"]
    phone.write(RETURNS)
    assert phone.replies()[1:] == ["Aqui é a Ana"]
    assert (phone.conversation.state, phone.conversation.assignee) == ("human", "Ana")
    assert desk.json("GET", "/v1/workload", headers=desk.ana)["replies_owed"] == owed + 1


def test_a_retried_or_double_clicked_reply_is_sent_once(desk, phone):
    path = f"{phone.path}/messages"

    def reply(text, key=None):
        return desk.post(path, json={"text": text}, headers={"Idempotency-Key": key} if key else {})

    answers = at_once(*[lambda: reply("um", "k1")] * 4) + at_once(*[lambda: reply("dois")] * 4)
    assert len({answer.json()["id"] for answer in answers}) == 2
    assert reply("outro", "k1").status_code == 422
    assert reply("um", "k2").status_code == 201
    assert phone.replies()[1:] == ["um", "dois", "um"]


def test_a_closed_window_takes_only_a_template(desk, phone):
    desk.meta.add_template("novidade", "pt_BR", "Novidade sobre {{1}}")
    backdate(phone, customer_wrote_at=24.1)
    refused = desk.post(f"{phone.path}/messages", json={"text": "oi"})
    assert (refused.status_code, refused.json()["type"]) == (409, "urn:balie:window-closed")
    assert phone.conversation.state == "bot"
    template = {"name": "novidade", "language": "pt_BR", "parameters": ["ORD-1"]}
    assert phone.staff("messages", template=template)["template"] == template
    assert phone.wait_for(2)[1].type == "template"
    for body in [{}, {"text": " "}, {"template": template | {"parameters": ["a\nb"]}}]:
        assert desk.post(f"{phone.path}/messages", json=body).status_code == 422


def test_nothing_is_sent_to_a_customer_who_opted_out(desk, phone):
    phone.ask("STOP")
    assert desk.post(f"{phone.path}/messages", json={"text": "oi"}).status_code == 409


def test_handing_back_gives_the_bot_only_what_is_unanswered_and_only_once(phone):
    phone.staff("take-over")
    phone.write("Vocês vendem passagens aéreas?")
    settle(phone.desk)
    phone.staff("messages", text="Não vendemos.")
    phone.write(RETURNS)
    phone.post(webhooks.message, "reaction", {"message_id": "wamid.x", "emoji": "👍"})
    settle(phone.desk)
    assert phone.staff("hand-back")["state"] == "bot"
    assert "30 dias" in phone.replies()[2]
    phone.staff("take-over")
    phone.staff("hand-back")
    assert len(phone.replies()) == 3
    assert events(phone) == ["taken_over", "handed_back"] * 2


def test_a_run_that_a_takeover_stopped_is_made_up_for_with_the_rights_of_its_key(desk):
    first = desk.ask("oi")
    path = f"/v1/conversations/{first['conversation_id']}"
    desk.json("POST", f"{path}/take-over")
    stopped = desk.ask(RETURNS, after=first, headers=desk.key_for("service"))
    assert stopped["stop_reason"] == "taken_over"
    desk.json("POST", f"{path}/hand-back")
    again = desk.ended(desk.items("/v1/runs", conversation_id=first["conversation_id"])[0])
    assert "30 dias" in again["final_answer"]
    principal = desk.rows("SELECT principal FROM agent_runs WHERE id = :id", id=again["id"])
    assert principal == [("service",)]


def test_a_quick_takeover_and_hand_back_during_a_model_call_still_gives_one_reply(open_desk):
    desk = open_desk()
    desk.claude.brain = script(hang(), cite_first_passage)
    desk.deliver(webhooks.text(RETURNS))
    until(lambda: desk.claude.requests)
    [conversation] = desk.items("/v1/conversations")
    for action in ["take-over", "hand-back"]:
        desk.json("POST", f"/v1/conversations/{conversation['id']}/{action}")
    desk.wait_until_idle()
    [reply] = desk.meta.wait_for(1)
    assert "30 dias" in reply.text
    assert [run["status"] for run in desk.items("/v1/runs")] == ["completed", "cancelled"]


def test_handing_back_while_a_reply_waits_for_whatsapp_loses_no_answer(desk, phone):
    phone.ask("Quero falar com um atendente")
    desk.meta.script(Error(130429))
    with desk.slowed():
        phone.write(RETURNS)
        until(lambda: waits_for_a_retry(desk))
        phone.staff("hand-back")
    [reply] = phone.replies()[2:]
    assert "30 dias" in reply


def test_resolving_sends_nothing_but_never_buries_an_unread_message(desk, phone):
    phone.staff("take-over")
    seen = phone.messages()[-1].id
    phone.write(RETURNS)
    settle(desk)
    assert (
        desk.post(f"{phone.path}/resolve", json={"last_seen_message_id": seen}).status_code == 409
    )
    assert phone.staff("resolve", last_seen_message_id=phone.messages()[-1].id)["state"] == "bot"
    phone.staff("take-over")
    phone.staff("hand-back")
    assert len(phone.replies()) == 1


def test_an_idle_conversation_returns_to_the_bot_which_answers_what_was_left(phone):
    phone.staff("messages", text="Um momento")
    phone.write(RETURNS)
    settle(phone.desk)
    backdate(phone, active_at=24.1)
    assert "30 dias" in phone.wait_for(3)[2].text
    assert (phone.conversation.state, events(phone)[-1]) == ("bot", "returned_idle")


def test_a_message_that_the_bot_can_no_longer_answer_goes_back_to_the_queue(desk, phone):
    phone.staff("take-over")
    phone.write(RETURNS)
    settle(desk)
    backdate(phone, customer_wrote_at=25)
    assert "template" in desk.post(f"{phone.path}/hand-back").json()["detail"]
    backdate(phone, active_at=25)
    until(lambda: phone.conversation.state == "waiting")
    assert (len(phone.replies()), events(phone)[-1]) == (1, "queued_again")


def test_someone_who_was_promised_a_person_is_not_dropped_by_a_silent_one(phone):
    phone.ask("Quero falar com um atendente")
    phone.staff("take-over")
    backdate(phone, active_at=25)
    until(lambda: phone.conversation.state == "waiting")
    assert phone.conversation.handoff_reason == "The customer asked for a person."
    assert len(phone.replies()) == 2


def test_a_handoff_that_nobody_picks_up_raises_one_alert(desk, phone):
    phone.ask("Quero falar com um atendente")
    id = phone.conversation.id

    def alerts():
        mine = [each for each in desk.staff.bodies("/events") if each["conversation_id"] == id]
        return [event["data"]["kind"] for event in mine if event["type"] == "alert"]

    until(alerts)
    alerted_at = phone.conversation.alerted_at
    assert alerted_at - phone.conversation.waiting_since >= timedelta(minutes=0.01)
    until(lambda: clock.now() > alerted_at + timedelta(seconds=0.6))
    assert alerts() == ["handoff_unattended"]
