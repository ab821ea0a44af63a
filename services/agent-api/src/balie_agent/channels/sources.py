"""The line that names a reply's sources, for a channel that can only show text."""

from collections.abc import Sequence
from typing import Any

from balie_agent.config.accounts import Account
from balie_agent.schema.conversations import Conversation, Message

_MOST_SOURCES = 3
_LONGEST_TITLE = 80


def sources_under(message: Message, account: Account, conversation: Conversation) -> str:
    """To append to its text. Empty if it cites nothing, or its agent shows no sources."""
    sources, agent = message.details.get("sources"), account.agents.get(conversation.agent)
    if not sources or (agent and not agent.source_line):
        return ""
    return "\n\n" + source_line(account.text("source", conversation.language), sources)


def source_line(label: str, sources: Sequence[dict[str, Any]]) -> str:
    documents: dict[str, str] = {}
    for source in sources:
        title = " ".join((source.get("title") or source["document_id"]).split())
        if len(title) > _LONGEST_TITLE:
            title = title[: _LONGEST_TITLE - 1] + "…"
        page = f", p. {source['page']}" if source.get("page") else ""
        url = source.get("url") or ""
        link = f" ({url})" if url.startswith(("https://", "http://")) else ""
        documents.setdefault(source["document_id"], title + page + link)
    return f"{label}: " + "; ".join(list(documents.values())[:_MOST_SOURCES])
