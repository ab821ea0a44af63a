"""Splits a webhook into items. It takes any JSON: what it does not know, it keeps whole."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from balie_agent.channels.inbox import NewItem
from balie_agent.schema.inbox import key_of

CHANNEL = "whatsapp"
Json = dict[str, Any]
ItemKind = Literal["message", "status", "echo", "user_id_update", "other"]

_ARRAYS: dict[str, ItemKind] = {
    "messages": "message",
    "statuses": "status",
    "message_echoes": "echo",
    "user_id_update": "user_id_update",
}
# Where each kind of item names the customer: by user ID, and by phone.
_ADDRESSES: dict[str, tuple[str, str]] = {
    "message": ("from_user_id", "from"),
    "status": ("recipient_user_id", "recipient_id"),
    "echo": ("to_user_id", "to"),
}
_SURROUNDINGS = {"messaging_product", "metadata", "contacts"}
_LONGEST_ID = 256
_NOT_SHOWN_YET = "131060"  # the real message may follow, under the same id


@dataclass(frozen=True)
class Person:
    user_id: str | None
    phone: str | None
    name: str | None = None


@dataclass(frozen=True)
class Item:
    kind: ItemKind
    number_id: str | None
    business_account_id: str | None
    data: Any
    contact: Json | None = None

    def for_inbox(self, account: str) -> NewItem:
        key, lane, where = self.key(account), self.lane(account), self.business_account_id
        return NewItem(key, account, CHANNEL, self.kind, lane, self.body(), self.number_id, where)

    def body(self) -> str:
        return json.dumps({"item": self.data, "contact": self.contact}, separators=(",", ":"))

    def key(self, account: str) -> str:
        id = text_at(self.data, "id") if self.kind in _ADDRESSES else ""
        state = text_at(self.data, "status") if self.kind == "status" else ""
        if any(text_at(each, "code") == _NOT_SHOWN_YET for each in list_at(self.data, "errors")):
            state += _NOT_SHOWN_YET
        return key_of(account, self.number_id, self.kind, id or self.body(), state)

    def lane(self, account: str) -> str:
        # What a customer writes from a new number waits for the notice of the change.
        changed = text_at(self.data, "system", "user_id") or text_at(
            self.data, "user_id", "current"
        )
        person = person_of(self.kind, self.data, self.contact)
        return key_of(account, changed or person.user_id or person.phone or self.key(account))


def value_at(data: Any, *path: str) -> Any:
    for name in path:
        data = data.get(name) if isinstance(data, dict) else None
    return data


def text_at(data: Any, *path: str) -> str:
    value = value_at(data, *path)
    return str(value) if type(value) in (str, int, float) else ""


def id_at(data: Any, *path: str) -> str | None:
    value = text_at(data, *path)
    return value if 0 < len(value) <= _LONGEST_ID else None


def list_at(data: Any, *path: str) -> list[Any]:
    value = value_at(data, *path)
    return value if isinstance(value, list) else [] if value is None else [value]


def seconds_of(data: Any) -> int | None:
    stamp = text_at(data, "timestamp")
    return int(stamp) if stamp.isdecimal() and len(stamp) <= 10 else None


def person_of(kind: str, data: Any, contact: Json | None = None) -> Person:
    if kind not in _ADDRESSES:
        return Person(None, None)
    by_id, by_phone = _ADDRESSES[kind]
    return Person(
        user_id=id_at(data, by_id) or id_at(contact, "user_id"),
        phone=id_at(data, by_phone) or id_at(contact, "wa_id"),
        name=text_at(contact, "profile", "name") or text_at(contact, "profile", "username") or None,
    )


def split(webhook: Any) -> list[Item]:
    """In Meta's time order; what ties stays in the order it came."""
    items: list[Item] = []
    for entry in list_at(webhook, "entry") or [webhook]:
        for change in list_at(entry, "changes") or [entry]:
            items.extend(_split_change(change, id_at(entry, "id")))
    return sorted(items, key=lambda item: seconds_of(item.data) or 0)


def _split_change(change: Any, business_account_id: str | None) -> Iterator[Item]:
    value = value_at(change, "value")
    number_id = id_at(value, "metadata", "phone_number_id")
    # `history` replays what was said in the Business app, up to half a year ago.
    if number_id is None or text_at(change, "field") == "history":
        yield Item("other", None, business_account_id, change)
        return
    contacts = {
        id: contact
        for contact in list_at(value, "contacts")
        for name in ("wa_id", "user_id")
        if (id := id_at(contact, name))
    }
    for array, kind in _ARRAYS.items():
        for data in list_at(value, array):
            person = person_of(kind, data)
            contact = contacts.get(person.user_id or person.phone or "")
            yield Item(kind, number_id, business_account_id, data, contact)
    rest = {name: value[name] for name in value if name not in (*_ARRAYS, *_SURROUNDINGS)}
    if "user_id" in rest:
        yield Item("user_id_update", number_id, business_account_id, rest)
    elif rest:
        unknown = {"field": value_at(change, "field"), "value": rest}
        yield Item("other", number_id, business_account_id, unknown)
