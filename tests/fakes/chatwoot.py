"""A strict stand-in for Chatwoot, as an agent bot sees it.

    chatwoot = FakeChatwoot()
    with serve(chatwoot) as chatwoot.url, chatwoot.posting_to(webhook_url):
        visitor = chatwoot.start()
        visitor.write("Oi")
        assert visitor.wait_for(1) == ["Olá!"]

It follows Chatwoot's source, and has not been compared with a running one. Like the real one it
posts every change to the bot, the bot's own too, in the background.
"""

import asyncio
import hashlib
import hmac
import itertools
import json
import queue
import re
import secrets
import threading
import time
from collections import deque
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import httpx
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from balie_kit import clock
from tests.fakes.meta import PASS, Hang, Outage
from tests.support.programs import wait_until

ACCOUNT_ID, TEAM_ID = 7, 3
BOT_TOKEN, USER_TOKEN, SECRET = "test-bot-token", "test-user-token", "test-bot-secret"
WIDGET, WHATSAPP, EMAIL = "Channel::WebWidget", "Channel::Whatsapp", "Channel::Email"
BOT = {"id": 1, "name": "Balie", "type": "agent_bot"}
ANA = {"id": 2, "name": "Ana", "email": "ana@example.com", "type": "user"}
_CALL = re.compile(r"/api/v1/accounts/(\d+)/conversations/(\d+)/(\w+)")


class Refused(Exception):
    def __init__(self, status, error):
        self.status, self.error = status, error


@dataclass
class Ticket:
    """One conversation. A test acts on it as its customer, or as a member of staff."""

    chatwoot: "FakeChatwoot"
    id: int
    channel: str
    source_id: str
    contact: dict
    status: str
    team_id: int | None = None
    updated_at: float = 0
    messages: list = field(default_factory=list)

    def write(self, content, files=(), **fields):
        if self.status in ("resolved", "snoozed"):
            self.set_status("pending" if self.status == "resolved" else "open")
        fields |= {"attachments": list(files)} if files else {}
        return self.add(content, self.contact, message_type="incoming", **fields)

    def reply(self, content, **fields):
        return self.add(content, ANA, **fields)

    def add(self, content, sender, **fields):
        with self.chatwoot.lock:
            message = {
                "id": next(self.chatwoot.ids),
                "content": content,
                "content_type": "text",
                "content_attributes": {},
                "additional_attributes": {},
                "created_at": clock.now().isoformat(timespec="milliseconds"),
                "message_type": "outgoing",
                "private": False,
                "sender": sender,
                "source_id": None,
            } | fields
            self.messages.append(message)
            self.updated_at = clock.now().timestamp()
            self.announce("message_created", message)
        return message

    def update(self, message, **content_attributes):
        if content_attributes.get("deleted"):
            message["content"] = "This message was deleted"
            message.pop("attachments", None)
        message["content_attributes"] = content_attributes
        self.announce("message_updated", message)

    def set_status(self, status):
        with self.chatwoot.lock:
            if status == self.status:
                return
            self.status, self.updated_at = status, clock.now().timestamp()
            named = {"open": ["conversation_opened"], "resolved": ["conversation_resolved"]}
            for event in [*named.get(status, []), "conversation_status_changed"]:
                self.chatwoot.emit(self._snapshot() | {"event": event})

    def said_by_bot(self, private=False):
        ours = (each for each in self.messages if each["sender"] == BOT)
        return [each["content"] for each in ours if each["private"] == private]

    def wait_for(self, count, private=False):
        wait_until(lambda: len(self.said_by_bot(private)) >= count, what=f"{count} from the bot")
        return self.said_by_bot(private)

    def announce(self, event, message):
        inbox = {"id": self._inbox_id, "name": "Inbox"}
        around = {"account": {"id": ACCOUNT_ID, "name": "Casa Aurora"}, "inbox": inbox}
        self.chatwoot.emit(message | around | {"conversation": self._snapshot(), "event": event})

    @property
    def _inbox_id(self):
        return len(self.channel)

    def _snapshot(self):
        return {
            "id": self.id,
            "inbox_id": self._inbox_id,
            "channel": self.channel,
            "status": self.status,
            "can_reply": True,
            "contact_inbox": {"source_id": self.source_id, "pubsub_token": "a-pubsub-token"},
            "meta": {"sender": self.contact | {"type": "contact"}, "assignee": None, "team": None},
            "timestamp": int(self.updated_at),
            "updated_at": self.updated_at,
        }


class FakeChatwoot:
    def __init__(self):
        self.url = None
        self.lock, self.ids = threading.RLock(), itertools.count(1)
        self.tickets = {}
        self.refusals = []
        self.answers = []  # the bot's status for each try at an event
        self.held = None  # a list here takes the events, instead of the bot
        self.copies = 1  # of each event
        self.is_patient = False  # it tries until the bot takes an event, as no real one does
        self.outage = None  # a status that a gateway gives for every call
        self._events = queue.Queue()
        self._faults = deque()
        self._files = {}

    def config(self, **changes):
        """The `chatwoot` section of balie.yaml."""
        ours = {"account_id": ACCOUNT_ID, "access_token": BOT_TOKEN, "secret": SECRET}
        return {"url": self.url, "quiet_seconds": 0} | ours | changes

    def start(self, channel=WIDGET, source_id=None, status="pending", **contact):
        """A contact has no `type` in a message."""
        id = next(self.ids)
        contact = {"id": id, "name": "Visitante", "phone_number": None, "email": None} | contact
        source_id = source_id or secrets.token_hex(16)
        self.tickets[id] = Ticket(self, id, channel, source_id, contact, status)
        return self.tickets[id]

    def file(self, content, media_type, name="file"):
        """An attachment. Its link has the public address, which Balie may not be able to reach."""
        key, family = secrets.token_hex(8), media_type.partition("/")[0]
        self._files[key] = (content, media_type)
        return {
            "file_type": family if family in ("image", "audio", "video") else "file",
            "data_url": f"https://chatwoot.invalid/rails/active_storage/blobs/redirect/{key}/{name}",
        }

    def content_of(self, attachment):
        """Its bytes and its media type."""
        return self._files[attachment["data_url"].split("/")[-2]]

    def script(self, *faults):
        """One of `tests.fakes.meta`'s `Hang` or `Outage` for each of the next messages."""
        self._faults.extend(faults)

    def emit(self, event):
        if self.held is not None:
            self.held.append(event)
        else:
            self.post(event)

    def post(self, event):
        for _ in range(self.copies):
            self._events.put(json.dumps(event).encode())

    def has_posted_all(self):
        return not self._events.unfinished_tasks

    def wait_until_posted(self):
        wait_until(self.has_posted_all, what="Chatwoot's events")

    @contextmanager
    def posting_to(self, url):
        def work():
            with httpx.Client(timeout=30, verify=False) as http:
                while content := self._events.get():
                    self._deliver(http, url, content)
                    self._events.task_done()

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self.is_patient = False
            self._events.put(None)
            thread.join()

    def _deliver(self, http, url, content):
        for attempt in itertools.count(1):
            status = None
            with suppress(httpx.TransportError):
                status = http.post(url, **signed(content)).status_code
            self.answers.append(status)
            if status == 200:
                return
            if not self.is_patient and (status not in (429, 500) or attempt == 3):
                break
            time.sleep(0.05)
        event = json.loads(content)
        ticket = self.tickets[event.get("conversation", event)["id"]]
        if event["event"] == "message_created" and ticket.status == "pending":
            ticket.set_status("open")  # for staff, since the bot has failed

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            request = Request(scope, receive)
            try:
                response = await self._route(request)
            except Refused as refusal:
                self.refusals.append((scope["path"], refusal.error))
                response = JSONResponse({"error": refusal.error}, refusal.status)
            await response(scope, receive, send)

    async def _route(self, request):
        path, token = request.url.path, request.headers.get("api-access-token")
        if self.outage:
            return HTMLResponse("<h1>Bad gateway</h1>", self.outage)
        if path.startswith("/rails/active_storage/"):
            return self._download(path.split("/"), token)
        if not path.startswith("/api/v1/"):
            return HTMLResponse("<h1>Not found</h1>", 404)
        if token not in (BOT_TOKEN, USER_TOKEN):
            raise Refused(401, "Invalid Access Token")
        if path == "/api/v1/profile" and token == USER_TOKEN:
            return JSONResponse(ANA)
        call = _CALL.fullmatch(path) if request.method == "POST" else None
        if not call or call[3] not in ("messages", "toggle_status", "assignments"):
            raise Refused(401, "Access to this endpoint is not authorized for bots")
        if int(call[1]) != ACCOUNT_ID:
            raise Refused(401, "Bot is not authorized to access this account")
        if (ticket := self.tickets.get(int(call[2]))) is None:
            raise Refused(404, "Resource could not be found")
        return await getattr(self, f"_{call[3]}")(ticket, await self._body(request), request)

    async def _body(self, request):
        if not request.headers["content-type"].startswith("multipart/form-data"):
            return await request.json()
        async with request.form() as form:
            files = form.getlist("attachments[]")
            if any(each.size > 40 * 2**20 for each in files):
                raise Refused(422, "Attachments is invalid")
            stored = [self.file(await it.read(), it.content_type, it.filename) for it in files]
            return {"private": False, **form, "attachments": stored}

    async def _messages(self, ticket, body, request):
        files = body.get("attachments", [])
        if "source_id" in body:  # Chatwoot would take it, and never send it to the customer
            raise Refused(422, "A message with a source_id is not sent")
        if body["message_type"] != "outgoing" or not (body["content"].strip() or files):
            raise Refused(422, "Only outgoing messages with content")
        fault, message = self._faults.popleft() if self._faults else PASS, {}
        if fault.accepted:
            filled = re.sub(r"\{\{.*?\}\}|\{%.*?%\}", "(a Liquid value)", body["content"])
            attached = {"attachments": files} if files else {}
            message = ticket.add(filled or None, BOT, private=body["private"], **attached)
        match fault:
            case Outage(status):
                return HTMLResponse("<h1>Something went wrong</h1>", status)
            case Hang(seconds):
                with suppress(TimeoutError):
                    await asyncio.wait_for(request.receive(), seconds)
        return JSONResponse(message | {"message_type": 1})

    async def _toggle_status(self, ticket, body, _request):
        if body.get("status") not in ("open", "pending", "resolved"):
            raise Refused(422, "Without a status, the conversation would flip")
        ticket.set_status(body["status"])
        return JSONResponse({"meta": {}, "payload": {"current_status": ticket.status}})

    async def _assignments(self, ticket, body, _request):
        if body != {"team_id": TEAM_ID}:
            raise Refused(404, "Resource could not be found")
        ticket.team_id = TEAM_ID
        return JSONResponse({"id": TEAM_ID, "name": "suporte"})

    def _download(self, segments, token):
        *_, route, key, name = segments
        if token:
            raise Refused(400, "The storage must not see the bot's token")
        if key not in self._files:
            return Response(status_code=404)
        if route == "redirect":
            return RedirectResponse(f"{self.url}/rails/active_storage/disk/{key}/{name}", 302)
        content, media_type = self._files[key]
        return Response(content, headers={"Content-Type": media_type})


def signed(content, secret=SECRET):
    """The `content` and `headers` arguments of an httpx POST."""
    timestamp = str(int(clock.now().timestamp()))
    mac = hmac.new(secret.encode(), f"{timestamp}.".encode() + content, hashlib.sha256)
    headers = {
        "X-Chatwoot-Timestamp": timestamp,
        "X-Chatwoot-Signature": f"sha256={mac.hexdigest()}",
    }
    return {"content": content, "headers": headers | {"Content-Type": "application/json"}}
