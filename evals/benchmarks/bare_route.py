"""What webhook acknowledgements are compared with."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import asyncpg
from fastapi import FastAPI, Request, Response


def bare_app() -> FastAPI:
    """The yardstick: one insert through asyncpg, and nothing else."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with asyncpg.create_pool(os.environ["BALIE_DATABASE_URL"]) as app.state.pool:
            await app.state.pool.execute("CREATE TABLE bare (id bigserial PRIMARY KEY, body text)")
            yield

    app = FastAPI(lifespan=lifespan)

    @app.post("/webhooks/whatsapp")
    async def store(request: Request) -> Response:
        body = (await request.body()).decode()
        await app.state.pool.execute("INSERT INTO bare (body) VALUES ($1)", body)
        return Response()

    return app
