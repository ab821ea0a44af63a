"""The way in for a calling service."""

from typing import Annotated

from fastapi import APIRouter, Header, Response

from balie_agent.channels.rest.ratings import Ratings
from balie_agent.channels.rest.requests import Requests
from balie_agent.runs.reading import RunReader
from balie_agent.runs.routes import Wait, seconds_of
from balie_contracts import runs as wire
from balie_kit.web.auth import AnyCaller


def rest_router(requests: Requests, ratings: Ratings, runs: RunReader) -> APIRouter:
    router = APIRouter(prefix="/v1/runs", tags=["runs"])

    @router.post(
        "",
        status_code=202,
        summary="Start a run",
        responses={200: {"model": wire.Run, "description": "With `wait`: the run has ended."}},
    )
    async def start_run(
        caller: AnyCaller,
        request: wire.RunRequest,
        response: Response,
        wait: Wait = 0,
        idempotency_key: Annotated[
            str | None,
            Header(max_length=255, description="Any text that is unique to this request."),
        ] = None,
    ) -> wire.Run:
        """The same `Idempotency-Key` and body give the first run again; another body is refused."""
        run = await requests.start(caller, request, idempotency_key)
        if seconds := seconds_of(wait):
            run = await runs.wait(run, seconds)
            response.status_code = 200 if run.ended_at else 202
        response.headers["Location"] = f"/v1/runs/{run.id}"
        return wire.Run.model_validate(run)

    @router.post("/{id}/feedback", summary="Say whether a run's answer helped the customer")
    async def give_feedback(
        caller: AnyCaller, id: str, feedback: wire.Feedback
    ) -> wire.FeedbackResult:
        """If it did not, a person is asked for. No model is called."""
        return await ratings.take(caller.account, id, feedback.helped)

    return router
