"""Builds and signs the webhook bodies that Meta sends.

    client.post("/webhooks/whatsapp", **signed(webhook(text("Oi"), text("Hola", sender=MEXICAN))))

Each builder returns an `Item`; `webhook` wraps any number of them in one envelope.
"""

import hashlib
import hmac
import json
import secrets
from dataclasses import dataclass
from datetime import datetime

from balie_kit import clock

APP_SECRET = "test-app-secret"
PHONE_NUMBER_ID = "100000000000001"
WABA_ID = "200000000000001"
DISPLAY_NUMBER = "15550100001"


@dataclass(frozen=True)
class User:
    """A WhatsApp user. `phone` is the `wa_id`: digits only, or None behind a username."""

    name: str
    phone: str | None
    user_id: str | None
    username: str | None = None

    def contact(self):
        profile = _present(name=self.name, username=self.username)
        return _present(profile=profile, wa_id=self.phone, user_id=self.user_id)


# The demo shop's customers, with their phones as WhatsApp reports them.
BRAZILIAN = User("Conceição Araújo", "5511955550101", "BR.10000000000000000101")
WITHOUT_NINTH_DIGIT = User("João Brandão", "553185550102", "BR.10000000000000000102")
MEXICAN = User("Iñaki Peña", "5215555550103", "MX.10000000000000000103")
WITHOUT_PHONE = User("Zoë de Wit", None, "NL.10000000000000000104", username="zoe.dewit")


def stranger(index):
    """One of any number of distinct users who have no orders."""
    return User(f"Cliente {index}", f"55219{index:08d}", f"BR.2{index:019d}")


@dataclass
class Item:
    """One element of a change's `messages`, `statuses` or `message_echoes`."""

    array: str
    body: dict
    user: User | None

    @property
    def id(self):
        return self.body["id"]


def new_message_id():
    return f"wamid.HBgN{secrets.token_hex(18)}QgA="


def message(type, content=None, *, sender=BRAZILIAN, id=None, at=None, **extra):
    """An incoming message of any type. `extra` holds members such as `context` and `errors`."""
    addressing = {"from": sender.phone, "from_user_id": sender.user_id}
    body = _present(**addressing, **_stamp(id, at), type=type, **{type: content}, **extra)
    # Meta sends no contact along with a system message.
    return Item("messages", body, None if type == "system" else sender)


def text(body, *, quoting=None, **options):
    if quoting:
        options["context"] = {"from": DISPLAY_NUMBER, "id": quoting}
    return message("text", {"body": body}, **options)


def button_reply(button_id, title, **options):
    reply = {"type": "button_reply", "button_reply": {"id": button_id, "title": title}}
    return message("interactive", reply, **options)


def media(type, media_id, mime_type, *, caption=None, filename=None, url=None, **options):
    """An image, video, document, sticker or voice note (`audio`)."""
    content = _present(
        id=media_id,
        mime_type=mime_type,
        sha256=hashlib.sha256(media_id.encode()).hexdigest(),
        caption=caption,
        filename=filename,
        url=url,
        voice=True if type == "audio" else None,
    )
    return message(type, content, **options)


def edit(original, body, **options):
    new = {"type": "text", "text": {"body": body}}
    return message("edit", {"original_message_id": original.id, "message": new}, **options)


def revoke(original, **options):
    return message("revoke", {"original_message_id": original.id}, **options)


def status(message_id, state, *, to=BRAZILIAN, callback_data=None, error=131026, at=None):
    """A delivery status. A `failed` one carries `error`, and comes without a contact."""
    failed = state == "failed"
    problem = {
        "code": error,
        "title": "Message not delivered",
        "message": "Message not delivered",
        "error_data": {"details": f"Delivery failed with code {error}."},
    }
    body = _present(
        **_stamp(message_id, at),
        status=state,
        recipient_id=to.phone,
        recipient_user_id=None if failed and to.phone else to.user_id,
        biz_opaque_callback_data=callback_data,
        errors=[problem] if failed else None,
    )
    return Item("statuses", body, None if failed else to)


def echo(body, *, to=BRAZILIAN, id=None, at=None):
    """What a member of staff typed in the WhatsApp Business app."""
    addressing = {"from": DISPLAY_NUMBER, "to": to.phone, "to_user_id": to.user_id}
    typed = _present(**addressing, **_stamp(id, at), type="text", text={"body": body})
    return Item("message_echoes", typed, to)


def webhook(*items, phone_number_id=PHONE_NUMBER_ID, waba_id=WABA_ID):
    """One entry, with a change for each kind of item."""
    changes = []
    for array in dict.fromkeys(item.array for item in items):
        alike = [item for item in items if item.array == array]
        # Reversed, so that joining contacts to messages by position goes wrong.
        users = reversed(dict.fromkeys(item.user for item in alike if item.user))
        value = _present(
            messaging_product="whatsapp",
            metadata={"display_phone_number": DISPLAY_NUMBER, "phone_number_id": phone_number_id},
            contacts=[user.contact() for user in users] or None,
            **{array: [item.body for item in alike]},
        )
        field = "smb_message_echoes" if array == "message_echoes" else "messages"
        changes.append({"value": value, "field": field})
    return {"object": "whatsapp_business_account", "entry": [{"id": waba_id, "changes": changes}]}


def batch(*webhooks):
    """The entries of several webhooks in one body."""
    return {**webhooks[0], "entry": [entry for body in webhooks for entry in body["entry"]]}


def encode(body):
    """Compact ASCII with escaped slashes: parsing and dumping it again gives other bytes."""
    return json.dumps(body, separators=(",", ":")).replace("/", "\\/").encode()


def signature(content, secret=APP_SECRET):
    return "sha256=" + hmac.new(secret.encode(), content, hashlib.sha256).hexdigest()


def signed(body, secret=APP_SECRET):
    """The `content` and `headers` arguments of an httpx POST, for a webhook or its raw bytes."""
    content = body if isinstance(body, bytes) else encode(body)
    headers = {
        "Content-Type": "application/json",
        "X-Hub-Signature-256": signature(content, secret),
    }
    return {"content": content, "headers": headers}


def _stamp(id, at):
    at = clock.now() if at is None else at
    seconds = at.timestamp() if isinstance(at, datetime) else at
    return {"id": id or new_message_id(), "timestamp": str(int(seconds))}


def _present(**members):
    return {name: value for name, value in members.items() if value is not None}
