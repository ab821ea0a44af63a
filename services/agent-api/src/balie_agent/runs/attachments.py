"""Images and PDFs for the model. Steps hold a reference; the bytes are read for each request."""

import base64
from collections.abc import Collection, Sequence
from dataclasses import replace

from sqlalchemy import select

from balie_agent.schema.conversations import Attachment, Message
from balie_kit.database import Database
from balie_kit.llm import port
from balie_kit.llm.tokens import estimate_block_tokens

MAX_FILES = 3
MAX_BYTES = 3_750_000  # 5 MB once in base64, which is the most that Claude takes for an image
# Every turn and the judge read the files again, and all of that must fit in `limits.tokens`.
_TIMES_READ = 5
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


async def with_files(
    database: Database, turns: list[port.Message], refused: Collection[int], run_tokens: int
) -> list[port.Message]:
    """Earlier files come first in what fits, so that adding a turn never changes the others."""
    ids = [b["message_id"] for turn in turns for b in turn["content"] if b["type"] == "attachment"]
    if not ids:
        return turns
    query = select(Attachment.message_id, Attachment.media_type, Attachment.content)
    async with database.read() as session:
        rows = await session.execute(query.where(Attachment.message_id.in_(ids)))
    files = {id: _file_block(media_type, content) for id, media_type, content in rows}

    room = run_tokens // _TIMES_READ

    def filled(block: port.Block) -> port.Block:
        nonlocal room
        if block["type"] != "attachment":
            return block
        if (file := files.get(block["message_id"])) is None:
            return _note("(a deleted file)")
        if block["message_id"] in refused:
            return _unseen("could not be opened")
        if (tokens := estimate_block_tokens(file)) > room:
            return _unseen("is too long to show you")
        room -= tokens
        return file

    return [turn | {"content": list(map(filled, turn["content"]))} for turn in turns]


def without_files(request: port.ModelRequest) -> port.ModelRequest | None:
    """None if it has none."""

    def bare(turn: port.Message) -> port.Message:
        if isinstance(turn["content"], str):
            return turn
        note, kinds = _note("(a file that cannot be shown)"), _BLOCK_TYPES.values()
        return turn | {"content": [note if b["type"] in kinds else b for b in turn["content"]]}

    turns = list(map(bare, request.messages))
    return None if turns == list(request.messages) else replace(request, messages=turns)


def _unseen(why: str) -> port.Block:
    return _note(
        f"(Sent a file that {why}. It arrived, and staff can see it. If you need what it says,"
        " ask for that part as text or as a photo.)"
    )


def _note(text: str) -> port.Block:
    return {"type": "text", "text": text}


def _file_block(media_type: str, content: bytes) -> port.Block:
    source = {
        "type": "base64",
        "media_type": media_type,
        "data": base64.b64encode(content).decode(),
    }
    return {"type": _BLOCK_TYPES[media_type], "source": source}
