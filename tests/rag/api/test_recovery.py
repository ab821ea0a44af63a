"""Kills, lost indexes, restored backups, changed models and several processes."""

import copy
import json
import shutil
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from prometheus_client import REGISTRY
from sqlalchemy import text

from tests.fakes.qdrant import API_KEY, FakeQdrant
from tests.support.databases import on_database
from tests.support.programs import wait_until
from tests.support.rag import rag_api, rag_process, shared_models, with_pgvector
from tests.support.serving import serve

RETURNS = "Você pode devolver um produto em até 7 dias após a entrega."
SHIPPING = "O frete é grátis para compras acima de R$ 200."
QUESTION = "Qual o prazo para devolver um produto?"


def edition(name, sections=4):
    return "".join(f"## Parte {part}\n\nEdição {name}\n\n" for part in range(sections))


def editions_found(shelf):
    found = shelf.search("edição", top_k=20, filter={"document_id": "a"})
    return [passage["text"].split()[-1] for passage in found["passages"]]


def execute(url, statement):
    async def run(database):
        async with database.write() as session:
            result = await session.execute(text(statement))
            return result.scalar() if result.returns_rows else None

    return on_database(url, run)


@pytest.mark.system
def test_a_kill_in_the_middle_of_a_swap_and_of_a_job_loses_nothing(tmp_path, postgres):
    url = postgres.new_database()
    asleep = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    lines = [{"id": f"d{n}", "title": "Horário", "text": f"Abrimos às {n}h."} for n in range(5)]
    with rag_process(tmp_path, url, lease_seconds=1) as api:
        shelf = api.shelf()
        # Holds the swap still at the point where the old chunks are gone and the new ones half in.
        execute(url, "CREATE TABLE stalling AS SELECT 1")
        execute(
            url,
            "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN WHILE EXISTS"
            " (SELECT FROM stalling) LOOP PERFORM pg_sleep(0.2); END LOOP; RETURN NEW; END'",
        )
        execute(
            url,
            "CREATE TRIGGER stall BEFORE INSERT ON rag_chunks FOR EACH ROW"
            " WHEN (NEW.section IN ('Parte 2', 'Lento')) EXECUTE FUNCTION stall()",
        )
        lines.append({"id": "slow", "title": "x", "text": "## Lento\n\nTexto"})
        job = shelf.upload("b.jsonl", "\n".join(map(json.dumps, lines)), wait=False)
        wait_until(lambda: execute(url, asleep))
        other = api.shelf()
        with ThreadPoolExecutor() as pool:
            other.put("a", edition("velha", 2))
            cut_short = pool.submit(other.put, "a", edition("nova"))
            wait_until(lambda: execute(url, asleep) == 2)
            assert editions_found(other) == ["velha"] * 2
            api.process.kill()
        assert cut_short.exception()
    execute(url, "DELETE FROM stalling")
    execute(url, "DROP TRIGGER stall ON rag_chunks")
    before = REGISTRY.get_sample_value("balie_chunks_embedded_total")

    with rag_api(tmp_path, database_url=url) as api:
        assert editions_found(api.shelf(other.name)) == ["velha"] * 2
        shelf = api.shelf(shelf.name)
        job = shelf.request("GET", f"/jobs/{job['id']}?wait_seconds=30")
        assert job["status"] == "completed"
        assert REGISTRY.get_sample_value("balie_chunks_embedded_total") - before < len(lines)
        assert len(shelf.ids()) == len(lines)


@pytest.mark.system
def test_a_kill_amid_writes_leaves_the_embedded_stack_whole(tmp_path):
    url, confirmed = f"sqlite:///{tmp_path}/rag.db", []
    with rag_process(tmp_path, url) as api, ThreadPoolExecutor() as pool:
        shelf = api.shelf()

        def keep_writing():
            for number in range(10_000):
                stored = shelf.put("a", edition("velha"), metadata={"write": number})
                confirmed.append(stored["version"])

        pool.submit(keep_writing)
        wait_until(lambda: len(confirmed) > 10)
        time.sleep(0.003)
        api.process.kill()

    with rag_api(tmp_path) as api:
        shelf = api.shelf(shelf.name)
        stored = shelf.request("GET", "/documents/a")
        assert stored["version"] - confirmed[-1] in (0, 1)
        assert editions_found(shelf) == ["velha"] * 4
        assert len(shelf.found("edição", filter=stored["metadata"])) == 4


@pytest.mark.parametrize("index", ["pgvector", "qdrant"])
def test_two_processes_share_one_database(tmp_path, postgres, index):
    """With `qdrant`, each has an embedded index of its own, in the same data folder."""
    url = with_pgvector(postgres)
    with (
        rag_process(tmp_path, url, index=index) as first,
        rag_api(tmp_path, database_url=url, index=index) as second,
    ):
        shelves = [first.shelf("shared"), second.shelf("shared")]

        def write_then_read(number):
            stored = shelves[number % 2].put("a", edition(number % 3), metadata={"write": number})
            return stored["version"], editions_found(shelves[1 - number % 2])

        with ThreadPoolExecutor(4) as pool:
            versions, seen = zip(*pool.map(write_then_read, range(12)), strict=True)
        assert sorted(versions) == list(range(1, 13))
        assert all(editions == [editions[0]] * 4 for editions in seen)

        shelves[0].upload("b.md", RETURNS)
        shelves[1].request("DELETE", "/documents/a")
        shelves[1].request("POST", "/reindex?wait=true")
        assert [shelf.found(QUESTION) for shelf in shelves] == [["b.md"], ["b.md"]]


def test_a_deleted_index_folder_heals(tmp_path):
    with rag_api(tmp_path) as api:
        shelf = api.shelf()
        shelf.put("a", RETURNS)
        shutil.rmtree(tmp_path / "index")
        shelf.put("b", SHIPPING)
        assert shelf.found(QUESTION) == ["a", "b"]


def test_pgvector_heals_a_dropped_table_and_missing_rows(tmp_path, postgres):
    url = with_pgvector(postgres)
    with rag_api(tmp_path, database_url=url, index="pgvector") as api:
        shelf = api.shelf("c")
        shelf.put("a", RETURNS)
        table = "balie_index." + execute(url, "SELECT id FROM rag_collections")
        execute(url, f"DROP TABLE {table}")
        assert shelf.found(QUESTION) == ["a"]
    execute(url, f"DELETE FROM {table} WHERE id > 0")
    with rag_api(tmp_path, database_url=url, index="pgvector") as api:
        assert wait_until(lambda: api.shelf("c").found(QUESTION)) == ["a"]


@pytest.mark.filterwarnings("ignore:Api key is used with an insecure connection")
def test_a_qdrant_server_that_is_down_wiped_or_ahead_of_a_restored_database(tmp_path):
    def copy_database(source, target):
        old, new = (sqlite3.connect(tmp_path / name) for name in (source, target))
        with closing(old), closing(new):
            old.backup(new)

    qdrant = FakeQdrant()
    with serve(qdrant) as url, rag_api(tmp_path, qdrant_url=url, qdrant_api_key=API_KEY) as api:
        shelf = api.shelf()
        shelf.put("a", RETURNS)
        copy_database("rag.db", "backup.db")

        qdrant.down = True
        assert "Qdrant" in shelf.search(QUESTION, status=503)["detail"]
        assert api.get("/readyz").status_code == 503
        shelf.put("a", SHIPPING, status=503)  # committed, but not yet searchable
        qdrant.down = False
        assert [p["text"] for p in shelf.search(QUESTION)["passages"]] == [SHIPPING]

        qdrant.wipe()
        assert shelf.found(QUESTION) == ["a"]

        copy_database("backup.db", "rag.db")
        shelf.put("b", "Abrimos às 9h.")  # reaches the revision that the index has, by another way
        assert shelf.found(QUESTION) == ["a", "b"]


def calibrate(shelf, force=True):
    products = ["uma caneca", "o café", "um filtro", "a chaleira", "um moedor", "a prensa"]
    topics = ["passagens", "seguros", "pizza", "carros", "ingressos", "remédios"]
    questions = [{"question": f"Posso devolver {name}?", "answerable": True} for name in products]
    questions += [{"question": f"Vocês vendem {name}?", "answerable": False} for name in topics]
    return shelf.request("POST", "/calibrate", json={"questions": questions, "force": force})


def test_a_calibration_holds_until_the_chunking_changes(tmp_path):
    with rag_api(tmp_path) as api:
        shelf = api.shelf("c")
        shelf.put("a", " ".join([RETURNS, SHIPPING] * 4))
        uncalibrated = shelf.search(QUESTION)["confidence"]
        few = {"questions": [{"question": QUESTION, "answerable": True}]}
        assert not shelf.request("POST", "/calibrate", json=few)["fitted"]
        unasked = calibrate(shelf, force=False)
        assert (unasked["fitted"], unasked["applied"]) == (True, False)
        assert shelf.request("GET")["gate"]["status"] == "default"
        assert calibrate(shelf)["applied"]
        shelf.request("DELETE", "/calibration", status=204)
        assert shelf.search(QUESTION)["confidence"] == uncalibrated

        report = calibrate(shelf)
        gate = shelf.request("GET")["gate"]
        assert (gate["status"], gate["report"]) == ("calibrated", report)
        assert shelf.search(QUESTION)["confidence"] != uncalibrated

    with rag_api(tmp_path, {"chunk_tokens": 490}) as api:
        shelf = api.shelf("c")
        shelf.settle()
        assert shelf.request("GET")["gate"]["status"] == "stale"
        assert shelf.search(QUESTION)["confidence"] == uncalibrated

        shelf.request("PATCH", "/settings", json={"chunk_tokens": 64})
        shelf.settle()
        chunks = shelf.request("GET", "/chunks?document_id=a")["items"]
        assert len(chunks) > 1
        assert max(chunk["tokens"] for chunk in chunks) <= 64
        assert shelf.request("GET", "/documents/a")["version"] == 1


def test_another_embedder_is_noticed_and_never_mixed_in(tmp_path, postgres):
    other = copy.copy(shared_models())
    other.embedder = copy.copy(other.embedder)
    other.embedder.fingerprint = "another"
    held, run = threading.Event(), other.embedder.run
    other.embedder.run = lambda text: held.wait() and -run(text)  # opposite vectors

    settings = {"database_url": with_pgvector(postgres), "index": "pgvector"}
    with rag_api(tmp_path, **settings) as old:
        old.shelf("c").put("a", RETURNS)
        old.shelf("c").put("b", SHIPPING)
        before = old.shelf("c").search(QUESTION)
        with rag_api(tmp_path, models=other, **settings) as new:
            shelf = new.shelf("c")
            try:
                assert shelf.request("GET")["status"] == "reembedding"
                assert "embedder changed" in shelf.search(QUESTION, status=503)["detail"]
            finally:
                held.set()
            shelf.settle()
            assert shelf.search(QUESTION) == before
            assert "another embedder" in old.shelf("c").put("c", "Texto", status=503)["detail"]
            old.shelf("c").search(QUESTION, status=503)
