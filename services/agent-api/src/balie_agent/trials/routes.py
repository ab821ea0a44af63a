"""Trials over REST."""

from typing import Annotated

from fastapi import APIRouter, Query

from balie_agent.trials.service import Trials
from balie_contracts import trials as wire
from balie_contracts.base import Page
from balie_kit.web.auth import StaffCaller


def trials_router(trials: Trials) -> APIRouter:
    router = APIRouter(prefix="/v1/agents/{name}", tags=["agents"])

    @router.post("/trials", summary="Try what an agent would answer")
    async def run_trial(caller: StaffCaller, name: str, request: wire.TrialRequest) -> wire.Trial:
        """It looks things up for real, but changes, sends and stores nothing. The model is paid."""
        return await trials.run(caller, name, request)

    @router.get("/questions", summary="List recent real questions, to try again")
    async def list_real_questions(
        caller: StaffCaller, name: str, limit: Annotated[int, Query(ge=1, le=50)] = 10
    ) -> Page[wire.RealQuestion]:
        return Page(items=await trials.questions(caller.account, name, limit))

    return router
