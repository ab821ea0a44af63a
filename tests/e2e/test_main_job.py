"""A WhatsApp question gets a grounded, cited reply or a person: real processes, real HTTP."""

import re
import socket
from contextlib import ExitStack

import httpx
import pytest

from balie_agent.config.texts import TEXTS
from tests.fakes.brains import call, cite
from tests.fakes.claude import FakeClaude
from tests.fakes.meta import FakeMeta
from tests.fakes.webhooks import signed, stranger, text, webhook
from tests.support.desk import DEMO, FLIGHTS, RETURNS
from tests.support.processes import Shell
from tests.support.programs import free_port
from tests.support.serving import serve

KEY = {"BALIE_ADMIN_KEY": "an-admin-key-for-this-test"}


@pytest.fixture
def meta():
    meta = FakeMeta()
    with serve(meta) as meta.url:
        yield meta


def assert_the_main_job_is_done(url, meta):
    questions = [RETURNS, FLIGHTS, "Oi"]
    body = webhook(*(text(each, sender=stranger(n)) for n, each in enumerate(questions)))
    assert httpx.post(f"{url}/webhooks/whatsapp", **signed(body, "wrong")).status_code == 403
    assert httpx.post(f"{url}/webhooks/whatsapp", **signed(body)).status_code == 200
    answer, refusal, greeting = (
        meta.wait_for(1, to=stranger(n), timeout=90)[0].text for n in range(3)
    )
    assert "30 dias" in answer
    assert "https://casa-aurora.example/" in answer
    assert f"{TEXTS['dont_know']['pt']} {TEXTS['handoff']['pt']}" in refusal
    assert TEXTS["handoff"]["pt"] not in greeting
    assert httpx.post(f"{url}/v1/runs", json={"input": "Oi"}).status_code == 401


def test_embedded_with_no_key_at_all(tmp_path, meta):
    shell, port = Shell(tmp_path, **meta.environment(meta.url)), free_port()
    with shell.start("up", "--demo", "--rag-port", free_port(), port=port) as up:
        assert_the_main_job_is_done(f"http://127.0.0.1:{port}", meta)
        answer, refusal = shell.run("chat", input=f"{RETURNS}\n{FLIGHTS}\n").stdout.split(
            "balie> "
        )[1:]
        assert "30 dias" in answer
        assert "Source: Trocas e devoluções" in answer
        assert "Handed off to a person." in refusal
        assert "30 dias" in shell.run("ask", RETURNS).stdout

        second = shell.run("up", "--port", 0, "--rag-port", 0, check=False)
        assert (second.returncode, second.stderr.count("\n")) == (1, 1)
        assert "Another `balie up`" in second.stderr

        key = shell.run("keys", "create", "website").stdout.strip()
        assert "30 dias" in shell.run("ask", RETURNS, BALIE_API_KEY=key).stdout
        assert not any(key.encode() in file.read_bytes() for file in tmp_path.glob(".balie/*.db*"))
        shell.run("keys", "revoke", shell.run("keys", "list").stdout.split()[0])
        assert "revoked" in shell.run("chat", "Oi", BALIE_API_KEY=key, check=False).stderr
        assert "/console#/link/" in shell.run("staff", "link", "admin").stdout
        shell.run("staff", "revoke", "admin")
    shown = up.log.read_text()
    assert re.match(r"Starting Balie\. The first start .*\n\nBalie is ready", shown), shown
    assert '"event": "request"' in shown  # from then on it logs as usual
    assert re.search(r"Admin key +in .balie/cli.json", shown)
    assert not re.search(r"balie_\S{40}|#/link/", shown)
    assert "passagens" not in shown  # no message text in the logs

    with shell.start("up", "--rag-port", 0, port=port):  # the demo's pages must not outlive it
        assert "Handed off" in shell.run("chat", RETURNS).stdout
        assert "revoked" in shell.run("staff", "list").stdout


def test_production_with_claude(tmp_path, meta, postgres, redis):
    def brain(request):
        if request.passages:
            return cite(request.passages[0], "Você tem 30 dias.")
        if "Oi" in request.texts:
            return "Olá!"
        if not request.tool_results:
            return call("search_knowledge", query="passagens de avião")
        return call("handoff_to_human", reason="No answer")

    claude, (agent, rag, worker) = FakeClaude(brain), (free_port() for _ in range(3))
    with ExitStack() as running:
        shell = Shell(
            tmp_path,
            **KEY,
            **meta.environment(meta.url),
            BALIE_DATABASE_URL=postgres.new_database(),
            BALIE_REDIS_URL=redis.url,
            BALIE_RAG_URL=f"http://127.0.0.1:{rag}",
            ANTHROPIC_API_KEY="test-key",
            ANTHROPIC_BASE_URL=running.enter_context(serve(claude)),
        )
        assert "Run `balie migrate`" in shell.run("worker", check=False).stderr
        shell.run("migrate")
        running.enter_context(shell.start("serve", "rag", port=rag))
        running.enter_context(shell.start("serve", "agent", port=agent))
        running.enter_context(shell.start("worker", port=worker))
        shell.run("ingest", DEMO / "knowledge/pt")
        assert_the_main_job_is_done(f"http://127.0.0.1:{agent}", meta)
        metrics = httpx.get(f"http://127.0.0.1:{worker}/metrics").text
        assert 'balie_tool_calls_total{result="ok",tool="search_knowledge"} 1.0' in metrics
    assert claude.refusals == []


def test_what_stops_a_start_gets_one_clear_line(tmp_path):
    def refusal(*arguments, **environment):
        done = Shell(tmp_path).run("up", "--rag-port", 0, *arguments, check=False, **environment)
        assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
        return done.stderr

    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}: address already in use" in refusal("--port", port)
    nowhere = f"http://127.0.0.1:{free_port()}"
    empty = {"XDG_CACHE_HOME": str(tmp_path), "HF_HOME": str(tmp_path)}
    assert "granite" in refusal("--port", 0, HF_ENDPOINT=nowhere, **empty)
    assert "BALIE_LEASE_SECONDS" in refusal(BALIE_LEASE_SECONDS="soon")
    assert "database" in refusal(
        "--port", 0, BALIE_DATABASE_URL=f"postgresql://a:b@{nowhere[7:]}/c"
    )
    (tmp_path / "balie.yaml").write_text("agents:\n  support:\n    polcy: Be kind.\n")
    assert "agents.support: unknown key `polcy`; did you mean `policy`?" in refusal("--port", 0)
