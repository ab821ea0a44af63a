"""The first-run checklist."""

from fastapi import APIRouter

from balie_agent.checkups.checklist import Checklist
from balie_contracts.base import Page
from balie_contracts.health import SetupStep, StepName
from balie_kit.web.auth import AdminCaller


def setup_router(checklist: Checklist) -> APIRouter:
    router = APIRouter(prefix="/v1/setup", tags=["health"])

    @router.get("", summary="List the steps of setting up")
    async def list_setup_steps(caller: AdminCaller) -> Page[SetupStep]:
        return Page(items=await checklist.steps(caller.account))

    @router.post("/{step}/check", summary="Try what a step has set up")
    async def check_setup_step(caller: AdminCaller, step: StepName) -> SetupStep:
        """With the checks of `balie doctor`. `model` makes a few paid calls, once a minute."""
        return await checklist.check(caller.account, step)

    return router
