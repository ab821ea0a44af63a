"""Builds what carries out an account's own tools."""

import sys
from contextlib import AsyncExitStack
from pathlib import Path

from balie_agent.config.accounts import Account
from balie_agent.effects.http import Http
from balie_agent.tools.custom.http import HttpToolset
from balie_agent.tools.custom.mcp import LIST_EVERY_SECONDS, McpToolset
from balie_agent.tools.custom.python import PythonToolset
from balie_agent.tools.custom.toolset import Toolsets
from balie_agent.wiring.core import Core
from balie_kit.work.ports import Chore


def build_all_toolsets(core: Core, http: Http) -> tuple[dict[str, Toolsets], list[Chore]]:
    """By account. The chores connect to the MCP servers at start-up, and notice their changes."""
    toolsets, chores = {}, []
    for name, account in core.config.all_accounts().items():
        toolsets[name], servers = build_toolsets(
            account, core.settings.config_path(), http, core.closing
        )
        chores += [Chore("mcp_list", LIST_EVERY_SECONDS, each.keep_listed) for each in servers]
    return toolsets, chores


def build_toolsets(
    account: Account,
    config_path: Path | None,
    http: Http,
    closing: AsyncExitStack,
    shows_errors: bool = False,
) -> tuple[Toolsets, list[McpToolset]]:
    """The list holds the MCP servers that some tool uses. None of them is contacted yet."""
    folder = config_path.resolve().parent if config_path else None
    if folder and str(folder) not in sys.path:  # Python tools may live beside balie.yaml
        sys.path.append(str(folder))
    servers = {}
    for name in sorted({name for tool in account.tools.values() for name in tool.mcp_servers()}):
        # The SDK takes a second to import, which only those who use it should pay.
        from balie_agent.adapters.mcp_client import McpClient

        client = McpClient(account.mcp_servers[name], folder, shows_errors)
        servers[name] = McpToolset(name, client)
        closing.push_async_callback(client.close)
        closing.push_async_callback(servers[name].close)
    return Toolsets(HttpToolset(http), PythonToolset(), servers), list(servers.values())
