"""The RAG API as an ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI

from balie_contracts.documents import MAX_TEXT_CHARACTERS
from balie_kit.config_file import load_config
from balie_kit.database import Database
from balie_kit.errors import Unavailable
from balie_kit.keys import KeyStore
from balie_kit.web.app import new_app
from balie_kit.web.auth import Guard
from balie_rag import schema, wiring
from balie_rag.api import (
    collection_routes,
    document_routes,
    job_routes,
    search_routes,
    table_routes,
)
from balie_rag.config import Config
from balie_rag.inference.models import Models
from balie_rag.settings import Settings

_MEGABYTE = 1 << 20
_DESCRIPTION = """\
Stores a business's documents, finds the passages that answer a question, and says when none does.

A key belongs to one account and sees only its collections. The role `service` may search and \
ask; `support` may also read and change documents; `admin` may also calibrate, change settings, \
reindex and delete collections."""

# One statement may load or delete a whole collection.
_BULK_FACTOR = 4


def create_app(settings: Settings, models: Models | None = None) -> FastAPI:
    """Without `models`, it loads the configured ones when it starts."""
    config = load_config(settings.config_path(), Config)
    database = Database(
        settings.database_url_of("rag"), _BULK_FACTOR * settings.database_timeout_seconds
    )
    admin_key = settings.admin_key.get_secret_value() if settings.admin_key else None

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with wiring.running(settings, config, database, models) as services:
            app.state.services = services
            yield

    async def check_ready() -> None:
        if not hasattr(app.state, "services"):
            raise Unavailable("The models are still loading.")
        await database.check_ready()
        await app.state.services.index.ping()

    def body_limit(path: str) -> int:
        match path.split("/")[4:]:  # what follows /v1/collections/{collection}
            case ["files"]:
                return config.knowledge.limits.max_bytes + _MEGABYTE
            case ["documents", *_]:
                return 4 * MAX_TEXT_CHARACTERS
            case ["calibrate"]:
                return 16 * _MEGABYTE
        return 2 * _MEGABYTE

    app = new_app(
        service="rag",
        title="Balie RAG API",
        description=_DESCRIPTION,
        guard=Guard(KeyStore(database, schema.keys, admin_key), settings.requests_per_minute),
        body_limit=body_limit,
        check_ready=check_ready,
        lifespan=lifespan,
    )
    for routes in (search_routes, table_routes, document_routes, job_routes, collection_routes):
        app.include_router(routes.router)
    return app
