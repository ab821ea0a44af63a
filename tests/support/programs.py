"""System programs that tests need, and throwaway servers made from them."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import pytest

MISSING = "run `make system-deps`"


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


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(check, timeout=60, what="the condition"):
    """Poll until `check` returns something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (result := check()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    def __init__(self, durable=False):
        self.bin = Path(require_program("initdb")).parent
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="balie-postgres-"))
        self._user = "postgres" if os.geteuid() == 0 else None  # initdb refuses root
        self._options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c max_connections=200"
        self._options += "" if durable else " -c fsync=off"
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "-D", "data", "-U", "balie", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.start()

    def _run(self, program, *arguments):
        command = [self.bin / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=self._user, check=True, capture_output=True)

    def start(self):
        self._run("pg_ctl", "-D", "data", "-l", "log", "-o", self._options, "-w", "start")

    def stop(self):
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        self._run("createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "balie", name)
        return f"postgresql://balie@127.0.0.1:{self.port}/{name}"

    def close(self):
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
