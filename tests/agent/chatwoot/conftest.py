import pytest

from tests.fakes.brains import cite_first_passage
from tests.fakes.chatwoot import TEAM_ID
from tests.fakes.openai import FakeOpenAI
from tests.support.chatwoot import chatwoot_desk, settle
from tests.support.serving import serve

CONFIG = {"chatwoot": {"team_id": TEAM_ID, "timeout_seconds": 3, "max_attachment_mb": 1}}


@pytest.fixture(scope="module")
def module_desk(request, tmp_path_factory, demo_rag):
    """One for all tests of a module. It is on PostgreSQL if the module has `ON_POSTGRES`."""
    on_postgres = getattr(request.module, "ON_POSTGRES", False)
    whisper = FakeOpenAI(api_key="key")
    with (
        serve(whisper) as whisper_url,
        chatwoot_desk(
            tmp_path_factory.mktemp("desk"),
            demo_rag,
            CONFIG,
            agent={"show_attachments_to_model": True},
            database_url=request.getfixturevalue("postgres").new_database()
            if on_postgres
            else None,
            public_url="https://balie.example.com",
            environment={
                "BALIE_TRANSCRIPTION_BASE_URL": f"{whisper_url}/v1",
                "BALIE_TRANSCRIPTION_API_KEY": "key",
            },
        ) as desk,
    ):
        desk.whisper = whisper
        yield desk


@pytest.fixture
def desk(module_desk):
    desk, chatwoot = module_desk, module_desk.chatwoot
    desk.claude.brain = cite_first_passage
    chatwoot.held, chatwoot.copies, chatwoot.outage = None, 1, None
    settle(desk)
    for seen in (desk.claude.requests, desk.staff.requests, chatwoot.refusals):
        seen.clear()
    return desk


@pytest.fixture
def visitor(desk):
    """A new conversation in the web widget."""
    return desk.chatwoot.start()
