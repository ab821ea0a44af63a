"""`balie staff`: who may sign in to the console."""

from enum import StrEnum
from typing import Annotated

import httpx
import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from balie_contracts.base import Page
from balie_contracts.staff import Link, Member
from balie_kit.commands.connection import agent_client
from balie_kit.errors import Conflict, NotFound
from balie_kit.language import fold

app = typer.Typer(help="Manage who may sign in to the console.", no_args_is_help=True)


class Role(StrEnum):
    support = "support"
    admin = "admin"


StaffName = Annotated[str, typer.Argument(help="The name that they sign in with.")]


@app.command()
def add(name: StaffName, role: Role = Role.support) -> None:
    """Add someone, and print the one-time link that lets them choose a password."""
    with agent_client() as client:
        if member := _find(client, name):
            raise Conflict(f"{member.name} is on the team. `balie staff link` makes a new link.")
        _print_link(client, name, role)


@app.command()
def link(
    name: StaffName, role: Annotated[Role | None, typer.Option(help="Change it too.")] = None
) -> None:
    """Print a new one-time sign-in link, for a forgotten password for instance."""
    with agent_client() as client:
        _print_link(client, _require(client, name).name, role)


@app.command("list")
def list_staff() -> None:
    """List the team."""
    table = Table("Name", "Role", "Last signed in (UTC)", "Access", box=None)
    with agent_client() as client:
        for member in _members(client):
            seen = f"{member.signed_in_at:%Y-%m-%d %H:%M}" if member.signed_in_at else "never"
            access = "password" if member.has_password else "link only"
            table.add_row(
                Text(member.name), member.role, seen, "revoked" if member.revoked_at else access
            )
    Console().print(table if table.rows else "Nobody yet. Use `balie staff add NAME`.")


@app.command()
def revoke(name: StaffName) -> None:
    """End someone's access and sessions at once."""
    with agent_client() as client:
        member = _require(client, name)
        client.delete(f"/v1/staff/{member.id}")
    typer.echo(f"{member.name} can no longer sign in.")


def _members(client: httpx.Client) -> list[Member]:
    return Page[Member].model_validate_json(client.get("/v1/staff").content).items


def _find(client: httpx.Client, name: str) -> Member | None:
    active = {fold(member.name): member for member in _members(client) if not member.revoked_at}
    return active.get(fold(" ".join(name.split())))


def _require(client: httpx.Client, name: str) -> Member:
    if member := _find(client, name):
        return member
    raise NotFound(f"Nobody on the team is called {name}. See `balie staff list`.")


def _print_link(client: httpx.Client, name: str, role: Role | None) -> None:
    response = client.post("/v1/staff/links", json={"name": name, "role": role})
    made = Link.model_validate_json(response.content)
    until = f"{made.expires_at:%Y-%m-%d %H:%M} UTC"
    typer.echo(f"For {made.member.name} ({made.member.role}). It works once, until {until}:")
    typer.echo(made.url or str(client.base_url).rstrip("/") + made.path)
