"""A sheet's rows as data, on SQLite and on PostgreSQL."""

import json

from sqlalchemy import delete, func, select, update

from balie_rag import schema
from balie_rag.ingestion.document import Document, Part
from balie_rag.sources import file, sync
from tests.rag.readers.making import saved, workbook
from tests.rag.tables.catalogue import HEADER, ROWS, as_csv
from tests.support.databases import on_database

WHITE_G = [("produto", "contains", "BASICA"), ("cor", "=", "branca"), ("Tamanho", "=", "g")]
FEW = ROWS[:10] + ROWS[60:65]
RETURNS = "Você pode trocar uma camiseta ou outra peça em até 30 dias após a entrega."


def query(shelf, *where, table="catalogo.csv", status=None, headers=None, **fields):
    conditions = [dict(zip(("column", "op", "value"), each, strict=True)) for each in where]
    body = {"table": table, "where": conditions} | fields
    return shelf.request("POST", "/tables/query", status, json=body, headers=headers)


def names(shelf, **params):
    return [table["name"] for table in shelf.request("GET", "/tables", params=params)["items"]]


def answer(shelf, question):
    return shelf.request("POST", "/answer", json={"question": question})


def stored_tables(api):
    async def count(database):
        async with database.read() as session:
            return await session.scalar(select(func.count(schema.Table.id)))

    return on_database(api.database_url, count)


def test_a_catalogue_is_queried_and_quoted_by_its_rows(shelf):
    shelf.upload("catalogo.csv", as_csv())
    shelf.put("trocas", RETURNS, title="Trocas")
    assert query(shelf, *WHITE_G) == {"total": 1, "rows": [dict(zip(HEADER, ROWS[3], strict=True))]}
    cheap = query(shelf, ("Preço", "<=", 60), sort="-preco", limit=1)
    assert (cheap["total"], [row["Produto"] for row in cheap["rows"]]) == (60, ["Pijama"])

    quote = answer(shelf, "tem camiseta basica branca G?")
    assert (quote["mode"], quote["sources"][0]["document_id"]) == ("quote", "catalogo.csv")
    assert "Tamanho: G; Preço: R$ 49,90; Estoque: 28" in quote["text"]
    assert quote["text"].count("Produto:") == 1
    budget = answer(shelf, "oq vcs tem ate 60 reais?")["text"]
    assert all(words in budget for words in ("Regata", "Básica", "Pijama", "10 de 60"))
    assert "Short" not in budget

    for question in ("tem camiseta basica roxa G?", "tem regata jeans?", "tamanho e cor"):
        assert shelf.search(question)["verdict"] != "strong"
    assert shelf.found("posso trocar uma camiseta depois da entrega?")[0] == "trocas"
    follow_up = shelf.search("e GG?", history=["tem regata branca G?"])
    assert "| 00065 |" in follow_up["passages"][0]["text"]


def test_tables_follow_their_document(api, shelf):
    before = stored_tables(api)
    shelf.upload("catalogo.csv", as_csv(FEW))
    assert query(shelf, *WHITE_G)["rows"][0]["Preço"] == "R$ 49,90"
    shelf.upload("catalogo.csv", as_csv(FEW).replace(b"49,90", b"54,90"))
    assert query(shelf, *WHITE_G)["rows"][0]["Preço"] == "R$ 54,90"
    assert "54,90" in answer(shelf, "camiseta basica branca G")["text"]
    assert stored_tables(api) == before + 1

    shelf.request("DELETE", "/documents/catalogo.csv")
    query(shelf, status=404)
    shelf.put("lista", "# Lista\n\n| Item | Preço |\n|---|---|\n| Jarra | ~~R$ 9~~ R$ 7 |")
    assert query(shelf, table="lista")["rows"] == [{"Item": "Jarra", "Preço": "R$ 7"}]
    shelf.request("DELETE")
    assert stored_tables(api) == before


def test_rows_for_staff_and_filters(api, shelf):
    rows = [["Jarra", "R$ 80,00", ""], ["Protótipo", "R$ 5,00", "sim"]]
    shelf.upload(
        "catalogo.csv", as_csv(rows, ["Item", "Preço", "Interno"]), metadata='{"loja":"sul"}'
    )
    shelf.upload(
        "custos.csv", as_csv(rows, ["Item", "Custo", "x"]), metadata='{"audience":"staff"}'
    )
    assert query(shelf) == {"total": 1, "rows": [{"Item": "Jarra", "Preço": "R$ 80,00"}]}
    assert query(shelf, audience="staff")["total"] == 2
    seen = [
        shelf.request("GET", "/tables"),
        shelf.search("tem prototipo ate 90 reais?"),
        query(shelf, table="nada", status=404),
    ]
    assert not any(secret in json.dumps(seen) for secret in ("Prot\\u", "5,00", "custos"))
    query(shelf, table="custos.csv", status=404)
    assert names(shelf, audience="staff") == ["catalogo.csv", "custos.csv"]

    service = api.key_for("service")
    assert query(shelf, headers=service, filter={"loja": "Sul"})["total"] == 1
    query(shelf, headers=service, audience="staff", status=403)
    query(shelf, filter={"loja": "norte"}, status=404)
    assert names(shelf, filter='{"loja":"norte"}') == []
    assert shelf.found("tem jarra?", filter={"loja": "norte"}) == []
    query(shelf, headers=api.key_for("admin", "other"), status=404)


def test_sheets_are_named_and_mistakes_are_explained(shelf):
    book = workbook([["Item", "Preço"], ["Jarra", 80]])
    for name, rows in {"Fretes": [["Região", "Dias"], ["Sul", 3]], "FAQ": ["QA", "xy"]}.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(list(row))
    shelf.upload("loja.xlsx", saved(book))
    assert names(shelf) == ["loja.xlsx#Fretes", "loja.xlsx#Sheet"]
    assert query(shelf, ("dias", "<", 4), table="loja.xlsx#fretes")["total"] == 1
    assert "`loja.xlsx#Fretes`" in query(shelf, table="loja.xlsx", status=404)["detail"]
    wrong = query(shelf, ("Peso", "=", 1), table="loja.xlsx#Sheet", status=422)
    assert "It has `Item`, `Preço`" in wrong["detail"]
    query(shelf, ("Item", "like", "x"), table="loja.xlsx#Sheet", status=422)


def test_a_large_sheet_is_not_embedded_row_by_row(shelf):
    rows = [[f"{n:06}", f"Parafuso {n}mm", f"R$ {n},50"] for n in range(1, 5001)]
    shelf.upload("pecas.csv", as_csv(rows, ["Código", "Produto", "Preço"]))
    assert shelf.request("GET")["chunks"] == 1
    assert "R$ 4321,50" in answer(shelf, "quanto custa o parafuso 4321mm?")["text"]
    # A prompt with only its description would pass for the whole collection.
    assert not shelf.request("GET", "/whole")["active"]


def test_a_sheet_stored_without_its_table_gets_one_and_embeds_nothing(api, shelf):
    shelf.upload("catalogo.csv", as_csv(FEW))

    async def as_first_released(database):
        async with database.write() as session:
            await session.execute(delete(schema.Table))
            await session.execute(update(schema.Document).values(recipe="older"))

    on_database(api.database_url, as_first_released)
    shelf.request("POST", "/reindex")
    shelf.settle()
    assert query(shelf, *WHITE_G)["total"] == 1
    jobs = shelf.request("GET", "/jobs")["items"]
    assert [job["progress"]["chunks_embedded"] for job in jobs if job["kind"] == "reindex"] == [0]


def test_what_is_sent_as_text_is_searched_as_it_would_be_rendered(shelf):
    text = "<!--\n# Margem\n40%\n-->\nA jarra custa ~~R$ 99~~ R$ 79⁹⁰.<!-- não negociar -->"
    shelf.put("jarra", text)
    [passage] = shelf.search("quanto custa a jarra?")["passages"]
    assert (passage["text"], passage["section"]) == ("A jarra custa R$ 79,90.", None)
    assert shelf.request("GET", "/documents/jarra")["text"] == text  # for whoever edits it
    shelf.put("nota", "<!-- só isto -->", status=422)


def test_the_same_file_is_read_anew_by_better_readers(shelf, monkeypatch):
    async def as_once_misread(*_, **__):
        return [Document("jarra", [Part("Custa R$ 7990.")])]

    with monkeypatch.context() as earlier:
        earlier.setattr(sync, "READERS_VERSION", 1)
        earlier.setattr(file, "read_file", as_once_misread)
        shelf.upload("jarra.html", "Custa R$ 79<sup>90</sup>.")
    assert shelf.request("GET", "/documents/jarra.html")["text"] == "Custa R$ 7990."
    shelf.upload("jarra.html", "Custa R$ 79<sup>90</sup>.")
    assert shelf.request("GET", "/documents/jarra.html")["text"] == "Custa R$ 79,90."
