"""Each agent's tools, built and checked once, at start-up."""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from balie_agent.commerce.orders import Orders
from balie_agent.config.accounts import Account, Config
from balie_agent.config.agents import Agent
from balie_agent.config.tools import CustomTool
from balie_agent.effects.ports import Operation
from balie_agent.tools.calculate import Calculate
from balie_agent.tools.custom.declared import EffectTool, ReadTool, RequestTool
from balie_agent.tools.custom.guard import Guard
from balie_agent.tools.custom.toolset import Toolsets
from balie_agent.tools.orders import CheckShipmentStatus, ListOrders, LookupOrder
from balie_agent.tools.paging import ReadData
from balie_agent.tools.ports import Knowledge
from balie_agent.tools.refund import IssueRefund
from balie_agent.tools.search import SearchKnowledge
from balie_agent.tools.spec import AnyTool
from balie_agent.tools.staff import DraftReply, HandoffToHuman
from balie_agent.tools.tables import QueryTable
from balie_kit.errors import Misconfigured
from balie_kit.keys import DEFAULT_ACCOUNT
from balie_kit.llm.port import ToolSpec

_SHOP_TOOLS = (ListOrders.name, LookupOrder.name, CheckShipmentStatus.name, IssueRefund.name)
_OPERATIONS = (IssueRefund, EffectTool)
_BUILT_IN = (
    SearchKnowledge.name,
    *_SHOP_TOOLS,
    DraftReply.name,
    HandoffToHuman.name,
    ReadData.name,
)


@lru_cache(maxsize=256)
def _handoff(*topics: str) -> HandoffToHuman:
    return HandoffToHuman(topics)


@dataclass(frozen=True)
class Toolbox:
    tools: dict[str, AnyTool]

    async def specs(self) -> list[ToolSpec]:
        """For a run to freeze in its first step."""
        specs = await asyncio.gather(*(tool.spec() for tool in self.tools.values()))
        return [spec for spec in specs if spec]

    def with_topics(self, topics: Iterable[str]) -> "Toolbox":
        """The topics that always go to a person are a setting, and so can differ by run."""
        return Toolbox(self.tools | {HandoffToHuman.name: _handoff(*topics)})

    def writes(self, name: str) -> bool:
        return name in self.tools and self.tools[name].writes

    @property
    def effects(self) -> list[str]:
        """The tools that go through the ledger."""
        return [name for name, tool in self.tools.items() if isinstance(tool, _OPERATIONS)]


class Registry:
    def __init__(
        self,
        config: Config,
        toolsets: Mapping[str, Toolsets],
        knowledge: Knowledge,
        pages: ReadData,
        orders: Mapping[str, Orders],
    ) -> None:
        self._knowledge = knowledge
        self._config = config
        self._pages = pages
        self._toolboxes: dict[tuple[str, str], Toolbox] = {}
        for account_name, account in config.all_accounts().items():
            prefix = "" if account_name == DEFAULT_ACCOUNT else f"accounts.{account_name}."
            try:
                own = [
                    self._own_tool(name, tool, account, toolsets[account_name])
                    for name, tool in account.tools.items()
                ]
                for name, agent in account.agents.items():
                    shop = self._shop_tools(orders.get(account_name), account_name, name)
                    tools = [*self._knowledge_tools(account_name, agent), Calculate(), *shop, *own]
                    self._toolboxes[account_name, name] = self._toolbox(name, agent, tools)
            except ValueError as error:
                raise Misconfigured(f"balie.yaml: {prefix}{error}") from error

    def toolbox(self, account: str, agent: str) -> Toolbox:
        return self._toolboxes[account, agent]

    def operation(self, account: str, agent: str, name: str) -> Operation | None:
        toolbox = self._toolboxes.get((account, agent))
        tool = toolbox.tools.get(name) if toolbox else None
        return tool if isinstance(tool, _OPERATIONS) else None

    def _shop_tools(self, orders: Orders | None, account: str, agent: str) -> list[AnyTool]:
        if orders is None:
            return []
        refund = IssueRefund(
            orders,
            lambda: self._config.account(account).agents[agent].refunds,
            self._config.account(account).shop.timeout_seconds,
        )
        return [ListOrders(orders), LookupOrder(orders), CheckShipmentStatus(orders), refund]

    def _knowledge_tools(self, account: str, agent: Agent) -> list[AnyTool]:
        if agent.collection is None:
            return []
        return [SearchKnowledge(self._knowledge), QueryTable(self._knowledge, account, agent)]

    def _toolbox(self, name: str, agent: Agent, own: list[AnyTool]) -> Toolbox:
        offered = [*own, DraftReply(), _handoff(*agent.always_escalate), self._pages]
        available = {tool.name: tool for tool in offered}
        for wanted in [*(agent.tools or []), *agent.tool_roles]:
            if wanted not in available:
                needs_shop = wanted in _SHOP_TOOLS
                fix = "set up `shop`, or BALIE_SHOP_URL" if needs_shop else f"use {list(available)}"
                raise ValueError(f"agents.{name}: the tool `{wanted}` is not available; {fix}")
        # Every agent can reach a person, and read the rest of what it was given.
        always = [HandoffToHuman.name, ReadData.name]
        if isinstance(available[Calculate.name], Calculate):  # not a business's own of that name
            always.append(Calculate.name)
        chosen = available if agent.tools is None else [*agent.tools, *always]
        return Toolbox({tool: available[tool] for tool in chosen})

    def _own_tool(
        self, name: str, settings: CustomTool, account: Account, toolsets: Toolsets
    ) -> AnyTool:
        if name in _BUILT_IN:
            raise ValueError(f"tools.{name}: a built-in tool has this name; choose another")
        if settings.request is not None:
            return RequestTool(name, settings)
        try:
            guard = Guard(settings, toolsets, account.business)
        except ValueError as error:
            raise ValueError(f"tools.{name}: {error}") from error
        if settings.effect:
            return EffectTool(name, guard, settings.effect, settings.timeout_seconds)
        return ReadTool(name, guard)
