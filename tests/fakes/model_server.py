"""What the stand-ins for language models share: serving, recording and asking the brain."""

import asyncio
import inspect
import json

from balie_kit.checking.judge import INSTRUCTIONS as JUDGE_INSTRUCTIONS
from tests.fakes.brains import approve, cite_first_passage, say


class Refused(Exception):
    def __init__(self, message, status=400):
        super().__init__(message)
        self.status = status


class FakeModel:
    """The ASGI plumbing of a stand-in. `brain` and `judge` may be replaced at any time.

    A brain runs on the server's event loop, so one that waits must be async.
    """

    def __init__(self, brain=cite_first_passage, judge=approve, api_key=None, record=True):
        self.brain, self.judge = brain, judge
        self.api_key = api_key
        self.record = record
        self.requests, self.judge_requests = [], []
        self.refusals = []
        self.brain_errors = []

    async def handle(self, path, headers, body, receive):
        """Returns the status, headers and body to answer with, or raises `Refused`."""
        raise NotImplementedError

    def error_body(self, status, message, error_code=None):
        raise NotImplementedError

    async def think(self, request, receive):
        judging = request.system == JUDGE_INSTRUCTIONS
        if self.record:
            (self.judge_requests if judging else self.requests).append(request)
        try:
            reply = self.judge if judging else self.brain
            reply = reply(request) if callable(reply) else reply
            reply = await reply if inspect.isawaitable(reply) else reply
        except Exception as error:
            self.brain_errors.append(error)
            raise
        reply = say(reply) if isinstance(reply, str) else reply
        if reply.delay:
            gone = asyncio.ensure_future(receive())
            await asyncio.wait([gone], timeout=reply.delay)
            gone.cancel()
        return reply

    def unusual(self, reply):
        """The response for a reply that is not a message, else None."""
        if reply.status != 200:
            body = self.error_body(reply.status, "Scripted failure", reply.error_code)
            return reply.status, reply.headers, body
        return None if reply.raw is None else (200, {}, reply.raw)

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return
        body, more = b"", True
        while more:
            event = await receive()
            body, more = body + event.get("body", b""), event.get("more_body", False)
        headers = {name.decode(): value.decode() for name, value in scope["headers"]}
        try:
            if scope["path"] == "/healthz":
                status, extra, answer = 200, {}, {"refusals": self.refusals}
            else:
                status, extra, answer = await self.handle(scope["path"], headers, body, receive)
        except Refused as refusal:
            self.refusals.append(str(refusal))
            status, extra = refusal.status, {}
            answer = self.error_body(status, str(refusal))
        data = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        extra = {"content-type": "application/json", "content-length": str(len(data)), **extra}
        sent = [(name.encode(), value.encode()) for name, value in extra.items()]
        await send({"type": "http.response.start", "status": status, "headers": sent})
        await send({"type": "http.response.body", "body": data})


def parse_json(body):
    try:
        parsed = json.loads(body)
        json.dumps(parsed, ensure_ascii=False, allow_nan=False).encode()
    except ValueError as error:
        raise Refused(f"The request body is not valid JSON: {error}") from None
    if not isinstance(parsed, dict):
        raise Refused("The request body must be an object")
    return parsed


def count_tokens(text):
    return len(text) // 4 + 1
