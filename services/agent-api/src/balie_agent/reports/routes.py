"""The overview, the gaps and the golden set."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from balie_agent.reports.gaps.closing import GapClosing
from balie_agent.reports.gaps.drafts import Drafts
from balie_agent.reports.gaps.listing import GapList
from balie_agent.reports.golden import GoldenSet, marks
from balie_agent.reports.overview import Overviews
from balie_agent.schema.staff import GoldenMark
from balie_contracts import reports as wire
from balie_contracts.base import Page
from balie_contracts.conversations import HandoffCause
from balie_contracts.overview import ConversationResult, CountedConversation, Overview
from balie_kit.database import Database
from balie_kit.paging import newest_first
from balie_kit.web.auth import StaffCaller

Days = Annotated[int, Query(ge=1, le=90)]
MessageId = Annotated[int, Path(ge=0, lt=2**63)]
_JSON_LINES = "application/jsonl"


def reports_router(database: Database, overviews: Overviews, golden: GoldenSet) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["reports"])

    @router.get("/overview", summary="Sum up the last days' conversations and runs")
    async def get_overview(
        caller: StaffCaller, days: Days = 7, agent: str | None = None
    ) -> Overview:
        return await overviews.of(caller.account, agent, days)

    @router.get("/overview/conversations", summary="List the conversations behind a count")
    async def list_counted_conversations(
        caller: StaffCaller,
        result: Annotated[list[ConversationResult], Query(default_factory=list)],
        cause: HandoffCause | None = None,
        days: Days = 7,
        agent: str | None = None,
        cursor: str | None = None,
        limit: Annotated[int, Query(ge=1, le=200)] = 50,
    ) -> Page[CountedConversation]:
        """Newest first. Repeat `result` to get several."""
        return await overviews.conversations(
            caller.account, agent, days, result, cause, cursor, limit
        )

    @router.get("/golden", summary="List the questions marked for the golden set")
    async def list_golden_marks(
        caller: StaffCaller,
        conversation_id: str | None = None,
        cursor: str | None = None,
        limit: Annotated[int, Query(ge=1, le=200)] = 50,
    ) -> Page[wire.GoldenMark]:
        query = marks(caller.account, conversation_id=conversation_id)
        found, next_cursor = await newest_first(database, query, GoldenMark.id, cursor, limit)
        return Page(items=list(map(wire.GoldenMark.model_validate, found)), next_cursor=next_cursor)

    @router.get(
        "/golden/export",
        summary="Download the golden set",
        response_class=Response,
        responses={200: {"content": {_JSON_LINES: {"schema": {"type": "string"}}}}},
    )
    async def export_golden_set(caller: StaffCaller, collection: str | None = None) -> Response:
        """JSON Lines, as `balie calibrate` and `balie eval` read them."""
        return Response(
            await golden.export(caller.account, collection),
            media_type=_JSON_LINES,
            headers={"Content-Disposition": 'attachment; filename="questions.jsonl"'},
        )

    @router.put("/golden/{message_id}", summary="Mark a customer's question for the golden set")
    async def mark_golden(
        caller: StaffCaller, message_id: MessageId, label: wire.GoldenLabel
    ) -> wire.GoldenMark:
        return wire.GoldenMark.model_validate(await golden.mark(caller, message_id, label))

    @router.delete("/golden/{message_id}", status_code=204, summary="Take a question out again")
    async def unmark_golden(caller: StaffCaller, message_id: MessageId) -> None:
        await golden.unmark(caller, message_id)

    return router


def gaps_router(gaps: GapList, closing: GapClosing, drafts: Drafts) -> APIRouter:
    router = APIRouter(prefix="/v1/gaps", tags=["reports"])

    @router.get("", summary="List unanswered questions, grouped by meaning")
    async def list_gaps(caller: StaffCaller, days: Days = 30) -> Page[wire.Gap]:
        """From each agent's newest 1,000 questions that are still open."""
        return Page(items=await gaps.open(caller.account, days))

    @router.post("/answer", status_code=201, summary="Close a gap with a new document")
    async def answer_gap(caller: StaffCaller, answer: wire.GapAnswer) -> wire.GapDocument:
        """The questions become its wordings. Nothing is sent to those who asked."""
        return await closing.answer(caller, answer)

    @router.post("/attach", summary="Close a gap with a document that is already there")
    async def attach_gap(caller: StaffCaller, link: wire.GapAttachment) -> wire.GapDocument:
        """The questions become its wordings."""
        return await closing.attach(caller, link)

    @router.post("/draft", summary="Have the model draft an answer from what staff replied")
    async def draft_gap_answer(caller: StaffCaller, gap: wire.GapChoice) -> wire.GapDraft:
        """One paid call, within the agent's daily cap. Nothing is stored."""
        return await drafts.write(caller, gap)

    @router.post("/merge", status_code=204, summary="Say that several gaps ask the same")
    async def merge_gaps(caller: StaffCaller, merge: wire.GapMerge) -> None:
        await closing.merge(caller, merge.run_ids)

    @router.post("/dismiss", status_code=204, summary="Close a gap with no answer")
    async def dismiss_gap(caller: StaffCaller, dismissal: wire.GapDismissal) -> None:
        await closing.dismiss(caller, dismissal.run_ids)

    return router
