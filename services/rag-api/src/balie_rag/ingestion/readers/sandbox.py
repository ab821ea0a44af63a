"""Runs the readers in other processes, so that no file can stall or exhaust the service.

A process is kept for the next file: starting one costs more than reading most files.
"""

import asyncio
import atexit
import json
import os
import pickle
import selectors
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO, cast

import psutil

from balie_kit.errors import BalieError, Invalid, TooLarge, Unavailable, Unsupported
from balie_rag.ingestion.document import Document, Part
from balie_rag.ingestion.readers.limits import MB, Limits
from balie_rag.ingestion.readers.source import Source

_ERRORS = {error.__name__: error for error in (Invalid, TooLarge, Unsupported)}
# A parser of untrusted files has no use for the service's secrets.
_INHERITED = ("PATH", "PYTHON", "LD_LIBRARY_PATH", "DYLD_", "TESSDATA_PREFIX", "TMPDIR", "LANG")
_CRASHES = (-signal.SIGABRT, -signal.SIGSEGV, -signal.SIGBUS, -signal.SIGILL)
_RETIRE_ABOVE = 200 * MB  # freed memory is seldom handed back to the system

# Two lanes, so that a small file never waits behind a scanned book.
_slow_lane = ThreadPoolExecutor(2, "read-large")
_quick_lane = ThreadPoolExecutor(1, "read-small")
_idle: list["_Parser"] = []


async def parse(source: Source) -> list[Document]:
    lane = _slow_lane if source.format == "pdf" or len(source.data) > MB else _quick_lane
    abandoned = threading.Event()
    try:
        return await asyncio.get_running_loop().run_in_executor(lane, _parse, source, abandoned)
    finally:
        abandoned.set()


def _parse(source: Source, abandoned: threading.Event) -> list[Document]:
    parser = _take_parser()
    try:
        outcome = parser.read(source, abandoned)
    except BaseException:
        parser.stop()
        raise
    if isinstance(outcome, TooLarge) or parser.memory() > _RETIRE_ABOVE:
        parser.stop()
    else:
        _idle.append(parser)
    if isinstance(outcome, BalieError):
        raise outcome
    return outcome


def _take_parser() -> "_Parser":
    with suppress(IndexError):
        while (parser := _idle.pop()).process.poll() is not None:
            parser.stop()
        return parser
    try:
        return _Parser()
    except OSError as error:
        raise Unavailable(f"the parser could not start: {error.strerror}.") from None


@atexit.register
def stop_idle_parsers() -> None:
    while _idle:
        _idle.pop().stop()


def out_of_memory(limits: Limits) -> TooLarge:
    return TooLarge(
        f"reading it takes more than {limits.parse_memory_mb} MB of memory (parse_memory_mb)."
    )


class _Parser:
    def __init__(self) -> None:
        inherited = {k: v for k, v in os.environ.items() if k.startswith(_INHERITED)}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "balie_rag.ingestion.readers.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**inherited, "OMP_THREAD_LIMIT": "1", "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # its own process group, which Tesseract joins
        )
        self._requests = cast(IO[bytes], self.process.stdin)
        self._replies = cast(IO[bytes], self.process.stdout)

    def read(self, source: Source, abandoned: threading.Event) -> list[Document] | BalieError:
        """Returns the reader's refusal; raises when the process is no longer fit for use."""
        try:
            pickle.dump(source, self._requests)
            self._requests.flush()
            self._watch(source.limits, abandoned)
            return self._receive()
        except (BrokenPipeError, json.JSONDecodeError):
            raise self._cause_of_death(source.limits) from None

    def _watch(self, limits: Limits, abandoned: threading.Event) -> None:
        # Memory is measured from outside because macOS does not enforce a limit on it.
        with selectors.DefaultSelector() as selector:
            selector.register(self._replies, selectors.EVENT_READ)
            while not selector.select(0.1):
                if abandoned.is_set():
                    raise Unavailable("reading was cancelled.")
                if self.memory(with_children=True) > limits.parse_memory_mb * MB:
                    raise out_of_memory(limits)

    def _receive(self) -> list[Document] | BalieError:
        # JSON, since a pickle could run code; line by line, so the event loop gets its turns.
        documents: list[Document] = []
        while True:
            kind, content = json.loads(self._replies.readline())
            if kind == "document":
                documents.append(Document(**content))
            elif kind == "part":
                documents[-1].parts.append(Part(**content))
            else:
                return documents if kind == "end" else _ERRORS[kind](content)

    def _cause_of_death(self, limits: Limits) -> BalieError:
        self.stop()
        status = self.process.returncode
        if status == -signal.SIGALRM:
            return TooLarge(f"reading it takes over {limits.parse_seconds:g} s (parse_seconds).")
        if status in _CRASHES:
            return Invalid(
                "the parser crashed: the file is damaged, or needs more than "
                f"{limits.parse_memory_mb} MB of memory (parse_memory_mb)."
            )
        return Unavailable(f"the parser was stopped (exit status {status}). Try again.")

    def memory(self, with_children: bool = False) -> int:
        with suppress(psutil.Error):
            process = psutil.Process(self.process.pid)
            children = process.children() if with_children else []
            return sum(each.memory_info().rss for each in [process, *children])
        return 0

    def stop(self) -> None:
        if self.process.returncode is None:  # once reaped, the id may be another process's
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        with suppress(BrokenPipeError):
            self._requests.close()
        self._replies.close()
