import json

import pytest
from typer.testing import CliRunner

from balie_cli.main import build_app
from balie_kit.logs import configure_logging
from tests.support.rag import ADMIN_KEY


@pytest.fixture
def balie_eval(demo_rag, tmp_path, monkeypatch):
    """Runs the command in an empty folder. `.report` is what `--json -` printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BALIE_RAG_URL", str(demo_rag.base_url))
    monkeypatch.setenv("BALIE_API_KEY", ADMIN_KEY)

    def run(*arguments):
        command = ["eval", *map(str, arguments)]
        result = CliRunner().invoke(build_app("eval"), command, catch_exceptions=False)
        result.report = json.loads(result.stdout) if "-" in arguments else None
        return result

    yield run
    configure_logging()
