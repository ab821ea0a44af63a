"""The FastAPI application that each service starts from."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.routing import APIRoute
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.types import Lifespan

from balie_kit.errors import Forbidden, Unavailable
from balie_kit.keys import DEFAULT_ACCOUNT
from balie_kit.web.auth import Guard, RequireRole
from balie_kit.web.middleware import RequestMiddleware
from balie_kit.web.openapi import complete_openapi
from balie_kit.web.problems import answer_errors_as_problems

_ADDED_BY_PROXIES = ("forwarded", "x-forwarded-", "x-real-ip", "via", "cf-")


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
    # /docs loads no script from elsewhere: it is given keys, and shares the console's origin.
    app = FastAPIOffline(
        static_url="/docs/files",
        title=title,
        description=description,
        version=version("balie"),
        lifespan=lifespan,
        redoc_url=None,
        generate_unique_id_function=_operation_id,
        webhooks=APIRouter(generate_unique_id_function=_operation_id),
    )
    app.state.guard = guard
    app.state.not_ready_because = None  # for a launcher that has more to prepare
    app.add_middleware(RequestMiddleware, service=service, body_limit=body_limit)
    answer_errors_as_problems(app)
    complete_openapi(app)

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
    async def get_metrics(request: Request) -> Response:
        """Through a proxy or a tunnel, it needs a key of the account `default`."""
        if _is_forwarded(request):
            caller = await RequireRole("admin", "support", "service").admit_early(request)
            if caller.account != DEFAULT_ACCOUNT:
                raise Forbidden("The metrics are of all accounts, and need a key of `default`.")
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return app


def _is_forwarded(request: Request) -> bool:
    """nginx adds no header unless it is told to, but has long spoken HTTP/1.0 onwards."""
    is_old = request.scope.get("http_version") == "1.0"
    return is_old or any(name.startswith(_ADDED_BY_PROXIES) for name in request.headers)


def _operation_id(route: APIRoute) -> str:
    """A route's function name, which is therefore public."""
    return route.name
