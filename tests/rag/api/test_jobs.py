"""Files and URLs, which go through durable jobs."""

import json
from datetime import timedelta

import pytest
from fastapi import FastAPI, Response

from balie_kit import clock
from balie_kit.database import Database
from balie_migrations import migrate
from balie_rag.jobs.intake import Intake
from balie_rag.jobs.queue import JobQueue
from balie_rag.jobs.worker import Ingesting
from balie_rag.store import collections
from tests.support.rag import on_database
from tests.support.serving import serve


def move_clock(monkeypatch, **by):
    later = clock.now() + timedelta(**by)
    monkeypatch.setattr(clock, "now", lambda: later)


def text_of(shelf, id):
    return shelf.request("GET", f"/documents/{id}")["text"]


def test_an_upload_reports_its_progress_and_documents(shelf):
    lines = [{"id": f"d{n}", "title": "Horário", "text": f"Abrimos às {n}h."} for n in range(6)]
    accepted = shelf.upload("a.jsonl", "\n".join(map(json.dumps, lines)), 202, wait=False)
    job = shelf.request("GET", f"/jobs/{accepted['id']}?wait_seconds=30")
    assert (job["status"], job["progress"]["fraction"]) == ("completed", 1)
    assert job["progress"]["documents_done"] == job["progress"]["chunks_embedded"] == 6
    assert job["document_ids"] == shelf.ids() == [line["id"] for line in lines]


def test_a_line_that_is_edited_or_removed_does_not_stay(shelf):
    shelf.upload("b.jsonl", '{"id": "c", "text": "De outro arquivo."}')
    shelf.upload("a.jsonl", '{"text": "Abrimos às 9h."}\n{"id": "b", "text": "Outro."}', id="x/a")
    [id] = shelf.upload("a.jsonl", '{"text": "Abrimos às 10h."}', id="x/a")["document_ids"]
    assert shelf.ids() == ["c", id]
    assert id.startswith("x/a#")


def test_a_renamed_json_lines_file_is_noticed_and_replaces_all_of_the_old(shelf):
    old = '{"id": "a", "text": "Troque qualquer produto em 30 dias."}\n{"text": "Frete grátis."}'
    new = '{"id": "a", "text": "Troque qualquer produto em 7 dias."}'
    shelf.upload("faq.jsonl", old)
    assert "`faq.jsonl`" in shelf.upload("faq (1).jsonl", new, 409, if_similar="ask")["detail"]
    assert "30 dias" in text_of(shelf, "a")
    shelf.upload("faq (1).jsonl", new, id="faq.jsonl")
    assert (shelf.ids(), "7 dias" in text_of(shelf, "a")) == (["a"], True)


def test_another_file_in_the_place_of_one_for_staff_is_for_staff_too(shelf):
    marked = "---\naudience: staff\n---\nA margem é de 40%."
    for id in ("a.md", "b.md"):
        shelf.upload(id, marked)
    shelf.upload("nova.md", "A margem é de 45%.", id="a.md")
    shelf.upload("b.md", "A margem é de 45%.")  # the file itself has dropped its mark
    assert shelf.found("margem") == ["b.md"]


def test_rows_of_a_sheet_keep_their_own_metadata(shelf):
    sheet = (
        "Pergunta;Resposta;Produto;Interno\nTem garantia?;Um ano.;A;\nQual a margem?;40%;B;sim\n"
    )
    shelf.upload("faq.csv", sheet.encode("cp1252"), 200, metadata='{"category": "faq"}')
    found = shelf.search("Qual a margem?", filter={"category": "faq"})["passages"]
    assert [passage["section"] for passage in found] == ["Tem garantia?"]
    assert len(shelf.found("margem", audience="staff", filter={"product": "B"})) == 1


def test_a_failed_upload_names_the_cause_and_keeps_the_old_version(shelf):
    shelf.upload("a.md", "Abrimos às 9h.")
    assert "no text" in shelf.upload("a.md", "", 422)["detail"]
    assert "limit of 1 MB" in shelf.upload("a.md", "x" * 1_100_000, 413)["detail"]
    shelf.upload("a.exe", b"MZ\0\0", 415, id="a.md")
    shelf.upload("a.md", "Outro texto.", 422, metadata="{")
    assert text_of(shelf, "a.md") == "Abrimos às 9h."
    failed = shelf.request("GET", "/jobs?status=failed")["items"]
    assert [job["error"].split(":")[0] for job in failed] == ["a.exe", "a.md"]


def test_metadata_too_deep_to_show_is_refused(shelf):
    line = '{"text": "Oi", "x": ' + "[" * 300 + "1" + "]" * 300 + "}"
    assert "deep" in shelf.upload("a.jsonl", line, 422)["detail"]


def test_the_same_file_is_not_read_again_unless_its_document_changed(shelf, monkeypatch):
    shelf.upload("a.md", "Abrimos às 9h.")
    with monkeypatch.context() as patch:
        patch.setattr("balie_rag.sources.file.read_file", None)
        assert shelf.upload("a.md", "Abrimos às 9h.")["document_ids"] == ["a.md"]
    shelf.put("a.md", "Outro texto.")
    shelf.upload("a.md", "Abrimos às 9h.")
    assert text_of(shelf, "a.md") == "Abrimos às 9h."


def test_the_last_upload_of_a_file_wins(shelf):
    shelf.upload("a.md", "".join(f"## {n}\n\nTexto {n}.\n\n" for n in range(20)), wait=False)
    shelf.upload("a.md", "A última versão.")
    shelf.settle()
    assert text_of(shelf, "a.md") == "A última versão."


def test_a_waiting_upload_does_not_undo_a_deletion(shelf):
    shelf.upload("a.md", "".join(f"## {n}\n\nTexto {n}.\n\n" for n in range(20)), wait=False)
    shelf.request("DELETE", "/documents/a.md")
    shelf.upload("a.md", "", 422)  # ends only after the first job has
    assert shelf.ids() == []


def test_a_file_stays_for_staff_until_an_upload_says_otherwise(shelf):
    shelf.upload("a.md", "A margem é de 40%.", metadata='{"audience": "Internal"}')
    shelf.upload("a.md", "A margem é de 45%.")
    assert shelf.found("margem") == []
    shelf.upload("a.md", "A margem é de 45%.", metadata='{"audience": "customer"}')
    assert shelf.found("margem") == ["a.md"]


def test_a_url_is_refreshed_on_schedule_until_it_is_deleted(shelf, monkeypatch):
    site, answers = FastAPI(), [(503, ""), (200, "Abrimos às 9h."), (200, "Às 10h."), (404, "")]

    @site.get("/horario")
    def page():
        status, text = answers.pop(0)
        return Response(f"<h1>Horário</h1><p>{text}</p>", status, media_type="text/html")

    def hours_pass(hours):
        move_clock(monkeypatch, hours=hours)
        url = shelf.client.database_url
        on_database(url, lambda db: Intake(db, JobQueue(db, 30)).refresh_due_urls())
        shelf.settle()

    with serve(site) as base:
        url = f"{base}/horario"
        shelf.request("POST", "/urls?wait=true", json={"url": url, "refresh_hours": 24})
        assert shelf.search("horário")["passages"][0]["url"] == url
        hours_pass(23)
        assert "9h" in text_of(shelf, url)
        hours_pass(2)
        assert "10h" in text_of(shelf, url)
        hours_pass(25)
        assert "404" in shelf.request("GET", "/jobs")["items"][0]["error"]
        assert "10h" in text_of(shelf, url)
    assert shelf.request("GET", "/urls")["items"][0]["refresh_hours"] == 24
    shelf.request("DELETE", f"/documents/{url}")
    assert shelf.request("GET", "/urls")["items"] == []


@pytest.fixture
async def database(database_url):
    database = Database(database_url)
    await migrate(database, "rag")
    yield database
    await database.close()


async def queue_with_a_job(database):
    queue = JobQueue(database, lease_seconds=30)
    collection = await collections.find_or_make(database, "default", "c", "embedder")
    async with database.write() as session:
        await queue.add(session, collection.id, "reindex")
    return queue


async def test_a_job_waits_for_a_process_with_its_embedder(database):
    queue = await queue_with_a_job(database)
    assert not (await Ingesting(database, queue, None, "another embedder").claim(1)).jobs
    assert (await Ingesting(database, queue, None, "embedder").claim(1)).jobs


async def test_a_job_that_keeps_killing_its_process_is_given_up(database, monkeypatch):
    queue = await queue_with_a_job(database)
    ingesting = Ingesting(database, queue, None, "embedder")
    for _ in range(5):
        [lease] = (await ingesting.claim(1)).jobs
        move_clock(monkeypatch, seconds=31)
    await ingesting.work(lease)
    ended = await queue.get(lease.row.collection_id, lease.id)
    assert (ended.status, "died 4 times" in ended.error) == ("failed", True)


def test_a_failure_is_forgotten_on_request_or_with_its_document(shelf):
    def failures():
        return shelf.request("GET", "/jobs", params={"status": "failed"})["items"]

    for name in ("a.md", "b.md"):
        shelf.upload(name, b"Returns take seven days.")
    for name in ("a.md", "a.md", "b.md"):
        shelf.upload(name, b" ", status=422)
    of_b, of_a, _ = failures()
    assert of_a["error_cause"]["params"]["cause"]["code"] == "file_empty"

    shelf.request("DELETE", f"/jobs/{of_a['id']}", status=204)
    assert (failures(), shelf.ids()) == ([of_b], ["a.md", "b.md"])
    shelf.request("DELETE", "/documents/b.md")
    assert failures() == []


def test_forgetting_a_failed_url_ends_its_refreshes_only_if_it_never_worked(shelf):
    site, statuses = FastAPI(), [200, 404]
    site.get("/horario")(
        lambda: Response("Abrimos às 9h.", statuses.pop(0), media_type="text/plain")
    )
    with serve(site) as base:
        for page, status in (("horario", 200), ("horario", 422), ("horaroi", 422)):
            body = {"url": f"{base}/{page}", "refresh_hours": 24}
            shelf.request("POST", "/urls?wait=true", status, json=body)
    for job in shelf.request("GET", "/jobs?status=failed")["items"]:
        shelf.request("DELETE", f"/jobs/{job['id']}")
    assert [each["url"] for each in shelf.request("GET", "/urls")["items"]] == [f"{base}/horario"]
