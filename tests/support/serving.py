"""Serves an ASGI application on a free loopback port, from a thread of the test process."""

import asyncio
import socket
import threading
from contextlib import contextmanager

import uvicorn

_PATIENCE_SECONDS = 240


class _Server(uvicorn.Server):
    """Uvicorn's own sleeps in steps of 100 ms, which adds up over thousands of servers."""

    def __init__(self, config):
        super().__init__(config)
        self.has_tried_to_start = threading.Event()

    def run(self, sockets):
        try:
            super().run(sockets)
        finally:
            self.has_tried_to_start.set()

    async def main_loop(self):
        self.stopping = asyncio.Event()
        self.loop = asyncio.get_running_loop()
        self.has_tried_to_start.set()
        await self.stopping.wait()

    async def shutdown(self, sockets):
        for server in self.servers:
            server.close()
        for connection in list(self.server_state.connections):
            connection.shutdown()
        if requests := set(self.server_state.tasks):
            for unfinished in (await asyncio.wait(requests, timeout=1))[1]:
                unfinished.cancel()
        await self.lifespan.shutdown()
        for connection in list(self.server_state.connections):
            connection.transport.abort()


@contextmanager
def serve(app, port=0):
    """Yields the base URL."""
    with socket.create_server(("127.0.0.1", port), backlog=1024) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = _Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))
        # The server gets a copy that is its own to close.
        thread = threading.Thread(target=server.run, args=([listener.dup()],), daemon=True)
    thread.start()
    server.has_tried_to_start.wait(_PATIENCE_SECONDS)
    assert server.started, "the application failed to start"
    try:
        yield url
    finally:
        server.loop.call_soon_threadsafe(server.stopping.set)
        thread.join(_PATIENCE_SECONDS)
        assert not thread.is_alive(), "the application does not stop"
