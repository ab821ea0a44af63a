"""Reads what a WhatsApp message says, whatever its type."""

from typing import Any

from balie_agent.channels.arrivals import Content, File
from balie_agent.channels.whatsapp.envelope import id_at, list_at, text_at, value_at
from balie_agent.conversations.phones import digits

_MEDIA = ("image", "document", "audio", "video")


def read_content(message: Any) -> Content:
    kind = text_at(message, "type")
    member = value_at(message, kind)
    if kind in _MEDIA:
        id, name = id_at(member, "id"), text_at(member, "filename")[:255] or None
        return Content(kind, text_at(member, "caption"), File(id, name=name) if id else None)
    match kind:
        case "text":
            return Content(kind, text_at(member, "body"))
        case "button":
            return Content(kind, text_at(member, "text") or text_at(member, "payload"))
        case "interactive":
            return Content(kind, _choice(member))
        case "reaction":
            return Content(kind, text_at(member, "emoji"), needs_answer=False)
        case "sticker":
            return Content(kind, needs_answer=False)
        case "location":
            return Content(kind, _place(member), is_prose=False)
        case "contacts":
            cards = "\n".join(_card(card) for card in list_at(message, kind))
            return Content(kind, cards, is_prose=False)
        case "order":
            return Content(kind, _order(member), is_prose=False)
    return Content("unsupported")


def is_forwarded(message: Any) -> bool:
    context = value_at(message, "context")
    return bool(value_at(context, "forwarded") or value_at(context, "frequently_forwarded"))


def advertised(message: Any) -> str | None:
    """The ad, post or catalogue item from which the customer opened the chat."""
    if item := text_at(message, "context", "referred_product", "product_retailer_id"):
        return f"🛒 {item}"
    ad = _join("\n", value_at(message, "referral"), "headline", "body", "source_url")
    return f"📣 {ad}" if ad else None


def own_phone(message: Any) -> str | None:
    """The sender's phone, if this answers our request for it. Any other card proves nothing."""
    match list_at(message, "contacts"):
        case [card] if text_at(card, "origin") == "contact_request" and not is_forwarded(message):
            for phone in list_at(card, "phones"):
                return digits(id_at(phone, "wa_id") or id_at(phone, "phone") or "") or None
    return None


def _choice(interactive: Any) -> str:
    reply = value_at(interactive, text_at(interactive, "type"))
    return _join("\n", reply, "title", "description", "response_json")


def _place(location: Any) -> str:
    named = _join(", ", location, "name", "address")
    return f"📍 {named} ({_join(', ', location, 'latitude', 'longitude')})"


def _card(card: Any) -> str:
    phones = [text_at(phone, "phone") for phone in list_at(card, "phones")]
    return "👤 " + ", ".join(filter(None, [text_at(card, "name", "formatted_name"), *phones]))


def _order(order: Any) -> str:
    lines = [
        f"🛒 {text_at(item, 'quantity')} × {text_at(item, 'product_retailer_id')}"
        f" ({_join(' ', item, 'item_price', 'currency')})"
        for item in list_at(order, "product_items")
    ]
    return "\n".join([text_at(order, "text"), *lines]).strip()


def _join(separator: str, data: Any, *names: str) -> str:
    return separator.join(filter(None, (text_at(data, name) for name in names)))
