"""The FastAPI application that each service starts from."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.types import Lifespan

from balie_contracts.base import Problem
from balie_kit.errors import Unavailable
from balie_kit.web.auth import Guard
from balie_kit.web.middleware import RequestMiddleware
from balie_kit.web.problems import MEDIA_TYPE, answer_errors_as_problems

_PROBLEM: dict[str, Any] = {"content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}


def new_app(
    *,
    service: str,
    title: str,
    description: str,
    guard: Guard,
    body_limit: Callable[[str], int],
    check_ready: Callable[[], Awaitable[None]],
    lifespan: Lifespan[FastAPI],
) -> FastAPI:
    """`body_limit` gives the bytes allowed on a path; `check_ready` raises until it can serve."""
    app = FastAPI(
        title=title,
        description=description,
        version=version("balie"),
        lifespan=lifespan,
        redoc_url=None,
        # A route's function name is its operation id, and so is public.
        generate_unique_id_function=lambda route: route.name,
        responses={
            "4XX": {"description": "Refused; `detail` names the cause.", **_PROBLEM},
            "503": {"description": "Not available now; try again.", **_PROBLEM},
        },
    )
    app.state.guard = guard
    app.state.not_ready_because = None  # for a launcher that has more to prepare
    app.add_middleware(RequestMiddleware, service=service, body_limit=body_limit)
    answer_errors_as_problems(app)

    @app.get("/healthz", tags=["operations"], summary="Check that the process is alive")
    async def get_health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/readyz", tags=["operations"], summary="Check that it can serve")
    async def get_readiness() -> dict[str, str]:
        if reason := app.state.not_ready_because:
            raise Unavailable(reason)
        await check_ready()
        return {"status": "ready"}

    @app.get(
        "/metrics", tags=["operations"], summary="Read Prometheus metrics", response_class=Response
    )
    async def get_metrics() -> Response:
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return app
