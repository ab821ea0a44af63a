"""A message as the WhatsApp messages that carry it, and the request that sends each of them."""

import re
from typing import Any

from balie_agent.config.accounts import Account
from balie_agent.schema.conversations import Customer, Message
from balie_agent.schema.whatsapp import MessagePart, PartKind
from balie_agent.whatsapp.formatting import from_markdown, length, source_line, split

TEXT_LIMIT = 4096
INTERACTIVE_LIMIT = 1024
PARAMETER_LIMIT = 700  # a template may have 1,024 characters with its own wording

_CALLBACK = re.compile(r"outbox:(part_[0-9a-f]+):([0-9]{1,9})")


def compose(message: Message, account: Account, language: str) -> list[tuple[PartKind, str]]:
    if message.kind == "template":
        return [("template", message.text)]
    # A draft that staff send unchanged still has its `sources`, and is still Markdown.
    is_typed = message.author == "staff" and "sources" not in message.details
    text = message.text if is_typed else from_markdown(message.text)
    if sources := message.details.get("sources"):
        text += "\n\n" + source_line(account.text("source", language), sources)
    parts: list[tuple[PartKind, str]] = [("text", each) for each in split(text, TEXT_LIMIT)]
    if message.kind != "request_contact":
        return parts
    if 0 < length(text) <= INTERACTIVE_LIMIT:
        return [("request_contact", text)]
    return [*parts, ("request_contact", account.text("share_contact", language))]


def as_parameters(text: str) -> list[tuple[PartKind, str]]:
    return [("template", each) for each in split(_one_line(text), PARAMETER_LIMIT)]


def request_body(
    part: MessagePart, customer: Customer, template: dict[str, Any] | None
) -> dict[str, Any]:
    # A user ID cannot pass to someone else, and has no national quirks.
    address = {"recipient": customer.user_id} if customer.user_id else {"to": f"+{customer.phone}"}
    return {
        "messaging_product": "whatsapp",
        "recipient_type": "individual",
        **address,
        **(_template(template) if template else _free_form(part)),
        "biz_opaque_callback_data": f"outbox:{part.id}:{part.attempts}",
    }


def read_callback(data: str) -> tuple[str, int] | None:
    """The part and the attempt that a status is about."""
    match = _CALLBACK.fullmatch(data)
    return (match[1], int(match[2])) if match else None


def _free_form(part: MessagePart) -> dict[str, Any]:
    if part.kind == "text":
        return {"type": "text", "text": {"body": part.text, "preview_url": False}}
    request = {
        "type": "request_contact_info",
        "body": {"text": part.text},
        "action": {"name": "request_contact_info"},
    }
    return {"type": "interactive", "interactive": request}


def _template(template: dict[str, Any]) -> dict[str, Any]:
    content = {"name": template["name"], "language": {"code": template["language"]}}
    if values := template.get("parameters"):
        parameters = [{"type": "text", "text": _one_line(value)} for value in values]
        content["components"] = [{"type": "body", "parameters": parameters}]
    return {"type": "template", "template": content}


def _one_line(text: str) -> str:
    """Meta refuses a parameter with a line break, a tab or a run of spaces."""
    return " ".join(text.split())
