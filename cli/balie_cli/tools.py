"""`balie tools`: see what your own tools do, without a model or a running service."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Annotated, Any

import typer

from balie_agent.adapters.business_api import BusinessApi
from balie_agent.config.accounts import Account
from balie_agent.config.environment import VARIABLE, read_variable
from balie_agent.conversations import phones
from balie_agent.conversations.identity import Identity
from balie_agent.effects.ports import Refused
from balie_agent.settings import Settings
from balie_agent.tools.custom.declared import RequestTool
from balie_agent.tools.custom.guard import Guard
from balie_agent.tools.custom.mcp import McpToolset
from balie_agent.tools.custom.toolset import Toolsets
from balie_agent.tools.paging import MAX_RESULT_BYTES
from balie_agent.tools.spec import NeedsIdentity, ToolError, parsed, schema_of
from balie_agent.wiring.toolsets import build_toolsets
from balie_cli.terminal import printable
from balie_kit.errors import Invalid, Misconfigured, Unavailable
from balie_kit.keys import DEFAULT_ACCOUNT

app = typer.Typer(help="List and try the tools of balie.yaml.", no_args_is_help=True)

AccountName = Annotated[str, typer.Option("--account")]
START_SECONDS = 90
_SHOWN_CHARACTERS = 6000


@app.command("list")
def list_(account: AccountName = DEFAULT_ACCOUNT) -> None:
    """Show your tools as the model gets them, and what else each MCP server has."""
    asyncio.run(_list(Settings(), account))


@app.command("try")
def try_(
    name: Annotated[str, typer.Argument(help="A tool under `tools` in balie.yaml.")],
    arguments: Annotated[
        list[str] | None, typer.Argument(help="As name=value. Write a list or an object as JSON.")
    ] = None,
    phone: Annotated[str | None, typer.Option(help="Be the customer with this phone.")] = None,
    email: Annotated[str | None, typer.Option(help="Be the customer with this e-mail.")] = None,
    id: Annotated[str | None, typer.Option(help="Be the customer with this id of yours.")] = None,
    account: AccountName = DEFAULT_ACCOUNT,
) -> None:
    """Show a call's request, the ownership verdict, and what the model would see.

    Reads are really made. A change is never sent.
    """
    settings = Settings()
    chosen = settings.load_config().account(account)
    if name not in chosen.tools:
        known = ", ".join(chosen.tools) or "none"
        raise Invalid(f"balie.yaml has no tool `{name}` under `tools`. It has: {known}.")
    number = phones.canonical(phone, chosen.business.country) if phone else None
    customer = Identity(number, email.strip().lower() if email else None, id)
    show = _Printer(settings)
    try:
        asyncio.run(_try(settings, chosen, name, arguments or [], customer, show))
    except (ToolError, Refused, Unavailable, TimeoutError) as error:
        show("The model would see", {"error": str(error) or "It did not answer in time."})
        if isinstance(error, NeedsIdentity):
            typer.echo("Say who asks, with --phone, --email or --id.")
        raise typer.Exit(1) from None


@asynccontextmanager
async def opened(
    settings: Settings, account: Account
) -> AsyncIterator[tuple[Toolsets, list[McpToolset]]]:
    async with AsyncExitStack() as closing:
        http = BusinessApi()
        closing.push_async_callback(http.close)
        yield build_toolsets(account, settings.config_path(), http, closing, shows_errors=True)


async def _list(settings: Settings, account_name: str) -> None:
    account, show = settings.load_config().account(account_name), _Printer(settings)
    async with opened(settings, account) as (toolsets, servers):
        for server in servers:
            try:
                show(f"MCP server {server.name}", ", ".join(await server.list_now(START_SECONDS)))
            except Unavailable as error:
                show(f"MCP server {server.name}", str(error))
        for name, tool in account.tools.items():
            if tool.request is not None:
                schema = schema_of(RequestTool(name, tool).arguments)
                show(f"{name} (request)", {"description": tool.description, "schema": schema})
                continue
            title = f"{name} ({'effect' if tool.effect else 'read'})"
            try:
                found = await _guard(account, name, toolsets, show).describe()
                show(title, {"description": found.description, "schema": found.schema})
            except Unavailable as error:
                show(title, f"Not offered. {error}")


async def _try(
    settings: Settings,
    account: Account,
    name: str,
    pairs: list[str],
    customer: Identity,
    show: "_Printer",
) -> None:
    tool = account.tools[name]
    if tool.request is not None:
        request = RequestTool(name, tool)
        given = _arguments(pairs, schema_of(request.arguments))
        show("Staff would get", request.note(parsed(request.arguments, given)))
        return
    async with opened(settings, account) as (toolsets, servers):
        for server in servers:
            if server.name in tool.mcp_servers():
                await server.list_now(START_SECONDS)
        guard = _guard(account, name, toolsets, show)
        signature = await guard.describe()
        arguments = signature.parse(_arguments(pairs, signature.schema))
        if not tool.effect:
            result = await guard.read(arguments, customer)
            show("The model would see", result)
            if len(json.dumps(result, ensure_ascii=False).encode()) > MAX_RESULT_BYTES:
                typer.echo("It would get this in pages. A shorter `keep` saves it turns.")
            return
        language, timezone = account.business.language, account.business.timezone
        proposal = await guard.propose(arguments, customer, language, timezone, "new")
    show("Key", proposal.subject)
    if proposal.objection:
        raise Refused(proposal.objection)
    waits = f"Waits for approval. {proposal.approval_reason}"
    show("Approval", waits if proposal.approval_reason else "None is needed the first time.")
    seen = {"status": "waiting_for_approval" if proposal.approval_reason else "done"}
    show("The model would see", seen | {"what": proposal.label})
    typer.echo("This is a change, so the request was not sent.")


def _guard(account: Account, name: str, toolsets: Toolsets, show: "_Printer") -> Guard:
    try:
        return Guard(account.tools[name], toolsets, account.business, show)
    except ValueError as error:
        raise Misconfigured(f"balie.yaml: tools.{name}: {error}") from error


def _arguments(pairs: list[str], schema: dict[str, Any]) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for pair in pairs:
        name, has_value, text = pair.partition("=")
        if not has_value:
            raise Invalid(f"Write each argument as name=value, which `{pair}` is not.")
        given[name] = text
        part = schema["properties"].get(name, {})
        if not any(each.get("type") == "string" for each in (part, *part.get("anyOf", ()))):
            with suppress(ValueError):
                given[name] = json.loads(text)
    return given


class _Printer:
    """Writes `${NAME}` for what came from the environment, so that the output can be shared."""

    def __init__(self, settings: Settings) -> None:
        path = settings.config_path()
        self._hidden = {}
        for name in VARIABLE.findall(path.read_text(errors="replace") if path else ""):
            with suppress(ValueError):  # in a comment
                if len(value := read_variable(name)) >= 8:
                    self._hidden[value] = f"${{{name}}}"

    def __call__(self, title: str, what: Any) -> None:
        text = what if isinstance(what, str) else json.dumps(what, ensure_ascii=False, indent=2)
        for value in sorted(self._hidden, key=len, reverse=True):
            text = text.replace(value, self._hidden[value])
        if len(text) > _SHOWN_CHARACTERS:
            text = f"{text[:_SHOWN_CHARACTERS]}… ({len(text):,} characters in all)"
        typer.echo(f"{typer.style(title, bold=True)}: {printable(text)}")
