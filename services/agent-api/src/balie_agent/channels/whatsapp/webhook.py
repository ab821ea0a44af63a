"""Checks that a webhook is Meta's and for this account, and puts its items in the inbox."""

import hashlib
import hmac
import json

from prometheus_client import Counter
from pydantic import SecretStr

from balie_agent.channels.inbox import Inbox
from balie_agent.channels.whatsapp.envelope import split
from balie_agent.channels.whatsapp.lines import Lines
from balie_kit.errors import Forbidden, Invalid

ITEMS = Counter("balie_whatsapp_items", "Items in signed webhooks", ["result"])


class Webhook:
    def __init__(self, inbox: Inbox, lines: Lines) -> None:
        self._inbox = inbox
        self._lines = lines

    def check_verify_token(self, account: str, given: str) -> None:
        settings = self._lines.settings.get(account)
        token = _reveal(settings.verify_token if settings else None)
        if not token or not hmac.compare_digest(token, given.encode(errors="replace")):
            raise Forbidden("The verify token is wrong, or this account has none.")

    async def receive(self, account: str, content: bytes, signature: str) -> None:
        self._check_signature(account, content, signature)
        try:
            items = split(json.loads(content))
            own = [i for i in items if not i.number_id or self._lines.find(account, i.number_id)]
            rows = [item.for_inbox(account) for item in own]
        except (ValueError, RecursionError):
            raise Invalid("The body is not JSON, or is nested too deeply.") from None
        new = await self._inbox.store(rows)
        ITEMS.labels("new").inc(new)
        ITEMS.labels("duplicate").inc(len(rows) - new)
        if len(own) < len(items):
            # Meta keeps trying, so these arrive after all if the number is added in time.
            ITEMS.labels("foreign").inc(len(items) - len(own))
            raise Forbidden("The webhook is for a number that does not belong to this account.")

    def _check_signature(self, account: str, content: bytes, signature: str) -> None:
        settings = self._lines.settings.get(account)
        secret = _reveal(settings.app_secret if settings else None)
        expected = b"sha256=" + hmac.new(secret, content, hashlib.sha256).hexdigest().encode()
        if not secret or not hmac.compare_digest(expected, signature.encode(errors="replace")):
            raise Forbidden("The signature is wrong, or this account has no app secret.")


def _reveal(secret: SecretStr | None) -> bytes:
    return secret.get_secret_value().strip().encode() if secret else b""
