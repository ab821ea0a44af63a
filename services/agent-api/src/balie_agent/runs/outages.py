"""Whether a model is failing, as all the runs of a process have seen it."""

import asyncio
from collections.abc import Awaitable, Callable

from balie_kit.llm.port import ModelError

Call = Callable[[], Awaitable[ModelError | None]]

_FAILURES_TO_DOUBT = 2


class Outage:
    """While a model is in doubt one call at a time goes out, and the others share its result."""

    def __init__(self) -> None:
        # Some run has used up its retries, so the next customers do not sit through them.
        self.is_lasting = False
        self._failures = 0  # in a row
        self._error: ModelError | None = None
        self._probing = asyncio.Lock()

    async def attempt(self, call: Call, cheap_call: Call) -> ModelError | None:
        seen = self._failures
        if seen >= _FAILURES_TO_DOUBT:
            async with self._probing:
                if self._failures > seen:
                    return self._error
                if self._error and not self._error.maybe_billed:
                    return self._note(await call())
                # Each time-out is charged in full, so a hanging model is not sent real work.
                error = self._note(await cheap_call()) if self._error else None
                if error and error.retryable:
                    return error
        return self._note(await call())

    def _note(self, error: ModelError | None) -> ModelError | None:
        if error and error.retryable:
            self._failures, self._error = self._failures + 1, error
        else:  # a refusal shows that it is there, too
            self._failures, self._error, self.is_lasting = 0, None, False
        return error
