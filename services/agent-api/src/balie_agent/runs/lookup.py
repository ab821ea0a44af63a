"""What a run asks of the RAG API before it calls a model. A hung API holds no run for long."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TypeVar

import structlog

from balie_agent.agent.calls import Search
from balie_agent.agent.escalation import Escalation, Screening
from balie_agent.runs.case import Case
from balie_agent.tools.ports import Knowledge
from balie_agent.tools.search import search
from balie_contracts.rag import MAX_QUERY_CHARACTERS, Passage
from balie_kit.errors import Unavailable

log = structlog.get_logger()

T = TypeVar("T")

_AT_ONCE = 50
_PATIENCE_SECONDS = 20
# Once a call has timed out, the next ones do not each sit through the same wait.
_SHORT_PATIENCE_SECONDS, _IMPATIENT_FOR_SECONDS = 3, 30
RETRY_DELAYS = (0.5, 2)  # long enough for a connection that went stale, or a blip
# Whether a collection goes to the model whole is asked again after this long.
_MODE_SECONDS = 10


class Lookup:
    """Each `deadline` is the run's, on the event loop's clock."""

    def __init__(self, knowledge: Knowledge, *, has_judge: bool) -> None:
        self._knowledge = knowledge
        self._has_judge = has_judge
        self._escalation = Escalation(knowledge)
        self._searched_until: dict[tuple[str, str], float] = {}
        self._impatient_until = 0.0
        self._turns = asyncio.Semaphore(_AT_ONCE)

    async def screen(self, case: Case, text: str, deadline: float) -> Screening:
        screen = partial(
            self._escalation.screen, case.run.account, case.agent.always_escalate, text
        )
        return await self._in_time(screen, deadline) or await screen(embeds=False)

    async def search(
        self, case: Case, question: str, history: Sequence[str], deadline: float
    ) -> Search | None:
        if (early := case.run.prefetched) and early["query"] == question[:MAX_QUERY_CHARACTERS]:
            return Search.model_validate(early)
        return await self._in_time(partial(self._search, case, question, history), deadline)

    async def whole_collection(self, case: Case, deadline: float) -> list[Passage]:
        account, collection = case.run.account, case.agent.collection
        if not collection or _now() < self._searched_until.get((account, case.run.agent), 0):
            return []
        asking = partial(self._knowledge.whole, account, collection, case.agent.filter)
        whole = await self._in_time(asking, deadline)
        if whole and whole.is_for_model(has_judge=self._has_judge):
            return whole.passages
        self._searched_until[account, case.run.agent] = _now() + _MODE_SECONDS
        return []

    async def _search(self, case: Case, question: str, history: Sequence[str]) -> Search:
        delays = list(RETRY_DELAYS)
        asking = partial(search, self._knowledge, case.run.account, case.agent)
        while True:
            try:
                return await asking(question, case.language, history, has_judge=self._has_judge)
            except Unavailable:
                if not delays:
                    raise
            await asyncio.sleep(delays.pop(0))

    async def _in_time(self, call: Callable[[], Awaitable[T]], deadline: float) -> T | None:
        """Most of the run's time is kept for the model and its other tools."""
        try:
            # A crowd waits here, so that its own queue is not taken for a hung API.
            async with asyncio.timeout((deadline - _now()) / 3), self._turns:
                is_impatient = _now() < self._impatient_until
                patience = _SHORT_PATIENCE_SECONDS if is_impatient else _PATIENCE_SECONDS
                async with asyncio.timeout(patience):
                    return await call()
        except TimeoutError:
            if _now() >= self._impatient_until:
                self._impatient_until = _now() + _IMPATIENT_FOR_SECONDS
            log.warning("search_unavailable", cause="The RAG API did not answer in time.")
        except Unavailable as error:
            log.warning("search_unavailable", cause=str(error))
        return None


def _now() -> float:
    return asyncio.get_running_loop().time()
