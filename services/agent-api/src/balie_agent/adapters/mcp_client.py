"""One MCP server, through the official SDK. It connects when needed, and again after a loss."""

import asyncio
import json
import os
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from http.cookiejar import CookieJar, DefaultCookiePolicy
from pathlib import Path
from typing import Any, TypeVar

import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.client import Transport
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp_types import INVALID_PARAMS, METHOD_NOT_FOUND, CallToolResult, TextContent

from balie_agent.adapters.business_api import MAX_BODY_BYTES
from balie_agent.adapters.calls import tls
from balie_agent.config.tools import McpServer
from balie_agent.effects.http import NotSent
from balie_agent.tools.custom.mcp_schema import Listed
from balie_agent.tools.custom.toolset import ErrorAnswer
from balie_contracts.base import storable
from balie_kit.errors import Unavailable

CONNECT_SECONDS = 60  # `npx` and `uvx` may have to download the server first
_LIST_SECONDS = 20
_MAX_PAGES = 50
_NEVER_LEFT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)

T = TypeVar("T")


class _Connection:
    """Lives in a task of its own, since the SDK must be left in the task that entered it."""

    def __init__(self, opened: AbstractAsyncContextManager[Client]) -> None:
        self._client: Client | None = None
        self._problem = "The connection was closed."
        self._settled = asyncio.Event()
        self._retired = asyncio.Event()
        self._unused = asyncio.Event()
        self._users = 0
        self.task = asyncio.create_task(self._hold(opened))

    @property
    def is_usable(self) -> bool:
        return not (self._retired.is_set() or self.task.done())

    def retire(self) -> None:
        """It closes once the calls that are under way have ended."""
        self._retired.set()

    @asynccontextmanager
    async def using(self) -> AsyncIterator[Client]:
        await self._settled.wait()
        if self._client is None:
            raise NotSent(self._problem)
        self._users += 1
        self._unused.clear()
        try:
            yield self._client
        finally:
            self._users -= 1
            if not self._users:
                self._unused.set()

    async def _hold(self, opened: AbstractAsyncContextManager[Client]) -> None:
        try:
            async with asyncio.timeout(CONNECT_SECONDS) as connecting, opened as self._client:
                connecting.reschedule(None)
                self._settled.set()
                await self._retired.wait()
                while self._users:
                    await self._unused.wait()
                self._client = None
        except Exception as error:
            self._problem = f"No connection could be made: {_cause(error)}."
        finally:
            self._client = None
            self._retired.set()
            self._settled.set()


class McpClient:
    def __init__(self, settings: McpServer, folder: Path | None, shows_errors: bool) -> None:
        """What a started program writes can quote customers, so only commands show it."""
        self._settings = settings
        self._folder = folder
        self._shows_errors = shows_errors
        self._connections: list[_Connection] = []
        self._refusal = ""
        # Many servers report a session that they forgot as any other error, and not with a 404.
        self._lost = MCPError if settings.url else ConnectionClosedError

    async def tools(self) -> Mapping[str, Listed]:
        try:
            return await self._ask(_list, is_read=True)
        except NotSent as error:
            raise NotSent(self._refusal or str(error)) from error
        except Exception as error:
            self._connections[-1].retire()  # a program that hangs is started anew
            raise NotSent(
                self._refusal or f"It did not list its tools: {_cause(error)}."
            ) from error

    async def call(self, name: str, arguments: dict[str, Any], is_read: bool) -> Any:
        try:
            result = await self._ask(lambda client: client.call_tool(name, arguments), is_read)
        except NotSent as error:
            raise NotSent("The business's system could not be reached.") from error
        except Exception as error:
            if isinstance(error.__cause__, _NEVER_LEFT):
                raise NotSent("The business's system could not be reached.") from error
            if isinstance(error, MCPError) and error.code in (INVALID_PARAMS, METHOD_NOT_FOUND):
                raise NotSent("The business's system did not accept this call.") from error
            raise Unavailable("The business's system did not answer.") from error
        return _as_json(result)

    async def close(self) -> None:
        for connection in self._connections:
            connection.task.cancel()
        await asyncio.gather(*(each.task for each in self._connections), return_exceptions=True)

    async def _ask(self, ask: Callable[[Client], Awaitable[T]], is_read: bool) -> T:
        """Asks once more, on a new connection, where that is harmless."""
        try:
            return await self._ask_once(ask)
        except self._lost as error:
            if not (is_read or isinstance(error, SessionNotFoundError)):
                raise
            return await self._ask_once(ask)

    async def _ask_once(self, ask: Callable[[Client], Awaitable[T]]) -> T:
        if not (self._connections and self._connections[-1].is_usable):
            alive = [each for each in self._connections if not each.task.done()]
            self._connections = [*alive, _Connection(self._open())]
        connection = self._connections[-1]
        async with connection.using() as client:
            try:
                return await ask(client)
            except self._lost:
                connection.retire()
                raise

    @asynccontextmanager
    async def _open(self) -> AsyncIterator[Client]:
        settings = self._settings
        async with AsyncExitStack() as stack:
            if settings.url:
                http = await stack.enter_async_context(self._http())
                transport: Transport = streamable_http_client(
                    settings.url, http_client=http, keep_open_on_network_error=True
                )
            else:
                transport = self._start_program(stack)
            # A result that misses the server's own output schema is still its answer.
            client = Client(transport, cache=None, validate_tool_results=False)
            yield await stack.enter_async_context(client)

    def _start_program(self, stack: AsyncExitStack) -> Transport:
        program = StdioServerParameters(
            command=self._settings.command[0],
            args=self._settings.command[1:],
            env={name: value.get_secret_value() for name, value in self._settings.env.items()},
            cwd=self._folder,
        )
        if self._shows_errors and sys.__stderr__:
            return stdio_client(program, sys.__stderr__)
        return stdio_client(program, stack.enter_context(Path(os.devnull).open("w")))

    def _http(self) -> httpx2.AsyncClient:
        async def note_refusal(response: httpx2.Response) -> None:
            """The SDK does not pass a status on."""
            if response.request.method == "POST":
                refused = f"It answers HTTP {response.status_code}; check its `headers`."
                self._refusal = refused if response.status_code in (401, 403) else ""

        return httpx2.AsyncClient(
            headers={
                key: value.get_secret_value() for key, value in self._settings.headers.items()
            },
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),  # it serves all customers
            timeout=httpx2.Timeout(None, connect=4),
            limits=httpx2.Limits(max_connections=200, keepalive_expiry=1),
            event_hooks={"response": [note_refusal]},
            verify=tls(),
        )


async def _list(client: Client) -> dict[str, Listed]:
    listed, cursor = {}, None
    async with asyncio.timeout(_LIST_SECONDS):
        for _ in range(_MAX_PAGES):
            page = await client.list_tools(cursor=cursor)
            for tool in page.tools:
                listed[tool.name] = Listed(*storable([tool.description or "", tool.input_schema]))
            if not (cursor := page.next_cursor):
                break
    return listed


def _as_json(result: CallToolResult) -> Any:
    """Pictures, sound and resources are left out."""
    texts = [block.text for block in result.content if isinstance(block, TextContent)]
    if result.is_error:
        raise ErrorAnswer(" ".join(texts)[:300] or "The tool reported an error.")
    data = result.structured_content
    if len(json.dumps(data or texts)) > MAX_BODY_BYTES:
        raise Unavailable(f"The answer is over {MAX_BODY_BYTES:,} bytes.")
    # Python servers wrap whatever is not an object, so JSON that they return as text too.
    if data is not None and not (len(texts) == 1 and data == {"result": texts[0]}):
        return data
    try:
        parts = [json.loads(text, parse_float=str, parse_constant=str) for text in texts]
    except ValueError:
        parts = [None]
    if not all(isinstance(part, dict | list) for part in parts):
        return {"text": "\n".join(texts)}
    return parts[0] if len(parts) == 1 else parts or None


def _cause(error: BaseException) -> str:
    """Without a message that could hold a URL or a header."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror} ({error.filename})" if error.filename else error.strerror
    return error.message[:200] if isinstance(error, MCPError) else type(error).__name__
