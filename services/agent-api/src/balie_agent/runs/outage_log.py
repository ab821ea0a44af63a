"""Records which services fail, where every process can read it. `health` shows and clears it."""

from datetime import datetime

from sqlalchemy import delete

from balie_agent.schema.reports import Outage, Service
from balie_kit import clock
from balie_kit.database import Database, upsert


class OutageLog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._worked_at: dict[tuple[str, Service], datetime] = {}

    def worked(self, account: str, service: Service) -> None:
        """Only in memory, so that a healthy run pays nothing for it."""
        self._worked_at[account, service] = clock.now()

    def has_worked_since(self, outage: Outage) -> bool:
        worked_at = self._worked_at.get((outage.account, outage.service))
        return worked_at is not None and worked_at > outage.tried_at

    async def failed(
        self, account: str, service: Service, error: str | None = None, calls: int = 1
    ) -> None:
        this, now = {"account": account, "service": service}, clock.now()
        latest = {"tried_at": now} | ({"error": error} if error else {})
        again = latest | {"failures": Outage.failures + calls}
        async with self._database.write() as session:
            if worked_at := self._worked_at.get((account, service)):  # an earlier one is over
                await session.execute(
                    delete(Outage).filter_by(**this).where(Outage.tried_at < worked_at)
                )
            row = upsert(session, Outage).values(**this, **latest, failures=calls, since=now)
            await session.execute(row.on_conflict_do_update(index_elements=[*this], set_=again))
