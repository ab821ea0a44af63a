"""The texts that are posted to Chatwoot."""

import re
from collections.abc import Mapping
from typing import Any

from balie_kit.keys import digest

_WORD_JOINER = "\u2060"
# Chatwoot fills in Liquid templates in all that it is sent, and a mention notifies staff.
_LIVE_SYNTAX = re.compile(r"\{(?=[{%])|mention(?=://)")
_MARKDOWN = re.compile(r"[\\`*\[\]<>~]")


def inert(text: str) -> str:
    """It reads the same, and Chatwoot does nothing with it but show it."""
    return _LIVE_SYNTAX.sub(rf"\g<0>{_WORD_JOINER}", text)


def fingerprint(text: str) -> str:
    """Recognises a text in its echo, where Chatwoot may have changed white space and escapes."""
    return digest("".join(filter(str.isalnum, text)))[:16]


def handoff_note(reason: str, summary: str) -> str:
    paragraphs = [f"**Balie asks for a person.** {_plain(reason)}"]
    if summary:
        paragraphs.append("\n".join(f"- {_plain(line)}" for line in summary.splitlines()))
    return "\n\n".join(paragraphs)


def draft_note(draft: str) -> str:
    return f"**Balie would reply:**\n\n{draft}"


def approval_note(news: Mapping[str, Any], public_url: str | None) -> str:
    where = "in Balie's console, under Approvals."
    if public_url:
        where = f"at {public_url.rstrip('/')}/console#/approvals"
    what = f"{_plain(news['label'])}. {_plain(news['reason'])}"
    return f"**Approval needed:** {what}\n\nDecide {where}"


def takeover_note(by: str) -> str:
    return f"{_plain(by)} took this over in Balie's console."


def _plain(text: str) -> str:
    """For words that may be the customer's, which must not become a link or a picture."""
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))
