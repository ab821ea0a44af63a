"""An agent's settings over REST."""

from typing import Annotated

from fastapi import APIRouter, Query

from balie_agent.versions.editing import Editor
from balie_contracts import agent_settings as wire
from balie_contracts.base import Page
from balie_kit.web.auth import AdminCaller


def settings_router(editor: Editor) -> APIRouter:
    router = APIRouter(prefix="/v1/agents/{name}/settings", tags=["agents"])

    @router.get("", summary="Read an agent's settings")
    async def get_settings(
        caller: AdminCaller, name: str, version: wire.VersionNumber | None = None
    ) -> wire.AgentSettings:
        """Those in force, or those of an earlier `version`, each with who set it."""
        return await editor.show(caller.account, name, version)

    @router.patch("", summary="Change an agent's settings")
    async def change_settings(
        caller: AdminCaller, name: str, patch: wire.SettingsPatch
    ) -> wire.AgentSettings:
        """They take effect with no restart. A run that is under way keeps those it began with."""
        return await editor.change(caller, name, patch)

    @router.get("/versions", summary="List who changed what")
    async def list_settings_versions(
        caller: AdminCaller,
        name: str,
        cursor: wire.VersionNumber | None = None,
        limit: Annotated[int, Query(ge=1, le=200)] = 50,
    ) -> Page[wire.SettingsVersion]:
        return await editor.history(caller.account, name, cursor, limit)

    @router.post("/restore", summary="Go back to an earlier version")
    async def restore_settings(
        caller: AdminCaller, name: str, restoration: wire.Restoration
    ) -> wire.AgentSettings:
        """This makes a new version, so it can be undone in turn."""
        return await editor.restore(caller, name, restoration)

    return router
