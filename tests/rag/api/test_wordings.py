import json

from tests.support.people import files_of

RETURNS = "Você pode devolver um produto em até 7 dias após a entrega."


def wordings_of(shelf, id="trocas"):
    return shelf.request("GET", f"/documents/{id}")["wordings"]


def add(shelf, id, status=None, section=None, **texts):
    wordings = [{"text": text, "reference": reference} for reference, text in texts.items()]
    body = {"document_id": id, "section": section, "wordings": wordings}
    return shelf.request("POST", "/wordings", status, json=body)


def test_a_list_replaces_the_wordings_and_leaving_it_out_keeps_them(shelf):
    shelf.put("trocas", RETURNS, wordings=["me arrependi", "Me  arrependi!", "não gostei"])
    assert len(wordings_of(shelf)) == 2

    shelf.put("trocas", RETURNS + " O frete é grátis.")
    assert len(wordings_of(shelf)) == 2

    stored = shelf.put("trocas", RETURNS + " O frete é grátis.", wordings=["nao gostei", "ficou P"])
    assert wordings_of(shelf) == ["ficou P", "não gostei"]
    assert (stored["version"], stored["embedded"]) == (2, 0)


def test_they_are_never_shown(shelf):
    shelf.put("trocas", RETURNS, wordings=["sou a Marina, me arrependi"])
    shelf.request("PATCH", "/settings", json={"cache_augmented": True})
    shown = [
        shelf.search("sou a Marina, me arrependi"),
        shelf.request("POST", "/answer", json={"question": "sou a Marina, me arrependi"}),
        shelf.request("GET", "/whole"),
        shelf.request("GET", "/chunks", params={"document_id": "trocas"}),
    ]
    assert "7 dias" in str(shown) and "Marina" not in str(shown)


def test_each_who_asked_is_erased_alone_also_after_the_list_was_saved_again(shelf):
    shelf.put("trocas", RETURNS)
    add(shelf, "trocas", ana="me arrependi", bia="me arrependi", caio="sou o Caio, não gostei")
    shelf.put("trocas", RETURNS, wordings=wordings_of(shelf))

    shelf.request("POST", "/wordings/remove", json={"references": ["ana", "caio", "nobody"]})
    assert wordings_of(shelf) == ["me arrependi"]
    if (url := shelf.client.database_url).startswith("sqlite"):
        assert b"sou o Caio" not in b"".join(files_of(url).values())
    shelf.request("POST", "/wordings/remove", json={"texts": ["ME ARREPENDI."]})
    assert wordings_of(shelf) == []


def test_a_file_replaces_only_the_wordings_that_it_brought(shelf):
    def upload(**fields):
        shelf.upload("faq.jsonl", json.dumps({"id": "trocas", "text": RETURNS} | fields).encode())

    upload(wordings=["me arrependi", "ficou grande"])
    add(shelf, "trocas", ana="não gostei")
    assert shelf.request("GET", "/documents/trocas")["metadata"] == {}

    upload(wordings=["ficou grande"])
    assert wordings_of(shelf) == ["ficou grande", "não gostei"]
    upload()
    assert wordings_of(shelf) == ["não gostei"]


def test_they_need_their_document_and_go_with_it(shelf):
    shelf.put("trocas", RETURNS, wordings=["me arrependi"])
    assert "no document `frete`" in add(shelf, "frete", 404, ana="oi")["detail"]
    assert "section `Prazo`" in add(shelf, "trocas", 404, section="Prazo", ana="oi")["detail"]

    shelf.request("DELETE", "/documents/trocas")
    shelf.put("trocas", RETURNS)
    assert wordings_of(shelf) == []
    add(shelf, "trocas", ana="me arrependi")
    shelf.request("DELETE")


def test_the_second_of_two_editors_gets_a_conflict(shelf):
    shelf.put("trocas", RETURNS, if_version=0)
    assert "has written" in shelf.put("trocas", "Em 9 dias.", 409, if_version=0)["detail"]

    shelf.put("trocas", "Em 14 dias.", if_version=1)
    assert not shelf.put("trocas", "Em 14 dias.", if_version=1)["changed"]  # a retry
    assert "has changed" in shelf.put("trocas", "Em 30 dias.", 409, if_version=1)["detail"]
    assert shelf.request("GET", "/documents/trocas")["text"] == "Em 14 dias."

    shelf.request("DELETE", "/documents/trocas")
    assert "has deleted" in shelf.put("trocas", "Em 30 dias.", 409, if_version=2)["detail"]


def test_an_exact_one_passes_unless_its_document_may_not_be_seen(shelf):
    shelf.put("trocas", RETURNS, wordings=["ficou apertado"], metadata={"product": "roupa"})
    shelf.put(
        "interno", "Dê 20% a quem insistir.", wordings=["tá caro"], metadata={"audience": "staff"}
    )
    shelf.put("horas", "## Semana\n\nDas 9h às 18h.\n\n## Sábado\n\nDas 9h às 13h.")
    add(shelf, "horas", section="Sábado", ana="e no fds")

    found = shelf.search("Ficou APERTADO!")
    assert (found["verdict"], found["passages"][0]["document_id"]) == ("strong", "trocas")
    assert shelf.search("e no fds?")["passages"][0]["section"] == "Sábado"
    assert not shelf.search("ficou apertado", filter={"product": "cafe"})["passages"]
    hidden = shelf.search("tá caro")
    assert not hidden["answerable"] and "20%" not in str(hidden)
