"""Packs all that is stored about a person into a ZIP file."""

import asyncio
import csv
import io
import json
import mimetypes
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from pydantic_core import to_json
from sqlalchemy import ColumnElement, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.privacy.people import Person
from balie_agent.schema.base import Base
from balie_agent.schema.conversations import Attachment, Conversation, Customer, Message
from balie_agent.schema.effects import Effect
from balie_agent.schema.outbox import Delivery
from balie_agent.schema.runs import Run, Step, StoredResult
from balie_agent.schema.staff import ClosedGap, GoldenMark
from balie_agent.schema.whatsapp import Download, FormerUserId, InboxItem, MessagePart
from balie_contracts.base import storable
from balie_kit.spreadsheets import as_text_cell

Rows = list[dict[str, Any]]

# The same in every run, and the business's own: its instructions and help pages.
_NOT_ABOUT_THEM = ("system", "tools", "cached_passages")
_CSV_COLUMNS = ("sent_at", "conversation_id", "author", "status", "kind", "text")


async def write_export(session: AsyncSession, person: Person, file: IO[bytes]) -> None:
    data = {
        model.__tablename__.removeprefix("agent_"): await _rows(session, model, condition)
        for model, condition in _theirs(person).items()
    }
    for step in data["steps"]:
        if step["kind"] == "prompt":
            step["data"] = {k: v for k, v in step["data"].items() if k not in _NOT_ABOUT_THEM}
    for item in data["whatsapp_inbox"]:
        item["body"] = json.loads(item["body"], parse_constant=str)
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for attachment in data["attachments"]:  # one at a time: each can be many megabytes
            id, media_type = attachment["message_id"], attachment["media_type"].split(";")[0]
            attachment["file"] = f"attachments/{id}{mimetypes.guess_extension(media_type) or ''}"
            content = await session.scalar(select(Attachment.content).filter_by(message_id=id))
            await asyncio.to_thread(archive.writestr, attachment["file"], content or b"")
        await asyncio.to_thread(_write_tables, archive, data)


def _theirs(person: Person) -> dict[type[Base], ColumnElement[bool]]:
    conversations = person.conversations
    messages = select(Message.id).where(Message.conversation_id.in_(conversations))
    runs = select(Run.id).where(Run.conversation_id.in_(conversations))
    deliveries = select(Delivery.id).where(Delivery.conversation_id.in_(conversations))
    return {
        Customer: Customer.id.in_(person.ids),
        FormerUserId: FormerUserId.customer_id.in_(person.ids),
        Conversation: Conversation.id.in_(conversations),
        Message: Message.conversation_id.in_(conversations),
        Attachment: Attachment.message_id.in_(messages),
        Download: Download.message_id.in_(messages),
        Effect: Effect.conversation_id.in_(conversations),
        Run: Run.conversation_id.in_(conversations),
        Step: Step.run_id.in_(runs),
        StoredResult: StoredResult.conversation_id.in_(conversations),
        ClosedGap: ClosedGap.run_id.in_(runs),
        GoldenMark: GoldenMark.message_id.in_(messages),
        Delivery: Delivery.conversation_id.in_(conversations),
        MessagePart: MessagePart.delivery_id.in_(deliveries),
        InboxItem: person.owns_item & InboxItem.body.is_not(None),
    }


async def _rows(session: AsyncSession, model: type[Base], condition: ColumnElement[bool]) -> Rows:
    table = model.__table__
    columns = [column for column in table.c if column is not Attachment.__table__.c.content]
    rows = await session.execute(select(*columns).where(condition).order_by(*table.primary_key))
    return [dict(row) for row in rows.mappings()]


def _write_tables(archive: ZipFile, data: dict[str, Rows]) -> None:
    archive.writestr("data.json", to_json(storable(data), indent=2))
    # With the byte order mark, Excel reads it as UTF-8.
    with io.TextIOWrapper(archive.open("messages.csv", "w"), "utf-8-sig", newline="") as sheet:
        rows = ([as_text_cell(str(each[c])) for c in _CSV_COLUMNS] for each in data["messages"])
        csv.writer(sheet).writerows([_CSV_COLUMNS, *rows])
