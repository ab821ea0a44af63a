"""The one way in: stores what a customer says on any channel, and gives it to a run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import bindparam, delete, func, select

from balie_agent.channels.arrivals import Arrival, Content
from balie_agent.channels.consent import Consent
from balie_agent.channels.media import Files
from balie_agent.channels.ports import Channels
from balie_agent.channels.serving import is_live
from balie_agent.config.accounts import Config
from balie_agent.conversations.contacts import Chat
from balie_agent.conversations.indexing import unindex
from balie_agent.conversations.repository import add_message
from balie_agent.handoffs.service import Handoffs
from balie_agent.outbox.service import Outbox
from balie_agent.runs.intake import Intake
from balie_agent.schema.conversations import Attachment, Deletion, Message
from balie_agent.schema.inbox import Download
from balie_agent.schema.runs import Run
from balie_kit import clock
from balie_kit.database import after_commit

_OPEN = ("pending", "running")
_VERSIONS = (
    select(Message)
    .filter_by(conversation_id=bindparam("conversation"), external_id=bindparam("external_id"))
    .filter_by(author=bindparam("author"))
    .order_by(Message.id)
)


@dataclass(frozen=True)
class Ingress:
    config: Config
    channels: Channels
    intake: Intake
    outbox: Outbox
    handoffs: Handoffs
    consent: Consent
    files: Files

    async def request(self, chat: Chat, contents: Sequence[Content], **run_columns: Any) -> Run:
        """For a caller that waits: these messages get a run of their own, at once."""
        run = None
        for content in contents:
            message = _store(chat, Arrival(content, clock.now()))
            chat.conversation.customer_wrote_at = message.sent_at
            run = run or self.intake.start_run(
                chat.session, chat.conversation, chat.customer, message, **run_columns
            )
            message.run_id = run.id
            await self._finish(chat, message, content)
        assert run, "a request has some content"
        return run

    async def add(self, chat: Chat, arrival: Arrival) -> bool:
        """For a chat. A message whose `external_id` is known, if only by its edit, is dropped.

        Like `edit`, it returns False if the sender has deleted it, so that no copy may be kept.
        """
        if not arrival.staff_name:
            conversation, wrote_at = chat.conversation, min(arrival.at, clock.now())
            conversation.customer_wrote_at = max(
                conversation.customer_wrote_at or wrote_at, wrote_at
            )
        versions = await self._begin(chat, arrival)
        if not versions:
            await self._add(chat, arrival)
        elif versions[-1].kind == "unsupported" and arrival.content.kind != "unsupported":
            # It stood in for this one, which the channel could not show at first.
            run = await _run_of(chat, versions[-1])
            if run and run.started_at is None and not run.stop_reason:
                await chat.session.delete(versions[-1])
            await self._add(chat, arrival)
        return not _is_deleted(versions)

    async def edit(self, chat: Chat, edit: Arrival) -> bool:
        edit = replace(edit, details=edit.details | {"edited_at": edit.at.isoformat()})
        if versions := await self._begin(chat, edit):
            await self._change(chat, versions[-1], edit)
        else:
            await self._add(chat, edit)
        return not _is_deleted(versions)

    async def _change(self, chat: Chat, message: Message, edit: Arrival) -> None:
        edited, content = {"edited_at": edit.details["edited_at"]}, edit.content
        outdated = message.details.get("edited_at", "") > edited["edited_at"]
        if outdated or message.kind in ("revoked", "unsupported") or content.kind == "unsupported":
            return
        if message.text == content.text:
            return
        run = await _run_of(chat, message)
        if run and run.status not in _OPEN:
            # What was answered stays in the history, as the reply would make no sense without it.
            await self._add(chat, replace(edit, content=Content("text", content.text)))
            return
        if run and run.started_at:  # its steps hold the old text, which a deletion must reach
            edited["replaced"] = f"{message.details.get('replaced', '')}\n{message.text}"
        message.text, message.details = content.text, message.details | edited
        await unindex(chat.session, [chat.conversation.id])
        if run:
            await self._start_over(chat, run)
        if not edit.staff_name:
            await self._respond(chat, edit, message)
            await self.outbox.announce(chat.session, chat.conversation, message)

    async def revoke(self, chat: Chat, revoke: Arrival) -> None:
        """Its sender deleted the message. One that has not come yet is kept from coming."""
        if not (versions := await self._begin(chat, revoke)):
            _store(chat, replace(revoke, content=Content("revoked"), details={}))
        for message in versions:
            if message.kind != "revoked":
                said = message.text + message.details.get("replaced", "")
                chat.session.add(Deletion(message_id=message.id, text=said))
            message.kind, message.text, message.details = "revoked", "", {}
            message.preparing = False
            await unindex(chat.session, [chat.conversation.id])
            await chat.session.execute(delete(Attachment).filter_by(message_id=message.id))
            await chat.session.execute(delete(Download).filter_by(message_id=message.id))
            run = await _run_of(chat, message)
            if run and run.status in _OPEN:
                await self._start_over(chat, run)
            await self.outbox.announce(chat.session, chat.conversation, message)

    async def _begin(self, chat: Chat, arrival: Arrival) -> list[Message]:
        """Steps aside for a colleague, and returns what is stored under the arrival's id."""
        conversation = chat.conversation
        handed_back_since = conversation.returned_at and conversation.returned_at > arrival.at
        if arrival.staff_name and conversation.state != "human" and not handed_back_since:
            await self.handoffs.take_over(chat.session, conversation, arrival.staff_name)
        if arrival.external_id is None or chat.is_at_rest:
            return []
        same = {
            "conversation": conversation.id,
            "external_id": arrival.external_id,
            "author": "staff" if arrival.staff_name else "customer",
        }
        with chat.session.no_autoflush:
            return list(await chat.session.scalars(_VERSIONS, same))

    async def _add(self, chat: Chat, arrival: Arrival) -> None:
        message, content = _store(chat, arrival), arrival.content
        if arrival.staff_name:
            await _leave_later_questions_open(chat, message)
        elif content.needs_answer:
            language = chat.conversation.language
            await self._respond(chat, arrival, message)
            if not content.is_prose:
                chat.conversation.language = language
        elif content.kind == "text":  # staff will answer it, but "stop" is always for Balie
            await self.consent.settles(chat, message, arrival.at)
        await self._finish(chat, message, content)

    async def _finish(self, chat: Chat, message: Message, content: Content) -> None:
        if content.file:
            await self.files.keep(chat, message, content.file)
        if not message.preparing:  # a voice note is announced with its transcript
            await self.outbox.announce(chat.session, chat.conversation, message)

    async def _respond(self, chat: Chat, arrival: Arrival, message: Message) -> None:
        conversation = chat.conversation
        if await self.consent.settles(chat, message, arrival.at):
            return
        if await self._queue(chat, message) and await is_live(chat, self.config, self.channels):
            channel = self.channels.named(conversation.channel)
            after_commit(chat.session, lambda: channel.show_typing(conversation, message))

    async def _queue(self, chat: Chat, message: Message) -> Run | None:
        # Without autoflush the message is inserted once, with its run.
        with chat.session.no_autoflush:
            return await self.intake.add_to_burst(
                chat.session, chat.conversation, chat.customer, message, chat.is_at_rest
            )

    async def _start_over(self, chat: Chat, run: Run) -> None:
        """A run that may have read the old text is stopped, and a new one gets what is left."""
        run.prefetched = None
        if run.started_at is None or run.stop_reason:
            return
        run.stop_reason = "withdrawn"
        left = select(Message).where(
            Message.run_id == run.id, Message.author == "customer", Message.kind != "revoked"
        )
        for message in (await chat.session.scalars(left.order_by(Message.sent_at))).all():
            await self._queue(chat, message)
            await chat.session.flush()


def _is_deleted(versions: Sequence[Message]) -> bool:
    return any(each.kind == "revoked" for each in versions)


def _store(chat: Chat, arrival: Arrival) -> Message:
    return add_message(
        chat.session,
        chat.conversation,
        "staff" if arrival.staff_name else "customer",
        "sent" if arrival.staff_name else "received",
        arrival.content.text,
        author_name=arrival.staff_name,
        kind=arrival.content.kind,
        details=arrival.details,
        external_id=arrival.external_id,
        sent_at=arrival.at,
    )


async def _leave_later_questions_open(chat: Chat, reply: Message) -> None:
    """A colleague's reply can reach Balie after what the customer wrote in answer to it."""
    later = select(func.min(Message.id)).filter_by(conversation_id=chat.conversation.id)
    later = later.where(Message.author == "customer", Message.sent_at > reply.sent_at)
    if first := await chat.session.scalar(later):
        reply.details = reply.details | {"answers_up_to": first - 1}


async def _run_of(chat: Chat, message: Message) -> Run | None:
    if message.run_id is None:
        return None
    return await chat.session.get(Run, message.run_id, with_for_update=True)
