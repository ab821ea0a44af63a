from contextlib import ExitStack

import pytest

from tests.fakes.brains import cite_first_passage
from tests.support.whatsapp import Phone, settle, watched_desk


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def module_desk(request, tmp_path_factory, demo_rag):
    """One for all tests of a module, set up by the module's `DESK`."""
    on_postgres = request.param == "postgres"
    url = request.getfixturevalue("postgres").new_database() if on_postgres else None
    options = getattr(request.module, "DESK", {})
    with watched_desk(tmp_path_factory.mktemp("desk"), demo_rag, database_url=url, **options) as it:
        yield it


@pytest.fixture
def desk(module_desk):
    settle(module_desk)  # or what the last test left unfinished would be seen by this one
    module_desk.claude.brain = cite_first_passage
    module_desk.claude.requests.clear()
    module_desk.staff.requests.clear()
    module_desk.meta.refusals.clear()
    module_desk.meta.receipts.clear()
    return module_desk


@pytest.fixture
def phone(desk):
    """Of a customer who has not written before."""
    return Phone(desk)


@pytest.fixture
def own_desk(tmp_path, demo_rag):
    with ExitStack() as stack:
        yield lambda *config, **options: stack.enter_context(
            watched_desk(tmp_path, demo_rag, *config, **options)
        )
