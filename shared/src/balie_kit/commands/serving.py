"""Serves applications until Ctrl-C or SIGTERM, then lets them finish what they are doing."""

import asyncio
import gc
import signal
import socket
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any

import uvicorn
from starlette.applications import Starlette

from balie_kit.errors import Unavailable


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # several servers share a process, and must stop in order


def bind(host: str, port: int, option: str = "--port") -> socket.socket:
    """Claims the port before the slow part of starting. Port 0 is any free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        cause = (error.strerror or str(error)).lower()
        raise Unavailable(f"Cannot use port {port}: {cause}. Choose one with {option}.") from None
    return listener


def url_of(listener: socket.socket) -> str:
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


@asynccontextmanager
async def serving(app: Starlette, listener: socket.socket) -> AsyncIterator[None]:
    # The lifespan is entered here, so that a failure to start is an exception, not a log line.
    config = uvicorn.Config(
        app,
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=5,
    )
    server = _Server(config)
    async with app.router.lifespan_context(app):
        task = asyncio.create_task(server.serve([listener]))
        try:
            while not (server.started or task.done()):  # noqa: ASYNC110 - uvicorn has no event
                await asyncio.sleep(0.01)
            yield
        finally:
            server.should_exit = True
            await task


def run_until_stopped(main: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """A signal cancels `main`, whose `async with` blocks then shut down in order."""

    async def supervise() -> None:
        task = asyncio.create_task(main())
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop, task)
        with suppress(asyncio.CancelledError):
            await task

    def stop(task: asyncio.Task[None]) -> None:
        if not task.cancelling():  # make and the terminal may both pass on one Ctrl-C
            task.cancel()

    with asyncio.Runner(
        loop_factory=uvicorn.Config("", log_config=None).get_loop_factory()
    ) as runner:
        runner.run(supervise())


async def forever() -> None:
    # What starting up has created stays for good, and each scan of it would stall all requests.
    gc.freeze()
    await asyncio.Event().wait()
