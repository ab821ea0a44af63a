"""Takes webhooks in. An item is in the database before Meta hears that it arrived."""

import hashlib
import hmac
import json
from datetime import timedelta

from prometheus_client import Counter, Gauge
from pydantic import SecretStr
from sqlalchemy import Update, delete, func, select, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.config.accounts import Config
from balie_agent.conversations.phones import forms
from balie_agent.schema.conversations import Customer
from balie_agent.schema.whatsapp import InboxItem
from balie_agent.whatsapp.envelope import Item, key_of, split
from balie_agent.whatsapp.lines import Line, Lines
from balie_agent.work.ports import Wake
from balie_kit import clock
from balie_kit.database import Database
from balie_kit.errors import Forbidden, Invalid

QUEUE = "inbox"
ITEMS = Counter("balie_whatsapp_items", "Items in signed webhooks", ["result"])
INBOX_AGE = Gauge("balie_inbox_age_seconds", "Age of the oldest webhook item not handled yet")
INBOX_FAILED = Gauge("balie_inbox_failed", "Webhook items that could not be handled")

KEEP_BODIES_DAYS = 30
_ROWS_A_STATEMENT = 2000  # within both databases' limits on parameters; Meta sends up to 1,000


class Inbox:
    def __init__(self, database: Database, config: Config, lines: Lines, wake: Wake) -> None:
        self._database = database
        self._config = config
        self._lines = lines
        self._wake = wake
        insert = (sqlite if database.is_sqlite else postgresql).insert(InboxItem.__table__)
        self._insert = insert.on_conflict_do_nothing().returning(InboxItem.__table__.c.id)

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
            rows = [_row(account, item) for item in own]
        except (ValueError, RecursionError):
            raise Invalid("The body is not JSON, or is nested too deeply.") from None
        for start in range(0, len(rows), _ROWS_A_STATEMENT):
            await self._store(account, rows[start : start + _ROWS_A_STATEMENT])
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

    async def _store(self, account: str, rows: list[dict[str, object]]) -> None:
        if len(rows) == 1:  # nearly always, and this form of the statement is compiled only once
            stored = await self._database.write_one(self._insert, rows[0])
        else:
            stored = await self._database.write_one(self._insert.values(rows), {})
        if stored:
            ITEMS.labels("new").inc(len(stored))
            self._wake(QUEUE, account)
        if len(stored) < len(rows):
            ITEMS.labels("duplicate").inc(len(rows) - len(stored))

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
    names = [customer.user_id, *forms(customer.phone or "")]
    lanes = [key_of(customer.account, name) for name in names if name]
    unclaimed = (
        InboxItem.body.is_not(None) & InboxItem.customer_id.is_(None) & InboxItem.lane.in_(lanes)
    )
    await session.execute(erasing().where(InboxItem.customer_id == customer.id))
    await session.execute(erasing().where(unclaimed))


def _reveal(secret: SecretStr | None) -> bytes:
    return secret.get_secret_value().strip().encode() if secret else b""


def _row(account: str, item: Item) -> dict[str, object]:
    now = clock.now()
    return {
        "key": item.key(account),
        "account": account,
        "number_id": item.number_id,
        "business_account_id": item.business_account_id,
        "kind": item.kind,
        "lane": item.lane(account),
        "body": item.body(),
        "status": "pending",
        "attempts": 0,
        "due_at": now,
        "received_at": now,
    }
