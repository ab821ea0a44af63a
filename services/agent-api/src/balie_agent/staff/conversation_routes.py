"""Conversations: reading them, and everything that staff do in them."""

from typing import Annotated

from fastapi import APIRouter, Header, Path, Query

from balie_agent.staff.handling import Handling
from balie_agent.staff.reading import ConversationReader, Order, Wanted, describe_message
from balie_agent.staff.replies import Replies
from balie_contracts import conversations as wire
from balie_contracts.base import Page
from balie_contracts.templates import MessageTemplate
from balie_kit.web.auth import AnyCaller, StaffCaller

Limit = Annotated[int, Query(ge=1, le=200)]
MessageId = Annotated[int, Path(ge=0, lt=2**63)]
RetryKey = Annotated[
    str | None,
    Header(alias="Idempotency-Key", max_length=255, description="Makes a retry harmless."),
]


def conversations_router(
    reader: ConversationReader, handling: Handling, replies: Replies
) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["conversations"])

    @router.get("/workload", summary="Count what waits for staff")
    async def get_workload(caller: StaffCaller) -> wire.Workload:
        return await reader.workload(caller)

    @router.get("/colleagues", summary="List those who can be assigned a conversation")
    async def list_colleagues(caller: StaffCaller) -> Page[wire.Colleague]:
        return Page(items=await reader.colleagues(caller))

    @router.get("/run-inputs", summary="List the customers' messages that some runs read")
    async def list_run_inputs(
        caller: StaffCaller,
        run_id: Annotated[list[str], Query(max_length=200, description="May be repeated.")],
    ) -> Page[wire.Message]:
        return Page(items=await reader.read_by(caller, run_id))

    @router.get("/conversations", summary="List or search conversations")
    async def list_conversations(
        caller: StaffCaller,
        state: Annotated[list[wire.State] | None, Query(description="May be repeated.")] = None,
        assignee: str | None = None,
        agent: str | None = None,
        channel: str | None = None,
        customer_id: str | None = None,
        has_draft: bool | None = None,
        q: Annotated[
            str | None, Query(max_length=200, description="A name, phone, e-mail or words said.")
        ] = None,
        order: Order = "recent",
        cursor: str | None = None,
        limit: Limit = 50,
    ) -> Page[wire.Conversation]:
        wanted = Wanted(state or (), assignee, agent, channel, customer_id, has_draft, q)
        return await reader.conversations(caller, wanted, order, cursor, limit)

    @router.get("/conversations/{id}", summary="Get a conversation, its customer and its window")
    async def get_conversation(caller: AnyCaller, id: str) -> wire.Conversation:
        return await reader.conversation(caller, id)

    @router.get("/conversations/{id}/messages", summary="List its messages, newest first")
    async def list_messages(
        caller: AnyCaller, id: str, cursor: str | None = None, limit: Limit = 50
    ) -> Page[wire.Message]:
        """A service key gets only what the customer can see: no notes and no drafts."""
        return await reader.messages(caller, id, cursor, limit)

    @router.post("/conversations/{id}/messages", status_code=201, summary="Reply to the customer")
    async def send_reply(
        caller: StaffCaller, id: str, reply: wire.Reply, key: RetryKey = None
    ) -> wire.Message:
        """Takes the conversation over. Once the reply window has closed, it needs a template."""
        return describe_message(await replies.reply(caller, id, reply, key))

    @router.get("/conversations/{id}/templates", summary="List the templates that it can be sent")
    async def list_conversation_templates(caller: StaffCaller, id: str) -> Page[MessageTemplate]:
        return Page(items=await replies.templates(caller, id))

    @router.post("/conversations/{id}/notes", status_code=201, summary="Add a private note")
    async def add_note(
        caller: StaffCaller, id: str, note: wire.Note, key: RetryKey = None
    ) -> wire.Message:
        return describe_message(await replies.note(caller, id, note.text, key))

    @router.post("/conversations/{id}/drafts/{message_id}/send", summary="Send the bot's draft")
    async def send_draft(
        caller: StaffCaller, id: str, message_id: MessageId, edit: wire.DraftEdit | None = None
    ) -> wire.Message:
        """Takes over like any reply, except from a draft-only agent, which goes on drafting."""
        text = edit.text if edit else None
        return describe_message(await replies.send_draft(caller, id, message_id, text))

    @router.delete(
        "/conversations/{id}/drafts/{message_id}", status_code=204, summary="Discard a draft"
    )
    async def discard_draft(caller: StaffCaller, id: str, message_id: MessageId) -> None:
        await replies.discard_draft(caller, id, message_id)

    @router.post("/conversations/{id}/take-over", summary="Take over from the bot")
    async def take_over(
        caller: StaffCaller, id: str, options: wire.TakeOver | None = None
    ) -> wire.Conversation:
        """The bot sends and does nothing more. 409 names who has it, unless `force` is set."""
        await handling.take_over(caller, id, force=bool(options and options.force))
        return await reader.conversation(caller, id)

    @router.post("/conversations/{id}/assign", summary="Give it to a colleague")
    async def assign_conversation(
        caller: StaffCaller, id: str, assignment: wire.Assignment
    ) -> wire.Conversation:
        """As if they took it over. 409 names who else has it, unless `force` is set."""
        await handling.assign_to_colleague(caller, id, assignment)
        return await reader.conversation(caller, id)

    @router.post("/conversations/{id}/hand-back", summary="Let the bot carry on")
    async def hand_back(caller: StaffCaller, id: str) -> wire.Conversation:
        """The bot answers whatever the customer wrote since the last reply by staff."""
        await handling.hand_back(caller, id)
        return await reader.conversation(caller, id)

    @router.post("/conversations/{id}/resolve", summary="Mark the matter as dealt with")
    async def resolve_conversation(
        caller: StaffCaller, id: str, resolution: wire.Resolution | None = None
    ) -> wire.Conversation:
        """Drops its drafts and sends nothing. The bot answers the customer's next message."""
        await handling.resolve(caller, id, resolution.last_seen_message_id if resolution else None)
        return await reader.conversation(caller, id)

    return router
