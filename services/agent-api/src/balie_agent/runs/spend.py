"""The daily spend cap. Money is held before a paid call, and settled after it.

Each change is one statement outside any transaction, because all of an agent's runs share the row.
A crash between holding and settling leaves the money held for the day, which errs on the safe side.
"""

from datetime import date
from decimal import Decimal

from sqlalchemy import ColumnElement, and_, bindparam, or_, select, update

from balie_agent.config.accounts import Config
from balie_agent.outbox.service import Outbox
from balie_agent.schema.runs import DailySpend, Run
from balie_kit import clock
from balie_kit.columns import Usd
from balie_kit.database import Database, upsert
from balie_kit.work.batching import Batcher

WARNING_PERCENT = 80
_SETTLES_IN_SECONDS = 2
_Key = tuple[str, str, date]  # account, agent, day

_ROW: ColumnElement[bool] = and_(
    DailySpend.account == bindparam("of_account"),
    DailySpend.agent == bindparam("of_agent"),
    DailySpend.day == bindparam("of_day"),
)
_AMOUNT = bindparam("amount", type_=Usd)
_HOLD = (
    update(DailySpend)
    .where(_ROW, DailySpend.spent_usd + DailySpend.held_usd <= bindparam("room", type_=Usd))
    .values(held_usd=DailySpend.held_usd + _AMOUNT)
    .returning(DailySpend.day)
)
_SETTLE = (
    update(DailySpend)
    .where(_ROW)
    .values(
        held_usd=DailySpend.held_usd - _AMOUNT,
        spent_usd=DailySpend.spent_usd + bindparam("cost", type_=Usd),
    )
    .returning(DailySpend.spent_usd, DailySpend.alerted_percent)
)


class Spend:
    def __init__(self, database: Database, config: Config, outbox: Outbox) -> None:
        self._database = database
        self._config = config
        self._outbox = outbox
        self._opened: dict[tuple[str, str], date] = {}
        self._holds = Batcher(self._hold_together)
        self._settlements = Batcher(self._settle_together)

    def today(self, account: str) -> date:
        return clock.now().astimezone(self._config.account(account).business.timezone).date()

    async def hold(self, account: str, agent: str, day: date, amount: Decimal) -> bool:
        """False if the cap has no room for it."""
        return await self._holds.add(((account, agent, day), amount))

    async def may_free_up(self, run: Run, day: date, needed: Decimal) -> bool:
        """Whether a run would fit once the others give back what they hold and did not spend."""
        # A run settles just after it ends. What is held when none is under way, a crash left.
        under_way = or_(Run.status == "running", Run.ended_at > clock.after(-_SETTLES_IN_SECONDS))
        others = select(Run.id).filter_by(account=run.account, agent=run.agent)
        others = others.where(Run.id != run.id, Run.created_at > clock.after(-3600), under_way)
        query = select(DailySpend.spent_usd, others.exists()).where(_ROW)
        async with self._database.read() as session:
            spent, is_busy = (await session.execute(query, _row(run.account, run.agent, day))).one()
        return bool(is_busy) and spent + needed <= self._cap(run.account, run.agent)

    async def settle(
        self, account: str, agent: str, day: date, held: Decimal, cost: Decimal
    ) -> None:
        await self._settlements.add(((account, agent, day), held, cost))

    async def _hold_together(self, holds: list[tuple[_Key, Decimal]]) -> list[bool]:
        """As one sum. Only near the cap, where that does not fit, is each tried alone."""
        fits = {
            key: await self._hold(*key, sum((a for k, a in holds if k == key), Decimal(0)))
            for key in {key for key, _ in holds}
        }
        return [fits[key] or await self._hold(*key, amount) for key, amount in holds]

    async def _settle_together(self, runs: list[tuple[_Key, Decimal, Decimal]]) -> list[None]:
        for key in {key for key, _, _ in runs}:
            held = sum((held for k, held, _ in runs if k == key), Decimal(0))
            await self._settle(*key, held, sum((c for k, _, c in runs if k == key), Decimal(0)))
        return [None] * len(runs)

    async def _hold(self, account: str, agent: str, day: date, amount: Decimal) -> bool:
        if self._opened.get((account, agent)) != day:
            async with self._database.write() as session:
                row = upsert(session, DailySpend).values(account=account, agent=agent, day=day)
                await session.execute(row.on_conflict_do_nothing())
            self._opened[account, agent] = day
        values = {"amount": amount, "room": self._cap(account, agent) - amount}
        return bool(await self._database.write_one(_HOLD, _row(account, agent, day) | values))

    async def _settle(
        self, account: str, agent: str, day: date, held: Decimal, cost: Decimal
    ) -> None:
        values = _row(account, agent, day) | {"amount": held, "cost": cost}
        [(spent, alerted)] = await self._database.write_one(_SETTLE, values)
        cap = self._cap(account, agent)
        if alerted < WARNING_PERCENT and spent * 100 >= cap * WARNING_PERCENT:
            text = f"The agent `{agent}` has spent {spent:.2f} of its {cap} USD for today."
            await self._alert_once(account, agent, day, WARNING_PERCENT, "spend_warning", text)

    async def report_cap_reached(self, account: str, agent: str, day: date) -> None:
        cap = self._cap(account, agent)
        text = f"The agent `{agent}` has no room left in today's {cap} USD, and is quoting instead."
        reached = update(DailySpend).where(_ROW, DailySpend.reached_cap_usd.is_distinct_from(cap))
        marking = reached.values(reached_cap_usd=cap).returning(DailySpend.day)
        await self._database.write_one(marking, _row(account, agent, day))
        await self._alert_once(account, agent, day, 100, "spend_cap_reached", text)

    def _cap(self, account: str, agent: str) -> Decimal:
        settings = self._config.account(account).agents.get(agent)
        return settings.limits.daily_spend_usd if settings else Decimal(0)

    async def _alert_once(
        self, account: str, agent: str, day: date, percent: int, kind: str, text: str
    ) -> None:
        mark = (
            update(DailySpend)
            .filter_by(account=account, agent=agent, day=day)
            .where(DailySpend.alerted_percent < percent)
            .values(alerted_percent=percent)
        )
        async with self._database.write() as session:
            if await session.scalar(mark.returning(DailySpend.day)):
                self._outbox.alert(session, account, kind, text)


def _row(account: str, agent: str, day: date) -> dict[str, object]:
    return {"of_account": account, "of_agent": agent, "of_day": day}
