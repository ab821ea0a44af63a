"""A strict stand-in for the WhatsApp Cloud API.

    meta = FakeMeta()
    with serve(meta) as base_url:
        ...
        assert meta.wait_for(1)[0].text == "Olá!"

It follows Meta's documentation and has not been compared with the live service. It sends no
webhooks: post statuses with `tests.fakes.webhooks`.
"""

import asyncio
import hashlib
import re
import secrets
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from balie_kit import clock
from tests.fakes.meta_rules import MEDIA, GraphError, Receipt, check_upload, parse
from tests.fakes.webhooks import (
    APP_SECRET,
    DISPLAY_NUMBER,
    PHONE_NUMBER_ID,
    WABA_ID,
    User,
    new_message_id,
)
from tests.support.programs import wait_until

ACCESS_TOKEN = "test-access-token"
VERIFY_TOKEN = "test-verify-token"
MEDIA_URL_SECONDS = 300


@dataclass
class Fault:
    """What happens to one send. The plain one lets it through."""

    accepted: bool = field(default=True, kw_only=True)


@dataclass
class Error(Fault):
    """Meta's error body with this code."""

    code: int
    accepted: bool = field(default=False, kw_only=True)


@dataclass
class Outage(Fault):
    """A gateway's HTML error page."""

    status: int = 503
    accepted: bool = field(default=False, kw_only=True)


@dataclass
class Hang(Fault):
    """No answer for this long, or until the caller gives up."""

    seconds: float = 3600


class Drop(Fault):
    """The connection closes with no answer."""


PASS = Fault()


@dataclass
class Number:
    id: str
    token: str
    waba_id: str
    display: str


@dataclass
class Sent:
    """An accepted message. `text` is what the user reads, whatever the type."""

    id: str
    phone_number_id: str
    to: str | None
    recipient: str | None
    type: str
    text: str
    callback_data: str | None
    body: dict

    @property
    def user(self):
        """Who gets it: the phone's digits or, only when there is no `to`, the user ID."""
        return _digits(self.to) if self.to else self.recipient


@dataclass
class Refusal:
    path: str
    code: int
    details: str
    body: object


class FakeMeta:
    def __init__(self):
        self.numbers = {}
        self.sent = []
        self.receipts = []
        self.refusals = []
        self.downloads = []
        self.uploads = []  # the ids of those that were accepted
        self.upload_errors = deque()  # a code for each of the next uploads
        self._templates = {}
        self._media = {}
        self._media_urls = {}
        self.gateway_status = None  # while it is set, every request gets this and no more
        self.test_recipients = None  # a free test number only writes to these phones, as typed
        self._closed = set()
        self._faults = deque()
        self.add_number(PHONE_NUMBER_ID, ACCESS_TOKEN)

    def environment(self, base_url):
        """The settings that point the default account at this stand-in."""
        return {
            "BALIE_WHATSAPP_BASE_URL": base_url,
            "BALIE_WHATSAPP_PHONE_NUMBER_ID": PHONE_NUMBER_ID,
            "BALIE_WHATSAPP_ACCESS_TOKEN": ACCESS_TOKEN,
            "BALIE_WHATSAPP_APP_SECRET": APP_SECRET,
            "BALIE_WHATSAPP_VERIFY_TOKEN": VERIFY_TOKEN,
        }

    def add_number(self, id, token, *, waba_id=WABA_ID, display=DISPLAY_NUMBER):
        """Adding a number again replaces its token, which makes the old one invalid."""
        self.numbers[id] = Number(id, token, waba_id, display)

    def add_template(self, name, language, text, *others, status="APPROVED", waba_id=WABA_ID):
        """`text` is its body, and `others` are further components."""
        self._templates[waba_id, name, language] = {
            "id": _new_id(),
            "name": name,
            "language": language,
            "status": status,
            "category": "UTILITY",
            "components": sorted(
                [{"type": "BODY", "text": text}, *others], key=lambda each: each["type"] != "HEADER"
            ),
        }

    def add_media(self, content, mime_type, *, id=None, url=None, phone_number_id=PHONE_NUMBER_ID):
        """Returns the media id. With `url`, the lookup points there instead of at this server."""
        id = id or _new_id()
        self._media[id] = (phone_number_id, content, mime_type, url)
        return id

    def file_in(self, sent):
        """The content and the media type of what a message carried."""
        return self._media[sent.body[sent.type]["id"]][1:3]

    def close_window(self, user, *, phone_number_id=PHONE_NUMBER_ID):
        """Only templates reach this `User`, phone or user ID from now on."""
        self._closed |= {(phone_number_id, name) for name in _names(user)}

    def open_window(self, user, *, phone_number_id=PHONE_NUMBER_ID):
        self._closed -= {(phone_number_id, name) for name in _names(user)}

    def script(self, *faults):
        """One fault for each of the next valid sends. Read receipts use none up."""
        self._faults.extend(faults)

    def sent_to(self, user):
        return [message for message in self.sent if message.user in _names(user)]

    def wait_for(self, count, *, to=None, timeout=30):
        """Blocks until that many messages are accepted, and returns all of them."""

        def accepted():
            return self.sent_to(to) if to else list(self.sent)

        try:
            wait_until(lambda: len(accepted()) >= count, timeout=timeout, what=f"{count} messages")
        except Exception as error:
            error.add_note(f"Accepted: {self.sent}\nRefused: {self.refusals}")
            raise
        return accepted()

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return
        request = Request(scope, receive)
        body = None
        if request.headers.get("content-type", "").startswith("application/json"):
            with suppress(ValueError):
                body = await request.json()
        if self.gateway_status:
            await HTMLResponse("Bad gateway", self.gateway_status)(scope, receive, send)
            return
        try:
            response = await self._route(request, body)
        except GraphError as error:
            self.refusals.append(Refusal(scope["path"], error.code, error.details, body))
            response = JSONResponse(error.body(), error.status)
        if response is None:
            # ASGI cannot hang up before the headers, so this reaches for uvicorn's transport.
            send.__self__.transport.abort()
            await receive()
        else:
            await response(scope, receive, send)

    async def _route(self, request, body):
        owned = self._numbers_of(request)
        accounts = {number.waba_id for number in owned.values()}
        media = {id for id, (number_id, *_) in self._media.items() if number_id in owned}
        version, *path = request.url.path.removeprefix("/").split("/")
        if (request.method, version) == ("GET", "attachments"):
            return self._download("/".join(path), media)
        if not re.fullmatch(r"v\d+\.0", version):
            raise GraphError(2500, f"Unknown path components: {request.url.path}")
        match request.method, *path:
            case "POST", id, "messages" if id in owned:
                return await self._post(request, owned[id], body)
            case "POST", id, "media" if id in owned:
                return await self._upload(request, id)
            case "GET", id if id in owned:
                return JSONResponse(_profile(owned[id]))
            case "GET", id if id in media:
                return self._look_up_media(request, id)
            case "GET", id, "message_templates" if id in accounts:
                return self._list_templates(id, request.query_params.get("name", ""))
        raise GraphError(100, "The object does not exist, or this token may not use it", 33)

    def _numbers_of(self, request):
        given = request.headers.get("authorization")
        owned = {id: n for id, n in self.numbers.items() if given == f"Bearer {n.token}"}
        if not owned:
            raise GraphError(190, "Invalid OAuth access token")
        return owned

    async def _upload(self, request, number_id):
        async with request.form() as form:
            if not hasattr(file := form.get("file"), "read"):
                raise GraphError(100, "The parameter file is required")
            content = await file.read()
            check_upload(form.get("messaging_product"), file.content_type, content)
        if self.upload_errors:
            raise GraphError(self.upload_errors.popleft(), "Scripted error")
        self.uploads.append(self.add_media(content, file.content_type, phone_number_id=number_id))
        return JSONResponse({"id": self.uploads[-1]})

    async def _post(self, request, number, body):
        message = parse(body)
        if isinstance(message, Receipt):
            self.receipts.append(body)
            return JSONResponse({"success": True})
        sent = Sent(
            id=new_message_id(),
            phone_number_id=number.id,
            to=message.to,
            recipient=message.recipient,
            type=message.type,
            text=self._wording(number, message),
            callback_data=message.biz_opaque_callback_data,
            body=body,
        )
        if sent.user == number.display:
            raise GraphError(131021, "The recipient cannot be the sender")
        if self.test_recipients is not None and sent.user not in self.test_recipients:
            raise GraphError(131030, "Recipient phone number not in allowed list")
        if sent.type != "template" and (number.id, sent.user) in self._closed:
            raise GraphError(131047, "More than 24 hours have passed since the user last wrote")
        return await self._answer(request, sent, self._faults.popleft() if self._faults else PASS)

    async def _answer(self, request, sent, fault):
        if fault.accepted:
            self.sent.append(sent)
        match fault:
            case Error(code):
                raise GraphError(code, "Scripted error")
            case Outage(status):
                return HTMLResponse("<html><body>Something went wrong.</body></html>", status)
            case Drop():
                return None
            case Hang(seconds):
                with suppress(TimeoutError):
                    await asyncio.wait_for(request.receive(), seconds)
        contact = {"input": sent.to or sent.recipient, "wa_id" if sent.to else "user_id": sent.user}
        return JSONResponse(
            {"messaging_product": "whatsapp", "contacts": [contact], "messages": [{"id": sent.id}]}
        )

    def _wording(self, number, message):
        if message.type == "text":
            return message.text.body
        if message.type == "interactive":
            return message.interactive.body.text
        if message.type in MEDIA:
            file = getattr(message, message.type)
            owner, _, mime_type, _ = self._media.get(file.id, [None] * 4)
            if owner != number.id:
                raise GraphError(131009, "The id is not that of a file of this number")
            if message.type != "document" and mime_type not in MEDIA[message.type][1]:
                raise GraphError(131053, f"{mime_type} is no {message.type}")
            return getattr(file, "caption", None) or ""
        asked = message.template
        template = self._templates.get((number.waba_id, asked.name, asked.language.code), {})
        if template.get("status") != "APPROVED":
            code = {"PAUSED": 132015, "DISABLED": 132016}.get(template.get("status"), 132001)
            raise GraphError(code, f"No usable template {asked.name} in {asked.language.code}")
        return asked.fill(template["components"])

    def _list_templates(self, waba_id, name):
        found = [t for key, t in self._templates.items() if key[0] == waba_id and name in key[1]]
        return JSONResponse({"data": found, "paging": {"cursors": {"before": "A", "after": "Z"}}})

    def _look_up_media(self, request, id):
        _, content, mime_type, url = self._media[id]
        ticket = secrets.token_urlsafe()
        self._media_urls[ticket] = (id, clock.after(MEDIA_URL_SECONDS))
        found = {
            "messaging_product": "whatsapp",
            "id": id,
            "url": url or f"{request.base_url}attachments/{ticket}",
            "mime_type": mime_type,
            "sha256": hashlib.sha256(content).hexdigest(),
            "file_size": len(content),
        }
        return JSONResponse(found)

    def _download(self, ticket, allowed):
        id, expires = self._media_urls.get(ticket, (None, None))
        if id not in allowed or clock.now() > expires:
            return Response(status_code=404)
        _, content, mime_type, _ = self._media[id]
        self.downloads.append(id)
        return Response(content, headers={"Content-Type": mime_type})


def _profile(number):
    return {
        "id": number.id,
        "display_phone_number": f"+{number.display}",
        "verified_name": "Casa Aurora",
        "quality_rating": "GREEN",
    }


def _names(user):
    if isinstance(user, User):
        return {user.phone, user.user_id} - {None}
    return {user if "." in user else _digits(user)}


def _digits(phone):
    return re.sub(r"\D", "", phone)


def _new_id():
    return str(10**14 + secrets.randbelow(10**14 * 9))
