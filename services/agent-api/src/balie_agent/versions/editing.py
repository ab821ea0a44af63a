"""Shows, changes and restores an agent's settings."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import structlog
from sqlalchemy import or_, select, update

from balie_agent.config import editable
from balie_agent.config.accounts import Account, Config
from balie_agent.schema.runs import DailySpend
from balie_agent.schema.versions import SettingsVersion
from balie_agent.versions.patches import Edit
from balie_agent.versions.snapshot import Snapshot
from balie_agent.versions.store import REFRESH_SECONDS, Versions, add, read
from balie_contracts import agent_settings as wire
from balie_contracts.base import Page
from balie_kit import clock
from balie_kit.database import Database
from balie_kit.errors import Conflict, NotFound
from balie_kit.keys import Caller

log = structlog.get_logger()


@dataclass(frozen=True)
class Editor:
    database: Database
    config: Config
    versions: Versions
    is_only_process: bool

    async def show(self, account: str, agent: str, version: int | None) -> wire.AgentSettings:
        return self._shown(account, agent, await self._read(account, agent, version))

    async def history(
        self, account: str, agent: str, before: int | None, limit: int
    ) -> Page[wire.SettingsVersion]:
        self.require_agent(account, agent)
        query = (
            select(SettingsVersion)
            .filter_by(account=account)
            .where(or_(SettingsVersion.agent.is_(None), SettingsVersion.agent == agent))
            .order_by(SettingsVersion.version.desc())
        )
        if before:
            query = query.where(SettingsVersion.version < before)
        async with self.database.read() as session:
            rows = (await session.scalars(query.limit(limit + 1))).all()
        items = [wire.SettingsVersion.model_validate(row) for row in rows[:limit]]
        for item in items:
            item.changes = [change for change in item.changes if change.agent in (None, agent)]
        return Page(items=items, next_cursor=str(items[-1].version) if len(rows) > limit else None)

    async def change(
        self, caller: Caller, agent: str, patch: wire.SettingsPatch
    ) -> wire.AgentSettings:
        return await self._save(caller, agent, patch.version, lambda it: Edit.of(patch, it, agent))

    async def restore(
        self, caller: Caller, agent: str, asked: wire.Restoration
    ) -> wire.AgentSettings:
        old = await self._read(caller.account, agent, asked.to)
        return await self._save(
            caller, agent, asked.version, lambda it: Edit.back_to(old, it, agent), asked.to
        )

    async def draft(self, caller: Caller, agent: str, patch: wire.SettingsPatch) -> Account:
        """The account as it would be if this were saved."""
        newest = await self._read(caller.account, agent, None)
        seen = await self._read(caller.account, agent, patch.version) if patch.version else newest
        drafted = Edit.of(patch, seen, agent).made_on(newest, agent, caller.name)
        return drafted.applied_to(self.config.as_written(caller.account))

    def require_agent(self, account: str, agent: str) -> None:
        if agent not in self.config.account(account).agents:
            raise NotFound("There is no agent with this name.")

    async def _read(self, account: str, agent: str, version: int | None) -> Snapshot:
        self.require_agent(account, agent)
        async with self.database.read() as session:
            snapshot = await read(session, account, version)
        if agent not in snapshot.file:
            raise NotFound(f"balie.yaml did not have this agent at version {snapshot.version}.")
        return snapshot

    async def _save(
        self,
        caller: Caller,
        agent: str,
        version: int | None,
        edit_of: Callable[[Snapshot], Edit],
        restored_from: int | None = None,
    ) -> wire.AgentSettings:
        account = caller.account
        seen = await self._read(account, agent, version)
        async with self.database.write() as session:
            newest = await self.versions.lock(session, account)
            seen = seen if version else newest
            edit = edit_of(seen)
            if clashes := edit.clashes(seen, newest, agent):
                fields = ", ".join(clashes)
                raise Conflict(
                    f"Nothing was saved: {fields} changed after version {version}, which you saw."
                )
            new = edit.made_on(newest, agent, caller.name)
            if not new.changes_since(newest):
                return self._shown(account, agent, newest)
            kind: wire.VersionKind = "restore" if restored_from else "edit"
            changed = [
                each.field
                for each in add(session, account, newest, new, kind, caller.name, restored_from)
            ]
            if "limits.daily_spend_usd" in changed:  # what staff were told was of the old cap
                days = update(DailySpend).filter_by(account=account, agent=agent)
                recent = DailySpend.day >= clock.after(-86400).date()
                await session.execute(days.where(recent).values(alerted_percent=0))
        log.info(
            "settings_changed", account=account, version=newest.version + 1, count=len(changed)
        )
        await self.versions.refresh()
        if not self.is_only_process:
            # A run learns of it from its claim, and all else from the next refresh.
            await asyncio.sleep(REFRESH_SECONDS * 1.5)
        return self._shown(account, agent, replace(new, version=newest.version + 1))

    def _shown(self, account: str, agent: str, snapshot: Snapshot) -> wire.AgentSettings:
        values, beneath = snapshot.values(agent), snapshot.beneath(agent)
        sources: dict[str, dict[str, Any]] = {
            path: {"source": snapshot.source(agent, path)} for path in values
        }
        file = Snapshot(file=snapshot.file)
        for path, override in snapshot.overrides(agent).items():
            sources[path] = {
                "source": "console",
                "changed_by": override["by"],
                "changed_at": override["at"],
                "version": override["version"],
                "beneath": beneath.get(path),
                "beneath_source": file.source(agent, path),
                "beneath_changed": beneath.get(path) != override["replaced"],
            }
        language = self.config.account(account).business.language
        about = {
            "business_language": language,
            "agent": agent,
            "version": snapshot.version,
            "sources": sources,
        }
        return wire.AgentSettings.model_validate(editable.nest(values) | about)
