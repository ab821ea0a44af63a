"""Serves an ASGI application on a free loopback port, from a thread of the test process."""

import asyncio
import socket
import threading
from contextlib import contextmanager

import uvicorn

from tests.support.programs import wait_until


class _Server(uvicorn.Server):
    async def main_loop(self):
        # Uvicorn looks only every 100 ms, which adds up over hundreds of servers.
        self.stopping = asyncio.Event()
        self.loop = asyncio.get_running_loop()
        await self.stopping.wait()


@contextmanager
def serve(app):
    """Yields the base URL."""
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=1)
    server = _Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    wait_until(
        lambda: hasattr(server, "loop") or not thread.is_alive(), timeout=240, what="the server"
    )
    assert server.started, "the application failed to start"
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        server.loop.call_soon_threadsafe(server.stopping.set)
        thread.join()
