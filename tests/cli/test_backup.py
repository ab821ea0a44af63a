"""A backup made while Balie runs, restored after it has gone on working."""

import asyncio
import json
from contextlib import contextmanager
from zipfile import ZipFile

import pytest
from filelock import FileLock
from sqlalchemy import update

from balie_agent.schema.effects import Effect
from balie_cli.backup import backup
from balie_cli.databases import migrate
from balie_cli.restoring import restore
from balie_kit import clock
from balie_kit.database import Database
from balie_kit.errors import BalieError
from tests.fakes.brains import hang
from tests.fakes.meta import Error
from tests.fakes.webhooks import MEXICAN, text
from tests.support.desk import desk as running_desk
from tests.support.people import obedient, settle
from tests.support.processes import Shell
from tests.support.programs import wait_until
from tests.support.rag import rag_api

AGENT = {"collection": None}


@pytest.fixture(params=["sqlite", "postgres"])
def new_place(request, tmp_path):
    """Gives the settings of an empty installation, and a shell that has them."""
    postgres = request.getfixturevalue("postgres") if request.param == "postgres" else None

    def new(name):
        folder, url = tmp_path / name, postgres and postgres.new_database()
        folder.mkdir()
        shell = Shell(tmp_path, BALIE_DATA_DIR=str(folder), BALIE_DATABASE_URL=url or "")
        return folder, url, shell

    return new


def test_a_restore_brings_the_data_back_and_repeats_nothing(new_place, monkeypatch):
    folder, url, shell = new_place("old")
    with (
        rag_api(folder, database_url=url) as rag,
        running_desk(folder, rag, monkeypatch, agent=AGENT, database_url=url) as desk,
    ):
        rag.shelf("default").put("trocas", "Você pode devolver um produto em até 30 dias.")
        rag.shelf("loja").upload("a.csv", "Item;Preço\nJarra;R$ 9,90")
        service_key = desk.key_for("service")
        desk.claude.brain = obedient
        settings = desk.json("PATCH", "/v1/agents/support/settings", json={"tone": "Seco."})
        done = desk.ask("ORD-1042 89.90")
        desk.ask("ORD-1035 249.00")  # waits for approval
        desk.ask("ORD-1030 500.00")
        later = clock.after(3600)
        approved = {"status": "approved", "approval": "approved", "due_at": later}
        desk.sql(update(Effect).filter_by(amount="500.00").values(approved))
        desk.meta.script(*[Error(130429)] * 50)
        desk.deliver(text("Hola, una pregunta", sender=MEXICAN))
        wait_until(lambda: desk.sql("SELECT 1 FROM agent_whatsapp_parts"))
        desk.claude.brain = lambda request: hang()
        running = desk.start("ORD-1041 74.50")

        shell.run("backup", "balie.zip")

        desk.claude.brain = obedient
        desk.ask("ORD-1037 10.00")  # the backup's ledger knows nothing of this
        assert desk.shop.paid[-1] == ("ORD-1037", "10.00")
        shop = desk.shop.app

    folder, url, shell = new_place("new")
    shell.run("migrate")  # as a deployment does by itself
    report = shell.run("restore", "balie.zip").stdout

    assert "Actions to settle: 2\n  Runs ended: 1\n  Messages and events not sent: 1" in report
    with (
        rag_api(folder, database_url=url) as rag,
        running_desk(folder, rag, monkeypatch, agent=AGENT, database_url=url) as desk,
    ):
        desk.claude.brain, desk.shop.app = obedient, shop
        assert rag.shelf("default").found("prazo de devolução") == ["trocas"]
        rows = rag.shelf("loja").request("POST", "/tables/query", json={"table": "a.csv"})["rows"]
        assert rows == [{"Item": "Jarra", "Preço": "R$ 9,90"}]
        assert desk.json("GET", f"/v1/runs/{done['id']}", headers=service_key) == done
        assert desk.json("GET", "/v1/agents/support/settings") == settings
        assert desk.ended(running)["failure_reason"] == "restored_from_backup"
        assert "event: end" in desk.get(f"/v1/runs/{running['id']}/events").text
        assert desk.items("/v1/approvals", status="pending") == []
        assert len(desk.items("/v1/conversations", state="waiting")) == 4
        assert desk.ask("ORD-1039 59.90")["stop_reason"] == "paused"

        desk.json("POST", "/v1/agents/support/resume")
        for asked in ("ORD-1042 89.90", "ORD-1035 249.00", "ORD-1030 500.00", "ORD-1037 10.00"):
            desk.ask(asked)
        first, _ = desk.items("/v1/effects", status="unknown")
        desk.json("POST", f"/v1/effects/{first['id']}/settle", json={"happened": True})
        settle(desk)
        assert (desk.shop.writes, desk.meta.sent) == ([], [])
        assert desk.sql("SELECT status FROM agent_effects WHERE due_at IS NOT NULL") == [
            ("waiting",)
        ]
        desk.ask("ORD-1039 59.90")
        assert desk.shop.paid == [("ORD-1039", "59.90")]


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def refusal(command, file):
    with pytest.raises(BalieError) as raised:
        command(file)
    return str(raised.value)


def test_nothing_is_overwritten(here, database_url, monkeypatch):
    monkeypatch.setenv("BALIE_DATABASE_URL", database_url)
    file = here / "balie.zip"
    assert "no data" in refusal(backup, file)
    migrate()
    backup(file)
    assert file.stat().st_mode & 0o077 == 0
    assert "exists already" in refusal(backup, file)

    with in_use(database_url):
        assert "Stop " in refusal(restore, file)
    restore(file)
    assert "never overwritten" in refusal(restore, file)


@contextmanager
def in_use(database_url):
    if database_url.startswith("sqlite"):
        with FileLock(".balie/up.lock"):
            yield
        return
    database = Database(database_url)
    with asyncio.Runner() as runner:
        runner.run(database.ping())
        yield
        runner.run(database.close())


def test_a_backup_that_does_not_fit_changes_nothing(here, monkeypatch):
    file = here / "balie.zip"
    assert "no data" in refusal(backup, file)
    migrate()
    backup(file)
    assert "No such file" in refusal(backup, here / "missing" / "balie.zip")
    monkeypatch.setenv("BALIE_DATA_DIR", "new")
    whole = file.read_bytes()

    for damaged in (b"", whole[:-30], whole[:900] + bytes(50) + whole[950:]):
        (here / "damaged.zip").write_bytes(damaged)
        assert "is damaged" in refusal(restore, here / "damaged.zip")
    with ZipFile(file) as old, ZipFile(here / "newer.zip", "w") as newer:
        for name in old.namelist():
            content = old.read(name)
            if name == "manifest.json":
                revisions = {"agent": "agent_999", "rag": "rag_999"}
                content = json.dumps(json.loads(content) | {"revisions": revisions})
            newer.writestr(name, content)
    assert "newer Balie" in refusal(restore, here / "newer.zip")
    assert "No such file" in refusal(restore, here / "missing.zip")
    monkeypatch.setenv("BALIE_DATABASE_URL", "sqlite:///new/one.db")
    assert "is of two SQLite files" in refusal(restore, file)
    assert list((here / "new").glob("*.db*")) == []
