"""What goes wrong only over several messages."""

import asyncio
import threading

from sqlalchemy import update

from balie_agent.config.texts import TEXTS
from balie_agent.schema.conversations import Conversation
from balie_agent.schema.runs import Run
from balie_kit import clock
from tests.fakes.brains import call, cite, fail, raw, say, script, stop
from tests.fakes.webhooks import text
from tests.support.desk import FLIGHTS, RETURNS
from tests.support.programs import wait_until

HANDOFF = TEXTS["handoff"]["pt"]


def refund(number, amount="10"):
    return call("issue_refund", order_number=number, amount=amount, reason="Quebrou")


def thirty_days(request):
    return cite(request.passages[0], "São 30 dias.")


def interrupted_by(desk, message, reply):
    """A brain that answers only once the customer's next message is stored."""

    async def brain(request):
        await asyncio.to_thread(desk.deliver, text(message))
        stored = lambda: desk.sql("SELECT 1 FROM agent_messages WHERE text = :t", t=message)  # noqa: E731
        await asyncio.to_thread(wait_until, stored)
        return reply

    return brain


def test_a_correction_is_read_before_a_refund(open_desk, database_url):
    desk = open_desk(agent={"collection": None}, database_url=database_url)
    wrong = interrupted_by(desk, "ops, é o ORD-1041", refund("ORD-1042"))
    desk.claude.brain = script(wrong, refund("ORD-1041"), stop("end_turn"))
    desk.deliver(text("quero reembolso do ORD-1042"))
    assert "ORD-1041" in desk.meta.wait_for(1)[0].text
    assert desk.shop.paid == [("ORD-1041", "10.00")]
    assert "ops, é o ORD-1041" in desk.claude.requests[1].text
    assert desk.claude.requests[1].tool_results == []


def test_over_rest_too_a_correction_is_read_before_a_refund(open_desk, database_url):
    desk = open_desk(agent={"collection": None}, database_url=database_url)
    corrected = threading.Event()

    async def wrong(request):
        await asyncio.to_thread(corrected.wait, 60)
        return refund("ORD-1042")

    desk.claude.brain = script(wrong, refund("ORD-1041"), stop("end_turn"))
    first = desk.start("quero reembolso do ORD-1042")
    second = desk.start("ops, é o ORD-1041", after=first)
    corrected.set()
    first, second = desk.ended(first), desk.ended(second)
    assert desk.shop.paid == [("ORD-1041", "10.00")]
    assert (first["stop_reason"], first["handoff"]) == ("superseded", False)
    assert first["final_answer"] == TEXTS["superseded"]["pt"]
    assert "ORD-1041" in second["final_answer"]
    assert "quero reembolso do ORD-1042" in desk.claude.requests[1].texts


def test_an_effect_that_was_made_stays_when_the_next_one_is_interrupted(open_desk):
    desk = open_desk(agent={"collection": None})

    async def write_during_the_first_refund(seen):
        if seen.method == "POST":
            await interrupted_by(desk, "o outro não!", None)(None)

    desk.shop.on_request = write_during_the_first_refund
    desk.claude.brain = script(refund("ORD-1042") + refund("ORD-1041"), stop("end_turn"))
    desk.deliver(text("reembolso dos dois"))
    assert "ORD-1042" in desk.meta.wait_for(1)[0].text
    assert desk.shop.paid == [("ORD-1042", "10.00")]
    assert [result.is_error for result in desk.claude.requests[1].tool_results] == [False, True]


def test_with_a_message_that_cannot_be_read_in_time_a_refund_needs_approval(open_desk):
    desk = open_desk(agent={"collection": None})
    tries = (interrupted_by(desk, f"espera {n}", refund("ORD-1042")) for n in range(3))
    desk.claude.brain = script(*tries, stop("end_turn"))
    desk.deliver(text("quero reembolso do ORD-1042"))
    [approval] = wait_until(lambda: desk.items("/v1/approvals"))
    assert ("wrote again" in approval["approval_reason"], desk.shop.writes) == (True, [])


def test_ok_to_the_offer_of_a_person_gets_one(open_desk):
    desk = open_desk()
    desk.claude.brain = script("Quer que eu chame alguém?", call("handoff_to_human", reason="Yes"))
    assert desk.ask("ok", after=desk.ask(FLIGHTS))["handoff"]


def test_an_emergency_reaches_staff_while_the_customer_already_waits(open_desk):
    topics = {"emergency": {"examples": ["dor no peito"]}}
    desk = open_desk(agent={"always_escalate": topics}, model=False)
    run = desk.ask("estou com dor no peito", after=desk.ask("atendente"))
    conversation = desk.json("GET", f"/v1/conversations/{run['conversation_id']}")
    assert conversation["handoff_reason"] == "Always escalated: emergency."


def test_a_long_wait_gets_a_reminder_and_no_second_notice(open_desk):
    desk = open_desk(model=False)
    desk.deliver(text("atendente"))
    desk.meta.wait_for(1)
    desk.sql(update(Conversation).values(noticed_at=clock.after(-3600)))
    desk.deliver(text("atendente"))
    assert desk.meta.wait_for(2)[1].text == TEXTS["still_waiting"]["pt"]


def test_at_the_limit_of_questions_the_model_may_still_use_a_tool(open_desk):
    desk = open_desk(agent={"collection": None, "limits": {"clarifying_questions": 1}})
    desk.claude.brain = script(
        "O que aconteceu? 🙂", "Qual é o pedido?", call("list_orders"), "Foi o ORD-1042?"
    )
    run = desk.ask("meu produto veio quebrado", after=desk.ask("preciso de ajuda"))
    assert (run["final_answer"], run["handoff"]) == ("Foi o ORD-1042?", False)


def test_a_claim_is_held_to_the_order_that_it_names(open_desk):
    desk = open_desk(agent={"collection": None})
    for claim in ("Já fiz o reembolso do pedido ORD-1042.", "Já fiz o seu reembolso."):
        desk.claude.brain = script(call("list_orders"), claim)
        assert desk.ask("e o meu dinheiro?")["handoff"], claim
    true = "O pedido ORD-1033 já foi reembolsado em parte."
    desk.claude.brain = script(call("list_orders"), true)
    assert desk.ask("e o meu dinheiro?")["final_answer"] == true
    passed_on = "Encaminhei o pedido para a nossa equipe aprovar."
    desk.claude.brain = script(refund("ORD-1035", "249"), passed_on)
    assert desk.ask("quero meu dinheiro")["final_answer"].startswith(passed_on)


def test_an_answer_beside_a_tool_call_is_kept(open_desk):
    desk = open_desk()
    desk.claude.brain = lambda r: thirty_days(r) + call("handoff_to_human", reason="And flights")
    run = desk.ask(RETURNS)
    assert (run["final_answer"], len(run["sources"])) == (f"São 30 dias.\n\n{HANDOFF}", 1)
    desk.claude.brain = script(lambda r: thirty_days(r) + refund("ORD-1042"), stop("end_turn"))
    assert desk.ask(RETURNS)["final_answer"].startswith("São 30 dias.\n\nConcluído")


def test_a_follow_up_may_repeat_a_cited_figure_but_not_an_old_tool_result(open_desk):
    desk = open_desk()
    desk.claude.brain = script(thirty_days, "Isso, são 30 dias.")
    assert desk.ask("tem certeza?", after=desk.ask(RETURNS))["final_answer"] == "Isso, são 30 dias."
    desk.use(call("lookup_order", order_number="ORD-1042"))
    desk.sql(update(Run).values(ended_at=clock.after(-7200)))
    desk.claude.brain = say("O total é R$ 89,90.")
    assert desk.ask("e aquele total mesmo?", after=desk.items("/v1/runs")[0])["handoff"]
    assert "Out of date" in desk.claude.requests[-2].text


def test_an_outage_after_an_order_lookup_gets_a_person_not_a_help_page(open_desk):
    desk = open_desk()
    desk.claude.brain = script(call("list_orders"), fail(401))
    assert desk.ask(RETURNS)["final_answer"] == HANDOFF


def test_a_turn_with_no_real_text_is_not_sent_back(open_desk):
    desk = open_desk()
    content = [
        {"type": "thinking", "thinking": "", "signature": "x"},
        {"type": "text", "text": " "},
    ]
    usage = {"input_tokens": 1, "output_tokens": 1}
    blank = raw({"content": content, "stop_reason": "end_turn", "usage": usage})
    desk.claude.brain = script(blank, "Olá!")
    assert desk.ask("oi")["final_answer"] == "Olá!"
    assert [message["role"] for message in desk.claude.requests[1].messages] == ["user"]
