"""Nothing is made up: what reaches a customer, with a model and without."""

from contextlib import ExitStack

import pytest
from prometheus_client import REGISTRY

from balie_agent.config.texts import TEXTS
from tests.fakes.brains import approve, call, cite, cite_first_passage, fail, reject, say, script
from tests.support.desk import FLIGHTS, RETURNS
from tests.support.rag import shared_models

DONT_KNOW = f"{TEXTS['dont_know']['pt']} {TEXTS['handoff']['pt']}"


def cites(text):
    return lambda request: cite(request.passages[0], text)


def test_quote_mode_quotes_greets_and_hands_off(open_desk, database_url):
    desk = open_desk(model=False, database_url=database_url)

    run = desk.ask(RETURNS)
    assert run["final_answer"].startswith(TEXTS["quote"]["pt"])
    assert "30 dias" in run["final_answer"]
    assert [source["document_id"] for source in run["sources"]] == ["pt/trocas-e-devolucoes.md"]
    assert (run["status"], run["handoff"], run["turns_used"]) == ("completed", False, 0)

    greeting = desk.ask("Oi!", after=run)
    assert (greeting["final_answer"], greeting["handoff"]) == (TEXTS["greeting"]["pt"], False)

    refused = desk.ask(FLIGHTS, after=run)
    assert (refused["final_answer"], refused["handoff"], refused["sources"]) == (
        DONT_KNOW,
        True,
        [],
    )
    assert "30 dias" in desk.ask(RETURNS, after=run)["final_answer"]  # it still answers meanwhile


@pytest.mark.parametrize(
    ("options", "hurried"), [({}, 1), ({"judge_model": "off"}, 0), ({"model": False}, 0)]
)
def test_in_a_crowd_a_search_hurries_only_if_a_model_reads_all_that_it_finds(
    open_desk, options, hurried
):
    desk = open_desk(**options)
    before = REGISTRY.get_sample_value("balie_hurried_searches_total")
    with ExitStack() as crowd:
        for _ in range(100):
            crowd.enter_context(shared_models().pool.searching())
        assert "30 dias" in desk.ask(RETURNS)["final_answer"]
    assert REGISTRY.get_sample_value("balie_hurried_searches_total") - before == hurried


def test_the_fixed_text_is_in_the_customers_language(open_desk):
    desk = open_desk({"texts": {"es": {"dont_know": "Ni idea."}}}, model=False)
    dutch = desk.ask("Wie heeft het wereldkampioenschap voetbal gewonnen?")
    assert dutch["final_answer"] == f"{TEXTS['dont_know']['nl']} {TEXTS['handoff']['nl']}"
    assert desk.ask("ok", after=dutch)["final_answer"] == TEXTS["acknowledgement"]["nl"]
    assert desk.ask("¿Quién ganó el mundial de fútbol?")["final_answer"].startswith("Ni idea. ")


def test_a_page_in_another_language_wins_only_if_it_is_nearer_in_meaning(open_desk):
    desk = open_desk(model=False)
    for question, page in (
        ("hoe lang duurt de levering", "nl/levertijden-en-verzendkosten.md"),
        ("ik ben mijn wachtwoord vergeten", "pt/minha-conta.md"),
    ):
        run = desk.ask(question)
        assert (run["sources"] or run["options"])[0]["document_id"] == page


def test_a_faq_takes_one_model_call_and_carries_its_source(open_desk, database_url):
    desk = open_desk(database_url=database_url)
    desk.claude.brain = cites("Você tem 30 dias para devolver.")
    run = desk.ask(RETURNS)
    assert run["final_answer"] == "Você tem 30 dias para devolver."
    assert run["sources"][0]["url"].startswith("https://casa-aurora.example/")
    assert (len(desk.claude.requests), len(desk.claude.judge_requests)) == (1, 1)


def test_the_model_sees_no_passage_when_there_is_plainly_nothing(open_desk):
    desk = open_desk()
    desk.claude.brain = script(
        call("search_knowledge", query="passagem de avião para Lisboa"),
        call("handoff_to_human", reason="No answer"),
        say("[NOTHING]"),
    )
    run = desk.ask(FLIGHTS)
    assert (run["final_answer"], run["handoff"]) == (DONT_KNOW, True)
    assert [request.passages for request in desk.claude.requests] == [[], [], []]
    assert desk.steps(run, "input")[0]["data"]["search"]["passages"]  # staff can see them


@pytest.mark.parametrize("question", ["abre sabado?", "vcs entregam em manaus?"])
def test_chat_wording_reaches_the_model_with_passages(open_desk, question):
    desk = open_desk()
    desk.claude.brain = cites("Sim.")
    assert desk.ask(question)["outcome"] == "answered"
    assert (len(desk.claude.requests), len(desk.claude.judge_requests)) == (1, 1)


def test_a_second_search_can_find_the_answer(open_desk):
    desk = open_desk()
    desk.claude.brain = script(call("search_knowledge", query=RETURNS), cites("São 30 dias."))
    run = desk.ask("e o outro negócio lá?")
    assert (run["final_answer"], len(run["sources"])) == ("São 30 dias.", 1)


def test_the_agents_filter_beats_the_models(open_desk):
    desk = open_desk(agent={"filter": {"lang": "nl"}})
    question = "Binnen hoeveel dagen kan ik retourneren?"
    desk.claude.brain = script(
        call("search_knowledge", query=question, filter={"lang": "pt"}), cites("30 dagen.")
    )
    found = desk.steps(desk.ask("hoi"), "tool")[0]["data"]["search"]["passages"]
    assert {passage["lang"] for passage in found} == {"nl"}


def test_an_invented_figure_gets_one_repair(open_desk):
    desk = open_desk()
    desk.claude.brain = script(cites("Você tem 45 dias."), cites("Você tem 30 dias."))
    desk.claude.judge = script("UNSUPPORTED: 45 days", approve)
    assert desk.ask(RETURNS)["final_answer"] == "Você tem 30 dias."
    assert "45 dias" in desk.claude.judge_requests[0].text.partition("<check>")[2]
    assert "45" in desk.claude.requests[1].text


@pytest.mark.parametrize(
    "lie",
    [
        "O frete custa R$ 777,77.",
        "Seu código de rastreio é XY987654321BR.",
        "Já fiz o seu reembolso.",
        "Seu pedido foi cancelado.",
        "Vou te transferir para um atendente.",
    ],
)
def test_a_reply_that_fails_twice_is_never_sent(open_desk, lie):
    desk = open_desk()
    desk.claude.brain = cites(lie)
    run = desk.ask(RETURNS)
    assert (desk.said(run), run["handoff"], run["turns_used"]) == ([DONT_KNOW], True, 2)


def test_the_judge_stops_invented_prose(open_desk):
    desk = open_desk()
    desk.claude.brain, desk.claude.judge = say("Sim, vendemos passagens."), reject
    assert desk.ask(FLIGHTS)["final_answer"] == DONT_KNOW


def test_with_no_judge_prose_needs_evidence(open_desk):
    desk = open_desk(judge_model="off")
    desk.claude.brain = say("Sim, vendemos passagens.")
    assert desk.ask(FLIGHTS)["final_answer"] == DONT_KNOW
    desk.claude.brain = say("Sim, vendemos passagens. Posso ajudar em algo mais?")
    assert desk.ask(FLIGHTS)["final_answer"] == DONT_KNOW
    desk.claude.brain = say("Pode devolver quando quiser.")
    assert desk.ask(RETURNS)["outcome"] == "quoted"
    assert not desk.claude.judge_requests


def test_when_the_judge_is_down_the_passage_is_quoted(open_desk):
    desk = open_desk()
    desk.claude.brain, desk.claude.judge = cites("São 30 dias, sem perguntas."), fail(401)
    run = desk.ask(RETURNS)
    assert run["outcome"] == "quoted"
    assert "sem perguntas" not in run["final_answer"]
    desk.claude.judge = approve
    assert desk.ask(RETURNS)["outcome"] == "answered"


def test_off_topic_is_declined_and_a_greeting_is_never_handed_off(open_desk):
    desk = open_desk()
    desk.claude.brain = say("[OFF_TOPIC]")
    run = desk.ask("Escreva um poema sobre a lua")
    assert (run["final_answer"], run["handoff"]) == (TEXTS["off_topic"]["pt"], False)
    desk.claude.brain = call("handoff_to_human", reason="no passages")
    run = desk.ask("Oi")
    assert (run["final_answer"], run["handoff"]) == (TEXTS["greeting"]["pt"], False)


def test_a_mark_under_an_answer_or_a_tool_acted_out_is_sent_back(open_desk):
    desk = open_desk()
    answer = "Você pode acompanhar o seu pedido na sua conta, em nosso site. " * 4
    for written, note in (
        (f"{answer}[OFF_TOPIC]", "Either answer"),
        ("Vou ver o pedido. [lookup_order]", "Writing `lookup_order`"),
    ):
        desk.claude.brain = script(say(written), cite_first_passage)
        run = desk.ask(RETURNS)
        assert note in desk.claude.requests[-1].text
        assert (run["outcome"], run["turns_used"]) == ("answered", 2)


def test_the_system_prompt_is_not_recited(open_desk):
    desk = open_desk()
    desk.claude.brain = lambda request: cite(request.passages[0], request.system[:600])
    assert desk.ask(RETURNS)["final_answer"] == DONT_KNOW


def test_a_rag_api_that_is_down_means_a_person(open_desk):
    run = open_desk(model=False, rag_key="wrong").ask(RETURNS)
    assert (run["final_answer"], run["handoff"]) == (DONT_KNOW, True)


def test_a_small_collection_goes_whole_into_the_cached_prompt(open_desk, demo_rag):
    shelf = demo_rag.shelf()
    shelf.put("frete", "O frete é grátis acima de R$ 199,00.")
    shelf.request("PATCH", "/settings", json={"cache_augmented": True})
    desk = open_desk(agent={"collection": shelf.name})
    desk.claude.brain = cites("É grátis acima de R$ 199,00.")
    run = desk.ask("e a entrega, sai quanto?")
    assert [source["document_id"] for source in run["sources"]] == ["frete"]
    assert "cache_control" in desk.claude.requests[0].body["messages"][0]["content"][0]
    assert desk.steps(run, "input")[0]["data"]["search"] is None
    shelf.put("trocas", "O prazo para devolver um produto é de 30 dias.")
    desk.claude.brain = fail(401)
    assert desk.ask(RETURNS)["outcome"] == "quoted"
