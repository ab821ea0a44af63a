"""Approvals, and effects of unknown outcome."""

from typing import Annotated, get_args

from fastapi import APIRouter, Query
from sqlalchemy import select

from balie_agent.effects.approvals import as_approvals
from balie_agent.effects.decisions import Decisions
from balie_agent.schema.effects import Effect
from balie_contracts import effects as wire
from balie_contracts.base import Page
from balie_kit.database import Database
from balie_kit.errors import NotFound
from balie_kit.paging import newest_first
from balie_kit.web.auth import StaffCaller


def effects_router(database: Database, decisions: Decisions) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["approvals"])

    @router.get("/approvals", summary="List approvals")
    async def list_approvals(
        caller: StaffCaller,
        status: wire.ApprovalStatus | None = None,
        cursor: str | None = None,
        limit: Annotated[int, Query(ge=1, le=200)] = 50,
    ) -> Page[wire.Approval]:
        query = select(Effect).filter_by(account=caller.account)
        query = query.where(
            Effect.approval.in_([status] if status else get_args(wire.ApprovalStatus))
        )
        effects, next_cursor = await newest_first(database, query, Effect.id, cursor, limit)
        return Page(items=await as_approvals(database, effects), next_cursor=next_cursor)

    @router.get("/approvals/{id}", summary="Get an approval")
    async def get_approval(caller: StaffCaller, id: str) -> wire.Approval:
        async with database.read() as session:
            effect = await session.scalar(select(Effect).filter_by(account=caller.account, id=id))
        if effect is None or effect.approval is None:
            raise NotFound("There is no approval with this id.")
        return (await as_approvals(database, [effect]))[0]

    @router.post("/approvals/{id}/approve", summary="Approve an action")
    async def approve(
        caller: StaffCaller, id: str, decision: wire.Decision | None = None
    ) -> wire.Approval:
        """A worker checks its conditions again, carries it out and tells the customer."""
        effect = await decisions.decide(caller, id, True, decision.reason if decision else None)
        return (await as_approvals(database, [effect]))[0]

    @router.post("/approvals/{id}/reject", summary="Reject an action")
    async def reject(
        caller: StaffCaller, id: str, decision: wire.Decision | None = None
    ) -> wire.Approval:
        effect = await decisions.decide(caller, id, False, decision.reason if decision else None)
        return (await as_approvals(database, [effect]))[0]

    @router.get("/effects", summary="List the ledger of effects")
    async def list_effects(
        caller: StaffCaller,
        status: wire.EffectStatus | None = None,
        conversation_id: str | None = None,
        run_id: str | None = None,
        cursor: str | None = None,
        limit: Annotated[int, Query(ge=1, le=200)] = 50,
    ) -> Page[wire.Effect]:
        wanted = {
            "account": caller.account,
            "status": status,
            "conversation_id": conversation_id,
            "run_id": run_id,
        }
        query = select(Effect).filter_by(**{name: value for name, value in wanted.items() if value})
        effects, next_cursor = await newest_first(database, query, Effect.id, cursor, limit)
        return Page(items=list(map(wire.Effect.model_validate, effects)), next_cursor=next_cursor)

    @router.post("/effects/{id}/settle", summary="Say whether an unknown effect happened")
    async def settle_effect(
        caller: StaffCaller, id: str, settlement: wire.Settlement
    ) -> wire.Effect:
        """If it did not happen, its business key is free again. The customer is told either way."""
        return wire.Effect.model_validate(await decisions.settle(caller, id, settlement))

    return router
