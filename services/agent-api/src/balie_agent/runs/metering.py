"""Every paid call goes through here: reserved first, retried within the deadline, then recorded."""

import asyncio
import random
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial

import structlog
from prometheus_client import Counter

from balie_agent.agent import budget
from balie_agent.agent.host import NoModel, Stopped
from balie_agent.agent.steps import Attempt, Data, Failure, Judgement, Probe, Purpose, Response
from balie_agent.runs.case import Case
from balie_agent.runs.journal import Journal
from balie_agent.runs.outage_log import OutageLog
from balie_agent.runs.outages import Outage
from balie_agent.runs.spend import Spend
from balie_contracts.base import storable
from balie_kit.checking import read_verdict
from balie_kit.llm.port import LanguageModel, ModelError, ModelRequest, ModelResponse
from balie_kit.llm.prices import PriceList
from balie_kit.llm.tokens import estimate_input_tokens

log = structlog.get_logger()

CALLS = Counter("balie_model_calls", "Attempts to call a model", ["purpose", "result"])
TOKENS = Counter("balie_model_tokens", "Tokens that models reported", ["kind"])
RETRY_DELAYS = (0.5, 1, 2, 4)
PROBE = ModelRequest("", [{"role": "user", "content": "Hi"}], max_tokens=16)
PROBE_SECONDS = 15
_ROOM_POLL_SECONDS = 0.25


class ContentRefused(NoModel):
    """The provider refused this request, and may take another."""


@dataclass(frozen=True)
class _Call:
    case: Case
    journal: Journal
    deadline: float  # on the event loop's clock
    purpose: Purpose
    model: LanguageModel

    @property
    def seconds_left(self) -> float:
        return self.deadline - asyncio.get_running_loop().time()


class Meter:
    def __init__(self, prices: PriceList, spend: Spend, log: OutageLog) -> None:
        self._prices = prices
        self._spend = spend
        self._log = log
        self._outages: defaultdict[str, Outage] = defaultdict(Outage)

    async def call(
        self,
        case: Case,
        journal: Journal,
        deadline: float,
        purpose: Purpose,
        model: LanguageModel,
        request: ModelRequest,
    ) -> None:
        """Adds the response, or the judge's verdict, to the journal's transcript."""
        call, outage = _Call(case, journal, deadline, purpose, model), self._outages[model.name]
        read = _judgement if purpose == "judge" else _response
        real = partial(self._attempt, call, request, case.agent.limits.call_seconds, read)
        seconds = min(PROBE_SECONDS, case.agent.limits.call_seconds)
        cheap = partial(self._attempt, call, PROBE, seconds, lambda answer: Probe())
        delays = [] if outage.is_lasting else list(RETRY_DELAYS)
        failures = 0
        while error := await outage.attempt(real, cheap):
            failures += 1
            delay = delays.pop(0) * random.uniform(0.75, 1.25) if delays else float("inf")
            delay = max(delay, error.retry_after or 0)
            if not error.retryable or delay >= call.seconds_left:
                outage.is_lasting = error.retryable
                await self._log.failed(case.run.account, purpose, str(error), failures)
                kind = ContentRefused if error.refuses_content else NoModel
                raise kind(f"{purpose}_unavailable")
            await asyncio.sleep(delay)
        self._log.worked(case.run.account, purpose)

    async def _attempt(
        self,
        call: _Call,
        request: ModelRequest,
        seconds: float,
        read: Callable[[ModelResponse], Data],
    ) -> ModelError | None:
        if call.seconds_left <= 0:
            raise budget.RunFailed("deadline_exceeded")
        sized = await self._reserve(call, request)
        error = await self._send(call, sized, max(0.01, min(seconds, call.seconds_left)), read)
        CALLS.labels(call.purpose, "error" if error else "ok").inc()
        if error:
            log.warning("model_call_failed", purpose=call.purpose, cause=str(error))
        return error

    async def _reserve(self, call: _Call, request: ModelRequest) -> ModelRequest:
        transcript, run = call.journal.transcript, call.case.run
        limits = call.case.agent.limits
        if call.case.spent_on_customer > limits.daily_spend_usd * limits.customer_share:
            raise NoModel("customer_share_reached")
        input_tokens = estimate_input_tokens(request)
        max_tokens = budget.output_allowance(
            limits, transcript.tokens_used, input_tokens, request.max_tokens
        )
        ceiling = self._prices.ceiling(call.model.name, input_tokens, max_tokens)
        day = transcript.spend_day or self._spend.today(run.account)
        held = max(Decimal(0), transcript.cost_usd + ceiling - transcript.held_usd)
        # Taking half as much again spares the run's later calls a trip to the shared row.
        if held and await self._spend.hold(run.account, run.agent, day, held + ceiling / 2):
            held += ceiling / 2
        elif held:
            patience = call.seconds_left / 2
            while not await self._spend.hold(run.account, run.agent, day, held):
                if not await self._spend.may_free_up(run, day, transcript.held_usd + held):
                    await self._spend.report_cap_reached(run.account, run.agent, day)
                    raise NoModel("spend_cap_reached")
                if call.seconds_left < patience:
                    raise NoModel("spend_cap_reached")
                await asyncio.sleep(_ROOM_POLL_SECONDS * random.uniform(0.5, 1.5))
        attempt = Attempt(
            purpose=call.purpose,
            model=call.model.name,
            tokens=input_tokens + max_tokens,
            cost_usd=ceiling,
            day=day,
            held_usd=held,
        )
        transcript.add(attempt)
        try:
            await call.journal.commit()
        except Stopped:
            message = "The run was stopped before the call."
            transcript.add(Failure(purpose=call.purpose, message=message))
            raise
        return replace(request, max_tokens=max_tokens)

    async def _send(
        self,
        call: _Call,
        request: ModelRequest,
        timeout: float,
        read: Callable[[ModelResponse], Data],
    ) -> ModelError | None:
        transcript = call.journal.transcript
        try:
            response = await _unless_interrupted(call.journal, call.model, request, timeout)
        except ModelError as error:
            if error.maybe_billed:
                transcript.write_off_attempt(str(error))
            else:
                refuses = error.refuses_content
                transcript.add(
                    Failure(purpose=call.purpose, message=str(error), refuses_content=refuses)
                )
            return error
        for kind, count in vars(response.usage).items():
            TOKENS.labels(kind.removesuffix("_tokens")).inc(count)
        charge = response.usage.total, self._prices.cost(call.model.name, response.usage)
        try:
            transcript.add(read(response), *charge)
        except ModelError as error:
            transcript.add(Failure(purpose=call.purpose, message=str(error)), *charge)
            return ModelError(str(error), retryable=error.retryable, maybe_billed=False)
        return None


def _response(response: ModelResponse) -> Response:
    # Cleaned now, so that what is sent again is the same before and after a recovery.
    content = storable(response.content)
    return Response(content=content, stop_reason=response.stop_reason, usage=response.usage)


def _judgement(response: ModelResponse) -> Judgement:
    return Judgement(**vars(read_verdict(response)), usage=response.usage)


async def _unless_interrupted(
    journal: Journal, model: LanguageModel, request: ModelRequest, timeout: float
) -> ModelResponse:
    call = asyncio.create_task(model.complete(request, timeout))
    interruption = asyncio.create_task(journal.lease.interrupted.wait())
    try:
        await asyncio.wait([call, interruption], return_when=asyncio.FIRST_COMPLETED)
        if not call.done():
            await journal.commit()  # raises `Stopped`, with the reason
        return await call
    finally:
        call.cancel()
        interruption.cancel()
