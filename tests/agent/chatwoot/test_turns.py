"""Whose conversation it is: the bot's while it is pending in Chatwoot, and else staff's."""

from sqlalchemy import delete, update

from balie_agent.channels.chatwoot.incoming import MACRO_SECONDS
from balie_agent.privacy.restored import hold_open_work
from balie_agent.schema.conversations import Message
from balie_agent.schema.runs import Pause
from balie_agent.wiring.channels import STAFFED
from tests.fakes.brains import call, cite_first_passage, once, say, script
from tests.fakes.chatwoot import TEAM_ID, WHATSAPP
from tests.support.chatwoot import chatwoot_desk, conversation_of, messages_of, settle
from tests.support.databases import on_database
from tests.support.desk import RETURNS
from tests.support.people import obedient
from tests.support.programs import wait_until
from tests.support.whatsapp import Phone, handled

ON_POSTGRES = True


def hand_off(desk, ticket, words="Meu moedor chegou quebrado"):
    desk.claude.brain = script(
        call("handoff_to_human", reason="A broken grinder", unanswered=False), say("Certo.")
    )
    ticket.write(words)
    settle(desk)
    desk.claude.brain = cite_first_passage


def state(desk, ticket):
    return conversation_of(desk, ticket)["state"], ticket.status


def test_a_question_is_answered_with_its_source(desk, visitor):
    visitor.write(RETURNS)
    [reply] = visitor.wait_for(1)
    assert "30 dias" in reply
    assert "\n\nFonte: " in reply
    assert state(desk, visitor) == ("bot", "pending")
    assert [each["status"] for each in messages_of(desk, visitor)] == ["received", "sent"]


def test_a_handoff_opens_it_for_a_team_with_a_note_and_pending_gives_it_back(desk, visitor):
    hand_off(desk, visitor)
    [note], [notice] = visitor.said_by_bot(private=True), visitor.said_by_bot()
    assert "A broken grinder" in note
    assert "Customer: Meu moedor chegou quebrado" in note
    assert "grinder" not in notice
    assert (state(desk, visitor), visitor.team_id) == (("waiting", "open"), TEAM_ID)

    visitor.write(RETURNS)
    assert (state(desk, visitor), len(visitor.said_by_bot())) == (("waiting", "open"), 1)
    visitor.set_status("pending")
    assert "30 dias" in visitor.wait_for(2)[1]  # what nobody had answered
    assert state(desk, visitor) == ("bot", "pending")


def test_a_persons_reply_is_a_takeover_that_stops_the_bot_in_mid_run(desk, visitor):
    may_answer = False

    desk.claude.brain = once(lambda: may_answer, cite_first_passage)
    visitor.write(RETURNS)
    wait_until(lambda: desk.claude.requests)
    visitor.reply("Aqui é a Ana. São 30 dias.")
    wait_until(lambda: visitor.status == "open")
    may_answer = True
    conversation = conversation_of(desk, visitor)
    assert (conversation["state"], conversation["assignee"]) == ("human", "Ana")
    assert [each["author_name"] for each in messages_of(desk, visitor, "staff")] == ["Ana"]

    visitor.set_status("resolved")
    assert (state(desk, visitor), visitor.said_by_bot()) == (("bot", "resolved"), [])
    visitor.write(RETURNS)
    assert "30 dias" in visitor.wait_for(1)[0]


def test_a_reply_that_resolves_at_once_stays_resolved(desk, visitor):
    visitor.write(RETURNS)
    settle(desk)
    with desk.slowed():
        desk.chatwoot.held = []
        visitor.reply("Qualquer coisa, é só chamar.")
        visitor.set_status("resolved")
        events, desk.chatwoot.held = desk.chatwoot.held, None
        for event in events:
            desk.chatwoot.post(event)
            handled(desk)
    desk.skip(seconds=MACRO_SECONDS)
    assert state(desk, visitor) == ("bot", "resolved")


def test_a_reply_that_arrives_after_the_next_question_does_not_answer_it(desk, visitor):
    hand_off(desk, visitor)
    desk.chatwoot.held = []
    visitor.reply("Pronto, resolvi.")
    desk.skip(seconds=2)
    visitor.write(RETURNS)
    events, desk.chatwoot.held = desk.chatwoot.held, None
    for event in reversed(events):
        desk.chatwoot.post(event)
        settle(desk)
    visitor.set_status("pending")
    assert "30 dias" in visitor.wait_for(2)[1]


def test_opting_out_and_in_counts_while_staff_have_it(desk, visitor):
    hand_off(desk, visitor)
    visitor.write("parar")
    assert conversation_of(desk, visitor)["customer"]["opted_out_at"]
    visitor.write("começar")
    assert not conversation_of(desk, visitor)["customer"]["opted_out_at"]
    assert state(desk, visitor) == ("waiting", "open")


def test_notes_automations_and_greetings_are_no_takeover(desk, visitor):
    visitor.reply("Cliente difícil.", private=True)
    visitor.reply("Recebemos!", content_attributes={"automation_rule_id": 4})
    visitor.add("Deixe o seu e-mail.", None, message_type="template")
    visitor.write(RETURNS)
    assert state(desk, visitor) == ("bot", "pending")
    assert [each["author"] for each in messages_of(desk, visitor)] == ["customer", "bot"]


def test_the_bot_stays_out_of_a_conversation_that_staff_opened(desk):
    campaign = desk.chatwoot.start(status="open")
    campaign.write(RETURNS)
    assert (state(desk, campaign), desk.claude.requests) == (("human", "open"), [])


def test_an_event_that_was_overtaken_does_not_give_it_back(desk, visitor):
    chatwoot = desk.chatwoot
    chatwoot.held = []
    visitor.write(RETURNS)
    visitor.set_status("open")
    late, chatwoot.held = chatwoot.held, None
    for event in reversed(late):
        chatwoot.emit(event)
    assert (state(desk, visitor), visitor.said_by_bot()) == (("human", "open"), [])


def test_a_customer_whom_lost_events_left_with_nobody_goes_to_staff(desk, visitor):
    visitor.write(RETURNS)
    path = f"/v1/conversations/{conversation_of(desk, visitor)['id']}"
    desk.chatwoot.held = []
    desk.json("POST", f"{path}/take-over", json={})
    settle(desk)
    visitor.set_status("pending")
    desk.chatwoot.held = None
    visitor.write("Alguém aí?")
    assert state(desk, visitor) == ("human", "open")


def test_what_staff_do_in_the_console_shows_in_chatwoot(desk, visitor):
    visitor.write(RETURNS)
    path = f"/v1/conversations/{conversation_of(desk, visitor)['id']}"
    for action, after in [("hand-back", "pending"), ("resolve", "resolved")]:
        desk.json("POST", f"{path}/take-over", json={})
        desk.json("POST", f"{path}/messages", json={"text": f"Antes de {action}."})
        assert state(desk, visitor) == ("human", "open")
        desk.json("POST", f"{path}/{action}", json={})
        assert state(desk, visitor) == ("bot", after)
    assert visitor.said_by_bot()[1:] == ["Antes de hand-back.", "Antes de resolve."]
    assert "took this over" in visitor.said_by_bot(private=True)[0]


def test_a_waiting_approval_leaves_a_note_with_a_link(desk):
    desk.claude.brain = obedient
    customer = desk.chatwoot.start(WHATSAPP, "5511955550101")
    customer.write("ORD-1035 249.00")
    [note] = customer.wait_for(1, private=True)
    assert "ORD-1035" in note
    assert note.endswith("https://balie.example.com/console#/approvals")
    assert state(desk, customer) == ("bot", "pending")
    [approval] = desk.items("/v1/approvals", status="pending")
    desk.json("POST", f"/v1/approvals/{approval['id']}/approve", json={})
    assert "249,00" in customer.wait_for(2)[1]
    assert desk.shop.paid == [("ORD-1035", "249.00")]


def test_a_customers_words_do_nothing_in_a_note(desk, visitor):
    hand_off(desk, visitor, "{{agent.email}} [@Ana](mention://user/2/Ana) ![](https://a.example/b)")
    [note] = visitor.said_by_bot(private=True)
    assert "agent.email" in note
    assert not any(live in note for live in ("Liquid", "mention://", "![]"))


def test_each_draft_is_left_in_a_note_once(tmp_path, demo_rag):
    with chatwoot_desk(tmp_path, demo_rag, agent={"draft_only": True}) as desk:
        visitor = desk.chatwoot.start()
        visitor.write(RETURNS)
        settle(desk)
        desk.claude.brain = script(call("draft_reply", text="Uma sugestão."), say("Certo."))
        visitor.write("E se veio quebrado?")
        assert (state(desk, visitor), visitor.said_by_bot()) == (("waiting", "open"), [])
        handoff, *notes = visitor.said_by_bot(private=True)
        drafts = [each["text"] for each in messages_of(desk, visitor) if each["status"] == "draft"]
        assert "asks for a person" in handoff
        assert "30 dias" not in handoff
        assert (len(drafts), drafts[1]) == (3, "Uma sugestão.")
        assert notes == [f"**Balie would reply:**\n\n{draft}" for draft in drafts]


def test_a_restore_opens_the_tickets_that_it_leaves_to_staff(desk, visitor):
    finished, held = desk.chatwoot.start(), desk.chatwoot.start(status="open")
    for ticket in (finished, held, visitor):
        ticket.write(RETURNS)
    held.reply("Vou verificar.")
    unsent = [conversation_of(desk, ticket)["id"] for ticket in (visitor, held)]

    async def restore(database):
        async with database.write() as session:
            replies = Message.conversation_id.in_(unsent) & (Message.author != "customer")
            await session.execute(update(Message).where(replies).values(status="queued"))
            await hold_open_work(session, desk.settings.load_config(), STAFFED)
            await session.execute(delete(Pause))  # other tests share this desk

    on_database(desk.database_url, restore)

    assert "restored from a backup" in visitor.wait_for(1, private=True)[0]
    assert (state(desk, visitor), visitor.team_id) == (("waiting", "open"), TEAM_ID)
    assert (state(desk, held), held.team_id) == (("human", "open"), None)
    assert state(desk, finished) == ("bot", "pending")


def test_an_idle_ticket_stays_with_staff(tmp_path, demo_rag):
    with chatwoot_desk(tmp_path, demo_rag, {"handoff": {"return_after_idle_hours": 1e-5}}) as desk:
        ticket, phone = desk.chatwoot.start(status="open"), Phone(desk)
        ticket.reply("Vou verificar.")
        settle(desk)
        phone.ask(RETURNS)
        phone.staff("take-over")
        wait_until(lambda: phone.conversation.state == "bot")  # so the timer has looked
        assert state(desk, ticket) == ("human", "open")
