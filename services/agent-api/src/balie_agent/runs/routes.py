"""Reading, following and cancelling runs, whichever channel they came from."""

from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, Query
from fastapi.responses import StreamingResponse
from fastapi.sse import KEEPALIVE_COMMENT, format_sse_event
from pydantic import AwareDatetime, Field
from sqlalchemy import select

from balie_agent.runs.results import first_id_since, has_result
from balie_agent.runs.service import Runs
from balie_agent.schema.runs import Run, Step
from balie_contracts import runs as wire
from balie_contracts.base import Page
from balie_kit import clock
from balie_kit.database import Database
from balie_kit.paging import newest_first
from balie_kit.web.auth import AnyCaller, StaffCaller

MAX_WAIT_SECONDS = 120
# Any of these can be moved to UTC without leaving the calendar.
Moment = Annotated[
    AwareDatetime, Field(ge=datetime(1970, 1, 1, tzinfo=UTC), lt=datetime(9999, 1, 1, tzinfo=UTC))
]
Wait = Annotated[
    Annotated[float, Field(ge=0, le=MAX_WAIT_SECONDS)] | Literal["true", "false"],
    Query(description=f"Seconds to wait for the run to end; `true` is {MAX_WAIT_SECONDS}."),
]


def _sent_event(name: str, data: dict[str, Any]) -> dict[str, Any]:
    as_json = {"type": "string", "contentMediaType": "application/json", "contentSchema": data}
    id = {"type": "string", "description": "Send it as `Last-Event-ID` to go on from here."}
    properties = {"event": {"const": name}, "id": id, "data": as_json}
    return {"title": name, "type": "object", "properties": properties, "required": [*properties]}


_STREAM = {
    "description": "Each event in the stream.",
    "oneOf": [
        _sent_event("step", wire.Progress.model_json_schema()),
        _sent_event("end", {"$ref": "#/components/schemas/Run"}),
    ],
}


def seconds_of(wait: float | str) -> float:
    return {"true": MAX_WAIT_SECONDS, "false": 0}[wait] if isinstance(wait, str) else wait


def runs_router(database: Database, runs: Runs) -> APIRouter:
    router = APIRouter(prefix="/v1/runs", tags=["runs"])

    @router.get("", summary="List runs")
    async def list_runs(
        caller: StaffCaller,
        status: wire.RunStatus | None = None,
        outcome: wire.Outcome | None = None,
        result: Annotated[
            wire.RunResult | None, Query(description="The count of the overview that it is in.")
        ] = None,
        since: Annotated[Moment | None, Query(description="Created at or after this time.")] = None,
        failure_reason: str | None = None,
        agent: str | None = None,
        conversation_id: str | None = None,
        cursor: str | None = None,
        limit: Annotated[int, Query(ge=1, le=200)] = 50,
    ) -> Page[wire.Run]:
        wanted = {
            "account": caller.account,
            "status": status,
            "outcome": outcome,
            "failure_reason": failure_reason,
            "agent": agent,
            "conversation_id": conversation_id,
        }
        query = select(Run).filter_by(**{name: value for name, value in wanted.items() if value})
        if result:
            query = query.where(has_result(result))
        if since:
            query = query.where(
                Run.id >= first_id_since(caller.account, since), Run.created_at >= since
            )
        found, next_cursor = await newest_first(database, query, Run.id, cursor, limit)
        return Page(items=list(map(wire.Run.model_validate, found)), next_cursor=next_cursor)

    @router.get("/{id}", summary="Get a run")
    async def get_run(caller: AnyCaller, id: str, wait: Wait = 0) -> wire.Run:
        run = await runs.get(caller.account, id)
        return wire.Run.model_validate(await runs.wait(run, seconds_of(wait)) if wait else run)

    @router.get("/{id}/steps", summary="Read a run step by step")
    async def list_steps(caller: StaffCaller, id: str) -> Page[wire.Step]:
        steps = await runs.steps(await runs.get(caller.account, id))
        return Page(items=list(map(wire.Step.model_validate, steps)), next_cursor=None)

    @router.post("/{id}/cancel", summary="Cancel a run")
    async def cancel_run(
        caller: AnyCaller,
        id: str,
        unless_acted: Annotated[
            bool, Query(description="Answer 409 if it has an effect that is open or done.")
        ] = False,
    ) -> wire.Run:
        """It makes no further model call or effect. An effect already under way is finished."""
        return wire.Run.model_validate(
            await runs.cancel(caller.account, id, unless_acted=unless_acted)
        )

    @router.get(
        "/{id}/events",
        summary="Follow a run",
        response_class=StreamingResponse,
        responses={200: {"content": {"text/event-stream": {"schema": _STREAM}}}},
    )
    async def follow_run(
        caller: AnyCaller,
        id: str,
        last_event_id: Annotated[
            int, Header(ge=-1, le=1_000_000, description="The last id seen, to go on from it.")
        ] = -1,
    ) -> StreamingResponse:
        """Server-sent events: a `step` for each step, then `end` with the run.

        Steps show progress only, since a draft is unchecked until the run ends.
        """
        await runs.get(caller.account, id)
        events = _events(runs, caller.account, id, last_event_id)
        headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        return StreamingResponse(events, media_type="text/event-stream", headers=headers)

    return router


async def _events(runs: Runs, account: str, id: str, position: int) -> AsyncIterator[bytes]:
    quiet_until = clock.now()
    async for run in runs.watch(account, id):
        for step in await runs.steps(run, after=position):
            if step.kind == "end" and not run.ended_at:
                break  # it ended between the two reads
            position = step.position
            name, data = _event(run, step)
            yield format_sse_event(data_str=data, event=name, id=str(position))
        if not run.ended_at and clock.now() >= quiet_until:
            quiet_until = clock.after(15)
            yield KEEPALIVE_COMMENT


def _event(run: Run, step: Step) -> tuple[str, str]:
    if step.kind == "end":
        return "end", wire.Run.model_validate(run).model_dump_json()
    tool = {"tool": step.data["name"], "result": step.data["result"]} if step.kind == "tool" else {}
    return "step", wire.Progress(kind=step.kind, **tool).model_dump_json(exclude_none=True)
