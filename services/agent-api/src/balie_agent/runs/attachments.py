"""Images and PDFs for the model. Steps hold a reference; the bytes are read for each request."""

import base64
from collections.abc import Sequence

from sqlalchemy import select

from balie_agent.schema.conversations import Attachment, Message
from balie_kit.database import Database
from balie_kit.llm import port

MAX_FILES = 3
MAX_BYTES = 3_750_000  # 5 MB once in base64, which is the most that Claude takes for an image
_BLOCK_TYPES = {
    "image/jpeg": "image",
    "image/png": "image",
    "image/webp": "image",
    "application/pdf": "document",
}


async def viewable(database: Database, messages: Sequence[Message]) -> set[int]:
    ids = [message.id for message in messages if message.kind in ("image", "document")]
    if not ids:
        return set()
    query = select(Attachment.message_id).where(
        Attachment.message_id.in_(ids),
        Attachment.media_type.in_(_BLOCK_TYPES),
        Attachment.size <= MAX_BYTES,
    )
    async with database.read() as session:
        return set(await session.scalars(query.order_by(Attachment.message_id).limit(MAX_FILES)))


async def with_files(database: Database, turns: list[port.Message]) -> list[port.Message]:
    ids = [b["message_id"] for turn in turns for b in turn["content"] if b["type"] == "attachment"]
    if not ids:
        return turns
    query = select(Attachment.message_id, Attachment.media_type, Attachment.content)
    async with database.read() as session:
        rows = await session.execute(query.where(Attachment.message_id.in_(ids)))
    files = {id: _file_block(media_type, content) for id, media_type, content in rows}

    def filled(block: port.Block) -> port.Block:
        if block["type"] != "attachment":
            return block
        return files.get(block["message_id"]) or {"type": "text", "text": "(a deleted file)"}

    return [turn | {"content": list(map(filled, turn["content"]))} for turn in turns]


def _file_block(media_type: str, content: bytes) -> port.Block:
    source = {
        "type": "base64",
        "media_type": media_type,
        "data": base64.b64encode(content).decode(),
    }
    return {"type": _BLOCK_TYPES[media_type], "source": source}
