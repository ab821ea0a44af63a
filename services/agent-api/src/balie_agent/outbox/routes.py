"""Describes, for the OpenAPI document, what Balie posts to event webhooks."""

from typing import Annotated

from fastapi import APIRouter, Header

from balie_contracts.events import Event


def describe_event_webhooks(webhooks: APIRouter) -> None:
    """Takes the application's `webhooks`."""

    @webhooks.post("event", summary="Something happened in an account", tags=["events"])
    def post_event(
        event: Event,
        webhook_id: Annotated[str, Header(description="The event's id.")],
        webhook_timestamp: Annotated[int, Header(description="Of this attempt, in Unix seconds.")],
        webhook_signature: Annotated[str, Header(description="As in Standard Webhooks.")],
    ) -> None:
        """Answer with a 2xx within 10 seconds. Anything else is tried again for 27 hours."""
