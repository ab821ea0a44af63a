"""An agent API for one repetition: your policy and documents, with its own database and shop.

Nothing in it can reach your inbox, ledger, notifications or webhooks, nor a system that you have
not named.
"""

import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
from pydantic import Field, SecretStr
from starlette.applications import Starlette

from balie_agent.app import create_app
from balie_agent.config.accounts import Config
from balie_agent.config.agents import Agent, Principal
from balie_agent.config.tools import CustomTool
from balie_agent.settings import Settings
from balie_kit.commands.serving import bind, serving, url_of
from balie_kit.config_file import load_config
from balie_kit.database import Database
from balie_kit.errors import Invalid, Unavailable
from balie_kit.keys import new_secret
from balie_migrations import migrate

# What is left of an account. Any other section, and any added later, keeps its default.
_KEPT = ("business", "mcp_servers", "texts", "prices", "handoff", "approvals_expire_after_hours")


@dataclass(frozen=True)
class Shop:
    url: str
    token: str
    reset_url: str | None = None


@dataclass(frozen=True)
class Surroundings:
    settings: Settings  # for the model
    config: Path | None
    rag_url: str
    rag_key: str
    create_demo_shop: Callable[[str], Starlette]  # from its token
    with_shop: bool = True  # even if balie.yaml names none
    shop: Shop | None = None  # None: a new demo shop each time
    live_tools: tuple[str, ...] = ()


class _StageSettings(Settings):
    staged: Config = Field(exclude=True)

    def load_config(self) -> Config:
        return self.staged


class Stages:
    """Use as `async with Stages(...).prepared() as stages`."""

    def __init__(self, surroundings: Surroundings) -> None:
        self._around = surroundings
        self._folder = Path()

    @asynccontextmanager
    async def prepared(self) -> AsyncIterator["Stages"]:
        with tempfile.TemporaryDirectory(prefix="balie-scenarios-") as folder:
            self._folder = Path(folder)
            database = Database(f"sqlite:///{self._folder / 'empty.db'}")
            try:
                await migrate(database, "agent")
            finally:
                await database.close()
            yield self

    def tools_left_out(self) -> list[str]:
        shop = self._around.shop or Shop("http://127.0.0.1", "unused")
        config = self._read(shop)
        if unknown := sorted(set(self._around.live_tools) - set(config.tools)):
            raise Invalid(f"--live-tool: balie.yaml has no tool `{unknown[0]}`.")
        return sorted(set(config.tools) - set(self._safe_tools(config, shop)))

    @asynccontextmanager
    async def open(self, role: Principal = "customer") -> AsyncIterator[httpx.AsyncClient]:
        around, key = self._around, new_secret()
        async with AsyncExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=self._folder)))
            database = shutil.copy(self._folder / "empty.db", folder)
            shop = await _reset(around.shop) if around.shop else await _start_shop(around, stack)
            own: dict[str, Any] = {
                "staged": self._staged(shop, role),
                "config": around.config,
                "data_dir": folder,
                "database_url": SecretStr(f"sqlite:///{database}"),
                "redis_url": None,
                "shop_url": None,
                "admin_key": SecretStr(key),
                "rag_url": around.rag_url,
                "drain_seconds": 0.5,
            }
            settings = _StageSettings.model_construct(
                around.settings.model_fields_set, **dict(around.settings) | own
            )
            app = create_app(settings, works=True)
            await stack.enter_async_context(app.router.lifespan_context(app))
            yield await stack.enter_async_context(
                httpx.AsyncClient(
                    transport=httpx.ASGITransport(app),
                    base_url="http://stage",
                    headers={"Authorization": f"Bearer {key}"},
                )
            )

    def _read(self, shop: Shop) -> Config:
        with _environment(BALIE_SHOP_URL=shop.url, BALIE_SHOP_TOKEN=shop.token):
            return load_config(self._around.config, Config)

    def _safe_tools(self, config: Config, shop: Shop) -> dict[str, CustomTool]:
        return {
            name: tool
            for name, tool in config.tools.items()
            if name in self._around.live_tools or _stays_at(shop, tool)
        }

    def _staged(self, shop: Shop, role: Principal) -> Config:
        config = self._read(shop)
        tools = self._safe_tools(config, shop)
        left_out = set(config.tools) - set(tools)
        url = shop.url if self._around.with_shop or config.shop.is_set_up else None
        # Whatever the real shop is, a scenario never reaches it.
        stand_in = {"kind": "generic", "url": url, "token": SecretStr(shop.token)}
        parts = {
            "agents": {name: _staged(each, left_out, role) for name, each in config.agents.items()},
            "tools": tools,
            "shop": config.shop.model_copy(update=stand_in),
            "rag_key": SecretStr(self._around.rag_key),
        }
        return Config().model_copy(update={name: getattr(config, name) for name in _KEPT} | parts)


def _stays_at(shop: Shop, tool: CustomTool) -> bool:
    """A Python tool or an MCP server can reach anything, so they never do."""
    urls = [each.http.url for each in (tool, tool.lookup) if each and each.http]
    return not (tool.python or tool.mcp_servers()) and all(
        url.startswith(f"{shop.url}/") for url in urls
    )


def _staged(agent: Agent, left_out: set[str], role: Principal) -> Agent:
    """It replies to everyone, and the stage's admin key may do just what `role` may."""
    tool_roles = {
        tool: ["admin"] if role in roles else []
        for tool, roles in agent.tool_roles.items()
        if tool not in left_out
    }
    tools = agent.tools and [tool for tool in agent.tools if tool not in left_out]
    changes = {"tools": tools, "tool_roles": tool_roles, "draft_only": False, "only_numbers": None}
    return agent.model_copy(update=changes)


async def _start_shop(around: Surroundings, stack: AsyncExitStack) -> Shop:
    listener, token = stack.enter_context(bind("127.0.0.1", 0)), new_secret()
    await stack.enter_async_context(serving(around.create_demo_shop(token), listener))
    return Shop(url_of(listener), token)


async def _reset(shop: Shop) -> Shop:
    if shop.reset_url:
        headers = {"Authorization": f"Bearer {shop.token}"}
        try:
            async with httpx.AsyncClient(timeout=60) as client:
                (await client.post(shop.reset_url, headers=headers)).raise_for_status()
        except httpx.HTTPError as error:
            raise Unavailable(f"The shop was not reset: {error}") from None
    return shop


@contextmanager
def _environment(**values: str) -> Iterator[None]:
    """So that ${BALIE_SHOP_URL} in a tool means the stage's shop."""
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)
