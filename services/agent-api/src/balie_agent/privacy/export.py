"""Packs all that is stored about a person into a ZIP file."""

import asyncio
import csv
import io
import json
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from pydantic_core import to_json
from sqlalchemy import ColumnElement, LargeBinary, Table, or_, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.conversations.files import extension_of
from balie_agent.privacy.people import Person
from balie_agent.runs.shared_texts import unpack
from balie_agent.schema import metadata
from balie_agent.schema.conversations import Attachment, Customer
from balie_agent.schema.inbox import InboxItem
from balie_contracts.base import storable
from balie_kit.spreadsheets import as_text_cell

Rows = list[dict[str, Any]]

# The same in every run, and the business's own: its instructions and help pages.
_NOT_ABOUT_THEM = ("system", "tools", "cached_passages")
_CSV_COLUMNS = ("sent_at", "conversation_id", "author", "status", "kind", "text")


async def write_export(session: AsyncSession, person: Person, file: IO[bytes]) -> None:
    data = {
        table.name.removeprefix("agent_"): await _rows(session, table, condition)
        for table, condition in _theirs(person).items()
    }
    data["kept_opt_outs"] = [{"opted_out_at": each.opted_out_at} for each in person.kept_opt_outs]
    for step in data["steps"]:
        if step["kind"] == "prompt":
            step["data"] = {k: v for k, v in step["data"].items() if k not in _NOT_ABOUT_THEM}
    wholes = await unpack(session, [step["data"] for step in data["steps"]])
    for step, whole in zip(data["steps"], wholes, strict=True):
        step["data"] = whole
    data["runs"] = await unpack(session, data["runs"])
    for item in data["inbox"]:
        item["body"] = json.loads(item["body"], parse_constant=str)
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for attachment in data["attachments"]:  # one at a time: each can be many megabytes
            id = attachment["message_id"]
            attachment["file"] = f"attachments/{id}{extension_of(attachment['media_type'])}"
            content = await session.scalar(select(Attachment.content).filter_by(message_id=id))
            await asyncio.to_thread(archive.writestr, attachment["file"], content or b"")
        await asyncio.to_thread(_write_tables, archive, data)


def _theirs(person: Person) -> dict[Table, ColumnElement[bool]]:
    """Every row that refers to them, however indirectly, so that no new table is forgotten."""
    theirs: dict[Table, ColumnElement[bool]] = {
        metadata.tables[Customer.__tablename__]: Customer.id.in_(person.ids),
        metadata.tables[InboxItem.__tablename__]: person.owns_item & InboxItem.body.is_not(None),
    }
    for table in metadata.sorted_tables:
        if links := [key for key in table.foreign_keys if key.column.table in theirs]:
            theirs[table] = or_(
                *(
                    key.parent.in_(select(key.column).where(theirs[key.column.table]))
                    for key in links
                )
            )
    return theirs


async def _rows(session: AsyncSession, table: Table, condition: ColumnElement[bool]) -> Rows:
    columns = [column for column in table.c if not isinstance(column.type, LargeBinary)]
    rows = await session.execute(select(*columns).where(condition).order_by(*table.primary_key))
    return [dict(row) for row in rows.mappings()]


def _write_tables(archive: ZipFile, data: dict[str, Rows]) -> None:
    archive.writestr("data.json", to_json(storable(data), indent=2))
    # With the byte order mark, Excel reads it as UTF-8.
    with io.TextIOWrapper(archive.open("messages.csv", "w"), "utf-8-sig", newline="") as sheet:
        rows = ([as_text_cell(str(each[c])) for c in _CSV_COLUMNS] for each in data["messages"])
        csv.writer(sheet).writerows([_CSV_COLUMNS, *rows])
