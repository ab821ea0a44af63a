"""A message as the WhatsApp messages that carry it, and the request that sends each of them."""

import re
from typing import Any

from balie_agent.channels.sources import sources_under
from balie_agent.channels.whatsapp.files import CAPTION_LIMIT, FILE_KINDS
from balie_agent.channels.whatsapp.formatting import from_markdown, length, split
from balie_agent.channels.whatsapp.tables import MessagePart, PartKind
from balie_agent.channels.whatsapp.templates import one_line
from balie_agent.config.accounts import Account
from balie_agent.schema.conversations import Conversation, Message

TEXT_LIMIT = 4096
INTERACTIVE_LIMIT = 1024
PARAMETER_LIMIT = 700  # a template may have 1,024 characters with its own wording
MOST_ROWS = 10
_BUTTON_LIMIT, _TITLE_LIMIT, _DESCRIPTION_LIMIT, _FOOTER_LIMIT = 20, 24, 72, 60

_CHOICE = re.compile(r"choice:([0-9]{1,18}):([0-9]{1,2})")
_HELPED = re.compile(r"helped:([0-9]{1,18}):(yes|no)")
_CALLBACK = re.compile(r"outbox:(part_[0-9a-f]+):([0-9]{1,9})")


def compose(
    message: Message, account: Account, conversation: Conversation
) -> list[tuple[PartKind, str]]:
    if message.kind == "template":
        return [("template", message.text)]
    text = from_markdown(message.text) if message.is_markdown else message.text
    text += sources_under(message, account, conversation)
    if _fits_a_list(message.details.get("choices")) and length(text) <= TEXT_LIMIT:
        return [("choices", text)]
    parts: list[tuple[PartKind, str]] = [("text", each) for each in split(text, TEXT_LIMIT)]
    if message.kind in FILE_KINDS:
        is_caption = message.kind != "audio" and length(text) <= CAPTION_LIMIT
        return [("file", text)] if is_caption else [("file", ""), *parts]
    if words := _question_if_it_helped(message):
        fits = 0 < length(text) <= INTERACTIVE_LIMIT  # a message of its own may be billed
        return [("helped", text)] if fits else [*parts, ("helped", words["question"])]
    if message.kind != "request_contact":
        return parts
    if 0 < length(text) <= INTERACTIVE_LIMIT:
        return [("request_contact", text)]
    return [*parts, ("request_contact", account.text("share_contact", conversation.language))]


def as_parameters(text: str) -> list[tuple[PartKind, str]]:
    return [("template", each) for each in split(one_line(text), PARAMETER_LIMIT)]


def request_body(part: MessagePart, message: Message, address: dict[str, str]) -> dict[str, Any]:
    """A template's `template` is left to the caller, who may have to ask Meta for its form."""
    return {
        "messaging_product": "whatsapp",
        "recipient_type": "individual",
        **address,
        **_content(part, message),
        "biz_opaque_callback_data": f"outbox:{part.id}:{part.attempts}",
    }


def read_choice(row_id: str) -> tuple[int, int] | None:
    """The message that offered a row, and the row's number."""
    match = _CHOICE.fullmatch(row_id)
    return (int(match[1]), int(match[2])) if match else None


def read_helped(button_id: str) -> tuple[int, bool] | None:
    """The answer that a button stood under, and whether it says that it helped."""
    match = _HELPED.fullmatch(button_id)
    return (int(match[1]), match[2] == "yes") if match else None


def read_callback(data: str) -> tuple[str, int] | None:
    """The part and the attempt that a status is about."""
    match = _CALLBACK.fullmatch(data)
    return (match[1], int(match[2])) if match else None


def _content(part: MessagePart, message: Message) -> dict[str, Any]:
    match part.kind:
        case "text":
            return {"type": "text", "text": {"body": part.text, "preview_url": False}}
        case "template":
            return {"type": "template"}
        case "file":
            uploaded = message.details["uploaded"]
            file = {"id": uploaded["id"]} | ({"caption": part.text} if part.text else {})
            name = {"filename": uploaded["filename"]} if message.kind == "document" else {}
            return {"type": message.kind, message.kind: file | name}
        case "helped":
            return {"type": "interactive", "interactive": _yes_or_no(part, message)}
        case "choices":
            return {"type": "interactive", "interactive": _list(message)}
    request = {
        "type": "request_contact_info",
        "body": {"text": part.text},
        "action": {"name": "request_contact_info"},
    }
    return {"type": "interactive", "interactive": request}


def _fits_a_list(choices: dict[str, Any] | None) -> bool:
    return (
        choices is not None
        and 0 < len(choices["labels"]) <= MOST_ROWS
        and 0 < length(from_markdown(choices["body"])) <= INTERACTIVE_LIMIT
        and all(each.strip() for each in [choices["button"], *choices["labels"]])
    )


def _list(message: Message) -> dict[str, Any]:
    choices, rows = message.details["choices"], []
    for number, label in enumerate(map(one_line, choices["labels"]), 1):
        row = {"id": f"choice:{message.id}:{number}", "title": label}
        if length(label) > _TITLE_LIMIT:  # the number tells apart titles that are cut alike
            row["title"] = _shortened(f"{number}. {label}", _TITLE_LIMIT)
            row["description"] = _shortened(label, _DESCRIPTION_LIMIT)
        rows.append(row)
    action = {"button": _shortened(choices["button"], _BUTTON_LIMIT), "sections": [{"rows": rows}]}
    return {"type": "list", "body": {"text": from_markdown(choices["body"])}, "action": action}


def _question_if_it_helped(message: Message) -> dict[str, str] | None:
    """Its words, cut to size. None also if Meta would refuse them, and the answer with them."""
    if (given := message.details.get("helped")) is None:
        return None
    limits = {"question": _FOOTER_LIMIT, "yes": _BUTTON_LIMIT, "no": _BUTTON_LIMIT}
    words = {key: _shortened(one_line(given[key]), limit) for key, limit in limits.items()}
    return words if words["yes"] != words["no"] else None


def _yes_or_no(part: MessagePart, message: Message) -> dict[str, Any]:
    words = _question_if_it_helped(message) or {}
    buttons = [
        {"type": "reply", "reply": {"id": f"helped:{message.id}:{key}", "title": words[key]}}
        for key in ("yes", "no")
    ]
    footer = {} if part.text == words["question"] else {"footer": {"text": words["question"]}}
    return {"type": "button", "body": {"text": part.text}, **footer, "action": {"buttons": buttons}}


def _shortened(text: str, limit: int) -> str:
    return text if length(text) <= limit else split(text, limit - 1)[0] + "…"
