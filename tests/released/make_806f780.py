"""Made the files in `806f780/`: a busy desk, saved while its work was under way.

It runs only on the code of that release, and its output is never made again or edited:

    git archive --prefix=old/ 806f780 | tar -x -C /tmp && cd /tmp/old
    make install && PYTHONPATH=. .venv/bin/python <this file> <output folder>

Its keys and passwords open nothing but these files.
"""

import asyncio
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import pytest
from balie_agent.whatsapp.inbox_queue import InboxQueue
from balie_agent.whatsapp.media import MediaQueue
from balie_agent.work.ports import Claimed

from balie_agent.effects.queue import EffectQueue
from balie_agent.outbox.relay import Relay
from balie_agent.runs.queue import RunQueue
from balie_kit import clock
from balie_rag.adapters.qdrant_edge import EdgeIndex
from balie_rag.jobs.queue import JobQueue
from tests.fakes import webhooks
from tests.fakes.brains import call, cite_first_passage, hang
from tests.fakes.meta import Hang
from tests.support.desk import FLIGHTS, RETURNS
from tests.support.people import PHOTO, obedient
from tests.support.processes import Shell
from tests.support.programs import Postgres, wait_until
from tests.support.rag import rag_api
from tests.support.shop import Fault
from tests.support.whatsapp import Phone, settle, watched_desk

PASSWORD = "a senha da Ana"
CONFIG = {"shop": {"timeout_seconds": 100}, "webhooks": [], "notify": []}


def fill_library(rag):
    shelf = rag.shelf("default")
    shelf.put("trocas", "Você pode devolver um produto em até 30 dias.", title="Devoluções")
    shelf.put("margens", "A margem do moedor é de 40%.", metadata={"audience": "staff"})
    shelf.upload("entrega.md", "# Entrega\n\nO frete é grátis acima de R$ 199.")
    questions = [
        {"question": f"{start} {thing}?", "answerable": answerable}
        for start, answerable in (("Posso devolver", True), ("Quem inventou", False))
        for thing in ("a caneca", "o café", "o filtro", "a chaleira", "o moedor", "um produto")
    ]
    assert shelf.request("POST", "/calibrate", json={"questions": questions})["fitted"]
    return {"gate": shelf.request("GET")["gate"], "rag_key": rag.key_for("service")}


def hire_staff(desk):
    link = desk.json("POST", "/v1/staff/links", json={"name": "Ana"})
    with httpx.Client(base_url=desk.url) as browser:
        secret = link["path"].rsplit("/", 1)[1]
        session = browser.post("/v1/session/link", json={"secret": secret}).json()
        headers = {"X-CSRF-Token": session["csrf_token"]}
        changed = browser.put("/v1/session/password", json={"password": PASSWORD}, headers=headers)
        changed.raise_for_status()
        cookies = dict(browser.cookies)
    return {"password": PASSWORD, "cookies": cookies, "service_key": desk.key_for("service")}


def serve_customers(desk):
    """What has ended, or waits for staff."""
    joao = Phone(desk, webhooks.WITHOUT_NINTH_DIGIT)
    assert "30 dias" in joao.ask(RETURNS)
    joao.report(joao.received[0], "read")
    runs = {"answered": desk.ask(RETURNS, {"id": "c-7", "email": "alex@example.com"})}
    desk.claude.brain = lambda request: call("handoff_to_human", reason="Not in the pages")
    runs["unanswered"] = desk.ask(FLIGHTS, None)
    desk.claude.brain = obedient
    photo = desk.meta.add_media(PHOTO, "image/png")
    replayed = joao.post(webhooks.media, "image", photo, "image/png", caption="Minha cozinha")
    settle(desk)
    wait_until(lambda: desk.rows("SELECT 1 FROM agent_attachments"))
    question = joao.messages(author="customer")[0]
    desk.json("PUT", f"/v1/golden/{question.id}", json={"answerable": False})
    joao.staff("take-over")
    joao.staff("notes", text="Ligar amanhã.")
    joao.staff("messages", text="Aqui é a Ana.")
    Phone(desk, webhooks.MEXICAN).ask("baja")
    runs["paid"] = desk.ask("ORD-1042 10.00", headers={"Idempotency-Key": "first"})
    desk.shop.faults.append(Fault(500))
    runs["unknown"] = desk.ask("ORD-1041 11.00")
    runs["waiting"] = desk.ask("ORD-1035 249.00")
    runs["approved"] = desk.ask("ORD-1030 500.00")
    settle(desk)
    return {"runs": runs, "handled_webhook": webhooks.webhook(replayed)}


def leave_work_open(desk, patch):
    """Each queue is stopped in turn, so that it is caught with work in it."""

    def stop(queue, nothing=Claimed([])):  # noqa: B008
        patch.setattr(queue, "claim", lambda *_: asyncio.sleep(0, nothing))

    stop(EffectQueue)
    [approval] = [each for each in desk.items("/v1/approvals") if "1030" in each["label"]]
    desk.json("POST", f"/v1/approvals/{approval['id']}/approve", json={})

    def pays_and_hangs(request):
        if not request.tool_results:
            return call("lookup_order", order_number="ORD-1037")
        if not request.results_of("issue_refund"):
            return call("issue_refund", order_number="ORD-1037", amount="12.00", reason="Trincou")
        return hang()

    desk.claude.brain = pays_and_hangs
    Phone(desk, webhooks.BRAZILIAN).write("ORD-1037 12.00")
    wait_until(lambda: len(desk.claude.requests[-1].tool_results) == 2)

    desk.claude.brain, seen = obedient, len(desk.shop.requests)
    desk.shop.on_request = lambda _seen: asyncio.sleep(3600)
    runs = {"about_to_pay": desk.start("ORD-1039 13.00")}
    wait_until(lambda: len(desk.shop.requests) > seen)

    desk.claude.brain = cite_first_passage
    desk.meta.script(Hang())
    unconfirmed = Phone(desk, webhooks.stranger(1))
    unconfirmed.write(RETURNS)
    [sent] = unconfirmed.wait_for(1)
    stop(Relay)
    unsent = Phone(desk, webhooks.WITHOUT_PHONE)
    unsent.write(RETURNS)
    wait_until(lambda: unsent.messages(author="bot"))

    stop(RunQueue), stop(MediaQueue), stop(JobQueue, None)
    runs["queued"] = desk.start(RETURNS, {"id": "c-8"})
    unfetched = Phone(desk, webhooks.stranger(2))
    unfetched.post(webhooks.media, "image", "900000000000001", "image/png", caption=RETURNS)
    assert unfetched.messages()
    stop(InboxQueue)
    Phone(desk, webhooks.stranger(3)).write(RETURNS)
    job = desk.rag.shelf("default").upload("garantia.md", "A garantia é de um ano.", wait=False)
    unconfirmed = {"id": sent.id, "callback_data": sent.callback_data}
    return {"open_runs": runs, "unconfirmed": unconfirmed, "job": job["id"]}


def make(output, database_url):
    output.mkdir(parents=True)
    folder = Path(tempfile.mkdtemp())
    index = {"index": "pgvector"} if database_url else {}
    EdgeIndex.__init__.__defaults__ = (1,)  # seals these few chunks, as it does a large collection
    with (
        rag_api(folder, database_url=database_url, **index) as rag,
        watched_desk(
            folder,
            rag,
            CONFIG,
            agent={"limits": {"call_seconds": 170}},
            database_url=database_url,
            lease_seconds=8,
        ) as desk,
        pytest.MonkeyPatch.context() as patch,
    ):
        facts = fill_library(rag) | hire_staff(desk) | serve_customers(desk)
        wait_until(lambda: database_url or list(folder.glob("index/0/col*/**/seal.json")), 120)
        facts |= leave_work_open(desk, patch)
        patch.setattr(RunQueue, "_change", lambda *_, **__: asyncio.sleep(0, []))  # no more writes
        facts["messages"] = {
            each["id"]: desk.items(f"/v1/conversations/{each['id']}/messages")
            for each in desk.items("/v1/conversations")
        }
        facts |= {name: desk.items(f"/v1/{name}") for name in ("conversations", "effects", "gaps")}
        facts["steps"] = {
            run["id"]: [step["kind"] for step in desk.steps(run)] for run in desk.items("/v1/runs")
        }
        facts["saved_at"] = clock.now().isoformat()
        if database_url:
            dump = ["pg_dump", "--no-owner", "-Z9", "-f", output / "dump.sql.gz", database_url]
            subprocess.run(dump, check=True)
        else:  # as a crash leaves it, write-ahead logs and all
            names = [each.name for each in folder.iterdir() if each.suffix != ".yaml"]
            subprocess.run(["tar", "-cSJf", output / "data.tar.xz", *names], cwd=folder, check=True)
        shell = Shell(output, BALIE_DATA_DIR=str(folder), BALIE_DATABASE_URL=database_url or "")
        shell.run("backup", "backup.zip")
        (output / "facts.json").write_text(json.dumps(facts, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    make(target / "sqlite", None)
    postgres = Postgres()
    try:
        make(target / "postgres", postgres.new_database())
    finally:
        postgres.close()
