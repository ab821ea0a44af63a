"""Serves an ASGI application on a free loopback port, from a thread of the test process."""

import socket
import threading
from contextlib import contextmanager

import uvicorn

from tests.support.programs import wait_until


@contextmanager
def serve(app):
    """Yields the base URL."""
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    wait_until(lambda: server.started or not thread.is_alive(), timeout=240, what="the server")
    assert server.started, "the application failed to start"
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join()
