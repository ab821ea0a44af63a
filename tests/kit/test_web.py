"""What every route gets from the kit: limits, and errors that name their cause."""

import json
from types import SimpleNamespace
from typing import Any

import httpx
import pytest
from fastapi import UploadFile
from hypothesis import given
from hypothesis import strategies as st

from balie_contracts.base import RequestModel
from balie_contracts.documents import depth_of
from balie_kit.errors import Unauthenticated
from balie_kit.keys import Caller
from balie_kit.web import auth
from balie_kit.web.app import new_app
from balie_kit.web.auth import Guard, StaffCaller
from balie_kit.web.bodies import MAX_JSON_DEPTH, is_too_deep

LIMIT = 300_000
JSON = {"Content-Type": "application/json"}
FORM = {"Content-Type": "multipart/form-data; boundary=x"}


class Anything(RequestModel):
    value: Any


class KeysNamedAfterRoles:
    async def authenticate(self, secret):
        if secret == "storage-down":
            raise OSError
        if secret == "other-account":
            return Caller(secret, "other", "admin", secret)
        if secret not in ("admin", "support", "service"):
            raise Unauthenticated("Unknown.")
        return Caller(secret, "default", secret, secret)


def key(secret):
    return {"Authorization": f"Bearer {secret}"} if secret else {}


@pytest.fixture
async def client():
    app = new_app(
        service="test",
        title="Test",
        description="",
        guard=Guard(KeysNamedAfterRoles(), requests_per_minute=3),
        body_limit=lambda path: LIMIT,
        check_ready=None,
        lifespan=None,
    )

    @app.post("/json")
    async def echo(caller: StaffCaller, body: Anything):
        return body.value

    @app.post("/file")
    async def upload(caller: StaffCaller, file: UploadFile):
        return file.size

    @app.get("/bug")
    async def crash():
        raise KeyError("a customer's secret")

    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://test") as it:
        yield it


class Endless:
    """A body with no stated length, that counts how much of it was taken."""

    taken = 0

    async def __aiter__(self):
        yield b'--x\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
        while True:
            self.taken += 100_000
            yield b" " * 100_000


def refusal(response):
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == response.status_code
    return response.status_code, response.json()["detail"]


@pytest.mark.parametrize(("path", "kind"), [("/json", JSON), ("/file", FORM)])
@pytest.mark.parametrize(
    ("secret", "status", "taken"),
    [
        (None, 401, 0),
        ("wrong", 401, 0),
        ("service", 403, 0),
        ("storage-down", 503, 0),
        ("admin", 413, LIMIT),
    ],
)
async def test_no_more_of_a_body_is_read_than_its_caller_may_send(
    client, path, kind, secret, status, taken
):
    body = Endless()
    response = await client.post(path, content=body, headers=kind | key(secret))
    assert (refusal(response)[0], body.taken) == (status, taken)


async def test_a_stated_length_over_the_limit_is_refused_unread(client):
    body, length = Endless(), {"Content-Length": str(LIMIT + 1)}
    response = await client.post("/json", content=body, headers=JSON | key("admin") | length)
    assert refusal(response) == (413, "The body is over this route's limit of 300,000 bytes.")
    assert body.taken == 0


def nested(depth, encoding="utf-8"):
    return f'{{"value": {"[" * (depth - 1)}{"]" * (depth - 1)}}}'.encode(encoding)


@pytest.mark.parametrize(
    ("content", "headers", "status", "cause"),
    [
        (nested(MAX_JSON_DEPTH + 1), JSON, 422, "64 levels"),
        (nested(100_000), JSON, 422, "64 levels"),
        (nested(2, "utf-16"), JSON, 422, "not UTF-8"),
        (nested(600, "utf-16-le"), JSON, 422, "not UTF-8"),
        ('{"value": "ação"}'.encode("latin-1"), JSON, 422, "not UTF-8"),
        (b'{"value": ', JSON, 422, "JSON"),
        (b'{"value": 1, "valeu": 2}', JSON, 422, "valeu"),
        (b'{"value": 1}', {}, 415, "Content-Type: application/json"),
    ],
    ids=range(8),
)
async def test_a_bad_body_is_told_what_is_wrong(client, content, headers, status, cause):
    response = await client.post("/json", content=content, headers=headers | key("admin"))
    assert refusal(response)[0] == status
    assert cause in refusal(response)[1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
async def test_json_is_taken_up_to_the_limit_as_editors_save_it(client, encoding):
    content = nested(MAX_JSON_DEPTH, encoding)
    response = await client.post("/json", content=content, headers=JSON | key("admin"))
    assert response.json() == json.loads(content)["value"]


TRICKY = st.text('[]{}"\\ç', max_size=6)


@given(
    st.recursive(
        TRICKY, lambda inner: st.lists(inner) | st.dictionaries(TRICKY, inner), max_leaves=8
    ),
    st.integers(MAX_JSON_DEPTH - 3, MAX_JSON_DEPTH),
)
def test_brackets_in_strings_do_not_count(value, wrappers):
    for _ in range(wrappers):
        value = [value]
    assert is_too_deep(json.dumps(value).encode()) == (depth_of(value) > MAX_JSON_DEPTH)


async def test_each_key_has_its_own_rate_limit_for_a_minute(client, monkeypatch):
    async def ask(secret, at):
        monkeypatch.setattr(auth, "time", SimpleNamespace(monotonic=lambda: at))
        return await client.post("/json", json={"value": 1}, headers=key(secret))

    assert [(await ask("admin", at)).status_code for at in (0, 1, 2)] == [200] * 3
    refused = await ask("admin", 59)
    assert refusal(refused) == (429, "A key may make 3 requests a minute.")
    assert (await ask("support", 59)).status_code == 200
    assert (await ask("admin", 59 + int(refused.headers["retry-after"]))).status_code == 200


async def test_a_bug_shows_nothing_but_the_id_to_find_it_by(client):
    response = await client.get("/bug", headers={"X-Request-ID": "mine-1"})
    assert refusal(response)[0] == 500
    assert "secret" not in response.text
    assert response.headers["x-request-id"] == "mine-1"
    assert refusal(await client.get("/nowhere"))[0] == 404


@pytest.mark.parametrize("header", ["X-Forwarded-For", "Forwarded", "CF-Connecting-IP", "Via"])
async def test_metrics_need_a_key_through_a_proxy(client, header):
    assert (await client.get("/metrics")).status_code == 200
    for secret, status in ((None, 401), ("other-account", 403), ("service", 200)):
        response = await client.get("/metrics", headers={header: "192.0.2.1"} | key(secret))
        assert response.status_code == status
