"""What the console's banner shows."""

from fastapi import APIRouter

from balie_agent.health.troubles import Troubles
from balie_contracts.base import Page
from balie_contracts.health import Trouble
from balie_kit.web.auth import StaffCaller


def health_router(troubles: Troubles) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["health"])

    @router.get("/troubles", summary="List what is wrong right now")
    async def list_troubles(caller: StaffCaller) -> Page[Trouble]:
        """The worst first. Empty while all is well."""
        return Page(items=await troubles.of(caller.account))

    return router
