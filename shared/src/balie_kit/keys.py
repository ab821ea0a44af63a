"""API keys. Only a hash is stored; a key is random, so a fast hash is enough."""

import hashlib
import hmac
import secrets
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Column, MetaData, Table, bindparam, insert, select, update

from balie_contracts.base import Role
from balie_kit import clock
from balie_kit.columns import SafeText, UtcDateTime
from balie_kit.database import Database
from balie_kit.errors import Unauthenticated

DEFAULT_ACCOUNT = "default"


@dataclass(frozen=True)
class Caller:
    id: str
    account: str
    role: Role
    name: str


ADMIN = Caller("key_admin", DEFAULT_ACCOUNT, "admin", "admin")  # whoever has BALIE_ADMIN_KEY


@dataclass(frozen=True)
class StoredKey(Caller):
    created_at: datetime
    revoked_at: datetime | None


def new_secret() -> str:
    return f"balie_{secrets.token_urlsafe(32)}"


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def key_table(name: str, metadata: MetaData) -> Table:
    return Table(
        name,
        metadata,
        Column("id", SafeText, primary_key=True),
        Column("digest", SafeText, nullable=False, unique=True),
        Column("account", SafeText, nullable=False),
        Column("role", SafeText, nullable=False),
        Column("name", SafeText, nullable=False),
        Column("created_at", UtcDateTime, nullable=False),
        Column("revoked_at", UtcDateTime),
    )


class KeyStore:
    """One service's keys. The admin key lives in the environment: changing it there revokes it."""

    def __init__(self, database: Database, table: Table, admin_key: str | None = None) -> None:
        self._database = database
        self._table = table
        self._admin_digest = digest(admin_key) if admin_key else None
        self._by_digest = select(table.c.id, table.c.account, table.c.role, table.c.name).where(
            table.c.digest == bindparam("digest"), table.c.revoked_at.is_(None)
        )

    async def authenticate(self, secret: str) -> Caller:
        presented = digest(secret)
        if self._admin_digest and hmac.compare_digest(presented, self._admin_digest):
            return ADMIN
        async with self._database.read() as session:
            row = (await session.execute(self._by_digest, {"digest": presented})).first()
        if row is None:
            raise Unauthenticated("This key is unknown or was revoked.")
        return Caller(*row)

    async def add(self, secret: str, account: str, role: Role, name: str) -> Caller:
        """The id comes from the secret, so one key has the same id in both services."""
        caller = Caller(f"key_{digest(secret)[:12]}", account, role, name)
        values = {**vars(caller), "digest": digest(secret), "created_at": clock.now()}
        async with self._database.write() as session:
            await session.execute(insert(self._table).values(values))
        return caller

    async def list(self, account: str | None = None) -> list[StoredKey]:
        columns = [column for column in self._table.c if column.name != "digest"]
        query = select(*columns).order_by(self._table.c.created_at)
        if account:
            query = query.where(self._table.c.account == account)
        async with self._database.read() as session:
            return [StoredKey(**row) for row in (await session.execute(query)).mappings()]

    async def revoke(self, key_id: str) -> bool:
        """Whether the key exists."""
        table = self._table
        query = update(table).where(table.c.id == key_id).values(revoked_at=clock.now())
        async with self._database.write() as session:
            return await session.scalar(query.returning(table.c.id)) is not None
