"""Storing, finding and deleting documents, and who may see what."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sqlalchemy import select

from balie_rag.schema import Collection, Term
from tests.support.rag import on_database

RETURNS = "Você pode devolver um produto em até 7 dias após a entrega."
SHIPPING = "O frete é grátis para compras acima de R$ 200."
DEEP = '{"x":' * 17 + "1" + "}" * 17
QUESTION = "Qual o prazo para devolver um produto?"


def statistics(shelf):
    async def read(database):
        terms = select(Term.term, Term.chunks, Term.customer_chunks).join(Collection)
        async with database.read() as session:
            return sorted(await session.execute(terms.where(Collection.name == shelf.name)))

    info = shelf.request("GET")
    counts = [info[name] for name in ("documents", "chunks", "tokens")]
    return counts, on_database(shelf.client.database_url, read)


def test_a_document_is_found_with_what_a_citation_needs(shelf):
    url = "https://loja.example/trocas"
    shelf.put("pt/trocas.md", f"## Prazo\n\n{RETURNS}", title="Trocas", url=url, lang="pt-BR")
    shelf.put("frete", SHIPPING)
    found = shelf.search(QUESTION)
    best = found["passages"][0]
    assert found["answerable"]
    assert RETURNS in best["text"]
    cited = [best[name] for name in ("document_id", "title", "section", "url", "lang")]
    assert cited == ["pt/trocas.md", "Trocas", "Prazo", url, "pt"]
    assert RETURNS in shelf.request("GET", "/documents/pt/trocas.md")["text"]

    unrelated = shelf.search("Vocês vendem passagens aéreas?")
    assert not unrelated["answerable"]
    assert len(unrelated["passages"]) == 2


def test_a_missing_collection_is_named(shelf):
    assert shelf.name in shelf.search(QUESTION, status=404)["detail"]


def test_only_what_changed_is_embedded_again(shelf):
    def put(shipping, **fields):
        stored = shelf.put("a", f"## Trocas\n\n{RETURNS}\n\n## Frete\n\n{shipping}", **fields)
        return stored["changed"], stored["version"], stored["embedded"]

    assert put(SHIPPING) == (True, 1, 2)
    assert put(SHIPPING) == (False, 1, 0)
    assert put("O frete custa R$ 15.") == (True, 2, 1)
    assert put("O frete custa R$ 15.", metadata={"product": "chá"}) == (True, 3, 0)
    assert "R$ 200" not in json.dumps(shelf.search("frete grátis"))
    assert shelf.found("frete", filter={"product": "chá"}) == ["a", "a"]


def test_an_empty_update_leaves_the_old_version(shelf):
    shelf.put("a", RETURNS)
    for empty in ("", "\ufeff\n ", "\u200b", "# ", "---\ntitle: x\n---"):
        assert "`a`" in shelf.put("a", empty, status=422)["detail"]
    assert shelf.search(QUESTION)["passages"][0]["text"] == RETURNS


def test_edits_and_deletions_leave_no_trace(api, shelf):
    shelf.put("a", SHIPPING, metadata={"audience": "staff"})
    shelf.put("b", f"{RETURNS} Leve a nota fiscal.")
    shelf.put("a", RETURNS)
    shelf.request("DELETE", "/documents/b")
    shelf.request("DELETE", "/documents/b", status=404)
    assert shelf.found("nota fiscal") == ["a"]

    fresh = api.shelf()
    fresh.put("a", RETURNS)
    assert statistics(shelf) == statistics(fresh)


def test_a_search_sees_one_whole_version_while_several_are_written(shelf):
    def write(version):
        sections = (f"## Parte {part}\n\nEdição {version % 3}" for part in "ABC")
        return shelf.put("a", "\n\n".join(sections), metadata={"write": version})["version"]

    def read(_):
        return [passage["text"][-1] for passage in shelf.search("edição", top_k=20)["passages"]]

    write(0)
    with ThreadPoolExecutor(3) as writers, ThreadPoolExecutor(2) as readers:
        versions, seen = writers.map(write, range(1, 31)), readers.map(read, range(12))
    assert sorted(versions) == list(range(2, 32))
    assert all(editions == [editions[0]] * 3 for editions in seen)
    assert shelf.request("GET")["chunks"] == 3


def test_filters(shelf):
    details = {"Produto": "Chaleira", "version": 2, "tags": ["x", "y"], "size": {"cm": 30.0}}
    shelf.put("a", RETURNS, metadata=details | {"code": "00123", "new": True})
    shelf.put("b", "Returns take 30 days.", lang="en", metadata={"product": "mug", "code": 123})
    for wanted, expected in [
        ({"product": "chaleira ", "version": "2", "tags": "y", "size.cm": 30, "new": True}, ["a"]),
        ({"product": ["mug", "chaleira"], "lang": "en-GB"}, ["b"]),
        ({"code": "00123"}, ["a"]),
        ({"document_id": "b"}, ["b"]),
        ({"product": "mug", "produto": "chaleira"}, []),
        ({"product": []}, []),
        ({"colour": "red"}, []),
    ]:
        assert shelf.found(QUESTION, filter=wanted) == expected, wanted
    shelf.search(QUESTION, status=422, filter={"code": list(range(1001))})


def test_staff_documents_never_reach_a_customer(api, shelf):
    shelf.request("PATCH", "/settings", json={"cache_augmented": True})
    shelf.put("public", SHIPPING)
    before = shelf.search(QUESTION)
    marks = [{"audience": "STAFF"}, {"Audience": "internal"}, {"staff_only": True}]
    for number, mark in enumerate(marks):
        shelf.put(f"marked-{number}", RETURNS, metadata=mark)
    shelf.put("front", f"---\naudience: staff\n---\n{RETURNS}", metadata={"audience": "customer"})
    assert "stafff" in shelf.put("typo", RETURNS, 422, metadata={"audience": "stafff"})["detail"]

    assert shelf.search(QUESTION) == before  # not even the confidence gives them away
    assert shelf.found(QUESTION, filter={"audience": "staff"}) == []
    assert [p["document_id"] for p in shelf.request("GET", "/whole")["passages"]] == ["public"]
    assert len(shelf.found(QUESTION, audience="staff", top_k=9)) == 5
    shelf.search(QUESTION, status=403, headers=api.key_for("service"), audience="staff")


def test_accounts_and_collections_are_apart(api, shelf):
    shelf.put("ours", SHIPPING)
    before, job = shelf.search(QUESTION), shelf.upload("x.md", SHIPPING, id="y")
    shelf.request("DELETE", "/documents/y")
    other = api.key_for("admin", account="other")
    shelf.search(QUESTION, status=404, headers=other)
    shelf.put("theirs", RETURNS, headers=other)
    api.shelf().put("elsewhere", RETURNS)

    assert shelf.search(QUESTION) == before
    assert shelf.found(QUESTION, headers=other) == ["theirs"]
    for path in ("/documents/ours", "/chunks?document_id=ours", f"/jobs/{job['id']}"):
        shelf.request("GET", path, status=404, headers=other)
    listed = api.get("/v1/collections", headers=other).json()["items"]
    assert [(item["name"], item["documents"]) for item in listed] == [(shelf.name, 1)]


def test_roles(api, shelf):
    shelf.put("a", RETURNS)
    service, support = api.key_for("service"), api.key_for("support")
    for_admin = [
        ("DELETE", ""),
        ("PATCH", "/settings"),
        ("POST", "/calibrate"),
        ("POST", "/reindex"),
    ]
    for_support = [("PUT", "/documents/a"), ("DELETE", "/documents/a"), ("POST", "/files")]
    for_support += [
        ("POST", "/urls"),
        ("GET", "/documents/a"),
        ("GET", "/chunks"),
        ("GET", "/jobs"),
    ]
    for method, path in for_admin:
        shelf.request(method, path, status=403, headers=support)
    for method, path in for_admin + for_support:
        shelf.request(method, path, status=403, headers=service)
    assert shelf.found(QUESTION, headers=service) == ["a"]
    assert shelf.put("a", SHIPPING, headers=support)["version"] == 2


def test_lists_come_in_pages(shelf):
    for id in ("a", "b_%", "c"):
        shelf.put(id, f"## Trocas\n\n{RETURNS}\n\n## Frete\n\n{SHIPPING}")
    first = shelf.request("GET", "/documents?limit=2")
    rest = shelf.request("GET", "/documents", params={"cursor": first["next_cursor"]})
    assert [item["id"] for item in first["items"] + rest["items"]] == ["a", "b_%", "c"]
    assert rest["next_cursor"] is None
    assert len(shelf.request("GET", "/documents", params={"q": "%"})["items"]) == 1

    first = shelf.request("GET", "/chunks?document_id=a&limit=1")
    rest = shelf.request("GET", f"/chunks?document_id=a&cursor={first['next_cursor']}")
    assert [chunk["section"] for chunk in first["items"] + rest["items"]] == ["Trocas", "Frete"]


def test_a_deleted_collection_can_start_again(shelf):
    shelf.put("old", RETURNS)
    shelf.request("DELETE")
    shelf.search(QUESTION, status=404)
    shelf.put("new", SHIPPING)
    assert shelf.found(QUESTION) == ["new"]


def test_whole_is_stable_filtered_and_ends_at_the_limit(shelf):
    def ids(**params):
        return [p["document_id"] for p in shelf.request("GET", "/whole", params=params)["passages"]]

    shelf.put("b", RETURNS, lang="pt", metadata={"product": "x"})
    shelf.put("a", "Shipping is free.", lang="en")
    small = shelf.request("GET", "/whole")
    assert (small["active"], small["opted_in"], len(small["passages"])) == (True, False, 2)
    shelf.request("PATCH", "/settings", json={"cache_augmented": False})
    assert not shelf.request("GET", "/whole")["active"]
    info = shelf.request("PATCH", "/settings", json={"cache_augmented": True})
    assert info["cache_augmented_active"]
    assert (ids(), ids(lang="pt"), ids(filter='{"product": "x"}')) == (
        ["a", "b"],
        ["b", "a"],
        ["b"],
    )
    shelf.request("GET", "/whole?filter=[", status=422)

    shelf.put("long", f"## A\n\n{RETURNS}\n\n## B\n\n{RETURNS}\n\n" * 400)
    assert shelf.request("GET", "/whole") == {"active": False, "opted_in": False, "passages": []}


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("PUT", "/documents/a%00b", {"title": "x", "text": "x"}),
        ("PUT", "/documents/", {"title": "x", "text": "x"}),
        ("PUT", "/documents/a", {"title": "x", "text": "x", "metadata": {"x": "y" * 20_000}}),
        ("PUT", "/documents/a", {"title": "", "text": "x", "metadata": json.loads(DEEP)}),
        ("PATCH", "/settings", {"chunk_tokens": 5}),
        ("POST", "/urls", {"url": "file:///faq.md"}),
        ("GET", f"/chunks?document_id=a&cursor={'9' * 30}", None),
    ],
)
def test_bad_input_is_refused(shelf, method, path, body):
    shelf.request(method, path, status=422, json=body)


def test_odd_characters_do_no_harm(shelf):
    body = {
        "title": "\x00",
        "text": "a\x00b \ud800",
        "metadata": {"\x00": "\ud800"},
        "lang": "\x00",
    }
    json_type = {"content-type": "application/json"}
    shelf.request("PUT", "/documents/a", content=json.dumps(body), headers=json_type)
    assert shelf.found("?!", filter={"\x00": "\ufffd"}) == ["a"]
    assert shelf.request("GET", "/documents?q=%00&cursor=%00")["items"] == []
    shelf.request("GET", "/jobs/%00", status=404)


def test_embeddings_put_like_next_to_like(api):
    texts = ["Quero falar com um atendente", "I want to talk to a person", "Qual o frete?"] * 3
    vectors = np.array(api.post("/v1/embeddings", json={"texts": texts}).json()["vectors"])
    similarity = vectors @ vectors[0]
    assert similarity[6] == pytest.approx(1, abs=1e-4)
    assert similarity[1] > similarity[2]
    assert api.post("/v1/embeddings", json={"texts": ["x"] * 257}).status_code == 422


def test_the_title_filter_ignores_case_and_accents_across_pages(shelf, monkeypatch):
    monkeypatch.setattr("balie_rag.library.documents.SCANNED_AT_ONCE", 2)
    titles = {
        "a": "DEVOLUÇÕES",
        "b": "Frete",
        "c": "Envío",
        "d": "Trocas e  devoluc\u0327o\u0303es",
    }
    for id, title in (titles | {"é/devolucoes.md": ""}).items():
        shelf.put(id, "Em até sete dias.", title=title)

    def listed(q, **more):
        page = shelf.request("GET", "/documents", params={"q": q, **more})
        return [item["id"] for item in page["items"]], page["next_cursor"]

    assert listed("devolucoes", limit=2) == (["a", "d"], "d")
    assert listed("Devoluções", limit=2, cursor="d") == (["é/devolucoes.md"], None)
    assert [listed(q)[0] for q in ("ENVIO", "e devol", "f_ete")] == [["c"], ["d"], []]
