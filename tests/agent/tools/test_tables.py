"""The model's way into a catalogue."""

from tests.fakes.brains import call, cite, script
from tests.rag.tables.catalogue import ROWS, as_csv

WHITE_G = [
    {"column": "produto", "op": "contains", "value": "basica"},
    {"column": "cor", "op": "=", "value": "branca"},
    {"column": "tamanho", "op": "=", "value": "G"},
]


def stocked(open_desk, **options):
    desk = open_desk(agent={"collection": "roupas", "filter": {"loja": "sul"}}, **options)
    shelf = desk.rag.shelf("roupas")
    shelf.upload("catalogo.csv", as_csv(ROWS[:10] + ROWS[60:65]), metadata='{"loja": "sul"}')
    shelf.upload("norte.csv", as_csv(ROWS[200:202]), metadata='{"loja": "norte"}')
    return desk


def offered(request):
    return [tool for tool in request.body["tools"] if tool["name"] == "query_table"]


def test_rows_are_evidence_and_every_customer_gets_the_same_tool(open_desk):
    desk = stocked(open_desk)
    reply = "Temos sim, por R$ 49,90."
    desk.claude.brain = script(
        call("query_table", table="catalogo.csv", where=WHITE_G),
        lambda request: cite(request.passages[-1], reply),
    )
    run = desk.ask("Tem a branquinha simples no meu tamanho?")
    assert (run["final_answer"], run["sources"][0]["document_id"]) == (reply, "catalogo.csv")
    assert "| GG |" not in desk.claude.requests[-1].passages[-1].text
    [tool] = offered(desk.claude.requests[0])
    assert '"Cor":{"all":["Branca","Preta"]}' in tool["description"]
    assert "norte" not in tool["description"]

    results = desk.use(
        call("query_table", table="norte.csv"),
        call("query_table", table="catalogo.csv", sort="Peso"),
        call("query_table", table="catalogo.csv", where=[{**WHITE_G[1], "value": "roxa"}]),
    )
    for result, words in zip(results, ["no such table", "no column `Peso`", "No row"], strict=True):
        assert words in str(result)
    assert offered(desk.claude.requests[-1]) == [tool]


def test_without_tables_there_is_no_tool(open_desk):
    desk = open_desk()
    desk.use(call("search_knowledge", query="trocas"))
    assert offered(desk.claude.requests[0]) == []


def test_quote_mode_sends_only_the_rows_that_match(open_desk):
    desk = stocked(open_desk, model=False)
    run = desk.ask("tem camiseta basica branca G?")
    assert "Tamanho: G;" in run["final_answer"] and "GG" not in run["final_answer"]
    budget = desk.ask("oq vcs tem ate 40 reais?", after=run)["final_answer"]
    assert "Regata" in budget and "Camiseta" not in budget
