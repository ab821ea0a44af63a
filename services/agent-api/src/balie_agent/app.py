"""The agent API as a web application, and a worker as one that only has health and metrics."""

from fastapi import FastAPI

from balie_agent import schema
from balie_agent.checkups.checklist import Checklist
from balie_agent.checkups.routes import setup_router
from balie_agent.outbox.routes import describe_event_webhooks
from balie_agent.settings import Settings
from balie_agent.wiring.process import Process
from balie_kit.keys import KeyStore
from balie_kit.web.app import new_app
from balie_kit.web.auth import Guard

_DESCRIPTION = """Runs a support agent for WhatsApp and for your own services.

Send a key as `Authorization: Bearer <key>`. A `service` key starts and reads runs; `support` and
`admin` keys also do what staff do. Errors are RFC 9457 problems, and lists are pages of `items`
with a `next_cursor`."""


def _body_limit(path: str) -> int:
    if path.startswith("/webhooks/"):
        return 4_000_000  # Meta sends up to 3 MB
    if path.endswith("/trials"):
        return 2_000_000  # its caller holds the conversation
    if path == "/v1/runs":
        return 15_000_000  # 10 MB of attachments, in base64
    if path.startswith("/v1/conversations/") and path.endswith("/files"):
        return 101 * 2**20  # the largest file that a channel takes, and its caption
    return 53_000_000 if path.startswith("/v1/knowledge/") else 256_000


def create_app(settings: Settings, *, works: bool | None = None) -> FastAPI:
    """By default it does the work itself, unless Redis is set to wake separate workers."""
    process = Process(settings, works=settings.redis_url is None if works is None else works)
    app = _app(process, "agent")
    for part in process.parts:
        for router in part.routers:
            app.include_router(router)
    app.include_router(setup_router(Checklist(process.core)))
    describe_event_webhooks(app.webhooks)
    return app


def create_worker_app(settings: Settings) -> FastAPI:
    return _app(Process(settings, works=True), "worker")


def _app(process: Process, service: str) -> FastAPI:
    settings, database = process.core.settings, process.core.database
    admin_key = settings.admin_key.get_secret_value() if settings.admin_key else None
    sessions = next((part.sessions for part in process.parts if part.sessions), None)
    return new_app(
        service=service,
        title=f"Balie {service} API",
        description=_DESCRIPTION,
        guard=Guard(
            KeyStore(database, schema.keys, admin_key), settings.requests_per_minute, sessions
        ),
        body_limit=_body_limit,
        check_ready=database.check_ready,
        lifespan=lambda _app: process.running(),
    )
