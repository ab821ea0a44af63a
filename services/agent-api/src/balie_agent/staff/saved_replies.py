"""Texts that a team keeps, to start a reply from."""

from sqlalchemy import delete, func, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.schema.staff import SavedReply
from balie_contracts.saved_replies import MOST_SAVED_REPLIES, SavedReplyRequest
from balie_kit import clock
from balie_kit.columns import new_id
from balie_kit.database import Database
from balie_kit.errors import Conflict, NotFound
from balie_kit.keys import Caller
from balie_kit.language import fold

_MISSING = "There is no saved reply with this id."


class SavedReplies:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def all(self, account: str) -> list[SavedReply]:
        query = select(SavedReply).filter_by(account=account).order_by(SavedReply.folded_title)
        async with self._database.read() as session:
            return list(await session.scalars(query))

    async def add(self, caller: Caller, request: SavedReplyRequest) -> SavedReply:
        count = select(func.count()).where(SavedReply.account == caller.account)
        async with self._database.write() as session:
            await self._database.take_turns(session, f"saved replies {caller.account}")
            if (await session.scalar(count) or 0) >= MOST_SAVED_REPLIES:
                raise Conflict(f"A team can keep {MOST_SAVED_REPLIES} replies. Delete one first.")
            reply = SavedReply(id=new_id("reply"), account=caller.account)
            await _fill(session, reply, caller, request)
            session.add(reply)
        return reply

    async def replace(self, caller: Caller, id: str, request: SavedReplyRequest) -> SavedReply:
        query = select(SavedReply).filter_by(account=caller.account, id=id).with_for_update()
        async with self._database.write() as session:
            await self._database.take_turns(session, f"saved replies {caller.account}")
            if (reply := await session.scalar(query)) is None:
                raise NotFound(_MISSING)
            await _fill(session, reply, caller, request)
        return reply

    async def delete(self, caller: Caller, id: str) -> None:
        this = delete(SavedReply).filter_by(account=caller.account, id=id)
        if not await self._database.write_one(this.returning(SavedReply.id), {}):
            raise NotFound(_MISSING)


async def _fill(
    session: AsyncSession, reply: SavedReply, caller: Caller, request: SavedReplyRequest
) -> None:
    title = " ".join(request.title.split())
    namesake = select(SavedReply.id).filter_by(account=caller.account, folded_title=fold(title))
    if await session.scalar(namesake.where(SavedReply.id != reply.id)):
        raise Conflict("There is already a saved reply with this title.")
    reply.title, reply.folded_title, reply.text = title, fold(title), request.text.strip()
    reply.updated_by, reply.updated_at = caller.name, clock.now()
