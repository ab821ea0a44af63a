"""Paid model calls. Each reserves its worst case against the account's daily cap first."""

import asyncio
from decimal import Decimal

from prometheus_client import Counter
from sqlalchemy import update

from balie_kit import clock
from balie_kit.database import Database, upsert
from balie_kit.llm.port import LanguageModel, ModelError, ModelRequest, ModelResponse
from balie_kit.llm.prices import PriceList
from balie_kit.llm.tokens import estimate_input_tokens
from balie_rag.schema import Spend

COST = Counter("balie_answer_cost_usd", "What the RAG API's model calls cost", ["model"])

_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 5


class OutOfBudget(Exception):
    """No money or no time is left for another call."""


class Meter:
    def __init__(self, database: Database, prices: PriceList, daily_cap: Decimal) -> None:
        self._database = database
        self._prices = prices
        self._daily_cap = daily_cap

    async def call(
        self, account: str, model: LanguageModel, request: ModelRequest, deadline: float
    ) -> ModelResponse:
        """Tries once more after a passing fault. `deadline` is in the event loop's time."""
        try:
            return await self._attempt(account, model, request, deadline)
        except ModelError as error:
            pause = error.retry_after or _PAUSE_SECONDS
            if not error.retryable or pause > min(_LONGEST_PAUSE_SECONDS, _time_left(deadline)):
                raise
        await asyncio.sleep(pause)
        return await self._attempt(account, model, request, deadline)

    async def _attempt(
        self, account: str, model: LanguageModel, request: ModelRequest, deadline: float
    ) -> ModelResponse:
        if (timeout := _time_left(deadline)) <= 0:
            raise OutOfBudget("time")
        day = clock.now().date().isoformat()
        tokens = estimate_input_tokens(request)
        reserved = cost = self._prices.ceiling(model.name, tokens, request.max_tokens)
        await self._reserve(account, day, reserved)
        try:
            response = await model.complete(request, timeout)
            cost = self._prices.cost(model.name, response.usage)
            return response
        except ModelError as error:
            if not error.maybe_billed:  # an attempt of unknown outcome stays charged
                cost = Decimal(0)
            raise
        finally:
            COST.labels(model.name).inc(float(cost))
            if cost != reserved:
                settle = update(Spend).filter_by(account=account, day=day)
                async with self._database.write() as session:
                    await session.execute(settle.values(usd=Spend.usd + (cost - reserved)))

    async def _reserve(self, account: str, day: str, amount: Decimal) -> None:
        within_cap = (
            update(Spend)
            .filter_by(account=account, day=day)
            .where(Spend.usd <= self._daily_cap - amount)
            .values(usd=Spend.usd + amount)
        )
        async with self._database.write() as session:
            first = upsert(session, Spend).values(account=account, day=day, usd=Decimal(0))
            await session.execute(first.on_conflict_do_nothing())
            if await session.scalar(within_cap.returning(Spend.day)) is None:
                raise OutOfBudget("daily spend cap")


def _time_left(deadline: float) -> float:
    return deadline - asyncio.get_running_loop().time()
