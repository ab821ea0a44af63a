"""Every paid call goes through here: reserved first, retried within the deadline, then recorded."""

import asyncio
import random
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal

import structlog
from prometheus_client import Counter

from balie_agent.agent import budget
from balie_agent.agent.transcript import Attempt, Data, Failure, Purpose
from balie_agent.runs.case import Case
from balie_agent.runs.journal import Journal, Stopped
from balie_agent.runs.spend import Spend
from balie_kit.llm.port import LanguageModel, ModelError, ModelRequest, ModelResponse
from balie_kit.llm.prices import PriceList
from balie_kit.llm.tokens import estimate_input_tokens

log = structlog.get_logger()

CALLS = Counter("balie_model_calls", "Attempts to call a model", ["purpose", "result"])
TOKENS = Counter("balie_model_tokens", "Tokens that models reported", ["kind"])
RETRY_DELAYS = (0.5, 1, 2, 4)
# After an outage, runs try once and move on, so that each customer does not sit through it.
_OUTAGE_SECONDS = 30


class NoModel(Exception):
    """The call cannot be made. The argument is why."""


class Meter:
    def __init__(self, prices: PriceList, spend: Spend) -> None:
        self._prices = prices
        self._spend = spend
        self._failing_until: dict[str, float] = {}

    async def call(
        self,
        case: Case,
        journal: Journal,
        deadline: float,
        purpose: Purpose,
        model: LanguageModel,
        request: ModelRequest,
        read: Callable[[ModelResponse], Data],
    ) -> None:
        """Adds `read(response)` to the journal. `deadline` is on the event loop's clock."""
        now = asyncio.get_running_loop().time
        delays = [] if now() < self._failing_until.get(model.name, 0) else list(RETRY_DELAYS)
        while True:
            if now() >= deadline:
                raise budget.LimitReached("deadline_exceeded")
            sized = await self._reserve(case, journal, purpose, model.name, request)
            timeout = max(0.01, min(case.agent.limits.call_seconds, deadline - now()))
            error = await self._attempt(journal, purpose, model, sized, timeout, read)
            CALLS.labels(purpose, "error" if error else "ok").inc()
            if error is None:
                self._failing_until.pop(model.name, None)
                return
            log.warning("model_call_failed", purpose=purpose, cause=str(error))
            delay = delays.pop(0) * random.uniform(0.75, 1.25) if delays else float("inf")
            delay = max(delay, error.retry_after or 0)
            if not error.retryable or now() + delay >= deadline:
                if error.retryable:
                    self._failing_until[model.name] = now() + _OUTAGE_SECONDS
                raise NoModel(f"{purpose}_unavailable")
            await asyncio.sleep(delay)

    async def _reserve(
        self, case: Case, journal: Journal, purpose: Purpose, model: str, request: ModelRequest
    ) -> ModelRequest:
        transcript, account, agent = journal.transcript, case.run.account, case.run.agent
        input_tokens = estimate_input_tokens(request)
        max_tokens = budget.output_allowance(
            case.agent.limits, transcript.tokens_used, input_tokens, request.max_tokens
        )
        ceiling = self._prices.ceiling(model, input_tokens, max_tokens)
        day = transcript.spend_day or self._spend.today(account)
        held = max(Decimal(0), transcript.cost_usd + ceiling - transcript.held_usd)
        # Taking half as much again spares the run's later calls a trip to the shared row.
        if held and await self._spend.hold(account, agent, day, held + ceiling / 2):
            held += ceiling / 2
        elif held and not await self._spend.hold(account, agent, day, held):
            await self._spend.report_cap_reached(account, agent, day)
            raise NoModel("spend_cap_reached")
        attempt = Attempt(
            purpose=purpose,
            model=model,
            tokens=input_tokens + max_tokens,
            cost_usd=ceiling,
            day=day,
            held_usd=held,
        )
        journal.add(attempt)
        try:
            await journal.commit()
        except Stopped:
            journal.add(Failure(purpose=purpose, message="The run was stopped before the call."))
            raise
        return replace(request, max_tokens=max_tokens)

    async def _attempt(
        self,
        journal: Journal,
        purpose: Purpose,
        model: LanguageModel,
        request: ModelRequest,
        timeout: float,
        read: Callable[[ModelResponse], Data],
    ) -> ModelError | None:
        try:
            response = await _unless_interrupted(journal, model, request, timeout)
        except ModelError as error:
            if error.maybe_billed:
                journal.write_off_attempt(str(error))
            else:
                journal.add(Failure(purpose=purpose, message=str(error)))
            return error
        for kind, count in vars(response.usage).items():
            TOKENS.labels(kind.removesuffix("_tokens")).inc(count)
        charge = response.usage.total, self._prices.cost(model.name, response.usage)
        try:
            journal.add(read(response), *charge)
        except ModelError as error:
            journal.add(Failure(purpose=purpose, message=str(error)), *charge)
            return error
        return None


async def _unless_interrupted(
    journal: Journal, model: LanguageModel, request: ModelRequest, timeout: float
) -> ModelResponse:
    call = asyncio.create_task(model.complete(request, timeout))
    interruption = asyncio.create_task(journal.claim.interrupted.wait())
    try:
        await asyncio.wait([call, interruption], return_when=asyncio.FIRST_COMPLETED)
        if not call.done():
            await journal.commit()  # raises `Stopped`, with the reason
        return await call
    finally:
        call.cancel()
        interruption.cancel()
