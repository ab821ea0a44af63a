"""The state of an account's agents, and their pause switch."""

from decimal import Decimal

from sqlalchemy import delete, select, update

from balie_agent.config.accounts import Config
from balie_agent.runs.spend import Spend
from balie_agent.schema.runs import DailySpend, Pause, Run
from balie_agent.tools.registry import Registry
from balie_contracts import runs as wire
from balie_kit import clock
from balie_kit.database import Database, upsert
from balie_kit.errors import NotFound
from balie_kit.keys import Caller


class Agents:
    def __init__(
        self,
        database: Database,
        config: Config,
        registry: Registry,
        spend: Spend,
        model: str | None,
    ) -> None:
        self._database = database
        self._config = config
        self._registry = registry
        self._spend = spend
        self._model = model

    async def list(self, account: str) -> list[wire.Agent]:
        today = select(DailySpend).filter_by(account=account, day=self._spend.today(account))
        async with self._database.read() as session:
            paused = set(await session.scalars(select(Pause.agent).filter_by(account=account)))
            spent = {row.agent: row.spent_usd for row in await session.scalars(today)}
        return [
            wire.Agent(
                name=name,
                model=self._model,
                collection=agent.collection,
                tools=[*self._registry.toolbox(account, name).tools],
                draft_only=agent.draft_only,
                paused=name in paused,
                spent_today_usd=spent.get(name, Decimal(0)),
                daily_spend_cap_usd=agent.limits.daily_spend_usd,
            )
            for name, agent in self._config.account(account).agents.items()
        ]

    async def set_paused(self, caller: Caller, name: str, paused: bool) -> wire.Agent:
        if name not in self._config.account(caller.account).agents:
            raise NotFound("There is no agent with this name.")
        this = {"account": caller.account, "agent": name}
        async with self._database.write() as session:
            if paused:
                row = upsert(session, Pause).values(
                    **this, paused_by=caller.name, paused_at=clock.now()
                )
                await session.execute(row.on_conflict_do_nothing())
                # Runs also read the switch before an effect or a reply; this ends their waiting.
                running = select(Run.id).filter_by(**this, status="running", stop_reason=None)
                locked = running.order_by(Run.id).with_for_update(key_share=True)  # as commits do
                stop = update(Run).where(Run.id.in_(locked)).values(stop_reason="paused")
                await session.execute(stop)
            else:
                await session.execute(delete(Pause).filter_by(**this))
        return next(agent for agent in await self.list(caller.account) if agent.name == name)
