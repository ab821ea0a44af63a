"""One process of the agent API: its parts, and whether it does the work itself or wakes others."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import structlog

from balie_agent.adapters.arq_wakeups import ArqWakeups
from balie_agent.settings import Settings
from balie_agent.versions.store import REFRESH_SECONDS
from balie_agent.wiring.channels import build_channels
from balie_agent.wiring.console import build_console
from balie_agent.wiring.core import build_core
from balie_agent.wiring.gaps import build_gaps
from balie_agent.wiring.monitoring import build_monitoring
from balie_agent.wiring.privacy import build_privacy
from balie_agent.wiring.runtime import build_runtime
from balie_kit.work.ports import Chore
from balie_kit.work.worker import Worker, cancel
from balie_migrations import require_current


class Process:
    def __init__(self, settings: Settings, *, works: bool) -> None:
        self._works = works
        self._arq = ArqWakeups(url.get_secret_value()) if (url := settings.redis_url) else None
        self.core = core = build_core(settings, self._wake)
        self.parts = [
            build_runtime(core),
            build_channels(core),
            build_console(core),
            build_gaps(core),
            build_monitoring(core),
            build_privacy(core),
        ]
        self._worker = Worker(
            [queue for part in self.parts for queue in part.queues],
            [chore for part in self.parts for chore in part.chores],
        )

    def _wake(self, queue: str, id: str) -> None:
        if self._works:
            self._worker.wake(queue, id)
        elif self._arq:
            self._arq.wake(queue, id)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        structlog.contextvars.bind_contextvars(service="worker" if self._works else "agent")
        async with self.core.closing as closing:
            await require_current(self.core.database, "agent")
            await self.core.versions.start()
            # Also where no work is done: requests read the settings too.
            following = Chore("refresh_settings", REFRESH_SECONDS, self.core.versions.refresh)
            await closing.enter_async_context(Worker([], [following]).running(0))
            if self._works:
                drain_seconds = self.core.settings.drain_seconds
                await closing.enter_async_context(self._worker.running(drain_seconds))
            if arq := self._arq:
                relay = (
                    arq.receive_forever(self._worker.wake) if self._works else arq.send_forever()
                )
                closing.push_async_callback(cancel, [asyncio.create_task(relay)])
            yield
