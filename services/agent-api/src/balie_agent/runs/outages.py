"""Whether a model is failing, as all the runs of a process have seen it."""

import asyncio
from collections.abc import Awaitable, Callable

from balie_kit import clock
from balie_kit.llm.port import ModelError

Call = Callable[[], Awaitable[ModelError | None]]

_FAILURES_TO_DOUBT = 2
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 30, 1800


class Outage:
    """While a model is in doubt one call at a time goes out, and the others share its result."""

    def __init__(self) -> None:
        # Some run has used up its retries, so the next customers do not sit through them.
        self.is_lasting = False
        self._failures = 0  # in a row
        self._error: ModelError | None = None
        self._probing = asyncio.Lock()
        self._pause = 0
        self._paused_until = clock.now()

    async def attempt(self, call: Call, cheap_call: Call) -> ModelError | None:
        seen = self._failures
        if seen >= _FAILURES_TO_DOUBT:
            async with self._probing:
                if self._failures > seen:
                    return self._error
                if self._error and not self._error.maybe_billed:
                    return self._note(await call())
                if self._error:
                    return await self._after_time_outs(call, cheap_call)
        return self._note(await call())

    async def _after_time_outs(self, call: Call, cheap_call: Call) -> ModelError | None:
        """Each is charged in full, so a hanging model is not sent real work."""
        if self._pause and clock.now() < self._paused_until:
            return self._error
        if (error := await cheap_call()) and error.retryable:
            return self._note(error)
        # An overloaded model may answer the cheap call, and nothing else.
        if (error := self._note(await call())) and error.retryable and error.maybe_billed:
            self._pause = min(self._pause * 2 or _FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS)
            self._paused_until = clock.after(self._pause)
        return error

    def _note(self, error: ModelError | None) -> ModelError | None:
        if error and error.retryable:
            self._failures, self._error = self._failures + 1, error
        else:  # a refusal shows that it is there, too
            self._failures, self._error, self.is_lasting = 0, None, False
            self._pause = 0
        return error
