"""`balie chat`: be a customer, in a terminal."""

import sys
import uuid
from collections.abc import Iterator
from typing import Annotated

import httpx
import typer

from balie_cli.terminal import printable
from balie_contracts.runs import Run
from balie_kit.commands.connection import ServiceError, agent_client


def chat(
    message: Annotated[str | None, typer.Argument(help="Send only this, and exit.")] = None,
    agent: Annotated[str | None, typer.Option(help="Default: the first agent.")] = None,
    phone: Annotated[str | None, typer.Option(help="Be the customer with this phone.")] = None,
    email: Annotated[str | None, typer.Option(help="Be the customer with this e-mail.")] = None,
) -> None:
    """Talk to the agent as a customer."""
    conversation_id = None
    with agent_client() as client:
        client.get("/readyz")
        for text in [message] if message else _lines():
            body = {
                "input": text,
                "agent": agent,
                "conversation_id": conversation_id,
                "customer": {"phone": phone, "email": email},
            }
            try:
                run = _finished(client, body)
            except ServiceError as error:
                if message or not sys.stdin.isatty():
                    raise
                typer.echo(error, err=True)
                continue
            conversation_id = run.conversation_id
            _show(run)


def _lines() -> Iterator[str]:
    if sys.stdin.isatty():
        typer.secho("Write as a customer would. Ctrl-D ends the chat.", dim=True)
    while True:
        try:
            line = input("you> " if sys.stdin.isatty() else "").strip()
        except (EOFError, KeyboardInterrupt):
            typer.echo()
            return
        if line:
            yield line


def _finished(client: httpx.Client, body: object) -> Run:
    headers = {"Idempotency-Key": str(uuid.uuid4())}
    run = client.post("/v1/runs?wait=60", json=body, headers=headers).json()
    while not run["ended_at"]:
        run = client.get(f"/v1/runs/{run['id']}?wait=60").json()
    return Run.model_validate(run)


def _show(run: Run) -> None:
    notes = []
    for source in run.sources:
        place = " › ".join(dict.fromkeys(filter(None, (source.title, source.section))))
        notes.append(f"Source: {place}" + (f" ({source.url})" if source.url else ""))
    if run.handoff:
        notes.append("Handed off to a person.")
    if reason := run.failure_reason or run.stop_reason:
        notes.append(f"The run {'failed' if run.failure_reason else 'was stopped'}: {reason}.")
    typer.echo(printable(f"balie> {run.final_answer or '(no reply)'}"))
    typer.secho(printable("".join(f"  {note}\n" for note in notes)), dim=True)
