"""The `balie` command."""

import atexit
import gc
import pkgutil
import sys
from importlib.metadata import version
from typing import Annotated

import typer
from pydantic import ValidationError

from balie_kit.errors import BalieError

# Only the command that runs is imported: it starts sooner, and a service's image lacks the
# other service's dependencies.
COMMANDS = {
    "up": ("up:up", "Serve both APIs and the console on this machine."),
    "init": ("init:init", "Write a balie.yaml, .env and knowledge folder to start from."),
    "chat": ("chat:chat", "Talk to the agent as a customer."),
    "ingest": ("knowledge:ingest", "Add files, folders, URLs or sites to a collection."),
    "ask": ("knowledge:ask", "Ask the documents a question."),
    "calibrate": ("knowledge:calibrate", "Fit a collection's gate to labelled questions."),
    "reindex": ("knowledge:reindex", "Rebuild the search index from the database."),
    "eval": ("evaluate:app", "Measure search, answers and the agent on your own data."),
    "tools": ("tools:app", "List and try the tools of balie.yaml."),
    "keys": ("keys:app", "Create, list and revoke API keys."),
    "staff": ("staff:app", "Manage who can sign in to the console."),
    "customers": ("customers:app", "Export or erase what is stored about one person."),
    "backup": ("backup:backup", "Save the databases to a file."),
    "restore": ("restoring:restore", "Bring the databases back from a backup."),
    "doctor": ("doctor:doctor", "Check the configuration and every connection."),
    "migrate": ("databases:migrate", "Bring the databases up to date."),
    "serve": ("services:serve", "Serve one API, as in production."),
    "worker": ("services:worker", "Run the agent's work, as in production."),
}


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"balie {version('balie')}")
        raise typer.Exit


def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """A self-hosted customer-support agent for WhatsApp and REST."""
    pkgutil.resolve_name("balie_cli.variables:check_names")()


def build_app(wanted: str | None) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_options)
    for name, (target, summary) in COMMANDS.items():
        if name != wanted:
            app.command(name, help=summary)(lambda: None)
        elif isinstance(command := pkgutil.resolve_name(f"balie_cli.{target}"), typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main() -> None:
    # Nearly all that imports create lives until the end, so collecting garbage as often as Python
    # does by default, and once more on leaving, only makes each command slower.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    try:
        build_app(next((word for word in sys.argv[1:] if not word.startswith("-")), None))()
    except (BalieError, ConnectionError) as error:
        sys.exit(f"balie: {error}")
    except ValidationError as error:
        if not error.title.endswith("Settings"):
            raise
        faults = (f"BALIE_{str(each['loc'][0]).upper()}: {each['msg']}" for each in error.errors())
        sys.exit(f"balie: {'; '.join(faults)}")
