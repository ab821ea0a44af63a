"""Tools that an MCP server carries out."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import structlog

from balie_agent.config.tools import CustomTool, McpCall
from balie_agent.effects.http import NotSent
from balie_agent.effects.ports import Refused
from balie_agent.tools.custom import mcp_schema
from balie_agent.tools.custom.mcp_schema import Listed
from balie_agent.tools.custom.templates import Values
from balie_agent.tools.custom.toolset import Backend, Call, Request, Signature
from balie_kit.errors import Unavailable

log = structlog.get_logger()

LIST_EVERY_SECONDS = 30
# How long the first runs after a start wait for a server's list. Later ones never do.
FIRST_LIST_SECONDS = 5


class McpServer(Protocol):
    """Both raise `NotSent` if the server certainly did nothing, and else `Unavailable`."""

    async def tools(self) -> Mapping[str, Listed]: ...

    async def call(self, name: str, arguments: dict[str, Any], is_read: bool) -> Any:
        """The result as JSON. Raises `ErrorAnswer` if the tool reports an error."""


class McpToolset:
    """Remembers what the server offers, so that no run waits for it to say so."""

    def __init__(self, name: str, server: McpServer) -> None:
        self.name = name
        self.server = server
        self._listed: Mapping[str, Listed] | None = None
        self._problem = "It has not answered yet."
        self._listing: asyncio.Task[bool] | None = None
        self._patient_until = 0.0

    def backend(self, tool: CustomTool) -> Backend:
        assert tool.mcp
        return _McpTool(self, tool, tool.mcp)

    def start_listing(self) -> "asyncio.Task[bool]":
        """One request at a time, shared by all who wait. Its result is whether it worked."""
        if self._listing is None:
            self._patient_until = time.monotonic() + FIRST_LIST_SECONDS
        if self._listing is None or self._listing.done():
            self._listing = asyncio.create_task(self._list())
        return self._listing

    async def keep_listed(self) -> None:
        self.start_listing()

    async def listed(self) -> Mapping[str, Listed]:
        """The last list. It outlives an outage, which so changes no prompt."""
        if self._listed is None:
            listing = self._listing or self.start_listing()
            if (patience := self._patient_until - time.monotonic()) > 0:
                await asyncio.wait([listing], timeout=patience)
        if self._listed is None:
            raise self._unusable()
        return self._listed

    async def list_now(self, seconds: float) -> Mapping[str, Listed]:
        done, _ = await asyncio.wait([self.start_listing()], timeout=seconds)
        if not done:
            raise NotSent(f"The MCP server `{self.name}` did not answer in time.")
        if not done.pop().result():
            raise self._unusable()
        return await self.listed()

    async def close(self) -> None:
        if self._listing:
            self._listing.cancel()
            with suppress(asyncio.CancelledError):
                await self._listing

    async def _list(self) -> bool:
        try:
            self._listed = await self.server.tools()
        except Unavailable as error:
            if str(error) != self._problem:
                log.warning("mcp_server_unavailable", server=self.name, cause=str(error))
            self._problem = str(error)
            return False
        self._problem = ""
        return True

    def _unusable(self) -> NotSent:
        return NotSent(f"The MCP server `{self.name}` cannot be used. {self._problem}")


@dataclass
class _McpTool:
    toolset: McpToolset
    tool: CustomTool
    template: McpCall
    _fitted: tuple[Listed, Signature] | None = None

    async def describe(self) -> Signature:
        return self._fit(await self.toolset.listed())[1]

    async def prepare(self, arguments: dict[str, Any], call: Call) -> Request:
        if self.tool.effect:
            # This also finds a server that has gone, while it is still certain that nothing left.
            listing = await self.toolset.list_now(self.tool.timeout_seconds / 2)
        else:
            listing = await self.toolset.listed()
        listed, signature = self._fit(listing)
        # Parsed again, since the schema may have changed while staff were deciding.
        passed_on = signature.parse(arguments) if mcp_schema.is_open(self.tool) else {}
        sent = passed_on | mcp_schema.typed(
            Values(arguments, call).tree(self.template.arguments), listed
        )
        shown = {"server": self.template.server, "tool": self.template.tool, "arguments": sent}
        return Request(shown, partial(self._send, sent))

    async def _send(self, arguments: dict[str, Any]) -> Any:
        try:
            return await self.toolset.server.call(
                self.template.tool, arguments, self.template.read_only
            )
        except Unavailable as error:
            self.toolset.start_listing()  # its schema may have changed
            if self.tool.effect and isinstance(error, NotSent):
                raise Refused(str(error)) from error
            raise

    def _fit(self, listing: Mapping[str, Listed]) -> tuple[Listed, Signature]:
        name, server = self.template.tool, self.template.server
        if (listed := listing.get(name)) is None:
            raise NotSent(f"The MCP server `{server}` has no tool `{name}`.")
        if self._fitted is None or self._fitted[0] != listed:
            try:
                self._fitted = listed, mcp_schema.signature(self.tool, self.template, listed)
            except ValueError as error:
                raise NotSent(f"`{name}` on the MCP server `{server}` {error}.") from error
        return self._fitted
