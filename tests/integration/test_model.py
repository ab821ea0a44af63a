"""What only a real model can show: that its drafts pass the checks, and that it takes a photo."""

from tests.fakes import webhooks
from tests.fakes.brains import call, cite_first_passage, say, script
from tests.support.desk import RETURNS
from tests.support.programs import wait_until
from tests.support.whatsapp import Phone, settle


def run_for(phone):
    """The latest run of their conversation, once it has ended with the model having written."""
    desk, where = phone.desk, {"conversation_id": phone.conversation.id}
    run = desk.ended(wait_until(lambda: desk.items("/v1/runs", **where))[0])
    assert desk.steps(run, "error") == []
    assert desk.steps(run, "model")
    return run


def test_a_draft_cites_the_help_pages_and_leaves_only_when_staff_send_it(drafting_desk):
    drafting_desk.claude.brain = cite_first_passage
    phone = Phone(drafting_desk)
    phone.write(RETURNS)

    assert run_for(phone)["outcome"] == "answered"

    [draft] = phone.messages(status="draft")
    assert "30" in draft.text
    assert draft.details["sources"]
    assert phone.replies() == []
    phone.staff(f"drafts/{draft.id}/send")
    [sent] = phone.replies()
    assert "30" in sent


def test_the_model_takes_a_customers_photo(drafting_desk, photo):
    drafting_desk.claude.brain = say("Pode me dizer o número do pedido?")
    phone, id = Phone(drafting_desk), drafting_desk.meta.add_media(photo, "image/jpeg")
    phone.post(webhooks.media, "image", id, "image/jpeg", caption="Minha caneca chegou assim")

    run = run_for(phone)

    [shown] = drafting_desk.steps(run, "input")
    assert any(block["type"] != "text" for block in shown["data"]["blocks"])
    assert run["status"] == "completed"


def test_a_help_page_is_drafted_from_what_staff_replied(drafting_desk):
    desk, phone = drafting_desk, Phone(drafting_desk)
    unknown = call("handoff_to_human", reason="Not in the help pages", unanswered=True)
    desk.claude.brain = script(unknown, say("Não sei dizer."))
    phone.write("Vocês têm bicicletário para clientes na loja?")
    run = run_for(phone)
    phone.staff("messages", text="Temos sim, Rosalina! O bicicletário é gratuito, no subsolo.")
    settle(desk)
    desk.claude.brain = say("O bicicletário é gratuito e fica no subsolo.")

    draft = desk.json("POST", "/v1/gaps/draft", json={"agent": "support", "run_ids": [run["id"]]})

    assert "subsolo" in draft["text"]
    assert "Rosalina" not in draft["text"]
