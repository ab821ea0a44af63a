"""Keeps this process on the newest settings, and gives a run the version that it began with."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

import structlog
from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.config import editable
from balie_agent.config.accounts import Account, Config
from balie_agent.schema.versions import SettingsVersion
from balie_agent.versions.snapshot import Snapshot
from balie_contracts import agent_settings as wire
from balie_kit import clock
from balie_kit.database import Database
from balie_kit.errors import NotFound

log = structlog.get_logger()

REFRESH_SECONDS = 1.0
_KEPT = 20  # versions of one account; an older one is read again if a run still needs it
_NEWEST = select(SettingsVersion.account, func.max(SettingsVersion.version)).group_by(
    SettingsVersion.account
)


class Versions:
    def __init__(self, database: Database, config: Config) -> None:
        self._database = database
        self._config = config
        self._cache: dict[tuple[str, int], Account] = {}
        self._in_force: dict[str, int] = {}
        self._refreshing = asyncio.Lock()  # or a slow reader could put an older version back

    async def start(self) -> None:
        """A balie.yaml that has changed makes a version too, so a number names all the values."""
        for name in self._config.all_accounts():
            file = editable.written_in(self._config.as_written(name))
            async with self._database.read() as session:
                if (await read(session, name)).file == file:
                    continue
            async with self._database.write() as session:
                newest = await self.lock(session, name)
                if newest.file != file:
                    add(session, name, newest, replace(newest, file=file), "file", "balie.yaml")
                    _warn_of_overrides(name, newest, file)
        await self.refresh()

    async def lock(self, session: AsyncSession, account: str) -> Snapshot:
        """The newest version, which stays the newest until this write ends."""
        await self._database.take_turns(session, f"settings:{account}")
        return await read(session, account)

    async def refresh(self) -> None:
        async with self._refreshing, self._database.read() as session:
            for name, version in (await session.execute(_NEWEST)).all():
                known = self._in_force.get(name, 0)
                if version == known or name not in self._config.all_accounts():
                    continue
                # A database that fell back to a replica may use a number for the second time.
                kept = range(version - _KEPT, version if version > known else 0)
                self._cache = {
                    key: it for key, it in self._cache.items() if key[0] != name or key[1] in kept
                }
                self._config.put_in_force(name, await self._load(session, name, version))
                self._in_force[name] = version

    async def at(self, account: str, version: int | None) -> Account:
        """With no version, what is in force. Only the first use of one asks the database."""
        if version is None:
            return self._config.account(account)
        if version > self._in_force.get(account, 0):
            await self.refresh()
        if cached := self._cache.get((account, version)):
            return cached
        async with self._database.read() as session:
            return await self._load(session, account, version)

    async def _load(self, session: AsyncSession, account: str, version: int) -> Account:
        snapshot = await read(session, account, version)
        self._cache[account, version] = snapshot.applied_to(self._config.as_written(account))
        return self._cache[account, version]


async def read(session: AsyncSession, account: str, version: int | None = None) -> Snapshot:
    """That version, or else the newest."""
    query = select(SettingsVersion).filter_by(account=account)
    if version is not None:
        query = query.filter_by(version=version)
    if row := await session.scalar(query.order_by(SettingsVersion.version.desc()).limit(1)):
        return Snapshot(row.version, row.file, row.console)
    if version is not None:
        raise NotFound(f"The settings have no version {version}.")
    return Snapshot()


def add(
    session: AsyncSession,
    account: str,
    newest: Snapshot,
    new: Snapshot,
    kind: wire.VersionKind,
    by: str,
    restored_from: int | None = None,
) -> Sequence[wire.Change]:
    """Stores `new` as the version after `newest`, which the caller has locked."""
    changes = new.changes_since(newest)
    agents = {change.agent for change in changes}
    session.add(
        SettingsVersion(
            account=account,
            version=newest.version + 1,
            file=new.file,
            console=new.console,
            kind=kind,
            restored_from=restored_from,
            agent=agents.pop() if len(agents) == 1 and kind != "file" else None,
            changes=[change.model_dump(mode="json") for change in changes],
            changed_by=by,
            created_at=clock.now(),
        )
    )
    return changes


def _warn_of_overrides(account: str, newest: Snapshot, file: dict[str, editable.Values]) -> None:
    """Whoever edited the file expects it to count."""
    for scope, overrides in newest.console.items():
        for path in overrides if scope in file else ():
            if file[scope].get(path) != newest.file.get(scope, {}).get(path):
                fix = "The console's value holds. Hand it back to balie.yaml under Settings."
                log.warning("setting_overridden", account=account, agent=scope, field=path, fix=fix)
