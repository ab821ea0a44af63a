"""What staff write: replies, files, the bot's drafts, and private notes."""

import asyncio
import hashlib
import json
from datetime import timedelta
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.channels.ports import Channels, Filled
from balie_agent.config.accounts import Config
from balie_agent.conversations.repository import add_message, lock_conversation
from balie_agent.outbox.service import Outbox
from balie_agent.schema.conversations import Attachment, Conversation, Customer, Message
from balie_agent.staff.attachments import Upload, accepted, limits_of
from balie_agent.staff.handling import Handling, require_free
from balie_agent.staff.queues import Queues
from balie_contracts.conversations import FileLimit, Reply
from balie_contracts.templates import MessageTemplate, Template
from balie_kit import clock
from balie_kit.database import Database
from balie_kit.errors import Conflict, Invalid, NotFound, Unavailable
from balie_kit.keys import Caller, digest

# With no Idempotency-Key, the same words again this soon are taken for a double click.
_DOUBLE_CLICK = timedelta(seconds=10)


class WindowClosed(Conflict):
    pass


class Replies:
    def __init__(
        self,
        database: Database,
        config: Config,
        channels: Channels,
        outbox: Outbox,
        queues: Queues,
        handling: Handling,
    ) -> None:
        self._database = database
        self._config = config
        self._channels = channels
        self._outbox = outbox
        self._queues = queues
        self._handling = handling

    async def reply(self, caller: Caller, id: str, reply: Reply, key: str | None) -> Message:
        details = _fingerprint(caller, reply.model_dump(), key)
        if reply.template is None:
            return await self._say(caller, id, reply.text or "", "text", details)
        filled = await self._fill(caller, id, reply.template)
        text = reply.text or filled.text
        return await self._say(caller, id, text, "template", details | filled.details)

    async def send_file(
        self, caller: Caller, id: str, upload: Upload, caption: str, key: str | None
    ) -> Message:
        traits = self._channels.traits(await self._conversation(caller, id))
        kind, attachment = accepted(upload, traits)
        content = (await asyncio.to_thread(hashlib.sha256, upload.content)).hexdigest()
        details = _fingerprint(caller, {"file": [upload.name, content], "text": caption}, key)
        return await self._say(caller, id, caption, kind, details, attachment)

    async def file_limits(self, caller: Caller, id: str) -> list[FileLimit]:
        return limits_of(self._channels.traits(await self._conversation(caller, id)))

    async def templates(self, caller: Caller, id: str) -> list[MessageTemplate]:
        conversation = await self._conversation(caller, id)
        channel = self._channels.named(conversation.channel)
        return await channel.templates(caller.account, conversation.thread)

    async def note(self, caller: Caller, id: str, text: str, key: str | None) -> Message:
        details = _fingerprint(caller, {"note": text}, key)
        async with self._database.write() as session:
            conversation = await lock_conversation(session, caller.account, id)
            return await _earlier(session, conversation, details) or add_message(
                session,
                conversation,
                "staff",
                "note",
                text,
                author_name=caller.name,
                details=details,
            )

    async def send_draft(self, caller: Caller, id: str, draft_id: int, text: str | None) -> Message:
        async with self._queues.changing(caller.account, id) as (session, conversation):
            draft = await _draft(session, conversation, draft_id)
            unedited = self._channels.named(conversation.channel).as_typed(draft.text)
            if text is None or text == unedited:
                text = draft.text
            if draft.status != "draft":
                return await _as_sent(session, draft, text)
            require_free(conversation, caller)
            await self._require_reachable(session, conversation, by_template=False)
            agent = self._config.account(caller.account).agents.get(conversation.agent)
            if not (agent and agent.draft_only):
                await self._handling.assign(session, conversation, caller.name)
            details: dict[str, Any] = {"answers_up_to": await _last_read_by(session, draft)}
            if text == draft.text:  # edited words may not rest on the sources, and go as typed
                details["sources"] = draft.details.get("sources", [])
            sent = await self._outbox.say(
                session,
                conversation,
                "staff",
                text,
                author_name=caller.name,
                kind=draft.kind,
                details=details,
            )
            draft.status, draft.details = "cancelled", draft.details | {"sent_as": sent.id}
            return sent

    async def discard_draft(self, caller: Caller, id: str, draft_id: int) -> None:
        async with self._queues.changing(caller.account, id) as (session, conversation):
            require_free(conversation, caller)
            draft = await _draft(session, conversation, draft_id)
            if "sent_as" in draft.details:
                raise Conflict("This draft was already sent.")
            draft.status, draft.details = "cancelled", draft.details | {"discarded": True}

    async def _say(
        self,
        caller: Caller,
        id: str,
        text: str,
        kind: str,
        details: dict[str, Any],
        attachment: Attachment | None = None,
    ) -> Message:
        """Takes over and sends, unless the request is a repeat."""
        async with self._queues.changing(caller.account, id) as (session, conversation):
            if earlier := await _earlier(session, conversation, details):
                return earlier
            require_free(conversation, caller)
            await self._require_reachable(session, conversation, by_template=kind == "template")
            await self._handling.assign(session, conversation, caller.name)
            columns = {"author_name": caller.name, "kind": kind, "details": details}
            return await self._outbox.say(
                session, conversation, "staff", text, attachment, **columns
            )

    async def _conversation(self, caller: Caller, id: str) -> Conversation:
        query = select(Conversation).filter_by(id=id, account=caller.account)
        async with self._database.read() as session:
            if conversation := await session.scalar(query):
                return conversation
        raise NotFound("There is no conversation with this id.")

    async def _fill(self, caller: Caller, id: str, template: Template) -> Filled:
        conversation = await self._conversation(caller, id)
        channel = self._channels.named(conversation.channel)
        try:
            return await channel.fill(caller.account, conversation.thread, template)
        except Unavailable:
            if isinstance(template.parameters, dict):
                raise
            # A token may be allowed to send templates and not to list them.
            text = " · ".join([template.name, *template.parameters])
            return Filled(text, {"template": template.model_dump()})

    async def _require_reachable(
        self, session: AsyncSession, conversation: Conversation, by_template: bool
    ) -> None:
        if (await session.get_one(Customer, conversation.customer_id)).opted_out_at:
            raise Conflict("This customer has asked not to be sent messages.")
        if not by_template and not self._channels.window_is_open(conversation):
            title = self._channels.traits(conversation).title
            raise WindowClosed(
                f"The customer last wrote over 24 hours ago, so {title} takes only a template."
            )


def _fingerprint(caller: Caller, body: dict[str, Any], key: str | None) -> dict[str, Any]:
    request = {"request": digest(json.dumps([caller.id, body]))}
    return request | {"idempotency_key": digest(f"{caller.id} {key}")} if key else request


async def _earlier(
    session: AsyncSession, conversation: Conversation, fingerprint: dict[str, Any]
) -> Message | None:
    """The message that this very request has made before."""
    messages = select(Message).filter_by(conversation_id=conversation.id)
    if key := fingerprint.get("idempotency_key"):
        same_key = Message.details["idempotency_key"].as_string() == key
        earlier = await session.scalar(messages.where(same_key))
        if earlier and earlier.details["request"] != fingerprint["request"]:
            raise Invalid("This Idempotency-Key was used before, with another body.")
        return earlier
    recent = Message.sent_at > clock.now() - _DOUBLE_CLICK
    same = Message.details["request"].as_string() == fingerprint["request"]
    return await session.scalar(messages.where(recent, same, Message.status != "failed"))


async def _draft(session: AsyncSession, conversation: Conversation, id: int) -> Message:
    query = select(Message).filter_by(conversation_id=conversation.id, id=id)
    if draft := await session.scalar(query.where(Message.status.in_(["draft", "cancelled"]))):
        return draft
    raise NotFound("There is no draft with this id.")


async def _last_read_by(session: AsyncSession, draft: Message) -> int:
    """The last message of the customer's that the draft's run read, if it had one."""
    read = select(func.max(Message.id)).filter_by(run_id=draft.run_id, author="customer")
    return (await session.scalar(read) if draft.run_id else None) or 0


async def _as_sent(session: AsyncSession, draft: Message, text: str) -> Message:
    if "sent_as" not in draft.details:
        raise Conflict("This draft was discarded.")
    sent = await session.get_one(Message, draft.details["sent_as"])
    if sent.text != text:
        raise Conflict(f"{sent.author_name} has already sent this draft, in other words.")
    return sent
