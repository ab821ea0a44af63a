"""Meta's webhook, and the templates that staff can send."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import PlainTextResponse

from balie_agent.channels.ports import Channel
from balie_agent.channels.whatsapp.webhook import Webhook
from balie_contracts.base import Page
from balie_contracts.templates import MessageTemplate
from balie_kit.errors import Forbidden
from balie_kit.keys import DEFAULT_ACCOUNT
from balie_kit.web.auth import StaffCaller

Mode = Annotated[str, Query(alias="hub.mode")]
VerifyToken = Annotated[str, Query(alias="hub.verify_token")]
Challenge = Annotated[str, Query(alias="hub.challenge")]

_HANDSHAKE: dict[str, Any] = {"response_class": PlainTextResponse}
# The signature is over the bytes as they came, so FastAPI must not parse them.
_SIGNED: dict[str, Any] = {
    "response_class": Response,
    "description": "Needs Meta's `X-Hub-Signature-256` header. Answers once every item is stored.",
    "openapi_extra": {
        "requestBody": {
            "required": True,
            "content": {"application/json": {"schema": {"type": "object"}}},
        }
    },
}


def webhook_router(webhook: Webhook) -> APIRouter:
    router = APIRouter(tags=["whatsapp"])
    path, account_path = "/webhooks/whatsapp", "/webhooks/whatsapp/{account}"

    @router.post(path, summary="Receive a webhook from Meta", **_SIGNED)
    async def receive_whatsapp_webhook(request: Request) -> Response:
        return await receive_account_whatsapp_webhook(DEFAULT_ACCOUNT, request)

    @router.post(account_path, summary="Receive a webhook from Meta for an account", **_SIGNED)
    async def receive_account_whatsapp_webhook(account: str, request: Request) -> Response:
        signature = request.headers.get("x-hub-signature-256", "")
        await webhook.receive(account, await request.body(), signature)
        return Response()

    @router.get(path, summary="Answer Meta's handshake", **_HANDSHAKE)
    async def verify_whatsapp_webhook(mode: Mode, token: VerifyToken, challenge: Challenge) -> str:
        return await verify_account_whatsapp_webhook(DEFAULT_ACCOUNT, mode, token, challenge)

    @router.get(account_path, summary="Answer Meta's handshake for an account", **_HANDSHAKE)
    async def verify_account_whatsapp_webhook(
        account: str, mode: Mode, token: VerifyToken, challenge: Challenge
    ) -> str:
        webhook.check_verify_token(account, token)
        if mode != "subscribe":
            raise Forbidden("`hub.mode` must be `subscribe`.")
        return challenge

    return router


def template_router(channel: Channel) -> APIRouter:
    router = APIRouter(tags=["whatsapp"])

    @router.get("/v1/whatsapp/templates", summary="List the approved message templates")
    async def list_whatsapp_templates(
        caller: StaffCaller,
        number_id: Annotated[str | None, Query(description="Default: the first number.")] = None,
    ) -> Page[MessageTemplate]:
        return Page(items=await channel.templates(caller.account, number_id))

    return router
