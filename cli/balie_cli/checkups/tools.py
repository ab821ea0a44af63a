"""Checks that each MCP server answers, and still has the tools that balie.yaml names."""

from balie_agent.checkups.report import Report, of_account
from balie_agent.config.accounts import Account
from balie_agent.settings import Settings
from balie_agent.tools.custom.guard import Guard
from balie_cli.tools import START_SECONDS, opened


async def check_mcp(report: Report, settings: Settings, name: str, account: Account) -> None:
    async with opened(settings, account) as (toolsets, servers):
        answering = set()
        for server in servers:
            with report.checking(of_account(f"MCP server {server.name}", name)):
                report.ok(f"Has {len(await server.list_now(START_SECONDS))} tools.")
                answering.add(server.name)
        for tool_name, tool in account.tools.items():
            if tool.mcp_servers() and answering.issuperset(tool.mcp_servers()):
                with report.checking(of_account(f"Tool {tool_name}", name)):
                    signature = await Guard(tool, toolsets, account.business).describe()
                    filled = ", ".join(signature.schema["properties"]) or "nothing"
                    report.ok(f"The model fills in {filled}.")
