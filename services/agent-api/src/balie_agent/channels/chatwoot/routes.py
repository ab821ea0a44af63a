"""The address that a Chatwoot agent bot is given."""

from typing import Any

from fastapi import APIRouter, Request
from pydantic import Field

from balie_agent.channels.chatwoot.webhook import Webhook
from balie_contracts.base import ResponseModel
from balie_kit.keys import DEFAULT_ACCOUNT

# The signature is over the bytes as they came, so FastAPI must not parse them.
_SIGNED: dict[str, Any] = {
    "description": "Needs the `X-Chatwoot-Signature` and `X-Chatwoot-Timestamp` headers. Answers"
    " once the event is stored, and with 500 if it could not be.",
    "openapi_extra": {
        "requestBody": {
            "required": True,
            "content": {"application/json": {"schema": {"type": "object"}}},
        }
    },
}


class ChatwootReceipt(ResponseModel):
    stored: bool = Field(description="False for a duplicate, or an event that Balie does not use.")


def webhook_router(webhook: Webhook) -> APIRouter:
    router = APIRouter(tags=["chatwoot"])
    path, account_path = "/webhooks/chatwoot", "/webhooks/chatwoot/{account}"

    @router.post(path, summary="Receive an event from Chatwoot", **_SIGNED)
    async def receive_chatwoot_event(request: Request) -> ChatwootReceipt:
        return await receive_account_chatwoot_event(DEFAULT_ACCOUNT, request)

    @router.post(account_path, summary="Receive an event from Chatwoot for an account", **_SIGNED)
    async def receive_account_chatwoot_event(account: str, request: Request) -> ChatwootReceipt:
        timestamp = request.headers.get("x-chatwoot-timestamp", "")
        signature = request.headers.get("x-chatwoot-signature", "")
        new = await webhook.receive(account, await request.body(), timestamp, signature)
        return ChatwootReceipt(stored=bool(new))

    return router
