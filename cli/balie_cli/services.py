"""`balie serve` and `balie worker`: one service a process, as in production.

Each imports its service only when it runs, so that an image needs only that one's dependencies.
"""

from collections.abc import Callable
from typing import Annotated, Literal

import typer
from starlette.applications import Starlette

from balie_cli.databases import opened
from balie_kit import tracing
from balie_kit.commands.serving import bind, forever, run_until_stopped, serving
from balie_kit.logs import configure_logging
from balie_kit.settings import CommonSettings
from balie_migrations import Service, require_current

Host = Annotated[str, typer.Option(help="The address to listen on.")]


def serve(
    service: Annotated[Literal["agent", "rag"], typer.Argument()],
    host: Host = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Default: 8000 for agent, 8001 for rag.")
    ] = None,
) -> None:
    """Serve one API. The agent API does its own work unless BALIE_REDIS_URL is set."""
    if service == "agent":
        from balie_agent import app as agent
        from balie_agent.settings import Settings as AgentSettings

        _run("agent", lambda: agent.create_app(AgentSettings()), host, port or 8000)
    else:
        from balie_rag import app as rag
        from balie_rag.settings import Settings as RagSettings

        _run("rag", lambda: rag.create_app(RagSettings()), host, port or 8001)


def worker(
    host: Host = "127.0.0.1",
    port: Annotated[
        int,
        typer.Option(min=0, max=65535, help="For /healthz and /metrics. Default: any free one."),
    ] = 0,
) -> None:
    """Run the agent's work: runs, effects and the outbox. Start as many as you need."""
    from balie_agent.app import create_worker_app
    from balie_agent.settings import Settings

    _run("worker", lambda: create_worker_app(Settings()), host, port)


def _run(
    role: Literal["agent", "rag", "worker"],
    create_app: Callable[[], Starlette],
    host: str,
    port: int,
) -> None:
    service: Service = "rag" if role == "rag" else "agent"
    settings = CommonSettings()
    configure_logging(settings.log_level)
    listener = bind(host, port)

    async def main() -> None:
        async with opened(settings, service) as database:
            await require_current(database, service)
        async with serving(create_app(), listener):
            await forever()

    with tracing.exporting(f"balie-{role}"):
        run_until_stopped(main)
