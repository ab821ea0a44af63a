"""`balie init`, and the way from there to a business's own answers."""

import re
import stat

import pytest
from dotenv import dotenv_values
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from balie_agent.app import create_app
from balie_agent.channel_settings import ChannelSettings
from balie_agent.channels.whatsapp.settings import WhatsAppSettings
from balie_agent.settings import Settings
from balie_cli.init import init
from balie_kit.errors import Invalid
from tests.fakes.brains import call, cite, say
from tests.fakes.claude import FakeClaude
from tests.support.processes import Shell
from tests.support.programs import free_port
from tests.support.serving import serve

OWNER = "+31655550104"


def uncomment(path, marker, only=lambda text: text):
    """Removes the `marker` from the examples in the part of the file that `only` picks."""
    text = path.read_text()
    part = only(text)
    path.write_text(text.replace(part, re.sub(rf"(?m)^( *){marker}", r"\1", part)))


def test_it_writes_private_secrets_that_differ_each_time(tmp_path, capsys):
    one, other = tmp_path / "my shop", tmp_path / "deep/other"
    init(one)
    assert f"1. cd '{one}'" in (shown := capsys.readouterr().out)
    init(other)
    assert {p.name for p in one.iterdir()} == {".env", ".gitignore", "balie.yaml", "knowledge"}
    assert stat.S_IMODE((one / ".env").stat().st_mode) == 0o600
    assert ".env" in (one / ".gitignore").read_text().split()
    secrets = [value for each in (one, other) for value in dotenv_values(each / ".env").values()]
    assert len(set(secrets)) == 14
    assert all(re.fullmatch(r"[\w-]{40,}", value) and value not in shown for value in secrets)


def test_it_never_overwrites(tmp_path, capsys):
    (tmp_path / "knowledge").mkdir()
    mine = [tmp_path / name for name in (".env", ".gitignore", "knowledge/faq.md")]
    for path in mine:
        path.write_text("mine")
    (tmp_path / "balie.yaml").symlink_to(tmp_path / "elsewhere.yaml")
    init(tmp_path)
    assert [path.read_text() for path in mine] == ["mine"] * 3
    assert not (tmp_path / "elsewhere.yaml").exists()
    shown = capsys.readouterr().out
    assert shown.count("Kept") == 4
    assert "Check that your .gitignore covers .env" in shown
    with pytest.raises(Invalid, match=r"Cannot write .*\.env"):
        init(tmp_path / ".env")


def test_it_loads_as_written_and_with_every_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    init(tmp_path)
    assert Settings().load_config().tools == {}

    uncomment(tmp_path / "balie.yaml", "# ")
    uncomment(tmp_path / ".env", "#(?=[A-Z])")
    assert not re.search(r"(?m)^ *#(?!#)", (tmp_path / "balie.yaml").read_text())
    settings = Settings()
    config = settings.load_config()
    create_app(settings)
    assert config.tools["repair_status"].http.url == "https://api.example.com/repairs/{ticket}"
    assert config.agents["support"].refunds.automatic.per_order == 25
    assert len(config.business.hours["fri"]) == 2
    known = {
        f"BALIE_{n}".upper()
        for n in Settings.model_fields
        | ChannelSettings.model_fields
        | WhatsAppSettings.model_fields
    }
    assert {name for name in dotenv_values(".env") if name.startswith("BALIE_")} <= known


def repairs(request):
    if request.headers["authorization"] != "Bearer my-token":
        return JSONResponse({}, 401)
    return JSONResponse({"status": "ready", "customer_phone": OWNER, "margin": "private"})


def brain(request):
    if request.last_results:
        [result] = request.last_results
        return say("I cannot find it." if result.is_error else f"It is {result.json['status']}.")
    if any("R-1001" in text for text in request.texts):
        return call("repair_status", ticket="R-1001")
    return cite(request.passages[0], "A new inner tube costs 14 euros, fitted.")


def test_from_init_to_an_own_page_and_an_own_tool(tmp_path):
    shell, claude = Shell(tmp_path), FakeClaude(brain)
    assert "balie ingest knowledge" in shell.run("init").stdout
    (tmp_path / "knowledge/prices.md").write_text(
        "# Repair prices\n\nFixing a flat tyre with a new inner tube costs 14 euros, fitted.\n"
    )
    uncomment(tmp_path / "balie.yaml", "# ", lambda t: t[t.index("# tools:") : t.index("No API")])
    api = Starlette(routes=[Route("/repairs/R-1001", repairs)])
    with serve(api) as api_url, serve(claude) as claude_url:
        with (tmp_path / ".env").open("a") as env:
            env.write(f"MY_API_URL={api_url}\nMY_API_TOKEN=my-token\n")
            env.write(f"ANTHROPIC_API_KEY=test-key\nANTHROPIC_BASE_URL={claude_url}\n")
        with shell.start("up", "--rag-port", 0, port=free_port()):
            assert "1 new or changed" in shell.run("ingest", "knowledge").stdout
            questions = (
                "How much does it cost to fix a flat tyre?\nHow is my repair R-1001 going?\n"
            )
            answers = shell.run("chat", "--phone", OWNER, input=questions).stdout
            assert "14 euros" in answers
            assert "Source: Repair prices" in answers
            assert "It is ready." in answers
            assert claude.requests[-1].last_results[0].json == {"status": "ready"}
            stranger = shell.run("chat", "--phone", "+31655550199", "And R-1001?").stdout
            assert "ready" not in stranger
            assert claude.requests[-1].last_results[0].is_error
    assert not claude.refusals + claude.brain_errors
