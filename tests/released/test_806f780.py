"""What the release 806f780 stored opens today, whole, and its open work is finished once.

`make_806f780.py` tells what is in the files. Only public interfaces are used to look.
"""

import gzip
import json
import subprocess
import tarfile
from contextlib import contextmanager
from datetime import datetime, timedelta
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import httpx
import pytest

from balie_cli.restoring import restore
from balie_kit import clock
from tests.fakes import webhooks
from tests.fakes.brains import cite
from tests.fakes.webhooks import BRAZILIAN, MEXICAN, WITHOUT_NINTH_DIGIT, WITHOUT_PHONE, stranger
from tests.support.desk import RETURNS, desk
from tests.support.people import PHOTO, obedient
from tests.support.programs import require_program, wait_until
from tests.support.rag import rag_api, with_pgvector


class Release:
    """The files of one kind of database, and an empty place to open them in."""

    def __init__(self, kind, folder, database_url, monkeypatch):
        self.files = Path(__file__).parent / "806f780" / kind
        self.facts = json.loads((self.files / "facts.json").read_text())
        self.folder, self.database_url, self.monkeypatch = folder, database_url, monkeypatch
        # Just after the leases have run out, so no approval or reply window has ended yet.
        now = clock.now
        shift = datetime.fromisoformat(self.facts["saved_at"]) + timedelta(seconds=10) - now()
        monkeypatch.setattr(clock, "now", lambda: now() + shift)

    def unpack(self):
        if self.database_url and self.files.name == "sqlite":
            self.restore(resume=True)
        elif self.database_url:
            command = [require_program("psql"), "-qv", "ON_ERROR_STOP=1", self.database_url]
            dump = gzip.decompress((self.files / "dump.sql.gz").read_bytes())
            subprocess.run(command, input=dump, check=True, stdout=subprocess.DEVNULL)
        else:
            with tarfile.open(self.files / "data.tar.xz") as archive:
                archive.extractall(self.folder, filter="data")

    def restore(self, **options):
        self.monkeypatch.setenv("BALIE_DATA_DIR", str(self.folder))
        self.monkeypatch.setenv("BALIE_DATABASE_URL", self.database_url or "")
        restore(self.files / "backup.zip", **options)

    @contextmanager
    def opened(self):
        """The shop is new and shows no refund, so only the stored ledger prevents a second."""
        where = {"database_url": self.database_url}
        index = {"index": "pgvector"} if self.database_url else {}

        def prepare(claude, meta, shop):
            claude.brain = brain
            meta.add_media(PHOTO, "image/png", id="900000000000001")

        with (
            rag_api(self.folder, **where, **index) as rag,
            desk(self.folder, rag, self.monkeypatch, prepare=prepare, **where) as opened,
        ):
            yield opened


def brain(request):
    if RETURNS not in request.text:
        return obedient(request)
    return cite(next(passage for passage in request.passages if "30 dias" in passage.text))


@pytest.fixture(params=["sqlite", "postgres", "sqlite to postgres"])
def release(request, tmp_path, monkeypatch):
    url = request.param != "sqlite" and with_pgvector(request.getfixturevalue("postgres"))
    return Release(request.param.split()[0], tmp_path, url or None, monkeypatch)


def assert_holds(found, stored, but=()):
    """Today's answer may have more fields than the release's had, but no other values."""
    for name in stored.keys() - set(but):
        if isinstance(stored[name], dict):
            assert_holds(found[name], stored[name])
        elif isinstance(stored[name], list) and stored[name] and isinstance(stored[name][0], dict):
            for pair in zip(found[name], stored[name], strict=True):
                assert_holds(*pair)
        else:
            assert found[name] == stored[name], (name, found)


def conversation_of(facts, user):
    return next(each for each in facts["conversations"] if each["customer"]["name"] == user.name)


def assert_library_is_whole(rag, facts):
    shelf = rag.shelf("default")
    assert shelf.found(RETURNS, headers=facts["rag_key"])[0] == "trocas"
    assert shelf.found("frete grátis")[0] == "entrega.md"
    assert "margens" not in shelf.found("margem do moedor", headers=facts["rag_key"])
    assert_holds(shelf.request("GET")["gate"], facts["gate"])
    shelf.settle()
    assert shelf.request("GET", f"/jobs/{facts['job']}")["status"] == "completed"
    assert shelf.ids() == ["entrega.md", "garantia.md", "margens", "trocas"]


def assert_history_is_whole(desk, facts):
    for stored in facts["conversations"]:
        path = f"/v1/conversations/{stored['id']}"
        moves_on = ("state", "handoff_reason", "waiting_since", "last_message", "active_at")
        assert_holds(desk.json("GET", path), stored, but=moves_on)
        messages = {each["id"]: each for each in desk.items(f"{path}/messages")}
        for message in facts["messages"][stored["id"]]:
            is_open = message["status"] == "queued" or not message["attachment"]
            moves_on = ("status", "error") if message["status"] == "queued" else ()
            assert_holds(messages[message["id"]], message, moves_on + ("attachment",) * is_open)
    for run in facts["runs"].values():
        assert_holds(desk.json("GET", f"/v1/runs/{run['id']}", headers=facts["service_key"]), run)
    for id, kinds in facts["steps"].items():
        assert [step["kind"] for step in desk.steps({"id": id})][: len(kinds)] == kinds
    effects = {each["id"]: each for each in desk.items("/v1/effects")}
    for stored in facts["effects"]:
        moves_on = ("status", "result", "attempts", "settle_after", "error")
        is_open = stored["status"] != "done"
        assert_holds(effects[stored["id"]], stored, moves_on if is_open else ())

    joao = conversation_of(facts, WITHOUT_NINTH_DIGIT)
    path = f"/v1/conversations/{joao['id']}"
    found = desk.items("/v1/conversations", q="BRANDAO 98555-0102 devolv")
    assert [each["id"] for each in found] == [joao["id"]]
    assert desk.json("GET", path)["state"] == "human"
    [photo] = [each["id"] for each in facts["messages"][joao["id"]] if each["attachment"]]
    assert desk.get(f"{path}/messages/{photo}/attachment").content == PHOTO
    export = desk.post("/v1/customers/export", json={"user_id": WITHOUT_NINTH_DIGIT.user_id})
    assert RETURNS in ZipFile(BytesIO(export.content)).read("messages.csv").decode()
    assert [mark["question"] for mark in desk.items("/v1/golden")] == [RETURNS]
    signed_in = desk.json(
        "POST", "/v1/session", json={"name": "ana", "password": facts["password"]}
    )
    desk.cookies.clear()
    assert signed_in["member"]["role"] == "support"


def effects_by_order(desk):
    return {each["arguments"]["order_number"]: each for each in desk.items("/v1/effects")}


def test_the_data_opens_and_open_work_is_finished_once(release):
    facts = release.facts
    release.unpack()
    with release.opened() as desk:
        # Meta took this one just before the end, and only now says so.
        sent = facts["unconfirmed"]
        report = {"to": stranger(1), "callback_data": sent["callback_data"]}
        desk.deliver(webhooks.status(sent["id"], "delivered", **report))
        replay = desk.post("/webhooks/whatsapp", **webhooks.signed(facts["handled_webhook"]))
        assert replay.status_code == 200

        owed = (BRAZILIAN, WITHOUT_PHONE, stranger(2), stranger(3))
        paid, *answers = (desk.meta.wait_for(1, to=user)[0].text for user in owed)
        assert "12,00" in paid
        assert all("30 dias" in answer for answer in answers), answers
        runs = {name: desk.ended(run) for name, run in facts["open_runs"].items()}
        assert "13,00" in runs["about_to_pay"]["final_answer"]
        assert "30 dias" in runs["queued"]["final_answer"]
        # Both runs that were in their tool loop went on from their last step.
        resumed = [each for each in desk.claude.requests if "ORD-" in " ".join(each.texts)]
        assert sorted(len(each.tool_results) for each in resumed) == [1, 2]
        wait_until(lambda: effects_by_order(desk)["ORD-1030"]["status"] == "done")
        assert sorted(desk.shop.paid) == [("ORD-1030", "500.00"), ("ORD-1039", "13.00")]

        assert_history_is_whole(desk, facts)
        assert_library_is_whole(desk.rag, facts)
        assert len(desk.items("/v1/gaps")) == len(facts["gaps"])
        handed_off = {run["conversation_id"] for run in desk.items("/v1/runs") if run["handoff"]}
        counted = desk.items("/v1/overview/conversations", days=90, result="handed_off")
        assert handed_off and handed_off <= {each["conversation_id"] for each in counted}
        assert httpx.get(f"{desk.url}/v1/session", cookies=facts["cookies"]).is_success
        messages = f"/v1/conversations/{conversation_of(facts, stranger(2))['id']}/messages"
        wait_until(lambda: any(each["attachment"] for each in desk.items(messages)))

        again = desk.start("ORD-1042 10.00", headers={"Idempotency-Key": "first"})
        assert again["id"] == facts["runs"]["paid"]["id"]
        for repeat in ("ORD-1042 10.00", "ORD-1041 11.00", "ORD-1037 12.00", "ORD-1035 249.00"):
            desk.ask(repeat)
        desk.ask(RETURNS, {"id": "c-7", "email": "alex@example.com"}, facts["runs"]["answered"])
        effects = effects_by_order(desk)
        assert effects["ORD-1041"]["status"] == "unknown"
        desk.json("POST", f"/v1/approvals/{effects['ORD-1035']['id']}/approve", json={})
        wait_until(lambda: effects_by_order(desk)["ORD-1035"]["status"] == "done")
        assert desk.shop.paid[2:] == [("ORD-1035", "249.00")]

        # Customers are known again: one has opted out, one is with staff, one is with the bot.
        writers = (MEXICAN, WITHOUT_NINTH_DIGIT, stranger(1))
        desk.deliver(*(webhooks.text(RETURNS, sender=user) for user in writers))
        desk.meta.wait_for(1, to=stranger(1))

        def new_messages(user):
            id = conversation_of(facts, user)["id"]
            return len(desk.items(f"/v1/conversations/{id}/messages")) - len(facts["messages"][id])

        wait_until(lambda: [new_messages(user) for user in writers] == [1, 1, 2])
        messages = f"/v1/conversations/{conversation_of(facts, stranger(1))['id']}/messages"
        assert "delivered" in [each["status"] for each in desk.items(messages)]
        assert len(desk.meta.sent) == len(owed) + 1


def test_a_backup_is_restored_and_repeats_nothing(release):
    release.restore()
    with release.opened() as desk:
        assert_history_is_whole(desk, release.facts)
        assert_library_is_whole(desk.rag, release.facts)
        for run in release.facts["open_runs"].values():
            assert desk.ended(run)["failure_reason"] == "restored_from_backup"
        assert len(desk.items("/v1/effects", status="unknown")) == 3

        desk.json("POST", "/v1/agents/support/resume")
        for repeat in ("ORD-1042 10.00", "ORD-1037 12.00", "ORD-1030 500.00", "ORD-1035 249.00"):
            desk.ask(repeat)
        assert desk.shop.writes == []
        for user in (BRAZILIAN, WITHOUT_PHONE, stranger(1)):
            assert desk.meta.sent_to(user) == []
