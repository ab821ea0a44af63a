"""A `balie up --demo` of its own, which shares only the model with whoever starts it."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import SecretStr

from balie_kit.commands.connection import LocalServices
from balie_kit.errors import Unavailable
from balie_kit.settings import CommonSettings

_MODEL_VARIABLES = {
    "model": "BALIE_MODEL",
    "judge_model": "BALIE_JUDGE_MODEL",
    "anthropic_api_key": "ANTHROPIC_API_KEY",
    "anthropic_base_url": "ANTHROPIC_BASE_URL",
    "openai_base_url": "BALIE_OPENAI_BASE_URL",
    "openai_api_key": "BALIE_OPENAI_API_KEY",
}
_START_SECONDS = 1200  # the first start downloads the retrieval models


@contextmanager
def demo_services(settings: CommonSettings) -> Iterator[LocalServices]:
    command = [sys.executable, "-m", "balie_cli", "up", "--demo", "--port", "0", "--rag-port", "0"]
    with tempfile.TemporaryDirectory(prefix="balie-eval-") as name:
        folder = Path(name)
        log = folder / "up.log"
        environment = environment_for(settings) | {"BALIE_DATA_DIR": name}
        with log.open("w") as out:
            up = subprocess.Popen(command, cwd=folder, env=environment, stdout=out, stderr=out)
        try:
            give_up_at = time.monotonic() + _START_SECONDS
            while not (local := LocalServices.load(folder)).admin_key:
                if up.poll() is not None or time.monotonic() > give_up_at:
                    raise Unavailable(f"The demo did not start:\n{log.read_text()[-2000:]}")
                time.sleep(0.2)
            yield local
        finally:
            up.kill()  # its data is thrown away, so there is nothing to finish
            up.wait()


def environment_for(settings: CommonSettings) -> dict[str, str]:
    """Without the caller's database, index, shop or WhatsApp number."""
    environment = {
        name: value for name, value in os.environ.items() if not name.upper().startswith("BALIE_")
    }
    for field, variable in _MODEL_VARIABLES.items():
        if field in settings.model_fields_set and (value := getattr(settings, field)):
            secret = isinstance(value, SecretStr)
            environment[variable] = value.get_secret_value() if secret else value
    return environment
