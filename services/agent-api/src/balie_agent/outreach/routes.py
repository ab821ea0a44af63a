"""Starting a conversation from the business's side."""

from typing import Annotated

from fastapi import APIRouter, Header, Query, Response

from balie_agent.outreach.service import Outreaches
from balie_contracts import outreach as wire
from balie_contracts.base import Page
from balie_kit.web.auth import AnyCaller, StaffCaller


def outreach_router(outreaches: Outreaches) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["conversations"])

    @router.post("/conversations", status_code=201, summary="Write to a customer first")
    async def start_conversation(
        caller: AnyCaller,
        request: wire.OutreachRequest,
        response: Response,
        idempotency_key: Annotated[
            str | None, Header(max_length=255, description="Makes a retry harmless.")
        ] = None,
    ) -> wire.Outreach:
        """Sends a template, now or at `send_at`. The agent answers what the customer writes back.

        It is 409 for a customer who opted out, and 429 past the account's daily limit.
        """
        outreach = await outreaches.start(caller, request, idempotency_key)
        response.headers["Location"] = f"/v1/outreach/{outreach.id}"
        return outreach

    @router.get("/senders", summary="List the numbers from which the business can write first")
    async def list_senders(caller: StaffCaller) -> Page[wire.Sender]:
        return Page(items=outreaches.senders(caller.account))

    @router.get("/outreach", summary="List the messages with which the business wrote first")
    async def list_outreach(
        caller: StaffCaller,
        scheduled: Annotated[
            bool, Query(description="Only those that wait for their time.")
        ] = False,
        cursor: str | None = None,
        limit: Annotated[int, Query(ge=1, le=200)] = 50,
    ) -> Page[wire.Outreach]:
        return await outreaches.list(caller.account, scheduled, cursor, limit)

    @router.get("/outreach/{id}", summary="See what became of one")
    async def get_outreach(caller: AnyCaller, id: str) -> wire.Outreach:
        return await outreaches.get(caller.account, id)

    @router.post("/outreach/{id}/cancel", summary="Cancel one that has not left")
    async def cancel_outreach(caller: AnyCaller, id: str) -> wire.Outreach:
        return await outreaches.cancel(caller.account, id)

    return router
