"""Takes one claimed run from wherever its steps left it to its end."""

from dataclasses import dataclass

import structlog

from balie_agent.agent import endings, loop
from balie_agent.runs.host import DurableHost, Resources
from balie_agent.runs.journal import Journals
from balie_agent.schema.runs import Run
from balie_kit.database import DATABASE_ERRORS
from balie_kit.work.leases import Lease, LeaseLost

log = structlog.get_logger()

MAX_RECOVERIES = 3


@dataclass(frozen=True)
class Runner:
    resources: Resources
    journals: Journals

    async def execute(self, lease: Lease[Run]) -> None:
        structlog.contextvars.bind_contextvars(run_id=lease.id)
        try:
            if lease.row.recoveries > MAX_RECOVERIES:
                await self._fail(lease, "too_many_recoveries")
            else:
                await self._run(lease)
        except LeaseLost:
            log.warning("lease_lost")

    async def _run(self, lease: Lease[Run]) -> None:
        journal = self.journals.open(lease)
        try:
            if lease.row.fence > 1:
                await journal.load()
            await loop.run(DurableHost(self.resources, journal))
        except (LeaseLost, *DATABASE_ERRORS):
            raise  # nothing can be written; the next holder of the lease goes on
        except Exception:
            log.exception("run_crashed")
            await self._fail(lease, "internal_error")

    async def _fail(self, lease: Lease[Run], reason: str) -> None:
        """From what is stored and can be read, since the run's own state may be the cause."""
        journal = self.journals.open(lease)
        await journal.load(skip_unreadable=True)
        host = DurableHost(self.resources, journal)
        await host.close(endings.failed(await host.situation(), reason), unless_unread=False)
