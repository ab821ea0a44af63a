"""What the model and the judge are shown, and what a reply may then rest on."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from balie_agent.agent.calls import Output, failure
from balie_agent.agent.steps import KIND_OF, VERSION, read_step
from balie_agent.agent.transcript import Transcript
from balie_kit import clock
from tests.fakes.brains import call, cite, say
from tests.support.chat import Chat, found, passage

RETURNS = passage("trocas", "Você pode devolver um produto em até 30 dias.")
SHIPPING = passage("frete", "O frete custa R$ 19,90.")
GIVE_UP = (call("handoff_to_human", reason="Not in the pages"), "[NOTHING]")


def cites(text, place=0):
    return lambda request: cite(request.passages[place], text)


@pytest.mark.parametrize(
    ("verdict", "has_judge", "is_shown"),
    [
        ("strong", True, True),
        ("strong", False, True),
        ("weak", True, True),
        ("weak", False, False),
        ("none", True, False),
    ],
)
def test_the_verdict_decides_who_reads_the_passages(verdict, has_judge, is_shown):
    chat = Chat(has_judge=has_judge)
    chat.result = found(verdict, RETURNS)
    chat.tools["search_knowledge"] = Output(search=found(verdict, SHIPPING), is_evidence=False)
    chat.send("posso devolver?", call("search_knowledge", query="frete"), *GIVE_UP)
    first, second, _ = chat.requests
    assert (len(first.passages), len(second.passages)) == ((1, 2) if is_shown else (0, 0))
    warnings = sum("beside the point" in text for text in second.texts)
    assert warnings == (2 if is_shown and verdict == "weak" else 0)


def test_an_answer_from_a_weak_passage_goes_out_only_if_the_judge_approves():
    chat = Chat()
    chat.result = found("weak", RETURNS)
    assert chat.send("da p devolver?", cites("São 30 dias.")).cited == [RETURNS]
    chat.approves = False
    ending = chat.send("e alugar?", cites("Pode, por 30 dias."))
    assert (ending.outcome, ending.unanswered) == ("handed_off", "e alugar?")


def test_a_follow_up_is_searched_with_what_came_before_and_keeps_what_was_cited():
    chat = Chat()
    chat.result = found("strong", RETURNS)
    chat.send("oi", "Olá!")
    chat.send("posso devolver?", cites("Pode sim."))
    chat.result = found("weak", SHIPPING)
    ending = chat.send("até quando?", cites("Em até 30 dias.", place=1))
    assert chat.searches[-1] == ("até quando?", ["posso devolver?"])
    assert ending.cited == [RETURNS]
    assert "posso devolver?" in chat.judge_requests[-1]


def test_a_section_that_was_corrected_replaces_what_was_cited_from_it():
    chat = Chat()
    chat.result = found("strong", RETURNS)
    chat.send("posso devolver?", cites("Pode sim."))
    chat.result = found("strong", passage("trocas", "Agora são 14 dias."))
    chat.send("até quando?", cites("São 14 dias."))
    assert [each.text for each in chat.requests[-1].passages] == ["Agora são 14 dias."]


def test_a_fact_from_eight_calls_back_still_counts():
    chat = Chat()
    for number in range(9):
        chat.tools["lookup_order"] = {"number": f"ORD-10{number}", "total": f"{41 + number}.50"}
        chat.send(f"e o {number}?", call("lookup_order", n=number), f"Achei o ORD-10{number}.")
    reply = "O ORD-100 custou R$ 41,50."
    assert chat.send("quanto foi o primeiro?", reply).text == reply


@pytest.mark.parametrize(
    ("output", "is_kept"),
    [
        (Output(data={"error": "No such order."}, is_error=True), True),
        (Output(data={"error": "Not verified."}, is_error=True, ending="needs_identity"), False),
        (failure("The shop did not answer."), False),
    ],
)
def test_a_refusal_that_still_holds_is_evidence_in_the_next_turn(output, is_kept):
    chat = Chat()
    chat.tools["lookup_order"] = output
    chat.send("e o ORD-7?", call("lookup_order", number="ORD-7"), "Não consegui ver o ORD-7.")
    chat.send("reembolsa ele", "Não consigo reembolsar esse pedido.")
    assert (output.data["error"] in chat.requests[-1].text) == is_kept
    assert (output.data["error"] in chat.judge_requests[-1]) == is_kept


def test_sympathy_needs_no_source_but_a_plain_answer_is_asked_for_one():
    chat = Chat()
    chat.result = found("weak", RETURNS)
    assert chat.send("vc é robô?", "Sou um assistente automático.").outcome == "answered"
    assert len(chat.requests) == 1
    chat.result = found("strong", RETURNS)
    assert chat.send("posso devolver?", "Claro!", cites("Claro!")).cited == [RETURNS]


def test_a_question_back_needs_no_source_and_a_page_may_be_named_by_its_id():
    chat = Chat()
    chat.result = found("strong", passage("swg21600618", "Atualize para a última versão."))
    question = "Qual versão você usa? Assim eu acho a página certa."
    assert chat.send("deu erro", question).text == question
    reply = "Está no boletim swg21600618."
    assert chat.send("onde leio isso?", cites(reply)).text == reply
    assert len(chat.requests) == 2
    assert "swg21600618" in chat.judge_requests[-1].partition("</evidence>")[0]


def test_an_agent_with_no_pages_is_not_told_to_search_again():
    chat = Chat(collection=None)
    chat.send("tem vaga?", "Para quando?")
    assert '"search"' not in chat.requests[0].text


def test_the_model_is_told_the_hours_and_may_give_them(monkeypatch):
    saturday = datetime(2027, 1, 2, 15, tzinfo=ZoneInfo("UTC"))
    monkeypatch.setattr(clock, "now", lambda: saturday)
    hours = {"mon": "09:00-12:00, 13:30-18:00", "sat": "09:00-13:00"}
    chat = Chat(business={"hours": hours, "closed_on": ["2026-12-25", "2027-01-04"]})
    reply = "Aos sábados atendemos das 9h às 13h."
    assert chat.send("abre sabado?", reply).text == reply
    told = chat.requests[0].text
    assert "Mon 09:00-12:00, 13:30-18:00; Tue closed" in told
    assert "Today: 09:00-13:00. Closed on Monday 2027-01-04." in told
    assert "Closed now, until Saturday 2027-01-09 09:00." in told
    assert "</check>" not in chat.judge_requests[0]


def test_a_search_that_is_down_leaves_the_tools_and_is_no_gap():
    chat = Chat()
    chat.result, chat.tools["list_orders"] = None, [{"number": "ORD-1"}]
    assert chat.send("meus pedidos", call("list_orders"), "Você tem um.").outcome == "answered"
    ending = chat.send("posso devolver?", *GIVE_UP)
    assert (ending.outcome, ending.unanswered) == ("handed_off", None)
    assert "cannot be searched" in chat.requests[-1].texts[-2]


def test_an_outage_that_only_the_models_own_search_meets_is_no_gap_either():
    chat = Chat()
    chat.tools["search_knowledge"] = failure("The RAG API did not answer.")
    ending = chat.send("posso devolver?", call("search_knowledge", query="trocas"), *GIVE_UP)
    assert (ending.outcome, ending.unanswered) == ("handed_off", None)


def test_the_judge_knows_the_name_that_the_model_was_given():
    chat = Chat()
    chat.send("oi", "Oi!")
    assert "Lúcia" in chat.judge_requests[0]


def test_stored_steps_give_the_model_the_same_turns_again():
    chat = Chat()
    chat.result = found("weak", RETURNS)
    chat.tools = {
        "search_knowledge": Output(search=found("weak", SHIPPING), is_evidence=False),
        "list_orders": [],
    }
    both = call("search_knowledge", query="frete") + call("list_orders")
    chat.send("frete?", both, say("Custa R$ 5,00."), cites("Custa R$ 19,90.", place=1))
    resumed = Transcript()
    for entry in chat.transcript.unsaved:
        stored = entry.data.model_dump(mode="json")
        resumed.replay(read_step(KIND_OF[type(entry.data)], VERSION, stored), 0, 0)
    assert (resumed.turns, resumed.passages) == (chat.transcript.turns, [RETURNS, SHIPPING])
    kinds = [block["type"] for block in resumed.turns[2]["content"]]
    assert kinds == ["tool_result", "tool_result", "text"]
    with pytest.raises(ValueError, match="newer Balie"):
        read_step("end", VERSION + 1, {})
