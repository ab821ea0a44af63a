"""The installed `balie` command, run as a user runs it."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tests.support.programs import wait_until

BALIE = Path(sys.executable).with_name("balie")


class Shell:
    """A folder and an environment to run commands in."""

    def __init__(self, folder, program=BALIE, **environment):
        self.folder, self.program, self.environment = folder, program, environment

    def _options(self, environment):
        return {
            "cwd": self.folder,
            "env": os.environ | self.environment | environment,
            "text": True,
        }

    def run(self, *arguments, input=None, check=True, **environment):
        command = [self.program, *map(str, arguments)]
        options = self._options(environment)
        done = subprocess.run(command, input=input, capture_output=True, timeout=240, **options)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    @contextmanager
    def start(self, *arguments, port, **environment):
        """Yields the process once it is ready on `port`. Ctrl-C must then stop it cleanly."""
        log = self.folder / f"{port}.log"
        command = [self.program, *map(str, arguments), "--port", str(port)]
        with log.open("w") as output:
            options = self._options(environment)
            process = subprocess.Popen(command, stdout=output, stderr=output, **options)
        process.log = log

        def is_ready():
            assert process.poll() is None, log.read_text()
            with suppress(httpx.TransportError):
                return httpx.get(f"http://127.0.0.1:{port}/readyz", verify=False).is_success

        try:
            wait_until(is_ready, 280, "readiness")
            yield process
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0, log.read_text()
            assert "Traceback" not in log.read_text()
        finally:
            process.kill()
            process.wait()
