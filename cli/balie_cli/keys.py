"""`balie keys`: one key opens both services, each of which stores its own hash of it."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Annotated, TypeVar

import typer
from sqlalchemy import MetaData

from balie_cli.databases import SERVICES, opened
from balie_contracts.base import Role
from balie_kit.errors import Invalid, NotFound
from balie_kit.keys import DEFAULT_ACCOUNT, KeyStore, key_table, new_secret
from balie_kit.settings import CommonSettings
from balie_migrations import require_current

Result = TypeVar("Result")
app = typer.Typer(help="Create, list and revoke API keys.", no_args_is_help=True)


def _in_both(action: Callable[[KeyStore], Awaitable[Result]]) -> list[Result]:
    async def run() -> list[Result]:
        results = []
        for service in SERVICES:
            async with opened(CommonSettings(), service) as database:
                await require_current(database, service)
                table = key_table(f"{service}_keys", MetaData())
                results.append(await action(KeyStore(database, table)))
        return results

    return asyncio.run(run())


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="Whose it is; shown in approvals.")] = "unnamed",
    role: Role = "service",
    account: str = DEFAULT_ACCOUNT,
) -> None:
    """Print a new key. It is shown only this once."""
    if not name.strip():
        raise Invalid("A key's name cannot be blank, since it says who approved or replied.")
    secret = new_secret()
    caller, _ = _in_both(lambda keys: keys.add(secret, account, role, name))
    typer.echo(f"Created {caller.id}: role {role}, account {account}.", err=True)
    typer.echo(secret)


@app.command("list")
def list_keys(account: str | None = None) -> None:
    """List keys, without their secrets."""
    stored, _ = _in_both(lambda keys: keys.list(account))
    for key in stored:
        state = f"revoked {key.revoked_at:%Y-%m-%d}" if key.revoked_at else "active"
        made = f"{key.created_at:%Y-%m-%d}"
        typer.echo(f"{key.id}  {key.account}  {key.role:<7}  {made}  {state}  {key.name}")
    if not stored:
        typer.echo("There are no keys besides the admin key.", err=True)


@app.command()
def revoke(id: Annotated[str, typer.Argument(help="From `balie keys list`.")]) -> None:
    """Make a key stop working, at once."""
    if not any(_in_both(lambda keys: keys.revoke(id))):
        raise NotFound(f"There is no key {id}. See `balie keys list`.")
    typer.echo(f"Revoked {id}.")
