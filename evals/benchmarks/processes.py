"""Starts the programs that are measured, and reads what they use."""

import json
import os
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import psutil

from benchmarks.report import Failed, note
from tests.support.programs import free_port, is_listening

ROOT = Path(__file__).resolve().parents[2]
PYTHON = sys.executable
REQUIREMENTS = Path(__file__).parent / "peers/requirements.txt"

# A developer's own keys, databases and tracing must stay out of a benchmark.
_NOT_INHERITED = ("BALIE_", "ANTHROPIC_", "LANGSMITH_", "LANGCHAIN_", "DBOS_", "LOGFIRE_")
_START_SECONDS = 900  # the first start downloads two models


@dataclass(frozen=True)
class Program:
    process: subprocess.Popen[bytes]
    log: IO[bytes]

    @property
    def pid(self) -> int:
        return self.process.pid

    def failure(self, what: str) -> Failed:
        self.log.seek(0)
        ending = self.log.read()[-3000:].decode(errors="replace")
        return Failed(f"{self.process.args!r} {what}. Its output ends with:\n{ending}")


@dataclass(frozen=True)
class Server(Program):
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


@dataclass(frozen=True)
class Peer(Program):
    answers: IO[bytes]

    def ask(self, **request: object) -> Any:
        assert self.process.stdin
        with suppress(BrokenPipeError):
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
            self.process.stdin.flush()
        if line := self.answers.readline():
            return json.loads(line)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(15)  # for its traceback
        raise self.failure("gave no answer")


@contextmanager
def _running(
    command: Sequence[str], folder: Path, variables: Mapping[str, str], **options: Any
) -> Iterator[Program]:
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(_NOT_INHERITED)}
    path = {"PYTHONPATH": os.pathsep.join([str(ROOT / "evals"), str(ROOT)])}
    with tempfile.TemporaryFile("a+b") as log:
        options |= {"cwd": folder, "env": {**inherited, **path, **variables}}
        process = subprocess.Popen(command, stdout=log, stderr=log, **options)
        try:
            yield Program(process, log)
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()
            process.wait()


def run(module: Sequence[str], folder: Path, variables: Mapping[str, str]) -> None:
    with _running([PYTHON, "-m", *module], folder, variables) as program:
        if program.process.wait():
            raise program.failure("failed")


@contextmanager
def server(module: Sequence[str], folder: Path, variables: Mapping[str, str]) -> Iterator[Server]:
    """Balie listens only once it is ready, as the other servers do."""
    port, deadline = free_port(), time.monotonic() + _START_SECONDS
    with _running([PYTHON, "-m", *module, "--port", str(port)], folder, variables) as program:
        while not is_listening(port):
            if program.process.poll() is not None or time.monotonic() > deadline:
                raise program.failure("did not start")
            time.sleep(0.05)
        yield Server(program.process, program.log, port)


@contextmanager
def peer(
    environment: Path, module: str, arguments: Sequence[str], **variables: str
) -> Iterator[Peer]:
    """It answers on a pipe of its own, since libraries print what they like."""
    command = [str(_python_of(environment)), "-m", f"benchmarks.peers.{module}", *arguments]
    read_end, write_end = os.pipe()
    variables |= {"ANSWERS_FD": str(write_end), "HAYSTACK_TELEMETRY_ENABLED": "False"}
    variables["ORT_DISABLE_TELEMETRY"] = "1"
    options = {"stdin": subprocess.PIPE, "pass_fds": [write_end]}
    with (
        os.fdopen(read_end, "rb") as answers,
        _running(command, environment, variables, **options) as program,
    ):
        os.close(write_end)
        yield Peer(program.process, program.log, answers)


def _python_of(environment: Path) -> Path:
    """Makes the peers' environment if it is missing, and brings it to the pinned versions."""
    python, installed = environment / "bin/python", environment / "installed-requirements.txt"
    if not installed.exists() or installed.read_text() != REQUIREMENTS.read_text():
        note(f"Installing the peers into {environment}. PyTorch makes that a large download.")
        if not python.exists():
            venv.create(environment, with_pip=True, symlinks=True)
        if subprocess.call([python, "-m", "pip", "install", "--quiet", "-r", REQUIREMENTS]):
            raise Failed(f"pip could not install {REQUIREMENTS}.")
        installed.write_text(REQUIREMENTS.read_text())
    return python


def cpu_seconds(pid: int) -> float:
    """With its children, running or ended: PostgreSQL has one for each connection."""
    total = 0.0
    for process in _family(pid):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


@contextmanager
def cpu_use(pids: Mapping[str, int], count: int) -> Iterator[dict[str, float]]:
    """Afterwards, the dictionary has each program's milliseconds for one of `count` jobs."""
    before = {name: cpu_seconds(pid) for name, pid in pids.items()}
    used: dict[str, float] = {}
    yield used
    for name, pid in pids.items():
        used[name] = round((cpu_seconds(pid) - before[name]) / count * 1000, 1)


def resident_megabytes(pid: int) -> float:
    return float(sum(process.memory_info().rss for process in _family(pid))) / 1e6


def _family(pid: int) -> list[psutil.Process]:
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]
