"""What stands between Balie and its servers in production: a pooler, TLS, a network that fails."""

import asyncio
import os
import shutil
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import trustme
from sqlalchemy import make_url

from tests.support.programs import free_port, is_listening, require_program, wait_until


def on_port(url, port):
    return make_url(url).set(port=port).render_as_string(hide_password=False)


@contextmanager
def pgbouncer(url):
    """Yields the same database's URL through PgBouncer, which pools by transaction."""
    program, port = shutil.which("pgbouncer", path="/usr/sbin"), free_port()
    program = program or require_program("pgbouncer")
    user = "postgres" if os.geteuid() == 0 else None  # it refuses root
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        Path(folder, "users").write_text('"balie" ""')
        Path(folder, "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={make_url(url).port}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = trust\nauth_file = users\npool_mode = transaction\n"
            # So that nothing passes by the luck of getting the same server process again.
            "server_round_robin = 1\nserver_reset_query_always = 1\n"
        )
        process = subprocess.Popen([program, "-q", "pgbouncer.ini"], cwd=folder, user=user)
        try:
            wait_until(lambda: is_listening(port), what="PgBouncer")
            yield on_port(url, port)
        finally:
            process.kill()
            process.wait()


def write_certificate(folder, host):
    """Gives the files of a new authority, and of a server's certificate with its key."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "authority.pem")
    authority.issue_cert(host).private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    (folder / "server.pem").chmod(0o600)
    return folder / "authority.pem", folder / "server.pem"


class SilentProxy:
    """Passes a loopback port on, until it swallows everything and closes nothing."""

    def __init__(self, url):
        self._target, self._era, self.is_silent_to_new = make_url(url).port, 0, False
        self._writers, self._far_ends = [], {}
        self._loop = asyncio.new_event_loop()
        start = asyncio.start_server(self._serve, "127.0.0.1", 0)
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._server = asyncio.run_coroutine_threadsafe(start, self._loop).result()
        self.url = on_port(url, self._server.sockets[0].getsockname()[1])

    def fail_over(self):
        """Open connections go silent for good."""
        self._era += 1

    def free_server(self):
        """The server is rid of the silent connections. Their clients still hear nothing."""
        for writer, era in list(self._far_ends.items()):
            if era != self._era:
                del self._far_ends[writer]
                self._loop.call_soon_threadsafe(writer.close)

    async def _serve(self, reader, writer):
        era = None if self.is_silent_to_new else self._era
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._target)
        self._writers += [writer, far_writer]
        self._far_ends[far_writer] = era
        await asyncio.gather(
            self._pump(reader, far_writer, era), self._pump(far_reader, writer, era)
        )

    async def _pump(self, reader, writer, era):
        with suppress(OSError):
            while data := await reader.read(65536):
                if era == self._era:
                    writer.write(data)
        if era == self._era:
            writer.close()

    async def _stop(self):
        self._server.close()
        for writer in self._writers:
            writer.transport.abort()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
