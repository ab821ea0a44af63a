"""Delivers event webhooks and staff notifications, at least once."""

import base64
import hashlib
import hmac
import json
from dataclasses import dataclass
from typing import Protocol

import structlog

from balie_agent.config.accounts import Account, Config
from balie_agent.outbox.briefing import complete
from balie_agent.outbox.relay import ATTEMPTS
from balie_agent.outbox.service import Outbox, target_of
from balie_agent.schema.outbox import Delivery
from balie_kit import clock
from balie_kit.database import Database
from balie_kit.errors import Misconfigured, Unavailable
from balie_kit.work.leases import Lease

log = structlog.get_logger()

RETRY_SECONDS = (1, 5, 30, 120, 600, 1800, 7200, 18000, 36000, 36000)
_TITLES = {"handoff": "A customer is waiting", "approval.needed": "Approval needed"}


class Poster(Protocol):
    async def post(self, url: str, content: bytes, headers: dict[str, str]) -> None:
        """Raises `Unavailable` unless the answer is a 2xx."""


class Notifier(Protocol):
    async def notify(self, url: str, title: str, text: str) -> None:
        """Raises `Unavailable` if it did not go through."""


def signing_key(secret: str) -> bytes:
    """As in Standard Webhooks, `whsec_` marks a key in base64."""
    if not secret.startswith("whsec_"):
        return secret.encode()
    try:
        return base64.b64decode(secret.removeprefix("whsec_").strip() + "==")
    except ValueError:
        raise Misconfigured("A webhook secret that starts with whsec_ must be base64.") from None


def signed_headers(secret: str, id: str, content: bytes) -> dict[str, str]:
    timestamp = str(int(clock.now().timestamp()))
    mac = hmac.digest(signing_key(secret), f"{id}.{timestamp}.".encode() + content, hashlib.sha256)
    return {
        "content-type": "application/json",
        "webhook-id": id,
        "webhook-timestamp": timestamp,
        "webhook-signature": "v1," + base64.b64encode(mac).decode(),
    }


@dataclass(frozen=True)
class EventCourier:
    database: Database
    config: Config
    outbox: Outbox
    poster: Poster
    notifier: Notifier
    public_url: str | None

    async def deliver(self, lease: Lease[Delivery]) -> None:
        delivery = lease.row
        account = self.config.all_accounts().get(delivery.account, Account())
        send = self._post if delivery.destination == "webhook" else self._notify
        try:
            await send(account, delivery)
        except (Unavailable, Misconfigured) as error:
            await self._record(lease, error)
        except Exception as error:  # counted too, or it would block its lane for ever
            log.exception("delivery_crashed", delivery_id=lease.id)
            await self._record(lease, Unavailable(f"It failed with {type(error).__name__}."))
        else:
            await self._record(lease, None)

    async def _post(self, account: Account, delivery: Delivery) -> None:
        async with self.database.read() as session:
            event = await complete(session, delivery.payload["event"])
        for webhook in account.webhooks:
            if target_of(webhook.url) == delivery.payload["target"]:
                content = json.dumps(event, separators=(",", ":")).encode()
                headers = signed_headers(webhook.secret.get_secret_value(), event["id"], content)
                return await self.poster.post(webhook.url, content, headers)
        raise Misconfigured("Its URL is no longer in balie.yaml.")

    async def _notify(self, account: Account, delivery: Delivery) -> None:
        title = _TITLES.get(delivery.payload["type"], "Alert")
        text = delivery.payload["text"]
        if self.public_url:
            page = f"#/inbox/{delivery.conversation_id}" if delivery.conversation_id else ""
            text += f"\n{self.public_url.rstrip('/')}/console{page}"
        for secret in account.notify:
            if target_of(url := secret.get_secret_value()) == delivery.payload["target"]:
                sender = account.business.name or "Balie"
                return await self.notifier.notify(url, f"{sender}: {title}", text)
        raise Misconfigured("Its URL is no longer in balie.yaml.")

    async def _record(self, lease: Lease[Delivery], error: Exception | None) -> None:
        async with self.database.write() as session:
            delivery = await session.get(Delivery, lease.id, with_for_update=True)
            if delivery is None or not lease.holds(delivery):
                return
            delivery.lease_until = None
            delivery.error, delivery.due_at = str(error) if error else None, clock.now()
            if error is None:
                delivery.status = "sent"
            elif isinstance(error, Misconfigured):
                delivery.status = "cancelled"
            elif delivery.attempts <= len(RETRY_SECONDS):
                delivery.status = "queued"
                delivery.due_at = clock.after(RETRY_SECONDS[delivery.attempts - 1])
            else:
                delivery.status = "failed"
                type = delivery.payload.get("event", delivery.payload)["type"]
                if type != "alert":  # or a dead address would breed alerts for ever
                    text = f"A {delivery.destination} for `{type}` could not be delivered. {error}"
                    self.outbox.alert(session, delivery.account, "event_undelivered", text)
        result = "retry" if delivery.status == "queued" else delivery.status
        ATTEMPTS.labels(delivery.destination, result).inc()
        if error:
            log.warning("event_not_delivered", delivery_id=delivery.id, reason=str(error))
