"""All that Balie does again and again, each as one call on an agent API in this process."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any
from unittest.mock import patch

import httpx

from balie_agent.app import create_app
from balie_agent.settings import Settings
from balie_agent.wiring.process import Process
from balie_kit import clock
from benchmarks.rig import require
from benchmarks.webhook_load import NUMBER, SECRET, Sink, whatsapp_at
from benchmarks.year.tables import id_of, key_of, phone_of
from tests.fakes import webhooks

Task = Callable[[], Awaitable[object]]

CONFIG = {
    "whatsapp": {"quiet_seconds": 0},
    "retention_days": 400,
    "handoff": {"return_after_idle_hours": 10_000},
    "agents": {"support": {"collection": None}},
}
_CONVERSATION, _RUN = id_of("conv", 0), id_of("run", 4) + "1"
_IS_FOR_META = re.compile("^/webhooks/|/templates$")
# By the part of the path that comes before it.
_IDS = {
    "conversations": _CONVERSATION,
    "messages": str(key_of(0) * 6),
    "runs": _RUN,
    "approvals": id_of("eff", 4),
    "effects": id_of("eff", 4),
    "outreach": id_of("out", 5),
    "customers": id_of("cust", 0),
    "agents": "support",
    "knowledge": "default",
}
# Every route is asked for plainly, and some also with these, as the console's filters do.
_QUERIES = {
    "/v1/conversations": [
        "state=waiting&order=longest_waiting",
        "state=human&assignee=Ana",
        "has_draft=true",
        f"customer_id={id_of('cust', 0)}",
        "cursor={page 2}",
    ],
    "/v1/runs": [
        *(f"status={each}" for each in ("running", "completed", "failed", "cancelled")),
        *(f"result={each}&since={{week}}" for each in ("answered", "declined", "under_way")),
        *(f"result={each}" for each in ("handed_off", "failed", "cancelled", "under_way")),
        "failure_reason=model_unavailable&since={week}",
        "failure_reason=turn_limit",
        "agent=seldom-used",
        f"conversation_id={_CONVERSATION}",
        "cursor={page 2}",
    ],
    "/v1/run-inputs": [f"run_id={_RUN}"],
    "/v1/approvals": ["status=pending", "status=approved"],
    "/v1/effects": ["status=unknown", f"conversation_id={_CONVERSATION}"],
    "/v1/outreach": ["scheduled=true"],
    "/v1/golden": [f"conversation_id={_CONVERSATION}"],
    "/v1/overview": ["days=1", "days=30"],
    "/v1/overview/conversations": ["days=30&result=handed_off"],
}


@dataclass
class Site:
    """Its worker's loops do not run, so each task does its own work and no other."""

    client: httpx.AsyncClient
    worker: Process
    meta: Sink
    paths: list[str]
    unanswered: list[str] = field(default_factory=list)
    _numbers: "count[int]" = field(default_factory=count)

    async def tasks(self) -> dict[str, Task]:
        chores = {each.name: each.run for part in self.worker.parts for each in part.chores}
        queues = {each.name: each for part in self.worker.parts for each in part.queues}
        return {
            **await self._pages(),
            **{f"sweep {name}": run for name, run in chores.items()},
            **{f"sweep {name} queue": partial(each.claim, 1) for name, each in queues.items()},
            "a new customer's message": lambda: self._message(-next(self._numbers) - 1),
            "a known customer's message": lambda: self._message(10 * next(self._numbers) + 7),
            "finding a person": partial(self._about, "find", email="ana@example.com", n=1),
            "exporting a person": partial(self._about, "export", n=1),
            "erasing a person": lambda: self._about("erase", n=10 * next(self._numbers) + 8),
        }

    async def get(self, url: str) -> Any:
        response = await self.client.get(url)
        require(response.is_success, f"{url} answered {response.text}")
        return response

    async def _pages(self) -> dict[str, Task]:
        pages: dict[str, Task] = {}
        for path in self.paths:
            plain = re.sub(r"(\w+)/\{\w+\}", lambda m: f"{m[1]}/{_IDS.get(m[1], '-')}", path)
            first = await self.client.get(plain)
            if first.is_success:
                pages[path] = partial(self.get, plain)
            elif path not in _QUERIES:
                self.unanswered.append(path)
            for query in _QUERIES.get(path, ()):
                filled = query.replace("{week}", f"{clock.after(-7 * 86400):%Y-%m-%dT%H:%MZ}")
                if "{page 2}" in query:
                    filled = query.replace("{page 2}", first.json()["next_cursor"])
                pages[f"{path}?{query}"] = partial(self.get, f"{plain}?{filled}")
        return pages

    async def _about(self, action: str, n: int, **more: str) -> None:
        person = {"phone": f"+{phone_of(n)}", **more}
        response = await self.client.post(f"/v1/customers/{action}", json=person)
        require(response.is_success, f"{action} answered {response.status_code}")

    async def _message(self, n: int) -> None:
        """From the webhook to Meta's receipt for the reply, and into the search index."""
        customer = webhooks.User("Ana", phone_of(n), f"BR.{key_of(n)}")
        await self._deliver(webhooks.text("Oi", sender=customer))
        require(self.meta.replies[-1][0] == key_of(n), "A message got no reply.")
        await self._deliver(webhooks.status(self.meta.last_id, "read", to=customer))
        for part in self.worker.parts:
            for chore in part.chores:
                if chore.name == "index_conversations":
                    await chore.run()

    async def _deliver(self, item: Any) -> None:
        signed = webhooks.signed(webhooks.webhook(item, phone_number_id=NUMBER), SECRET)
        (await self.client.post("/webhooks/whatsapp", **signed)).raise_for_status()
        await self._work_a_round()  # the inbox's own work may leave it no job to show
        while await self._work_a_round():
            pass

    async def _work_a_round(self) -> int:
        done = 0
        for queue in (each for part in self.worker.parts for each in part.queues):
            jobs = (await queue.claim(queue.capacity)).jobs
            done += len(await asyncio.gather(*map(queue.work, jobs)))
        return done


@asynccontextmanager
async def site(settings: Settings, page_size: int | None = None) -> AsyncIterator[Site]:
    meta = Sink()
    server = await asyncio.start_server(meta.serve, "127.0.0.1", 0)
    with patch.dict(os.environ, whatsapp_at(server)):
        app, worker = create_app(settings, works=False), Process(settings, works=False)
    paths = [path for path, methods in app.openapi()["paths"].items() if "get" in methods]
    assert settings.admin_key

    async def limit(request: httpx.Request) -> None:
        if page_size and "limit" not in request.url.params:
            request.url = request.url.copy_add_param("limit", page_size)

    client = httpx.AsyncClient(
        transport=httpx.ASGITransport(app),
        base_url="http://balie",
        headers={"Authorization": f"Bearer {settings.admin_key.get_secret_value()}"},
        event_hooks={"request": [limit]},
    )
    async with server, app.router.lifespan_context(app), worker.running(), client:
        yield Site(client, worker, meta, [path for path in paths if not _IS_FOR_META.search(path)])
