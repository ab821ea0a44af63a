"""Tries a failing service again, so that an outage is confirmed or ends even if nobody writes."""

import asyncio

from sqlalchemy import delete, select, update

from balie_agent.config.accounts import Config
from balie_agent.runs.metering import PROBE, PROBE_SECONDS
from balie_agent.runs.outage_log import OutageLog
from balie_agent.schema.reports import Outage
from balie_agent.tools.ports import Knowledge
from balie_contracts.rag import SearchRequest
from balie_kit import clock
from balie_kit.database import Database
from balie_kit.errors import Unavailable
from balie_kit.llm.port import ModelError
from balie_kit.llm.providers import Models

CHORE_SECONDS = 5
# Since the last try. A model's answer costs a few tokens, so customers' runs get the first chance.
_WAIT_SECONDS = {"model": 30, "judge": 30, "search": 4}


class Probes:
    def __init__(
        self, database: Database, config: Config, log: OutageLog, models: Models, rag: Knowledge
    ) -> None:
        self._database = database
        self._config = config
        self._log = log
        self._models = models
        self._rag = rag

    async def follow_up(self) -> None:
        async with self._database.read() as session:
            outages = (await session.scalars(select(Outage))).all()
        await asyncio.gather(*map(self._follow_up, outages))

    async def _follow_up(self, outage: Outage) -> None:
        # Only while no other worker has tried it, and no run has failed, since it was read.
        this = {"account": outage.account, "service": outage.service, "tried_at": outage.tried_at}
        if not self._log.has_worked_since(outage):
            now = clock.now()
            if (now - outage.tried_at).total_seconds() < _WAIT_SECONDS[outage.service]:
                return
            claim = update(Outage).filter_by(**this).values(tried_at=now).returning(Outage.service)
            if not await self._database.write_one(claim, {}):
                return
            if error := await self._error_of(outage):
                await self._log.failed(outage.account, outage.service, error)
                return
            this["tried_at"] = now
        async with self._database.write() as session:
            await session.execute(delete(Outage).filter_by(**this))

    async def _error_of(self, outage: Outage) -> str | None:
        """None also if the service is no longer in use."""
        account = self._config.all_accounts().get(outage.account)
        model = self._models.judge if outage.service == "judge" else self._models.main
        try:
            if account and outage.service == "search":
                async with asyncio.timeout(PROBE_SECONDS):
                    for name in {agent.collection for agent in account.agents.values()}:
                        if name:
                            await self._rag.search(
                                outage.account, name, SearchRequest(query="help")
                            )
            elif account and model:
                await model.complete(PROBE, PROBE_SECONDS)
        except (ModelError, Unavailable) as error:
            return str(error)
        except TimeoutError:
            return "The RAG API did not answer in time."
        return None
