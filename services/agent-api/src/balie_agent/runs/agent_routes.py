"""Agents over REST."""

from fastapi import APIRouter

from balie_agent.runs.agents import Agents
from balie_contracts.base import Page
from balie_contracts.runs import Agent
from balie_kit.web.auth import StaffCaller


def agents_router(agents: Agents) -> APIRouter:
    router = APIRouter(prefix="/v1/agents", tags=["agents"])

    @router.get("", summary="List agents")
    async def list_agents(caller: StaffCaller) -> Page[Agent]:
        return Page(items=await agents.list(caller.account), next_cursor=None)

    @router.post("/{name}/pause", summary="Pause an agent")
    async def pause_agent(caller: StaffCaller, name: str) -> Agent:
        """It stops at once, and every customer who writes is left for a person."""
        return await agents.set_paused(caller, name, True)

    @router.post("/{name}/resume", summary="Let a paused agent work again")
    async def resume_agent(caller: StaffCaller, name: str) -> Agent:
        return await agents.set_paused(caller, name, False)

    return router
