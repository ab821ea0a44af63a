"""Saved replies, which all staff of an account share."""

from fastapi import APIRouter

from balie_agent.staff.saved_replies import SavedReplies
from balie_contracts.base import Page
from balie_contracts.saved_replies import SavedReply, SavedReplyRequest
from balie_kit.web.auth import StaffCaller


def saved_replies_router(replies: SavedReplies) -> APIRouter:
    router = APIRouter(prefix="/v1/saved-replies", tags=["conversations"])

    @router.get("", summary="List the saved replies, by title")
    async def list_saved_replies(caller: StaffCaller) -> Page[SavedReply]:
        found = await replies.all(caller.account)
        return Page(items=[SavedReply.model_validate(each) for each in found])

    @router.post("", status_code=201, summary="Save a reply")
    async def add_saved_reply(caller: StaffCaller, body: SavedReplyRequest) -> SavedReply:
        return SavedReply.model_validate(await replies.add(caller, body))

    @router.put("/{id}", summary="Change a saved reply")
    async def replace_saved_reply(
        caller: StaffCaller, id: str, body: SavedReplyRequest
    ) -> SavedReply:
        return SavedReply.model_validate(await replies.replace(caller, id, body))

    @router.delete("/{id}", status_code=204, summary="Delete a saved reply")
    async def delete_saved_reply(caller: StaffCaller, id: str) -> None:
        await replies.delete(caller, id)

    return router
