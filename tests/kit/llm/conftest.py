import pytest

from balie_kit.llm.claude import Claude
from balie_kit.llm.openai import OpenAICompatible
from tests.fakes.claude import FakeClaude
from tests.fakes.openai import FakeOpenAI
from tests.support.serving import serve


@pytest.fixture(scope="module")
def server():
    """One server for a module, in front of whichever stand-in the running test has made."""

    async def app(scope, receive, send):
        if scope["type"] == "http":
            await app.fake(scope, receive, send)

    with serve(app) as app.url:
        yield app


@pytest.fixture
def provider():
    return "claude"


@pytest.fixture
def fake(server, provider):
    server.fake = (FakeClaude if provider == "claude" else FakeOpenAI)(api_key="key")
    return server.fake


@pytest.fixture
async def connect(server, provider, fake):
    opened = []

    def connect(name="claude-sonnet-5-6", key="key", url=server.url):
        is_claude = provider == "claude"
        opened.append(Claude(name, key, url) if is_claude else OpenAICompatible(name, url, key))
        return opened[-1]

    yield connect
    for model in opened:
        await model.close()


@pytest.fixture
def model(connect):
    return connect()
