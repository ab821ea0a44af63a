"""Large results are stored, and read a page at a time through `read_data`."""

import secrets
from typing import Any

from pydantic import Field
from sqlalchemy import select

from balie_agent.agent.calls import Output, as_json
from balie_agent.schema.runs import StoredResult
from balie_agent.tools.spec import Arguments, Context, Tool, ToolError
from balie_kit import clock
from balie_kit.database import Database

MAX_RESULT_BYTES = 4096
_PAGE_BYTES = MAX_RESULT_BYTES - 256  # the rest is for the token and the page numbers


def split(text: str) -> list[str]:
    """Pages that fit once escaped, cut after a comma where possible so that values stay whole."""
    pages = []
    while text:
        size = _PAGE_BYTES
        while (excess := len(as_json(text[:size]).encode()) - _PAGE_BYTES) > 0:
            size = min(size, len(text)) - max(1, excess // 6)
        if size < len(text) and (comma := text.rfind(',"', size // 2, size)) > 0:
            size = comma + 1
        pages.append(text[:size])
        text = text[size:]
    return pages


def _page(stored: StoredResult, number: int) -> dict[str, Any]:
    return {
        "token": stored.token,
        "page": number,
        "pages": len(stored.pages),
        "note": "Part of a large result. Use read_data for other pages.",
        "text": stored.pages[number - 1],
    }


class ReadArguments(Arguments):
    token: str = Field(max_length=100)
    page: int = Field(ge=1)


class ReadData(Tool[ReadArguments]):
    name = "read_data"
    description = "Read another page of a large tool result, by the token that came with it."
    arguments = ReadArguments

    def __init__(self, database: Database) -> None:
        self._database = database

    async def store(self, text: str, conversation_id: str) -> dict[str, Any]:
        """Returns the first page."""
        stored = StoredResult(
            token=secrets.token_urlsafe(12),
            conversation_id=conversation_id,
            pages=split(text),
            created_at=clock.now(),
        )
        await self._keep(stored)
        return _page(stored, 1)

    async def run(self, arguments: ReadArguments, context: Context) -> Output:
        stored = await self._find(arguments.token, context.origin.conversation_id)
        if stored is None:
            raise ToolError("There is no such token in this conversation.")
        if arguments.page > len(stored.pages):
            raise ToolError(f"There are only {len(stored.pages)} pages.")
        return Output(data=_page(stored, arguments.page))

    async def _keep(self, stored: StoredResult) -> None:
        async with self._database.write() as session:
            session.add(stored)

    async def _find(self, token: str, conversation_id: str) -> StoredResult | None:
        query = select(StoredResult).filter_by(token=token, conversation_id=conversation_id)
        async with self._database.read() as session:
            return await session.scalar(query)
