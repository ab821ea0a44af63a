"""What closing a gap teaches the search, and what takes it back."""

import asyncio
import io
import uuid
import zipfile
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from types import SimpleNamespace

import pytest
from sqlalchemy import delete, select

from balie_agent.reports.gaps.drafts import without_identity
from balie_agent.reports.gaps.wordings import Wordings
from balie_agent.schema.gaps import TaughtWording
from balie_agent.schema.runs import Run
from balie_kit.errors import Unavailable
from tests.fakes.brains import call, fail, say
from tests.support.databases import on_database
from tests.support.desk import CONCEICAO, FLIGHTS, JOAO

PERSONAL = "sou a Conceição, 11 95555-0101, da p deixar o carro ai?"
PLAIN = "onde eu paro a moto"
PARKING = {"title": "Estacionamento", "text": "Temos vagas gratuitas para clientes, no subsolo."}


@pytest.fixture
def open_gaps(open_desk):
    def opened(agent=None, **options):
        name = f"gaps-{uuid.uuid4().hex}"
        desk = open_desk(agent={"collection": name} | (agent or {}), **{"model": False} | options)
        desk.shelf = desk.rag.shelf(name)
        return desk

    return opened


def choice(*runs, **fields):
    return {"agent": "support", "run_ids": [run["id"] for run in runs]} | fields


def open_questions(desk):
    return {each["text"] for gap in desk.items("/v1/gaps") for each in gap["questions"]}


def wordings(desk, id):
    return desk.shelf.request("GET", f"/documents/{id}")["wordings"]


def sources(run):
    return [source["document_id"] for source in run["sources"]]


def test_closed_questions_are_answered_until_their_customer_is_erased(open_gaps, database_url):
    desk = open_gaps(database_url=database_url)
    runs = desk.ask(PERSONAL), desk.ask(PLAIN, JOAO)
    made = desk.json("POST", "/v1/gaps/answer", json=choice(*runs, **PARKING))
    id = made["document_id"]
    assert (made["still_open"], open_questions(desk)) == ([], set())

    for question in (PERSONAL, PLAIN):
        again = desk.ask(question, {"email": "outra@example.com"})
        assert sources(again) == [id]
        assert "95555" not in again["final_answer"] + str(again["sources"])
    exported = zipfile.ZipFile(io.BytesIO(desk.post("/v1/customers/export", json=JOAO).content))
    assert b"taught_wordings" in exported.read("data.json")

    desk.json("POST", "/v1/customers/erase", json=CONCEICAO)
    assert wordings(desk, id) == [PLAIN]


def test_a_wording_whose_run_expired_is_dropped_once_the_rag_api_is_back(open_gaps):
    desk = open_gaps()
    id = desk.json("POST", "/v1/gaps/answer", json=choice(desk.ask(PLAIN), **PARKING))[
        "document_id"
    ]
    desk.sql(delete(Run))

    async def down(*_, **__):
        raise Unavailable("The RAG API did not answer.")

    async def up(_account, method, _collection, *path, **options):
        await asyncio.to_thread(desk.shelf.request, method, "/" + "/".join(path), **options)

    for call_rag, left in ((down, [PLAIN]), (up, [])):
        on_database(desk.database_url, lambda db, c=call_rag: Wordings(db, c).forget_orphans())
        assert wordings(desk, id) == left
    assert desk.sql(select(TaughtWording.reference)) == []


def test_a_gap_is_attached_to_one_row_and_stays_open_if_customers_cannot_get_it(open_gaps):
    desk = open_gaps()
    run = desk.ask(PLAIN)
    sheet = "Pergunta;Resposta\nEntregam de moto?;Sim, no centro.\nHá vagas?;Sim, no subsolo.\n"
    desk.shelf.upload("faq.csv", sheet)
    desk.shelf.put("interno", PARKING["text"], metadata={"audience": "staff"})

    hidden = desk.json("POST", "/v1/gaps/attach", json=choice(run, document_id="interno"))
    assert (hidden["still_open"], wordings(desk, "interno")) == ([run["id"]], [])
    assert desk.post("/v1/gaps/attach", json=choice(run, document_id="no")).status_code == 404

    row = choice(run, document_id="faq.csv", section="Há vagas?")
    assert desk.json("POST", "/v1/gaps/attach", json=row)["still_open"] == []
    assert "subsolo" in desk.ask(PLAIN)["final_answer"]


def test_the_list_follows_the_documents_and_merges_last(open_gaps):
    desk = open_gaps()
    hours = "A que horas a loja abre?"
    _, flights, parking = desk.ask(hours), desk.ask(FLIGHTS), desk.ask(PLAIN)
    desk.post("/v1/gaps/merge", json={"run_ids": [flights["id"], parking["id"]]})
    assert sorted(gap["count"] for gap in desk.items("/v1/gaps")) == [1, 2]

    desk.shelf.put("horario", "A loja abre às 9 horas.", title="A que horas a loja abre?")
    id = desk.json("POST", "/v1/gaps/answer", json=choice(parking, **PARKING))["document_id"]
    assert open_questions(desk) == {FLIGHTS}

    for each in (id, "horario"):
        desk.shelf.request("DELETE", f"/documents/{each}")
    assert open_questions(desk) == {hours, FLIGHTS, PLAIN}
    desk.post("/v1/gaps/dismiss", json={"run_ids": [parking["id"]]})
    assert open_questions(desk) == {hours, FLIGHTS}


def test_a_page_in_which_the_model_found_no_answer_does_not_hide_the_gap(open_gaps):
    desk = open_gaps(model=True)
    question = "A que horas a loja abre?"
    desk.shelf.put("horario", "A loja abre cedo.", title=question)
    desk.claude.brain = call("handoff_to_human", reason="Unknown", unanswered=True)
    desk.ask(question)
    desk.shelf.put("frete", "O frete é grátis.")
    assert open_questions(desk) == {question}
    desk.shelf.put("horario", "A loja abre às 9 horas.", title=question)
    assert open_questions(desk) == set()


def test_of_two_who_answer_one_gap_the_second_gets_a_conflict(open_gaps, database_url):
    desk = open_gaps(database_url=database_url)
    first, second, third = (desk.ask(text) for text in (PLAIN, PERSONAL, "tem vaga?"))
    bodies = [
        choice(first, second, **PARKING),
        choice(first, third, title="Vagas", text="Não temos estacionamento."),
    ]
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda body: desk.post("/v1/gaps/answer", json=body), bodies))
    assert sorted(each.status_code for each in answers) == [201, 409]

    for body in bodies:
        late = desk.post("/v1/gaps/answer", json=body | {"text": "É pago."})
        assert "has already answered this" in late.json()["detail"]
    assert len(desk.shelf.ids()) == 1


def test_a_draft_comes_from_what_staff_replied_and_is_paid_for(open_gaps):
    desk = open_gaps(model=True)
    desk.claude.brain = call("handoff_to_human", reason="Unknown", unanswered=True)
    run = desk.ask(PERSONAL, CONCEICAO | {"name": "Conceição Lima"})
    conversation = f"/v1/conversations/{run['conversation_id']}"
    desk.json("POST", f"{conversation}/notes", json={"text": "Cliente difícil."})
    assert not desk.items("/v1/gaps")[0]["can_draft"]
    assert desk.post("/v1/gaps/draft", json=choice(run)).status_code == 409

    desk.json("POST", f"{conversation}/messages", json={"text": "Conceição, há vagas no subsolo."})
    assert desk.items("/v1/gaps")[0]["can_draft"]

    def spent():
        return Decimal(str(desk.items("/v1/agents")[0]["spent_today_usd"]))

    shown, before = [], spent()
    desk.claude.brain = lambda request: shown.append(request.text) or say("Há vagas no subsolo.")
    draft = desk.json("POST", "/v1/gaps/draft", json=choice(run))
    assert draft["text"] == "Há vagas no subsolo."
    assert "subsolo" in shown[0]
    assert not [word for word in ("Conceição", "0101", "difícil") if word in shown[0]]
    assert spent() - before == pytest.approx(Decimal(str(draft["cost_usd"]))) != 0

    for brain, status in ((say("NO_GENERAL_ANSWER"), 409), (fail(529), 503)):
        desk.claude.brain = brain
        assert desk.post("/v1/gaps/draft", json=choice(run)).status_code == status
    assert open_questions(desk) == {PERSONAL}


def test_a_draft_is_not_made_past_the_spend_cap(open_gaps):
    desk = open_gaps({"limits": {"daily_spend_usd": 0.0001}}, model=True)
    run = desk.ask(PLAIN)
    desk.json(
        "POST", f"/v1/conversations/{run['conversation_id']}/messages", json={"text": "Aqui."}
    )
    assert "spend cap" in desk.post("/v1/gaps/draft", json=choice(run)).json()["detail"]


def test_only_the_customers_own_details_are_masked():
    ana = SimpleNamespace(name="Ana dos Santos", phone="5511955550101", email="ana@x.com")
    text = "ANA, ligo no +55 (11) 95555-0101 ou ana@x.com. Banana: um dos itens, 0800 123 4567."
    masked = "[…], ligo no […] ou […]. Banana: um dos itens, 0800 123 4567."
    assert without_identity(text, ana) == masked
