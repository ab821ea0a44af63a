"""What an admin can do about one person's data."""

from collections.abc import Awaitable, Callable
from typing import IO

import structlog
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.channels.ports import Channels
from balie_agent.config.accounts import Config
from balie_agent.privacy.erasure import erase
from balie_agent.privacy.export import write_export
from balie_agent.privacy.people import Person, find_person, holdings_of
from balie_contracts.privacy import Erasure, Holdings, PersonQuery
from balie_kit.database import Database
from balie_kit.keys import Caller

log = structlog.get_logger()


class Privacy:
    def __init__(
        self,
        database: Database,
        config: Config,
        channels: Channels,
        forget_wordings: Callable[[], Awaitable[None]],
    ) -> None:
        self._forget_wordings = forget_wordings
        self._channels = channels
        self._database = database
        self._config = config

    async def find(self, caller: Caller, query: PersonQuery) -> Holdings:
        async with self._database.read() as session:
            return await holdings_of(session, await self._person(session, caller, query))

    async def export(self, caller: Caller, query: PersonQuery, file: IO[bytes]) -> None:
        async with self._database.read() as session:
            person = await self._person(session, caller, query)
            await write_export(session, person, file)
        log.info("person_exported", caller_id=caller.id, customer_ids=person.ids)

    async def erase(self, caller: Caller, query: Erasure) -> Holdings:
        async with self._database.write() as session:
            person = await self._person(session, caller, query)
            holdings = await erase(session, person, forget_opt_out=query.forget_opt_out)
        log.info("person_erased", caller_id=caller.id, customer_ids=person.ids)
        await self._forget_wordings()
        await self._database.drop_deleted_pages()
        return holdings

    async def _person(self, session: AsyncSession, caller: Caller, query: PersonQuery) -> Person:
        country = self._config.account(caller.account).business.country
        return await find_person(session, self._channels, caller.account, country, query)
