"""Takes webhooks in. An item is in the database before Meta hears that it arrived."""

import hashlib
import hmac
import json
from datetime import timedelta

from prometheus_client import Gauge
from pydantic import SecretStr
from sqlalchemy import Update, delete, false, func, or_, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.config.accounts import Config
from balie_agent.conversations.phones import forms
from balie_agent.schema.conversations import Customer
from balie_agent.schema.whatsapp import InboxItem
from balie_agent.whatsapp.envelope import key_of, split
from balie_agent.whatsapp.inbox_writer import ITEMS, InboxWriter, row_of
from balie_agent.whatsapp.lines import Line, Lines
from balie_agent.work.ports import Wake
from balie_kit import clock
from balie_kit.database import Database
from balie_kit.errors import Forbidden, Invalid

INBOX_AGE = Gauge("balie_inbox_age_seconds", "Age of the oldest webhook item not handled yet")
INBOX_FAILED = Gauge("balie_inbox_failed", "Webhook items that could not be handled")

KEEP_BODIES_DAYS = 30


class Inbox:
    def __init__(self, database: Database, config: Config, lines: Lines, wake: Wake) -> None:
        self._database = database
        self._config = config
        self._lines = lines
        self._writer = InboxWriter(database, wake)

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
            rows = [row_of(account, item) for item in own]
        except (ValueError, RecursionError):
            raise Invalid("The body is not JSON, or is nested too deeply.") from None
        if rows:
            await self._writer.store(rows)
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

    async def measure(self) -> None:
        open_items = (
            select(InboxItem.status, func.count(), func.min(InboxItem.received_at))
            .where(InboxItem.due_at.is_not(None))
            .group_by(InboxItem.status)
        )
        async with self._database.read() as session:
            found = {status: (count, at) for status, count, at in await session.execute(open_items)}
        now = clock.now()
        INBOX_AGE.set((now - found.get("pending", (0, now))[1]).total_seconds())
        INBOX_FAILED.set(found.get("failed", (0, now))[0])

    async def prune(self) -> None:
        for name, account in self._config.all_accounts().items():
            days = min(account.retention_days or KEEP_BODIES_DAYS, KEEP_BODIES_DAYS)
            old = (
                InboxItem.account == name,
                InboxItem.body.is_not(None),
                InboxItem.received_at < clock.now() - timedelta(days=days),
                InboxItem.status != "pending",
            )
            async with self._database.write() as session:
                # A replayed status changes nothing, so its key need not stay.
                await session.execute(delete(InboxItem).where(*old, InboxItem.kind == "status"))
                await session.execute(erasing().where(*old))


async def business_account_of(database: Database, line: Line) -> str | None:
    """The configured one, or else the one that the number's last webhook named."""
    if line.business_account_id:
        return line.business_account_id
    named = select(InboxItem.business_account_id).filter_by(
        account=line.account, number_id=line.number_id
    )
    async with database.read() as session:
        return await session.scalar(named.order_by(InboxItem.id.desc()).limit(1))


def erasing() -> Update:
    return update(InboxItem).values(body=None, lane="", customer_id=None, due_at=None)


async def forget_customer(session: AsyncSession, customer: Customer) -> None:
    """Erases every webhook item about them, handled or not."""
    names = [name for name in (customer.user_id, *forms(customer.phone or "")) if name]
    in_their_lane = InboxItem.lane.in_([key_of(customer.account, name) for name in names])
    mentions = (InboxItem.body.contains(json.dumps(name), autoescape=True) for name in names)
    unclaimed = (
        InboxItem.account == customer.account,
        InboxItem.body.is_not(None),
        InboxItem.customer_id.is_(None),
        in_their_lane | ((InboxItem.kind == "other") & or_(false(), *mentions)),
    )
    await session.execute(erasing().where(InboxItem.customer_id == customer.id))
    await session.execute(erasing().where(*unclaimed))


def _reveal(secret: SecretStr | None) -> bytes:
    return secret.get_secret_value().strip().encode() if secret else b""
