import itertools
import os
from contextlib import ExitStack

import pytest
from hypothesis import settings

from balie_agent.health import probes
from balie_cli.knowledge import mirror_folder
from balie_kit.commands.connection import client
from balie_kit.logs import configure_logging
from tests.support.desk import DEMO, desk
from tests.support.programs import MISSING, Postgres, Redis
from tests.support.rag import ADMIN_KEY, rag_api

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=50)
settings.load_profile("seeded")
configure_logging()
# The call that looks whether a failed model is back would take the reply scripted for a customer.
probes.CHORE_SECONDS = 3600

# `make test-system` runs these, the tests in a browser, and any other with the mark `system`.
_SYSTEM = (
    "tests/crash/",
    "tests/deploy/test_install.py",
    "tests/deploy/test_stack.py",
    "tests/e2e/",
    "tests/access/test_fuzz.py",
)
# These start first, or one process would finish long after the others.
_LONGEST = (*_SYSTEM, "tests/access/", "tests/agent/console/", "tests/agent/whatsapp/")


@pytest.fixture(scope="session", autouse=True)
def own_environment(tmp_path_factory):
    """A developer's keys, `.env` and `balie.yaml` must not reach the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("BALIE_", "ANTHROPIC_")) and not name.startswith("BALIE_TEST_"):
                patch.delenv(name)
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        yield


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    yield server
    server.close()


@pytest.fixture
def redis():
    server = Redis()
    yield server
    server.stop()


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'test.db'}"
    return request.getfixturevalue("postgres").new_database()


@pytest.hookimpl(tryfirst=True)  # before `-m` chooses
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith(_SYSTEM) or "chromium" in item.fixturenames:
            item.add_marker("system")
    items.sort(key=lambda item: not item.nodeid.startswith(_LONGEST))


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", [])
    count = sum(MISSING in str(report.longrepr) for report in skipped)
    if count:
        terminalreporter.write_line(f"{count} tests need a missing system program: {MISSING}.")


@pytest.fixture(scope="session")
def demo_rag(tmp_path_factory):
    """The real RAG API, with the demo's help pages in the collection `default`."""
    with rag_api(tmp_path_factory.mktemp("rag")) as rag:
        with client(str(rag.base_url), ADMIN_KEY) as command_line:
            mirror_folder(command_line, DEMO / "knowledge", origin="demo")
        yield rag


@pytest.fixture
def open_desk(tmp_path, demo_rag, monkeypatch):
    """Starts an agent API for the length of the test. See `tests.support.desk.desk`."""
    with ExitStack() as stack:
        folders = (tmp_path / f"desk{number}" for number in itertools.count())
        yield lambda *config, **options: stack.enter_context(
            desk(next(folders), demo_rag, monkeypatch, *config, **options)
        )
