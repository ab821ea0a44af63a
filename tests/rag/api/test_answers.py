"""Answers, through the real Claude client and a stand-in for its server."""

from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from sqlalchemy import func, select

from balie_rag.answering.prompt import INSTRUCTIONS
from balie_rag.answering.wording import DONT_KNOW
from balie_rag.schema import Spend
from tests.fakes.brains import (
    approve,
    call,
    cite,
    cite_first_passage,
    fail,
    hang,
    reject,
    say,
    script,
    stop,
)
from tests.fakes.claude import FakeClaude
from tests.support.databases import on_database
from tests.support.rag import rag_api
from tests.support.serving import serve

RETURNS = "Você pode devolver um produto em até 7 dias após a entrega."
QUESTION = "Qual o prazo para devolver um produto?"
REFUSAL = {
    "text": DONT_KNOW["pt"],
    "grounded": False,
    "handoff": True,
    "sources": [],
    "mode": "refusal",
}


def stocked(api):
    shelf = api.shelf()
    shelf.put("trocas", RETURNS, title="Trocas")
    shelf.put("frete", "O frete é grátis para compras acima de R$ 200.", title="Frete")
    return shelf


def ask(shelf, question=QUESTION, **fields):
    return shelf.request("POST", "/answer", json={"question": question} | fields)


def citing(text):
    return lambda request: cite(next(p for p in request.passages if p.source == "trocas"), text)


def spent(api):
    async def read(database):
        async with database.read() as session:
            return await session.scalar(select(func.sum(Spend.usd)))

    return on_database(api.database_url, read)


@pytest.fixture(scope="module")
def provider():
    claude = FakeClaude()
    with serve(claude) as url:
        yield claude, {"anthropic_api_key": "key", "anthropic_base_url": url}


@pytest.fixture
def claude(provider):
    claude = provider[0]
    claude.brain, claude.judge = cite_first_passage, approve
    claude.requests.clear()
    claude.judge_requests.clear()
    yield claude
    assert not claude.refusals
    assert not claude.brain_errors


@pytest.fixture(scope="module")
def shelf(provider, tmp_path_factory):
    with rag_api(tmp_path_factory.mktemp("rag"), **provider[1]) as api:
        yield stocked(api)


def test_without_a_model_it_quotes_or_refuses_in_the_customers_language(tmp_path):
    with rag_api(tmp_path) as api:
        shelf = stocked(api)
        answer = ask(shelf)
        assert (answer["mode"], answer["grounded"], answer["handoff"]) == ("quote", True, False)
        assert answer["text"] == f"Encontrei este trecho:\n\n**Trocas**\n{RETURNS}"
        for lang, question in {
            "pt": "Vocês vendem passagens aéreas?",
            "nl": "Verkopen jullie ook vliegtickets?",
            "es": "¿Ustedes venden billetes de avión?",
            "en": "Do you sell plane tickets?",
        }.items():
            assert ask(shelf, question) == REFUSAL | {"text": DONT_KNOW[lang]}


def test_the_sources_are_only_what_was_cited(shelf, claude):
    claude.brain = citing("São sete dias. Não sei dizer melhor.")
    answer = ask(shelf)
    assert (answer["mode"], answer["text"]) == ("model", "São sete dias. Não sei dizer melhor.")
    assert [source["document_id"] for source in answer["sources"]] == ["trocas"]
    [request] = claude.requests
    assert len(request.passages) == 2
    assert RETURNS not in request.system
    assert len(claude.judge_requests) == 1


def test_below_the_gate_no_model_is_called(shelf, claude):
    question = "Quem ganhou a copa do mundo de futebol?"
    assert shelf.search(question)["verdict"] == "none"
    assert ask(shelf, question) == REFUSAL
    assert ask(shelf, filter={"product": "none"}) == REFUSAL
    assert not claude.requests


@pytest.mark.parametrize("reply", [say("Talvez 7 dias.") + call("cannot_answer"), stop("refusal")])
def test_not_knowing_is_a_signal(shelf, claude, reply):
    claude.brain = reply
    assert ask(shelf) == REFUSAL
    assert len(claude.requests) == 1


@pytest.mark.parametrize(
    "fault",
    [
        citing("Custa R$ 30,00."),
        say(RETURNS),
        citing(INSTRUCTIONS),
        stop("max_tokens", "São"),
        citing("Já cancelei o seu pedido."),
    ],
    ids=["invented amount", "no citation", "instructions", "cut off", "claimed action"],
)
def test_a_faulty_reply_gets_one_repair(shelf, claude, fault):
    claude.brain = script(fault, citing("São 7 dias."))
    assert ask(shelf)["text"] == "São 7 dias."
    claude.brain = fault
    assert ask(shelf) == REFUSAL
    assert (len(claude.requests), len(claude.judge_requests)) == (4, 1)


def test_the_judge_can_hold_a_reply_back(shelf, claude):
    claude.judge = script(reject, approve, reject)
    assert ask(shelf)["mode"] == "model"
    assert ask(shelf) == REFUSAL
    assert len(claude.requests) == 4


@pytest.mark.parametrize("down", ["brain", "judge"])
def test_it_quotes_when_a_model_is_down(shelf, claude, down):
    setattr(claude, down, fail(529))
    assert ask(shelf)["mode"] == "quote"


def test_a_passing_fault_is_retried(shelf, claude):
    claude.brain = script(fail(500), cite_first_passage)
    assert ask(shelf)["mode"] == "model"


def test_cache_augmented_mode_sends_everything_in_one_cached_prefix(shelf, claude):
    whole = stocked(shelf.client)
    whole.put("margem", "A margem é de 40%.", metadata={"audience": "staff"})
    whole.put("loja", "A loja abre cedo e fecha tarde, todos os dias. " * 25)
    whole.request("PATCH", "/settings", json={"cache_augmented": True})
    claude.brain = citing("São 7 dias.")
    assert [ask(whole, text)["mode"] for text in (QUESTION, "And by plane?")] == ["model"] * 2
    last = claude.requests[-1]
    assert {passage.source for passage in last.passages} == {"trocas", "frete", "loja"}
    assert last.usage["cache_read_input_tokens"] > 0

    claude.brain = citing("São 200 dias.")  # the number stands in a passage that is not cited
    claude.judge = lambda request: (reject if "</check>" in request.text else approve)(request)
    assert ask(whole) == REFUSAL
    claude.brain = fail(401)
    assert ask(whole)["mode"] == "quote"


def test_the_daily_cap_is_reserved_before_calling(provider, claude, tmp_path, database_url):
    answers = {"daily_spend_usd": "0.04", "timeout_seconds": 3}  # room for one worst case
    claude.brain = hang()
    with rag_api(tmp_path, {"answers": answers}, database_url=database_url, **provider[1]) as api:
        shelf = stocked(api)
        with ThreadPoolExecutor() as pool:
            modes = [answer["mode"] for answer in pool.map(ask, [shelf] * 3)]
        assert (modes, len(claude.requests)) == (["quote"] * 3, 1)
        charged = spent(api)  # nobody knows whether the call that hung was billed
        assert Decimal("0.02") < charged <= Decimal("0.04")

        claude.brain = cite_first_passage
        other = api.key_for("admin", account="other")
        shelf.put("trocas", RETURNS, headers=other)
        answer = shelf.request("POST", "/answer", json={"question": QUESTION}, headers=other)
        assert answer["mode"] == "model"
        assert 0 < spent(api) - charged < Decimal("0.01")
