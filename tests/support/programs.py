"""System programs that tests need, and throwaway servers made from them."""

import asyncio
import errno
import os
import random
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

import asyncpg
import psutil
import pytest

MISSING = "run `make system-deps`"
# Below the ports that Linux and macOS hand out by themselves, to any connection or server.
_PORTS = range(15_000, 32_000)
_reservations = []
_SIGNS_OF_USE = """
SELECT 1 FROM pg_stat_user_tables UNION ALL SELECT 1 FROM pg_db_role_setting
UNION ALL SELECT 1 FROM pg_stat_activity
WHERE datname = current_database() AND pid != pg_backend_pid() AND backend_type = 'client backend'
"""


def missing(what):
    """Skip on a developer's machine; in CI a missing program is a failure."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"{what} is missing: {MISSING}")
    pytest.skip(f"{what} is missing: {MISSING}")


def require_program(name):
    # Debian keeps PostgreSQL's server programs off the PATH.
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    found = shutil.which(name, path=os.pathsep.join([*map(str, debian), os.environ["PATH"]]))
    return found or missing(name)


def chromium_program():
    """The headless shell is the same engine without the browser's windows, at half the cost."""
    return shutil.which("chromium-headless-shell") or require_program("chromium")


def free_port():
    """A port that stays free until this process has a server use it."""
    while True:
        address = ("127.0.0.1", random.SystemRandom().choice(_PORTS))
        # Holding the UDP port of the same number tells other test processes that it is taken.
        reservation = socket.socket(type=socket.SOCK_DGRAM)
        try:
            reservation.bind(address)
            with socket.socket() as probe:
                probe.bind(address)
        except OSError as error:
            reservation.close()
            if error.errno != errno.EADDRINUSE:
                raise
        else:
            _reservations.append(reservation)
            return address[1]


def wait_until(check, timeout=60, what="the condition"):
    """Poll until `check` returns something true, and return that."""
    deadline, pause = time.monotonic() + timeout, 0.01
    while not (result := check()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(pause)
        pause = min(pause * 1.3, 0.1)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def children_running(module):
    """The living processes that this one has started as `python -m module`."""
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):  # another test's may end meanwhile
            if module in child.cmdline():
                found.append(child)
    return found


class Postgres:
    running: ClassVar[dict] = {}  # by URL

    def __init__(self, durable=False):
        self.bin = Path(require_program("initdb")).parent
        self.port = free_port()
        self.url = f"postgresql://balie@127.0.0.1:{self.port}"
        self.folder = Path(tempfile.mkdtemp(prefix="balie-postgres-"))
        self._user = "postgres" if os.geteuid() == 0 else None  # initdb refuses root
        self._options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c max_connections=200"
        self._options += "" if durable else " -c fsync=off -c full_page_writes=off"
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "-D", "data", "-U", "balie", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.start()
        self.running[self.url] = self

    def _run(self, program, *arguments):
        command = [self.bin / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=self._user, check=True, capture_output=True)

    def start(self):
        self._run("pg_ctl", "-D", "data", "-l", "log", "-o", self._options, "-w", "start")

    def stop(self):
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")

    def _ask(self, url, *statements):
        """Returns the last one's first value."""

        async def ask():
            connection = await asyncpg.connect(url, ssl=False)
            try:
                return [await connection.fetchval(each) for each in statements][-1]
            finally:
                await connection.close()

        with ThreadPoolExecutor(1) as thread:  # the caller's may be running an event loop
            return thread.submit(asyncio.run, ask()).result()

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        self._ask(f"{self.url}/postgres", f"CREATE DATABASE {name}")
        return f"{self.url}/{name}"

    def is_unused(self, url):
        """Whether that database has no table, and no setting or client of its own."""
        return "?" not in url and not self._ask(url, _SIGNS_OF_USE)

    def replace(self, url, with_copy_of):
        name, original = (each.rpartition("/")[2] for each in (url, with_copy_of))
        copy = f"CREATE DATABASE {name} TEMPLATE {original}"
        self._ask(f"{self.url}/postgres", f"DROP DATABASE {name}", copy)

    def close(self):
        del self.running[self.url]
        self.stop()
        shutil.rmtree(self.folder)


class Redis:
    def __init__(self):
        self.program = require_program("redis-server")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.start()

    def start(self):
        command = [self.program, "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_until(lambda: is_listening(self.port), what="Redis")

    def stop(self):
        self._process.kill()
        self._process.wait()
