"""What can go wrong around Balie, switched on and off while it runs."""

import asyncio
from contextlib import contextmanager, suppress

from starlette.responses import HTMLResponse

_LONGEST_HANG_SECONDS = 30


class Gateway:
    """Stands in front of an application."""

    def __init__(self, app):
        self._app, self._fault = app, None

    @contextmanager
    def failing(self, fault):
        """`fault` is a status, `hang`, or `lose answers` for calls that are carried out."""
        self._fault = fault
        try:
            yield
        finally:
            self._fault = None

    async def __call__(self, scope, receive, send):
        fault = self._fault if scope["type"] == "http" else None
        if fault is None:
            await self._app(scope, receive, send)
            return
        if fault == "lose answers":
            await self._app(scope, receive, lambda _message: asyncio.sleep(0))
        elif fault == "hang":
            with suppress(TimeoutError):
                async with asyncio.timeout(_LONGEST_HANG_SECONDS):
                    while (await receive())["type"] != "http.disconnect":
                        pass
        status = fault if isinstance(fault, int) else 504
        await HTMLResponse("<h1>Something went wrong</h1>", status)(scope, receive, send)


@contextmanager
def silent(proxy):
    """A `SilentProxy`'s open connections never answer again, nor do those made meanwhile."""
    proxy.is_silent_to_new = True
    proxy.fail_over()
    try:
        yield
    finally:
        proxy.is_silent_to_new = False
        proxy.free_server()
