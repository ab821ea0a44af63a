"""Runs whose model may take minutes to respond."""

import asyncio
from typing import Any

import httpx

# Runs start one at a time, so that their searches do not queue up and time out.
_starting = asyncio.Lock()
_POLL_SECONDS = 5


async def start(api: httpx.AsyncClient, text: str, **fields: Any) -> dict[str, Any]:
    async with _starting:
        response = await api.post("/v1/runs", json={"input": text, **fields})
        run: dict[str, Any] = response.raise_for_status().json()
        steps = f"/v1/runs/{run['id']}/steps"
        while not (await api.get(steps)).json()["items"]:  # noqa: ASYNC110
            await asyncio.sleep(0.1)
    return run


async def ended(api: httpx.AsyncClient, run: dict[str, Any]) -> dict[str, Any]:
    while not run["ended_at"]:
        await asyncio.sleep(_POLL_SECONDS)
        run = (await api.get(f"/v1/runs/{run['id']}")).raise_for_status().json()
    return run
