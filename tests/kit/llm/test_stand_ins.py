"""Other tests lean on the stand-ins refusing what the real APIs refuse."""

import httpx
import pytest

from balie_kit.checking.citations import passage_block
from tests.fakes.brains import call
from tests.kit.llm.examples import RETURNS

HEADERS = {"authorization": "Bearer key", "anthropic-version": "2026-10-21"}
TEXT = {"type": "text", "text": "Oi"}
MARK = {"cache_control": {"type": "ephemeral"}}
MARKED = TEXT | MARK
TOOLS = [{"name": "t", "input_schema": {"type": "object"}}]
CALL = {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "t", "input": {}}]}
RESULT = {"type": "tool_result", "tool_use_id": "a", "content": "ok"}
PASSAGE = passage_block(RETURNS)


def user(*content):
    return {"role": "user", "content": list(content)}


@pytest.fixture(scope="module")
def client(server):
    with httpx.Client(base_url=server.url, headers=HEADERS) as client:
        yield client


@pytest.fixture
def post(client, fake):
    base = {"model": "claude-sonnet-5-6", "max_tokens": 50, "messages": [user(TEXT)]}
    return lambda **changes: client.post("/v1/messages", json=base | changes)


@pytest.mark.parametrize(
    ("changes", "refusal"),
    [
        ({"model": "claude-sonnet-4-5"}, "model:"),
        ({"temperature": 0}, "temperature"),
        ({"tools": TOOLS, "tool_choice": {"type": "any"}}, "forcing"),
        ({"tools": TOOLS * 2}, "unique"),
        ({"model": "claude-haiku-4-5", "output_config": {"effort": "low"}}, "effort"),
        ({"messages": [user()]}, "non-empty content"),
        ({"messages": [user({"type": "text", "text": " "})]}, "must be non-empty"),
        ({"messages": [user(TEXT), {"role": "assistant", "content": "A"}]}, "prefill"),
        ({"messages": [user(TEXT), CALL, user(TEXT)]}, "needs one tool_result"),
        ({"messages": [user(RESULT)]}, "needs one tool_result"),
        ({"messages": [user(TEXT), CALL, user(TEXT, RESULT)]}, "come first"),
        ({"messages": [user(TEXT), CALL, user(RESULT), CALL, user(RESULT)]}, "unique"),
        ({"messages": [user(TEXT), CALL, user(RESULT | {"content": [PASSAGE, TEXT]})]}, "mixed"),
        ({"messages": [user(PASSAGE, PASSAGE | {"citations": {"enabled": False}})]}, "alike"),
        ({"messages": [user(PASSAGE)], "output_config": {"format": {}}}, "format"),
        ({"messages": [user(*[MARKED] * 5)]}, "maximum of 4"),
        ({"messages": [user(TEXT | {"source": "x"})]}, "Extra inputs"),
        ({"messages": ["Oi"]}, "wrong type"),
    ],
)
def test_claude_refuses(post, fake, changes, refusal):
    response = post(**changes)
    assert response.status_code in (400, 404)
    assert refusal in response.json()["error"]["message"]
    assert (len(fake.refusals), fake.requests) == (1, [])


def test_thinking_is_bound_to_all_that_came_before(post, fake):
    fake.brain = call("t")
    thinking, tool_use = post(system="A", tools=TOOLS).json()["content"]
    result = user(RESULT | {"tool_use_id": tool_use["id"]})

    def accepts(first=TEXT, content=(thinking, tool_use), **changes):
        messages = [user(first), {"role": "assistant", "content": content}, result]
        return post(**{"system": "A", "tools": TOOLS, "messages": messages} | changes).is_success

    assert accepts()
    assert accepts(first=MARKED, tool_choice={"type": "none"}, max_tokens=9)
    assert not accepts(system="B")
    assert not accepts(tools=[])
    assert not accepts(first=TEXT | {"text": "Olá"})
    assert not accepts(content=[thinking | {"thinking": "edited"}, tool_use])
    assert not accepts(content=[tool_use])


def test_caching_needs_the_same_long_prefix_and_model_in_time(post, fake):
    def cached(text, **changes):
        usage = post(system=[MARKED | {"text": text}], **changes).json()["usage"]
        return usage["cache_creation_input_tokens"] > 0, usage["cache_read_input_tokens"] > 0

    long, written, read = "word " * 500, (True, False), (False, True)
    fake.clock = lambda: 0
    assert cached("short") == (False, False)
    assert [cached(long), cached(long), cached(long + "!")] == [written, read, written]
    assert cached(long, model="claude-opus-5-6") == written
    fake.clock = lambda: 301
    assert cached(long) == written


@pytest.mark.parametrize("provider", ["openai"])
def test_transcription_needs_a_named_audio_file(client, fake):
    def upload(name):
        form = {"files": {"file": (name, b"OggS\0\r\n\xff")}, "data": {"model": "whisper-1"}}
        return client.post("/v1/audio/transcriptions", **form)

    fake.transcript = "olá"
    assert upload("note.ogg").json() == {"text": "olá"}
    assert fake.uploads[0].audio == b"OggS\0\r\n\xff"
    assert upload("note").status_code == 400
