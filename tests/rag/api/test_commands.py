"""`balie ingest`, `ask`, `calibrate` and `reindex`, against a running API."""

import json

import pytest
import typer
from typer.testing import CliRunner

from balie_cli import knowledge, up
from balie_kit.commands import connection
from balie_kit.errors import Invalid
from tests.support.rag import ADMIN_KEY, rag_api

RETURNS = "# Trocas\n\nVocê pode devolver um produto em até 7 dias após a entrega."


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with rag_api(tmp_path_factory.mktemp("rag")) as client:
        yield client


@pytest.fixture
def balie(shelf):
    app = typer.Typer()
    for command in (knowledge.ingest, knowledge.ask, knowledge.calibrate, knowledge.reindex):
        app.command()(command)
    env = {"BALIE_RAG_URL": str(shelf.client.base_url), "BALIE_API_KEY": ADMIN_KEY}

    def run(*arguments, code=0):
        words = [*map(str, arguments), "-c", shelf.name]
        result = CliRunner().invoke(app, words, env=env, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    return run


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def lines(*ids):
    return "\n".join(json.dumps({"id": id, "title": "x", "text": f"Texto {id}."}) for id in ids)


def test_ingest_then_ask(balie, shelf, tmp_path):
    clutter = {".git/x.md": "x", ".DS_Store": "x", "~$faq.xlsx": "x", "logo.png": "x"}
    write(tmp_path, {"pt/devoluc\u0327a\u0303o #1?.md": RETURNS, "frete.txt": "Grátis."} | clutter)
    (tmp_path / "pt" / "loop").symlink_to(tmp_path)
    output = balie("ingest", tmp_path, "-m", "product=chá")
    assert "2 new or changed" in output
    assert "Skipped logo.png" in output
    assert shelf.ids() == ["frete.txt", "pt/devolução #1?.md"]
    assert "0 new or changed, 2 unchanged" in balie("ingest", tmp_path)
    assert "0 new or changed, 1 unchanged" in balie(
        "ingest", tmp_path / "pt" / "devoluc\u0327a\u0303o #1?.md"
    )

    output = balie("ask", "Qual o prazo para devolver um produto?", "-f", "product=chá")
    assert "7 dias" in output
    assert "Source: Trocas (pt/devolução #1?.md)" in output
    assert "goes to a person" in balie("ask", "Vocês vendem", "passagens aéreas?")
    assert "1. Trocas" in balie("ask", "devolver", "--passages")
    assert "2 chunks, 0 embedded again" in balie("reindex")


def test_each_failure_is_reported_and_the_rest_goes_in(balie, shelf, tmp_path):
    write(tmp_path, {"a.md": RETURNS, "sub/empty.md": "", "broken.pdf": "no PDF"})
    private = f"{shelf.client.base_url}/healthz"
    output = balie("ingest", tmp_path, tmp_path / "absent.md", private, code=1)
    assert "sub/empty.md: the file is empty" in output
    assert "absent.md: No such file" in output
    assert "private" in output
    assert "Failures: 4" in output
    assert shelf.ids() == ["a.md"]


def test_prune_deletes_only_what_left_this_folder(balie, shelf, tmp_path):
    files = {
        "kept.md": "A",
        "sub/gone?.md": "B",
        "bad.jsonl": lines("c"),
        "x.jsonl": lines("d", ".."),
    }
    folder = write(tmp_path / "help", files)
    balie("ingest", folder, write(tmp_path / "other", {"other.md": "E"}))
    shelf.put("api", "F")
    (folder / "sub/gone?.md").unlink()
    write(folder, {"bad.jsonl": "{", "x.jsonl": lines("d")})

    assert "1 deleted" in balie("ingest", folder, code=1)  # a file's own lines need no --prune
    assert "0 deleted" in balie("ingest", folder / "kept.md", "--prune")
    assert "1 deleted" in balie("ingest", folder, "--prune", code=1)
    assert shelf.ids() == ["api", "c", "d", "kept.md", "other.md"]

    for file in folder.glob("*.*"):
        file.unlink()
    assert "no documents" in balie("ingest", folder, "--prune", code=1)
    assert len(shelf.ids()) == 5


def test_two_folders_do_not_overwrite_each_other_unasked(balie, shelf, tmp_path):
    first, second = (write(tmp_path / name, {"faq.md": name}) for name in ("first", "second"))
    balie("ingest", first)
    assert f"came from {first}" in balie("ingest", second, code=1)
    assert shelf.request("GET", "/documents/faq.md")["text"] == "first"
    balie("ingest", second, "--prefix", "2/", "--staff")
    assert shelf.ids() == ["2/faq.md", "faq.md"]
    assert shelf.found("second") == ["faq.md"]
    balie("ingest", second, "--replace")
    assert shelf.request("GET", "/documents/faq.md")["text"] == "second"


def test_a_file_that_looks_like_a_new_version_is_not_added_unasked(balie, shelf, tmp_path):
    balie("ingest", write(tmp_path / "help", {"pt/trocas.md": RETURNS}), "--staff")
    file = write(tmp_path, {"Trocas (1).md": RETURNS.replace("7", "14")}) / "Trocas (1).md"

    assert "new version of `pt/trocas.md`. Use --replace" in balie("ingest", file, code=1)
    assert shelf.ids() == ["pt/trocas.md"]
    balie("ingest", file, "--replace")
    stored = shelf.request("GET", "/documents/pt/trocas.md")
    assert (shelf.ids(), "14 dias" in stored["text"]) == (["pt/trocas.md"], True)
    assert stored["metadata"] == {"audience": "staff"}
    assert "Both are kept" in balie("ingest", file, "--keep-both")


def test_a_site_keeps_the_guard_on_private_addresses(balie, shelf):
    assert "private address" in balie("ingest", "--site", shelf.client.base_url, code=1)
    with pytest.raises(Invalid, match="go with --site"):
        balie("ingest", "a.md", "--max-pages", 3)


def test_what_was_done_to_the_demo_outlasts_a_restart(api, tmp_path, monkeypatch):
    write(tmp_path / "knowledge", {"a.md": "A", "b.md": "B", "c.md": "C"})
    monkeypatch.setattr(up, "DEMO", tmp_path)
    shelf, start = api.shelf("default"), (str(api.base_url), ADMIN_KEY, tmp_path / "loaded")
    up.load_demo(*start)
    shelf.request("DELETE", "/documents/a.md")
    shelf.put("b.md", "Corrigido.")

    up.load_demo(*start)
    assert shelf.ids() == ["b.md", "c.md"]
    up.remove_demo(*start)
    up.load_demo(*start)
    assert shelf.ids() == ["a.md", "b.md", "c.md"]
    assert shelf.request("GET", "/documents/b.md")["text"] == "Corrigido."


def test_a_named_origin_lets_the_folder_move(shelf, tmp_path):
    with connection.client(str(shelf.client.base_url), ADMIN_KEY) as client:
        old = write(tmp_path / "old", {"a.md": "A", "b.md": "B"})
        knowledge.mirror_folder(client, old, shelf.name, origin="demo")
        new = write(tmp_path / "new", {"a.md": "A2"})
        report = knowledge.mirror_folder(client, new, shelf.name, origin="demo")
        assert (report.changed, report.deleted, shelf.ids()) == (1, 1, ["a.md"])
        with pytest.raises(Invalid, match="empty"):
            knowledge.mirror_folder(client, write(new, {"c.md": ""}), shelf.name, origin="demo")


def test_calibrate_leaves_the_test_split_out(balie, shelf, tmp_path):
    shelf.put("trocas", RETURNS)
    questions = [
        {"question": f"{start} {thing}?", "answerable": answerable, "split": "calibrate"}
        for start, answerable in (("Posso devolver", True), ("Quem inventou", False))
        for thing in ("a caneca", "o café", "o filtro", "a chaleira", "o moedor")
    ]
    questions[0]["document_ids"], questions[1]["document_ids"] = ["trocas"], ["torcas"]
    questions.append({"question": "Tem frete?", "answerable": False, "split": "test"})
    path = tmp_path / "questions.jsonl"
    path.write_text("\r\n".join(map(json.dumps, questions)) + "\r\n\r\n", "utf-8-sig")
    output = balie("calibrate", path, "--force")
    assert "Using 10 of 11 questions" in output
    assert "not in the collection, and so are never found: 1, such as torcas." in output
    assert "Unanswerable questions that pass" in output
    assert shelf.request("GET")["gate"]["report"]["unanswerable"] == 5
    balie("calibrate", "--reset")
    assert shelf.request("GET")["gate"]["status"] == "default"
    balie("calibrate", path, "--split", "test", code=1)

    path.write_text('{"question": "Oi?", "answerable": "perhaps"}')
    with pytest.raises(Invalid, match="line 1"):
        balie("calibrate", path)
