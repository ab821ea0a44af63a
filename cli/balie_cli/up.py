"""`balie up`: both services and a worker in one process, on loopback."""

import asyncio
import os
import secrets
import shutil
import socket
import sys
from contextlib import AsyncExitStack, ExitStack
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import httpx
import typer
from filelock import FileLock, Timeout
from pydantic import SecretStr

from balie_agent import app as agent_api
from balie_agent.settings import Settings as AgentSettings
from balie_cli.databases import migrate_all
from balie_cli.demo.shop import create_shop
from balie_cli.knowledge import mirror_folder
from balie_kit import tracing
from balie_kit.commands.connection import LocalServices, client
from balie_kit.commands.rag_calls import pages
from balie_kit.commands.serving import bind, forever, run_until_stopped, serving, url_of
from balie_kit.errors import Conflict, Invalid, Misconfigured
from balie_kit.keys import new_secret
from balie_kit.language import fold
from balie_kit.logs import configure_logging, only_warnings
from balie_rag import app as rag_api
from balie_rag.settings import Settings as RagSettings

DEMO = Path(__file__).parent / "demo"
_STARTING = "Starting Balie."
_STARTING_FIRST = "Starting Balie. The first start can take a few minutes, to download two models."


def up(
    demo: Annotated[bool, typer.Option("--demo", help="Load the demo shop.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The agent API's.")] = 8000,
    rag_port: Annotated[int, typer.Option(min=0, max=65535, help="The RAG API's.")] = 8001,
) -> None:
    """Migrate, then serve both APIs and the console until Ctrl-C."""
    settings = AgentSettings()
    is_watched = sys.stderr.isatty() and "log_level" not in settings.model_fields_set
    configure_logging("warning" if is_watched else settings.log_level)
    if port and port == rag_port:
        raise Misconfigured("--port and --rag-port must differ.")
    settings.data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
    try:
        lock = FileLock(settings.data_dir / "up.lock").acquire(blocking=False)
    except Timeout:
        raise Conflict(
            f"Another `balie up` is using {settings.data_dir.resolve()}."
            " Stop it, or set another BALIE_DATA_DIR."
        ) from None
    with lock, tracing.exporting("balie"):
        agent = bind("127.0.0.1", port)
        rag = bind("127.0.0.1", rag_port, "--rag-port")
        run_until_stopped(lambda: _serve(settings, demo, agent, rag))
    typer.echo("Balie has stopped.")


async def _serve(
    settings: AgentSettings, demo: bool, agent: socket.socket, rag: socket.socket
) -> None:
    local = LocalServices.load(settings.data_dir)
    is_first = not (settings.data_dir / "cli.json").exists()
    local.agent_url, local.rag_url = url_of(agent), url_of(rag)
    given_key = settings.admin_key.get_secret_value() if settings.admin_key else None
    key = given_key or local.admin_key or new_secret()
    local.admin_key = local.admin_key if given_key else key
    config = settings.config_path() or (DEMO / "balie.yaml" if demo else None)
    async with AsyncExitStack() as running:
        starting = running.enter_context(ExitStack())
        if "log_level" not in settings.model_fields_set:
            starting.enter_context(only_warnings())
        if demo and not settings.shop_url:
            await _start_shop(running, settings.data_dir)
        # Both are built before either starts, so that a mistake in balie.yaml shows at once.
        settings = AgentSettings(config=config, admin_key=SecretStr(key), rag_url=local.rag_url)
        agent_app = agent_api.create_app(settings, works=True)
        rag_app = rag_api.create_app(RagSettings(config=config, admin_key=SecretStr(key)))
        await migrate_all(settings)
        typer.echo(_STARTING_FIRST if is_first else _STARTING)
        rag_app.state.not_ready_because = "The demo is still being ingested."
        await running.enter_async_context(serving(rag_app, rag))
        loaded = settings.data_dir / "demo-loaded"
        await asyncio.to_thread(load_demo if demo else remove_demo, local.rag_url, key, loaded)
        rag_app.state.not_ready_because = None
        local.save(settings.data_dir)
        await running.enter_async_context(serving(agent_app, agent))
        await asyncio.to_thread(_welcome, local, key, None if given_key else settings.data_dir)
        starting.close()
        await forever()


async def _start_shop(running: AsyncExitStack, data_dir: Path) -> None:
    listener, token = bind("127.0.0.1", 0), secrets.token_urlsafe()
    shop = create_shop(token, data_dir / "demo-shop.json")
    await running.enter_async_context(serving(shop, listener))
    # In the environment, so that tools in balie.yaml can use them too.
    os.environ.update(
        BALIE_SHOP_KIND="generic", BALIE_SHOP_URL=url_of(listener), BALIE_SHOP_TOKEN=token
    )


def load_demo(rag_url: str, key: str, loaded: Path) -> None:
    """Only once, or a page that someone has deleted or corrected would come back."""
    with client(rag_url, key) as rag:
        if loaded.exists() and _has_collection(rag):
            return
        try:
            mirror_folder(rag, DEMO / "knowledge", origin="demo")
        except Invalid as error:  # someone's own page has its id
            typer.echo(f"Left out of the demo: {error}", err=True)
    loaded.touch()


def remove_demo(rag_url: str, key: str, loaded: Path) -> None:
    """Or a real customer would be told the demo shop's prices."""
    loaded.unlink(missing_ok=True)
    path = "/v1/collections/default/documents"
    with client(rag_url, key) as rag:
        if _has_collection(rag):
            for id in [each["id"] for each in pages(rag, path) if each["origin"] == "demo"]:
                rag.delete(f"{path}/{quote(id, safe='')}")


def _has_collection(rag: httpx.Client) -> bool:
    return any(each["name"] == "default" for each in pages(rag, "/v1/collections"))


def _welcome(local: LocalServices, key: str, kept_in: Path | None) -> None:
    """Output that is redirected ends up in logs, so only a terminal is shown a secret."""
    is_watched = sys.stdout.isatty()
    path = min(sys.argv[0], os.path.relpath(sys.argv[0]), key=len)
    balie = "balie" if shutil.which("balie") else path
    with client(local.agent_url, key) as agent:
        model = agent.get("/v1/agents").json()["items"][0]["model"]
        console = _way_in(agent, balie, is_watched)
    shown_key = "from BALIE_ADMIN_KEY"
    if kept_in:
        shown_key = key if is_watched else f"in {kept_in / 'cli.json'}"
    rows = {
        "Console": f"{local.agent_url}{console}",
        "Chat": f"{balie} chat",
        "Agent API": f"{local.agent_url}/docs",
        "RAG API": f"{local.rag_url}/docs",
        "Admin key": shown_key,
        "Model": model or "none, so replies quote your documents; set ANTHROPIC_API_KEY for Claude",
    }
    lines = (f"  {name:<11}{value}" for name, value in rows.items())
    typer.echo("\n".join(["", "Balie is ready. Ctrl-C stops it.", "", *lines, ""]))


def _way_in(agent: httpx.Client, balie: str, is_watched: bool) -> str:
    """Adds the member `admin` the first time. What was changed about them since, stays."""
    members = agent.get("/v1/staff").json()["items"]
    admin = next((each for each in members if fold(each["name"]) == "admin"), None)
    if admin and admin["revoked_at"]:
        return "/console"
    if is_watched or not admin:
        asked = {"name": "admin", "role": None if admin else "admin"}
        link = agent.post("/v1/staff/links", json=asked).json()["path"]
        if is_watched:
            return f"{link}/playground  (signs you in, once)"
    return f"/console  (`{balie} staff link admin` gives a link that signs you in)"
