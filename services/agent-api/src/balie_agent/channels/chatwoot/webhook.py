"""Checks that an event is Chatwoot's and for this account, and puts it in the inbox."""

import asyncio
import hashlib
import hmac
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import structlog
from pydantic import ValidationError

from balie_agent.channels.chatwoot.events import CHANNEL, Event, read_event
from balie_agent.channels.inbox import Inbox, NewItem
from balie_agent.config.chatwoot import Chatwoot
from balie_agent.schema.inbox import RECEIPT, key_of
from balie_contracts.base import storable
from balie_kit.config_file import describe
from balie_kit.database import DATABASE_ERRORS
from balie_kit.errors import BalieError, Forbidden, Invalid

log = structlog.get_logger()

_STORE_WITHIN_SECONDS = 4  # Chatwoot waits for 5, and does not try again after a time-out


class NotStored(BalieError):
    """Leaves as a 500, which Chatwoot tries again. It does not after the usual 503."""


def signature_of(settings: Chatwoot, timestamp: str, content: bytes) -> str:
    signed = timestamp.encode(errors="replace") + b"." + content
    secret = settings.secret.get_secret_value().encode()
    return "sha256=" + hmac.new(secret, signed, hashlib.sha256).hexdigest()


@dataclass(frozen=True)
class Webhook:
    inbox: Inbox
    settings: Mapping[str, Chatwoot]

    async def receive(self, account: str, content: bytes, timestamp: str, signature: str) -> int:
        """Returns how many events were new. A replay is a duplicate, so its age does not matter."""
        settings = self.settings.get(account)
        expected = signature_of(settings, timestamp, content).encode() if settings else b""
        if not settings or not hmac.compare_digest(expected, signature.encode(errors="replace")):
            raise Forbidden(
                "The signature is wrong, or this account has no `chatwoot` section."
                " Chatwoot signs a bot's events from version 4.13."
            )
        if (event := _read(content, settings)) is None:
            return 0
        try:
            async with asyncio.timeout(_STORE_WITHIN_SECONDS):
                return await self.inbox.store([_item(account, settings, event)])
        except (TimeoutError, *DATABASE_ERRORS) as error:
            log.error("request_failed", exc_info=error)
            raise NotStored("Storage is unavailable. Try again.") from None


def _read(content: bytes, settings: Chatwoot) -> Event | None:
    try:
        body: Any = storable(json.loads(content))
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise Invalid("The body is not a JSON object.")
    # One bot can serve every account of a Chatwoot installation.
    named = body.get("account")
    if isinstance(named, dict) and named.get("id") != settings.account_id:
        raise Forbidden("The event is for another Chatwoot account than `chatwoot.account_id`.")
    try:
        return read_event(body)
    except ValidationError as error:
        raise Invalid(describe(error.errors())) from None


def _item(account: str, settings: Chatwoot, event: Event) -> NewItem:
    which = event.message_id or f"{event.status} {event.as_of}"
    return NewItem(
        key=key_of(account, CHANNEL, str(settings.account_id), event.thread, event.kind, which),
        account=account,
        channel=CHANNEL,
        kind=RECEIPT if event.kind in ("echo", "status") else event.kind,
        lane=key_of(account, event.address),
        body=event.model_dump_json(ensure_ascii=True),
    )
