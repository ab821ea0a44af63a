"""The console's files. They are the same for everyone: all data comes from `/v1`."""

from functools import cache
from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from balie_agent.console.translations import translation_modules
from balie_kit.errors import NotFound
from balie_kit.keys import digest

STATIC = Path(__file__).parent / "static"

_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self';"
    " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
    " require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",  # asked for again on each visit, so an upgrade shows at once
}


def console_router() -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.get("/")
    @router.get("/console/")
    async def go_to_console() -> RedirectResponse:
        return RedirectResponse("/console")

    @router.get("/console")
    async def get_console(request: Request) -> Response:
        return _serve("index.html", request)

    @router.get("/console/{name:path}")
    async def get_console_file(name: str, request: Request) -> Response:
        return _serve(name, request)

    return router


def _serve(name: str, request: Request) -> Response:
    if name not in _files():
        raise NotFound("The console has no such file.")
    text, tag = _files()[name]
    headers = _HEADERS | {"ETag": tag}
    if tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(text, media_type=_MEDIA_TYPES[Path(name).suffix], headers=headers)


@cache
def _files() -> dict[str, tuple[str, str]]:
    """Text and ETag by name. A request picks from this, and never reaches the file system."""
    paths = [path for path in STATIC.rglob("*") if path.suffix in _MEDIA_TYPES]
    texts = {path.relative_to(STATIC).as_posix(): path.read_text("utf-8") for path in paths}
    texts |= translation_modules()
    return {name: (text, f'"{digest(text)[:20]}"') for name, text in texts.items()}
