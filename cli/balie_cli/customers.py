"""`balie customers`: a person's right to see their data, and to have it erased."""

from pathlib import Path
from typing import Annotated

import typer

from balie_contracts.conversations import Customer
from balie_contracts.privacy import Holdings, PersonQuery
from balie_kit.commands.connection import agent_client
from balie_kit.commands.private_file import new_private_file
from balie_kit.errors import Conflict, Invalid

app = typer.Typer(help="Export or erase what is stored about one person.", no_args_is_help=True)

Phone = Annotated[str | None, typer.Option(help="In any usual form.")]
Email = Annotated[str | None, typer.Option()]
UserId = Annotated[str | None, typer.Option(help="WhatsApp's user ID.")]
ExternalId = Annotated[str | None, typer.Option(help="Their id in your own system.")]
CustomerId = Annotated[str | None, typer.Option(help="Balie's id of one record.")]


@app.command()
def export(
    file: Annotated[Path, typer.Argument(help="The ZIP file to write.")],
    phone: Phone = None,
    email: Email = None,
    user_id: UserId = None,
    external_id: ExternalId = None,
    customer_id: CustomerId = None,
) -> None:
    """Save their messages, media, transcripts and actions."""
    person = _person(phone, email, user_id, external_id, customer_id)
    with agent_client() as client, new_private_file(file) as output:
        _show(client.post("/v1/customers/find", json=person).content)
        with client.stream("POST", "/v1/customers/export", json=person) as response:
            output.writelines(response.iter_bytes())
    typer.echo(f"Wrote {file}. It has staff's notes too: read it before you pass it on.")


@app.command()
def erase(
    phone: Phone = None,
    email: Email = None,
    user_id: UserId = None,
    external_id: ExternalId = None,
    customer_id: CustomerId = None,
    forget_opt_out: Annotated[
        bool, typer.Option("--forget-opt-out", help="Keep no trace of an opt-out either.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Show what is stored about them, ask, and erase it for good."""
    person = _person(phone, email, user_id, external_id, customer_id)
    with agent_client() as client:
        holdings = _show(client.post("/v1/customers/find", json=person).content)
        if holdings.open_effects:
            raise Conflict(f"Approve, reject or settle {', '.join(holdings.open_effects)} first.")
        if not yes:
            typer.confirm("Erase this? It cannot be undone.", abort=True)
        client.post("/v1/customers/erase", json=person | {"forget_opt_out": forget_opt_out})
    typer.echo("Erased. Backups made before now still hold it.")
    if holdings.opted_out_at and not forget_opt_out:
        typer.echo("Their opt-out is kept, as a hash, so that no outreach reaches them.")


def _person(*values: str | None) -> dict[str, str | None]:
    if not any(values):
        raise Invalid("Say who, with --phone, --email, --user-id, --external-id or --customer-id.")
    return dict(zip(PersonQuery.model_fields, values, strict=True))


def _show(answer: bytes) -> Holdings:
    holdings = Holdings.model_validate_json(answer)
    for customer in holdings.customers:
        typer.echo(_describe(customer))
    typer.echo(
        f"Conversations: {holdings.conversations}. Messages: {holdings.messages}."
        f" Actions: {holdings.effects}. Webhook items: {holdings.webhook_items}."
    )
    if holdings.opted_out_at:
        typer.echo(f"Opted out of messages on {holdings.opted_out_at.date()}.")
    for customer in holdings.related:
        typer.echo(f"Not included, but perhaps the same person: {_describe(customer)}")
    return holdings


def _describe(customer: Customer) -> str:
    phone = customer.phone and f"+{customer.phone}"
    opted_out = "(opted out of messages)" if customer.opted_out_at else None
    known = (customer.id, customer.name, phone, customer.email, customer.external_id, opted_out)
    # The name is the customer's own text, and must not steer the terminal.
    return "".join(filter(str.isprintable, "  ".join(filter(None, known))))
